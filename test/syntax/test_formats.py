"""A dialect from outside gets its syntax from format strings and directives."""

import itertools

import pytest

from irkit.ir import Attr, CompileError, Dialect, Op, Operands, Result, kinds, verify
from irkit.ir.constraints import Index
from irkit.ir.registry import dialects
from irkit.syntax import Directive, directive, parse_module, print_op
from irkit.syntax.formats import format_of

_numbers = itertools.count()


@pytest.fixture
def declare():
    """Declares an op with the given format, in a dialect that lasts for one test."""
    known = set(dialects.names())

    def declare(format):
        @Dialect(f"sample{next(_numbers)}").op("span", format=format)
        class Span(Op):
            bounds = Operands(Index)
            step = Attr(kinds.INT, 1)
            result = Result(Index)

        return Span

    yield declare
    for name in set(dialects.names()) - known:
        dialects.remove(name)


@directive
class SampleRange(Directive):
    rule = 'VALUE "until" VALUE'

    def read(self, op, first, last):
        op.operands["bounds"] = [first, last]

    def write(self, op, printer):
        return " until ".join(map(printer.value, op.bounds))


def last_op(text):
    module = parse_module(f"%c0 = arith.constant 0 : index\n%0 = {text}")
    verify(module)
    return module.body.block.last


@pytest.mark.parametrize(("tail", "step"), [("", 1), (" by 3", 3), (" by -3 {note}", -3)])
def test_a_format_reads_and_prints(declare, tail, step):
    cls = declare("custom<SampleRange> (`by` $step^)? attr-dict")
    op = last_op(text := f"{cls.name} %c0 until %c0{tail}")
    assert (len(op.bounds), op.step, str(op)) == (2, step, f"%0 = {text}")


def test_equal_formats_share_their_rules(declare):
    first, second = (declare("`(` $bounds `)` attr-dict") for _ in range(2))
    assert format_of(first).rules == format_of(second).rules


@pytest.mark.parametrize(
    ("format", "message"),
    [
        ("$bounds `,` $step attr-dict", r"is not LALR\(1\)"),
        ("$bonds attr-dict", r"did you mean '\$bounds'"),
        ("$bounds", "needs 'attr-dict'"),
        ("(`by` $step)? attr-dict", "not understood"),
        ("$result attr-dict", "can only be used in 'type"),
    ],
)
def test_a_bad_format_is_refused_by_name(declare, format, message):
    cls = declare(format)
    with pytest.raises(CompileError, match=f"the format of '{cls.name}' .*{message}"):
        last_op(f"{cls.name} %c0")


def test_an_op_that_its_format_cannot_show_prints_generic():
    module = parse_module('%0 = "arith.constant"() : () -> f32')
    assert '"arith.constant"() : () -> f32' in print_op(module)
