"""The structure of the IR: ops use and define values, and hold regions of blocks of ops."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, overload

from irkit.ir.attributes import Attribute
from irkit.ir.diagnostics import CompileError
from irkit.ir.location import UNKNOWN, Location
from irkit.ir.traits import Effect, Trait
from irkit.ir.types import ShapedType, Type

if TYPE_CHECKING:
    from irkit.ir.declaration import Declaration

OpT = TypeVar("OpT", bound="Op")


class Value:
    """An SSA value: result number `index` of an op, or argument number `index` of a block."""

    __slots__ = ("index", "owner", "type", "users")

    def __init__(self, type: Type, owner: Op | Block, index: int) -> None:
        self.type = type
        self.owner = owner
        self.index = index
        # How many operands of each op are this value. The order depends on the IR's history,
        # so nothing that a pass produces may depend on it.
        self.users: dict[Op, int] = {}

    @property
    def shaped_type(self) -> ShapedType:
        assert isinstance(self.type, ShapedType), f"{self.type} has no shape"
        return self.type

    @property
    def shape(self) -> tuple[int, ...]:
        return self.shaped_type.shape

    @property
    def block(self) -> Block | None:
        return self.owner if isinstance(self.owner, Block) else self.owner.parent

    @property
    def sole_user(self) -> Op | None:
        return next(iter(self.users)) if len(self.users) == 1 else None

    def defined_by(self, kind: type[OpT]) -> OpT | None:
        return self.owner if isinstance(self.owner, kind) else None

    def replace_uses(self, new: Value, where: Callable[[Op], bool] | None = None) -> None:
        for user in list(self.users):
            if where is None or where(user):
                user.set_operands([new if value is self else value for value in user.operands])

    def __repr__(self) -> str:
        return f"<Value {self.index} of {self.owner!r}: {self.type}>"


class _Slotted(type):
    """Spares each op class the line `__slots__ = ()`."""

    def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> _Slotted:
        return super().__new__(cls, name, bases, {"__slots__": (), **namespace})


class Op(metaclass=_Slotted):
    """An operation. Subclasses declare their parts: see `irkit.ir.declaration`."""

    __slots__ = (
        "attributes",
        "location",
        "next",
        "operands",
        "parent",
        "previous",
        "regions",
        "results",
        "successors",
    )

    name: ClassVar[str]
    traits: ClassVar[frozenset[Trait]] = frozenset()
    declaration: ClassVar[Declaration]
    format: ClassVar[str | None] = None  # its custom syntax: see `irkit.syntax.formats`
    default_dialect: ClassVar[str] = ""  # the ops directly inside it may leave out this prefix

    def __init__(
        self,
        operands: Iterable[Value] = (),
        result_types: Iterable[Type] = (),
        attributes: Mapping[str, Attribute] | None = None,
        regions: Iterable[Region] = (),
        successors: Iterable[Block] = (),
        location: Location = UNKNOWN,
    ) -> None:
        self.operands: tuple[Value, ...] = ()
        self.results = tuple([Value(type, self, i) for i, type in enumerate(result_types)])
        self.attributes = dict(attributes) if attributes else {}
        self.regions = tuple(regions)
        self.successors = tuple(successors)
        self.location = location
        self.parent: Block | None = None
        self.previous: Op | None = None
        self.next: Op | None = None
        self.set_operands(operands)
        for region in self.regions:
            region.parent = self

    @classmethod
    def build(cls, *operands: Value | Sequence[Value] | None, **parts: Any) -> Self:
        """Make an op from its operands in order, and its other parts by their declared names."""
        return cls(*cls.declaration.assemble(operands, parts))

    def verify(self) -> None:
        """Raise `self.error(...)` if a rule that the declaration cannot state is broken."""

    def verify_symbol_uses(self, symbols: Mapping[str, Op]) -> None:
        """Like `verify`, for rules about the symbols that this op names."""

    def suggested_name(self) -> str | None:
        """What to call the op's one result in the text, in place of a number."""
        return None

    def error(self, message: str) -> CompileError:
        return CompileError(f"'{self.name}' op {message}", self.location)

    @property
    def effect(self) -> Effect:
        traits = self.traits
        if Trait.PURE in traits:
            return Effect.NONE
        if Trait.READS_MEMORY in traits or Trait.ALLOCATES in traits:
            return Effect.READ
        if Trait.RECURSIVE_EFFECTS in traits:
            return max((op.effect for op in self.children()), default=Effect.NONE)
        return Effect.WRITE

    @property
    def is_unused(self) -> bool:
        for result in self.results:  # noqa: SIM110 (a generator takes three times as long)
            if result.users:
                return False
        return True

    @property
    def is_dead(self) -> bool:
        return self.is_unused and Trait.TERMINATOR not in self.traits and self.effect < Effect.WRITE

    @property
    def parent_op(self) -> Op | None:
        return self.parent.parent_op if self.parent else None

    def ancestors(self) -> Iterator[Op]:
        op = self.parent_op
        while op:
            yield op
            op = op.parent_op

    def enclosing(self, kind: type[OpT]) -> OpT | None:
        """The nearest op of a kind around this one, or this one itself."""
        return next((op for op in (self, *self.ancestors()) if isinstance(op, kind)), None)

    def encloses(self, value: Value) -> bool:
        """Whether `value` is defined inside one of this op's regions."""
        op = value.owner.parent_op
        while op and op is not self:
            op = op.parent_op
        return op is self

    def children(self) -> list[Op]:
        return [op for region in self.regions for block in region.blocks for op in block]

    def blocks_with(self, kind: type[Op]) -> list[Block]:
        """The blocks, at any depth, that hold an op of some kind."""
        return list(dict.fromkeys(op.parent for op in self.walk(kind) if op.parent))

    @overload
    def walk(self) -> list[Op]: ...
    @overload
    def walk(self, kind: type[OpT]) -> list[OpT]: ...
    def walk(self, kind: type[Op] | None = None) -> Sequence[Op]:
        """This op and all inside it, in the order of the text. The IR may be changed meanwhile."""
        found = [self]
        pending = [block.first for region in self.regions for block in region.blocks][::-1]
        while pending:
            op = pending.pop()
            while op:
                found.append(op)
                if op.regions:
                    pending.append(op.next)
                    pending += [b.first for region in op.regions for b in region.blocks][::-1]
                    break
                op = op.next
        return found if kind is None else [op for op in found if isinstance(op, kind)]

    def used_values(self) -> list[Value]:
        """The operands, and the values from outside that this op's regions use."""
        if not self.regions:
            return list(dict.fromkeys(self.operands))
        used = dict.fromkeys(value for op in self.walk() for value in op.operands)
        return [value for value in used if not self.encloses(value)]

    def set_operands(self, operands: Iterable[Value]) -> None:
        new = tuple(operands)
        for value in self.operands:
            value.users.pop(self, None)
        self.operands = new
        for value in new:
            value.users[self] = value.users.get(self, 0) + 1

    def set_operand(self, position: int, value: Value) -> None:
        self.set_operands((*self.operands[:position], value, *self.operands[position + 1 :]))

    def detach(self) -> Self:
        """Take the op out of its block, keeping its operands and users."""
        if block := self.parent:
            if self.previous:
                self.previous.next = self.next
            else:
                block.first = self.next
            if self.next:
                self.next.previous = self.previous
            else:
                block.last = self.previous
        self.parent = self.previous = self.next = None
        return self

    def erase(self) -> None:
        """Remove the op for good. It and the ops inside it are left with no parent."""
        assert self.is_unused, f"erasing a {self.name} whose results are in use"
        for op in self.walk():
            op.set_operands(())
            op.detach()

    def replace_with(self, values: Sequence[Value]) -> None:
        for result, value in zip(self.results, values, strict=True):
            result.replace_uses(value)
        self.erase()

    def clone(self, mapping: dict[Value, Value] | None = None) -> Self:
        """A deep copy whose operands go through `mapping`, which learns the copied values."""
        mapping = {} if mapping is None else mapping
        copy = type(self)(
            [mapping.get(value, value) for value in self.operands],
            [result.type for result in self.results],
            self.attributes,
            [region.clone(mapping) for region in self.regions],
            self.successors,
            self.location,
        )
        mapping.update(zip(self.results, copy.results, strict=True))
        return copy

    def __repr__(self) -> str:
        return f"<{self.name} op>"

    def __str__(self) -> str:
        # The printer is a layer above, so it is found at run time, like the dialects.
        return str(importlib.import_module("irkit.syntax").print_op(self)).rstrip()

    def _repr_html_(self) -> str:
        """How a notebook shows the op."""
        return str(importlib.import_module("irkit.syntax.highlight").to_html(self))


