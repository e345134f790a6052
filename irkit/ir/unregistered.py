"""Ops of dialects that irkit does not know. They are carried along, and assumed to do anything."""

from functools import cache

from irkit.ir.core import Op
from irkit.ir.declaration import Declaration
from irkit.ir.traits import Trait

PROPERTIES = "<properties>"
"""The attribute that keeps an unregistered op's `<{...}>` apart from its `{...}`."""


class _OpenDeclaration(Declaration):
    def verify(self, op: Op) -> None:
        """Any parts are allowed."""


@cache
def unregistered_op(name: str) -> type[Op]:
    class Unregistered(Op):
        traits = frozenset({Trait.UNREGISTERED, Trait.SYMBOL})

    Unregistered.name = name
    Unregistered.declaration = _OpenDeclaration(Unregistered)
    return Unregistered
