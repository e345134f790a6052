"""What a pass is, and how it gets its name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, TypeVar, dataclass_transform

from irkit.ir import Op
from irkit.ir.registry import Table


@dataclass_transform(frozen_default=True)
class Pass:
    """A transformation. Subclasses are frozen dataclasses whose fields are the pass's options."""

    name: ClassVar[str]
    anchor: ClassVar[str | None] = None  # the only kind of op that it can run on, if there is one

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)

    def run(self, root: Op) -> None:
        """Transform the ops under `root` in place."""
        raise NotImplementedError


PassClass = TypeVar("PassClass", bound=type[Pass])

passes: Table[type[Pass]] = Table("pass", "irkit.passes")


def register_pass(name: str) -> Callable[[PassClass], PassClass]:
    def register(cls: PassClass) -> PassClass:
        cls.name = name
        passes.add(name, cls)
        return cls

    return register