class Block:
    """A list of ops that run in order, with arguments."""

    __slots__ = ("arguments", "first", "last", "parent")

    def __init__(self, argument_types: Iterable[Type] = ()) -> None:
        self.arguments = [Value(type, self, i) for i, type in enumerate(argument_types)]
        self.first: Op | None = None
        self.last: Op | None = None
        self.parent: Region | None = None

    def __iter__(self) -> Iterator[Op]:
        """The ops in order. The one just given may be erased or moved."""
        op = self.first
        while op:
            following = op.next
            yield op
            op = following

    @property
    def parent_op(self) -> Op | None:
        return self.parent.parent if self.parent else None

    @property
    def terminator(self) -> Op:
        assert self.last, "the block is empty"
        return self.last

    def without_terminator(self) -> list[Op]:
        return list(self)[:-1]

    def insert(self, op: OpT, before: Op | None = None) -> OpT:
        """Put `op` before another, or at the end. An op that is elsewhere is moved."""
        if op.parent:
            op.detach()
        op.parent, op.next = self, before
        op.previous = before.previous if before else self.last
        if op.previous:
            op.previous.next = op
        else:
            self.first = op
        if before:
            before.previous = op
        else:
            self.last = op
        return op

    def add_argument(self, type: Type, position: int | None = None) -> Value:
        argument = Value(type, self, len(self.arguments) if position is None else position)
        self.arguments.insert(argument.index, argument)
        for later in self.arguments[argument.index + 1 :]:
            later.index += 1
        return argument

    def erase_argument(self, argument: Value) -> None:
        assert not argument.users, "erasing an argument that is in use"
        self.arguments.remove(argument)
        for position, remaining in enumerate(self.arguments):
            remaining.index = position


class Region:
    """The blocks that an op holds; control enters at the first."""

    __slots__ = ("blocks", "parent")

    def __init__(self, *blocks: Block) -> None:
        self.blocks: list[Block] = []
        self.parent: Op | None = None
        for block in blocks:
            self.append(block)

    @property
    def block(self) -> Block:
        return self.blocks[0]

    def append(self, block: Block) -> Block:
        block.parent = self
        self.blocks.append(block)
        return block

    def clone(self, mapping: dict[Value, Value]) -> Region:
        copies = {block: Block(value.type for value in block.arguments) for block in self.blocks}
        for block, copy in copies.items():
            mapping.update(zip(block.arguments, copy.arguments, strict=True))
            for op in block:
                copy.insert(op.clone(mapping)).successors = tuple(copies[s] for s in op.successors)
        if len(copies) > 1:  # a block may use values of one that is written after it
            for op in (inner for copy in copies.values() for top in copy for inner in top.walk()):
                op.set_operands([mapping.get(value, value) for value in op.operands])
        return Region(*copies.values())
