"""What `irkit.compile` returns."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from irkit.api.profile import Profile, measure
from irkit.codegen import Signature
from irkit.runtime import NativeFunction
from irkit.runtime.memory import Array


class Wrapper:
    """A way to run a model that does its work by calling other compiled functions."""

    def inner(self) -> Sequence["Compiled"]:
        raise NotImplementedError


class Compiled:
    """A model as a function of arrays. Any number of threads may call it at once."""

    def __init__(
        self, signature: Signature, run: Callable[[Sequence[Any]], list[Array]], source: str | None
    ) -> None:
        self.inputs = signature.inputs
        """The name, element type and shape of each argument."""
        self.outputs = signature.outputs
        """The same for each result."""
        self.workspace_bytes = signature.workspace_bytes
        """The size of the arena that holds a call's intermediate values."""
        self.source = source
        """The emitted code, or None under the interpreter."""
        self.runner = run
        """Takes a sequence of arguments and gives a list of results. Its type may change."""

    def __call__(self, *arguments: Any) -> Any:
        """One array, or a tuple if there are several results. They belong to the caller."""
        results = self.runner(arguments)
        return results[0] if len(results) == 1 else tuple(results)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the code, the weights and the present state to a file, for `irkit.load`."""
        from irkit.api.saving import save

        save(self, path)

    def __reduce__(self) -> tuple[Any, ...]:
        from irkit.api.saving import from_bytes, to_bytes

        return from_bytes, (to_bytes(self),)

    def profile(self, *arguments: Any, seconds: float = 1.0) -> Profile:
        """Call repeatedly, and tell where the time goes. Needs `Options(profile=True)`."""
        return measure(lambda: self.runner(arguments), self.natives, seconds)

    def natives(self) -> list[NativeFunction]:
        """The machine code for the CPU that has been built for this function so far."""
        if isinstance(self.runner, Wrapper):
            return [each for inner in self.runner.inner() for each in inner.natives()]
        return [self.runner] if isinstance(self.runner, NativeFunction) else []

    def __repr__(self) -> str:
        inputs = ", ".join(f"{each.name}: {each}" for each in self.inputs)
        return f"<irkit.Compiled ({inputs}) -> {', '.join(map(str, self.outputs)) or '()'}>"
