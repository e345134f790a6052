"""Writing the body of one C function, op by op.

A handler prints the statement for one class of op, and says what stands for its results:

    @emits(arith.NegF)
    def emit_negation(w: Writer, op: arith.NegF) -> None:
        w.define(op.result, f"-{w[op.operand]}")
"""

from __future__ import annotations

import copy
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from irkit.codegen.c.buffers import Buffer, count_unknowns
from irkit.codegen.c.builtins import converted
from irkit.codegen.c.definitions import header_text
from irkit.codegen.c.indices import index_text
from irkit.codegen.c.text import wrapped
from irkit.codegen.c.types import UNRANKED, CType, UnsupportedError, c_type
from irkit.codegen.c.unit import Unit
from irkit.codegen.polls import TANK
from irkit.codegen.tracing import marked
from irkit.dialects import arith
from irkit.dialects.denormals import is_float_arithmetic
from irkit.dialects.halves import computes_with_halves
from irkit.ir import Block, CompileError, Expr, MemRefType, Op, Type, Value
from irkit.ir.affine import variable
from irkit.ir.symbols import symbol_name
from irkit.ir.types import UnrankedMemRefType

Handler = TypeVar("Handler", bound=Callable[[Any, Any], None])

_LOCAL_NAME = re.compile(r"\b[a-z]+\d+\b", re.ASCII)

# For these it is enough to flush the result.
_GIVE_AN_OPERAND = arith.MaximumF, arith.MinimumF, arith.MaxNumF, arith.MinNumF


class Handlers(dict[type[Op], Callable[[Any, Any], None]]):
    """The handler for each class of op. Calling the table gives a decorator that adds to it."""

    def __call__(self, *classes: type[Op]) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.update(dict.fromkeys(classes, handler))
            return handler

        return register


emits = Handlers()


@dataclass(frozen=True)
class Variable:
    type: str
    name: str
    zero: str = "0"

    def __str__(self) -> str:
        return f"{self.type}{'' if self.type.endswith('*') else ' '}{self.name}"


@dataclass
class Escape:
    """The statement that gives up the work at hand once a failure has been recorded."""

    statement: str
    is_used: bool = False


