"""The module, and the cast that bridges two type systems during a conversion."""

from irkit.ir import Block, Body, Dialect, Op, Operands, OptionalAttr, Results, Trait, kinds

dialect = Dialect("builtin")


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
    """A container of functions and globals."""

    sym_name = OptionalAttr(kinds.NAME)
    sym_visibility = OptionalAttr(kinds.STRING)
    body = Body()
    format = "($sym_name^)? attr-dict-with-keyword $body"
    default_dialect = "builtin"

    @staticmethod
    def empty() -> "Module":
        return Module.build(body=Block())

    def verify(self) -> None:
        if not self.body.blocks or self.body.block.arguments:
            raise self.error("expects a region of one block with no arguments")
        for key in self.attributes.keys() - {"sym_name", "sym_visibility"}:
            if "." not in key:
                raise self.error(f"can only have attributes with a dialect prefix, not '{key}'")


@dialect.op("unrealized_conversion_cast", traits=(Trait.PURE,))
class UnrealizedConversionCast(Op):
    """Reads values as other types, until a conversion has reached both sides."""

    inputs = Operands()
    outputs = Results()
    format = "($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict"
