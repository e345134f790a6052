"""Ops that stand on the border between tensors and buffers."""

from irkit.dialects.checks import check_holes, check_same_element, check_types, may_have_same_shape
from irkit.ir import (
    Attr,
    Builder,
    Dialect,
    Op,
    Operand,
    Operands,
    OptionalAttr,
    OptionalOperand,
    Result,
    Results,
    TensorType,
    Trait,
    Value,
    kinds,
)
from irkit.ir.constraints import AnyMemRef, AnyTensor, Index, RankedTensor

dialect = Dialect("bufferization")


@dialect.op("alloc_tensor", traits=(Trait.ALLOCATES,))
class AllocTensor(Op):
    """A tensor that is certain to get a buffer of its own, empty or a copy of another."""

    dynamic_sizes = Operands(Index)
    copy = OptionalOperand(RankedTensor)
    size_hint = OptionalOperand(Index)
    memory_space = OptionalAttr(kinds.ANY)
    result = Result(RankedTensor)
    format = (
        "`(` $dynamic_sizes `)` (`copy` `(` $copy^ `)`)? (`size_hint` `` `=` `` $size_hint^)? "
        "attr-dict `:` type($result)"
    )

    def verify(self) -> None:
        check_holes(self, "sizes", () if self.copy else self.result.shape, self.dynamic_sizes)
        if self.copy:
            check_types(self, "copies", [self.copy], [self.result.type])


@dialect.op("dealloc_tensor")
class DeallocTensor(Op):
    """Frees the buffer that a tensor will get."""

    tensor = Operand(AnyTensor)
    format = "$tensor attr-dict `:` type($tensor)"


@dialect.op("to_tensor", traits=(Trait.READS_MEMORY,))
class ToTensor(Op):
    """The contents of a buffer, as a tensor."""

    buffer = Operand(AnyMemRef)
    restrict = Attr(kinds.FLAG, False)
    writable = Attr(kinds.FLAG, False)
    result = Result(AnyTensor)
    format = (
        "$buffer (`restrict` $restrict^)? (`writable` $writable^)? "
        "attr-dict `:` type($buffer) `to` type($result)"
    )

    def verify(self) -> None:
        _check_alike(self, self.buffer, self.result)


@dialect.op("to_buffer", traits=(Trait.PURE,))
class ToBuffer(Op):
    """The buffer that a tensor will get."""

    tensor = Operand(AnyTensor)
    read_only = Attr(kinds.FLAG, False)
    result = Result(AnyMemRef)
    format = "$tensor (`read_only` $read_only^)? attr-dict `:` type($tensor) `to` type($result)"

    def verify(self) -> None:
        _check_alike(self, self.tensor, self.result)


@dialect.op("clone", traits=(Trait.ALLOCATES,))
class Clone(Op):
    """A fresh buffer with the contents of another."""

    source = Operand(AnyMemRef)
    result = Result(AnyMemRef)
    format = "$source attr-dict `:` type($source) `to` type($result)"


@dialect.op("materialize_in_destination")
class MaterializeInDestination(Op):
    """Demands that a tensor end up in the given buffer, or in that of the given tensor."""

    source = Operand(AnyTensor)
    dest = Operand(AnyTensor | AnyMemRef)
    restrict = Attr(kinds.FLAG, False)
    writable = Attr(kinds.FLAG, False)
    updated = Results(AnyTensor)
    format = (
        "$source `in` (`restrict` $restrict^)? (`writable` $writable^)? $dest "
        "attr-dict `:` functional-type(operands, results)"
    )

    def verify(self) -> None:
        _check_alike(self, self.source, self.dest)
        is_tensor = AnyTensor.accepts(self.dest.type)
        check_types(self, "results", self.results, [self.dest.type] if is_tensor else [])
        if self.writable == is_tensor:
            raise self.error("must be 'writable' exactly when its destination is a memref")


def to_tensor(b: Builder, buffer: Value) -> Value:
    return b.value(ToTensor, buffer, result=TensorType(buffer.shape, buffer.shaped_type.element))


def write(b: Builder, tensor: Value, buffer: Value) -> None:
    b.op(MaterializeInDestination, tensor, buffer, writable=True)


def _check_alike(op: Op, first: Value, second: Value) -> None:
    check_same_element(op, first, second)
    if not may_have_same_shape(first.type, second.type):
        raise op.error(f"expects {first.type} and {second.type} to have the same shape")