class Writer:
    """Holds the lines so far, and the C that stands for each value."""

    language = "C"
    handlers: Sequence[Handlers] = (emits,)  # the first that knows an op prints it

    def __init__(self, unit: Unit, function: Op) -> None:
        self.unit, self.function, self.definitions = unit, function, unit.definitions
        self.buffers: dict[Value, Buffer] = {}
        self.escape = Escape("return false;")
        self.last_journal = "NULL"  # of those that a failure rolls back
        self.in_parallel = False
        self.is_cancellable = False
        self.outlined_functions: list[str] = []  # the lines that must come before this function
        self.function_name = symbol_name(function) or ""
        self.flushes = self.function_name in unit.flushing
        # Plain code is for any CPU, which need not have a mode that flushes denormals.
        self.flushes_each_op = self.flushes and unit.target.is_plain
        self._texts: dict[Value, tuple[str, CType]] = {}
        self._lines: list[str] = []
        self._op = function  # the one that is being printed
        self._printed_for: dict[int, Op] = {}  # by line
        self._depth = 1
        self._count = 0
        self._declared_at: dict[str, int] = {}
        self._mentions, self._counted_lines = Counter[str](), 0

    def outlined(self) -> Writer:
        """A writer for the body of a parallel loop, in which all values keep their names."""
        body = copy.copy(self)
        body.buffers, body._texts = dict(self.buffers), dict(self._texts)
        body.escape, body.in_parallel, body.is_cancellable = Escape("return;"), True, False
        body._lines, body._depth, body._declared_at = [], 1, {}
        body._mentions, body._counted_lines, body._printed_for = Counter(), 0, {}
        return body

    def __getitem__(self, value: Value) -> str:
        """The name or literal that stands for a scalar or a vector."""
        return self._texts[value][0]

    def type_of(self, value: Value) -> CType:
        return self._texts[value][1]

    def held_type(self, type: Type) -> CType:
        """The type of the variables that hold values of an IR type."""
        if isinstance(type, UnrankedMemRefType):
            self.definitions.include("unranked.h")
            return UNRANKED
        return c_type(type)

    def operand(self, value: Value, type: CType) -> str:
        """The value as `type`, which differs from its own only for a mask of another width."""
        return converted(self.definitions, *self._texts[value], type)

    def index(self, value: Value) -> Expr:
        known = arith.constant_value(value)
        return variable(self[value]) if known is None else int(known)

    def indices(self, values: Iterable[Value]) -> list[Expr]:
        return [self.index(value) for value in values]

    def index_text(self, expr: Expr) -> str:
        return index_text(self.definitions, expr)

    def fresh_name(self, prefix: str) -> str:
        self._count += 1
        return f"{prefix}{self._count}"

    def bind(self, value: Value, text: str, type: CType | None = None) -> None:
        """Let a name or a literal stand for `value`."""
        self._texts[value] = text, type or self.held_type(value.type)

    def define(self, value: Value, expression: str, type: CType | None = None) -> None:
        """Compute `value` into a new variable."""
        type = type or self.held_type(value.type)
        self.bind(value, self.temporary(type, expression), type)

    def temporary(self, type: CType, expression: str) -> str:
        name = self.fresh_name("v")
        self.declare(name, f"const {type} {name} = {expression};")
        return name

    def opaque(self, variable_type: str, expression: str, *, is_literal: bool = False) -> str:
        """A variable whose value the C compiler does not know, and so cannot fold.

        A literal takes no store, which in a loop would queue behind those that miss the cache.
        """
        hidden, known = (Variable(variable_type, self.fresh_name(p)) for p in ("hidden", "v"))
        storage = "static " if is_literal else ""
        self.line(f"{storage}{replace(hidden, name=f'volatile {hidden.name}')} = {expression};")
        self.declare(known.name, f"{known} = {hidden.name};")
        return known.name

    def declare(self, name: str, statement: str) -> None:
        self._declared_at[name] = len(self._lines)
        self.line(statement)

    def variables_for(self, value: Value, prefix: str, is_constant: bool = False) -> list[Variable]:
        """Name the variables that hold `value` as it crosses a call or leaves a region."""
        name = self.fresh_name(prefix)
        if not isinstance(value.type, MemRefType):
            self.bind(value, name)
            type = self.type_of(value)
            return [Variable(str(type), name, "{0}" if type.is_compound else "0")]
        unknowns = [self.fresh_name("n") for _ in range(count_unknowns(value.type))]
        buffer = Buffer.of(value.type, name, map(variable, unknowns), is_constant)
        if self.unit.passes_offset(value.type):
            unknowns.append(self.fresh_name("n"))
            buffer = replace(buffer, start=variable(unknowns[-1]))
        self.buffers[value] = buffer
        return [Variable(buffer.pointer_type, name), *(Variable("i64", n) for n in unknowns)]

    def parts_of(self, value: Value, is_constant: bool = False) -> list[str]:
        """What to put into the variables that `variables_for` names."""
        if not isinstance(value.type, MemRefType):
            return [self.operand(value, self.held_type(value.type))]
        buffer = self.buffers[value]
        cast = f"({buffer.element} *)" if buffer.is_constant and not is_constant else ""
        numbers = buffer.unknowns(value.type)
        if self.unit.passes_offset(value.type):
            numbers.append(self.start_of(value))
        return [cast + buffer.pointer, *map(self.index_text, numbers)]

    def start_of(self, value: Value) -> Expr:
        """A pointer is to the first element, so the memory before that is found by the offset."""
        if (start := self.buffers[value].start) is None:
            raise UnsupportedError(f"the offset of {value.type} must be static")
        return start

    def declare_mutable(
        self, values: Sequence[Value], prefix: str, initial: Sequence[Value] = (), storage: str = ""
    ) -> list[Variable]:
        variables = [each for value in values for each in self.variables_for(value, prefix)]
        starts = self._all_parts(initial) or [each.zero for each in variables]
        for each, start in zip(variables, starts, strict=True):
            self.declare(each.name, f"{storage}{each} = {start};")
        return variables

    def _all_parts(self, values: Sequence[Value]) -> list[str]:
        return [part for value in values for part in self.parts_of(value)]

    def assign(self, variables: Sequence[Variable], values: Sequence[Value]) -> None:
        """Assign all at once: a value may be what another of the variables holds now."""
        sources = self._all_parts(values)
        names = {each.name for each in variables}
        moves = []
        for target, source in zip(variables, sources, strict=True):
            if source == target.name:
                continue
            if names.intersection(_LOCAL_NAME.findall(source)):
                saved = Variable(target.type, self.fresh_name("old"))
                self.line(f"{saved} = {source};")
                source = saved.name
            moves.append(f"{target.name} = {source};")
        for move in moves:
            self.line(move)

    def alias(self, values: Sequence[Value], originals: Sequence[Value]) -> None:
        for value, original in zip(values, originals, strict=True):
            if original in self.buffers:
                self.buffers[value] = self.buffers[original]
            else:
                self._texts[value] = self._texts[original]

    def line(self, text: str) -> None:
        self._printed_for[len(self._lines)] = self._op
        self._lines.append(wrapped("  " * self._depth + text))

    @contextmanager
    def braces(self, head: str, end: str = "") -> Iterator[None]:
        if head == "else":
            self._lines[-1] += " else {"
        else:
            self.line(f"{head} {{".lstrip())
        self._depth += 1
        yield
        self._depth -= 1
        self.line("}" + end)

    def fail_if(self, condition: str, *statements: str) -> None:
        self.escape.is_used = True
        if not statements:
            self.line(f"if ({condition}) {self.escape.statement}")
            return
        with self.braces(f"if ({condition})"):
            for statement in (*statements, self.escape.statement):
                self.line(statement)

    def poll(self, op: Op) -> None:
        """Give up if the call is cancelled, provided that this loop or branch may take long."""
        if work := self.unit.polls.get(op):
            self.definitions.texts.setdefault("cancel.h", header_text("cancel.h"))
            self.is_cancellable = True
            self.fail_if(f"IS_CANCELLED({work})")

    def emit_block(self, block: Block) -> Op:
        """Print all but the terminator, which is returned for the block's owner to handle."""
        self.emit_all(block.without_terminator())
        return block.terminator

    def emit_all(self, ops: Iterable[Op]) -> None:
        outer = self._op
        for op in ops:
            self._op = op
            try:
                self.emit(op)
            except UnsupportedError as reason:
                raise _refusal(op, self.language, reason) from None
        self._op = outer

    def emit(self, op: Op) -> None:
        handler = next((table[type(op)] for table in self.handlers if type(op) in table), None)
        if not handler or computes_with_halves(op):
            pipeline = f"lower-to-{self.language.lower()}"
            raise UnsupportedError(f"it must be lowered first, as by '{pipeline}'")
        if self.flushes_each_op and is_float_arithmetic(op):
            self.emit_flushed(op, handler)
        else:
            handler(self, op)

    def emit_flushed(self, op: Op, handler: Callable[[Any, Any], None]) -> None:
        """Print arithmetic with denormals taken out of its scalar operands and results."""

        def is_scalar_float(value: Value) -> bool:
            return self.type_of(value).kind == "f" and not self.type_of(value).lanes

        def flushed(value: Value) -> str:
            return f"flush_{self.type_of(value)}({self[value]})"

        self.definitions.include("flushing.h")
        operands = {value: self._texts[value] for value in op.operands}
        unsafe = [each for each in operands if is_scalar_float(each) and self.may_be_denormal(each)]
        gives_an_operand = isinstance(op, _GIVE_AN_OPERAND)
        for value in () if gives_an_operand else unsafe:
            self.bind(value, self.temporary(self.type_of(value), flushed(value)))
        handler(self, op)
        self._texts.update(operands)
        for result in filter(is_scalar_float, op.results if unsafe or not gives_an_operand else ()):
            self.define(result, flushed(result))

    def may_be_denormal(self, value: Value) -> bool:
        if (known := arith.constant_value(value)) is not None:
            return 0 < abs(known) < 2.0**-126
        return not (isinstance(value.owner, Op) and is_float_arithmetic(value.owner))

    def mentions(self) -> Counter[str]:
        """How often each name occurs in the lines so far."""
        self._mentions.update(_LOCAL_NAME.findall("\n".join(self._lines[self._counted_lines :])))
        self._counted_lines = len(self._lines)
        return self._mentions

    def finish(self, parameters: Sequence[Variable]) -> str:
        """The body, with a `(void)` for each variable that is never read."""
        code, mentions = "\n".join(self._lines), self.mentions()
        assignments = Counter(re.findall(r"^ *(\w+) = ", code, re.MULTILINE))
        for name, position in self._declared_at.items():
            if mentions[name] == 1 + assignments[name]:
                self._lines[position] += f" (void){name};"
        unused = [f"  (void){each.name};" for each in parameters if not mentions[each.name]]
        tank = [f"  CANCELLABLE({TANK});"] * self.is_cancellable
        lines = (marked(line, self._printed_for[at]) for at, line in enumerate(self._lines))
        return "\n".join([*unused, *tank, *lines])


@contextmanager
def blaming(op: Op, language: str = "C") -> Iterator[None]:
    try:
        yield
    except UnsupportedError as reason:
        raise _refusal(op, language, reason) from None


def _refusal(op: Op, language: str, reason: UnsupportedError) -> CompileError:
    return op.error(f"cannot be emitted as {language}: {reason}")
