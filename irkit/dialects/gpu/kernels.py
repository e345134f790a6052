"""Modules of device code, and their functions."""

from irkit.dialects import func
from irkit.dialects.checks import check_parent, check_types
from irkit.ir import (
    Attr,
    Body,
    Dialect,
    MemRefType,
    Op,
    Operands,
    OptionalAttr,
    Trait,
    Value,
    kinds,
)
from irkit.ir.constraints import MemRef
from irkit.ir.declaration import DiscardableAttr
from irkit.ir.types import i32

dialect = Dialect("gpu")


@dialect.op(
    "module",
    traits=(
        Trait.ISOLATED,
        Trait.SYMBOL,
        Trait.SYMBOL_TABLE,
        Trait.NO_TERMINATOR,
        Trait.SINGLE_BLOCK,
    ),
)
class Module(Op):
    """Code that is compiled for a device."""

    sym_name = Attr(kinds.NAME)
    offloading_handler = OptionalAttr(kinds.ANY, key="offloadingHandler")
    targets = OptionalAttr(kinds.array_of(kinds.ANY))
    body = Body()
    format = "$sym_name (`<` $offloading_handler^ `>`)? ($targets^)? attr-dict-with-keyword $body"


@dialect.op("func", traits=(Trait.ISOLATED, Trait.SYMBOL))
class Func(Op):
    """A device function. After its parameters, its body takes workgroup and private buffers."""

    sym_name = DiscardableAttr(kinds.NAME)
    is_kernel = DiscardableAttr(kinds.FLAG, False, key="gpu.kernel")
    workgroup_attributions = DiscardableAttr(kinds.INT, 0)
    function_type = Attr(func.SIGNATURE)
    arg_attrs = Attr(kinds.array_of(kinds.DICTIONARY), ())
    res_attrs = Attr(kinds.array_of(kinds.DICTIONARY), ())
    known_block_size = OptionalAttr(kinds.dense_array(i32))
    known_grid_size = OptionalAttr(kinds.dense_array(i32))
    body = Body()
    format = (
        "$sym_name `` custom<Signature> custom<Attributions>($workgroup_attributions) "
        "(`kernel` $is_kernel^)? attr-dict-with-keyword $body"
    )

    @property
    def first_attribution(self) -> int:
        return len(self.function_type.inputs)

    def add_shared_buffer(self, type: MemRefType) -> Value:
        self.workgroup_attributions += 1
        position = self.first_attribution + self.workgroup_attributions - 1
        return self.body.block.add_argument(type, position)

    def verify(self) -> None:
        check_parent(self, Module)
        if not self.body.blocks:
            raise self.error("expects a body")
        arguments, count = self.body.block.arguments, self.first_attribution
        check_types(self, "region arguments", arguments[:count], self.function_type.inputs)
        if not all(MemRef.accepts(buffer.type) for buffer in arguments[count:]):
            raise self.error("expects its workgroup and private buffers to be memrefs")
        if self.is_kernel and self.function_type.results:
            raise self.error("is a kernel, which cannot have results")


@dialect.op("return", traits=(Trait.TERMINATOR, Trait.PURE))
class Return(Op):
    """Leaves a device function."""

    values = Operands()
    format = "attr-dict ($values^ `:` type($values))?"

    def verify(self) -> None:
        check_types(self, "operands", self.values, check_parent(self, Func).function_type.results)
