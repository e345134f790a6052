"""What all `tf` ops share: registration, shape inference, and the way to simpler ops.

An op is either `Primitive`, with a shape rule and an expansion into linalg, or `Composite`, with a
decomposition into other `tf` ops from which its shapes follow.
"""

from __future__ import annotations

import copy
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import resources
from typing import Any, TypeAlias

import numpy as np

from irkit.dialects import affine, arith, tensor
from irkit.dialects.tf.expressions import Tensor, TensorBuilder, signless
from irkit.dialects.tf.sizes import (
    Invalid,
    Sizes,
    Unknown,
    constant_array,
    integers,
    is_static,
    require_equal,
    require_natural,
    shape_of,
    shape_text,
)
from irkit.dialects.tf.sizing import COMPILE_TIME, RunTimeSizing, building
from irkit.dialects.tf.types import LOWERED_ELEMENTS, Integers
from irkit.ir import (
    DYNAMIC,
    Attr,
    Block,
    Builder,
    CompileError,
    Dialect,
    Op,
    Operand,
    Result,
    Trait,
    Type,
    Value,
    kinds,
)
from irkit.ir.attributes import quoted
from irkit.ir.constraints import AnyTensor, Constraint
from irkit.ir.declaration import Declaration
from irkit.ir.elements import ElementsAttr, dtype_of, elements
from irkit.ir.registry import OpClass
from irkit.ir.types import TensorType, UnrankedTensorType, element_of, f32, i64

dialect = Dialect("tf", allows_unknown_ops=True)

INT_LIST = kinds.array_of(kinds.INT)
FLOAT = kinds.floating(f32)

DEFAULTS_FILE = resources.files("irkit.dialects.tf") / "defaults.json"
_DEFAULTS: dict[str, dict[str, Any]] = json.loads(DEFAULTS_FILE.read_text())


def one_of(*choices: str) -> kinds.Kind[str]:
    return kinds.Kind(
        " or ".join(map(quoted, choices)), lambda a: kinds.STRING.accepts(a) and a.value in choices
    )


def tf_op(cls: OpClass) -> OpClass:
    """Register an op under its class's name, with the attribute defaults that TensorFlow has.

    A plugin's op takes the place of a built-in one, so that it outlives irkit gaining that op.
    """
    name = f"{dialect.name}.{cls.__name__}"
    if name in dialect.ops and _is_built_in(dialect.ops[name]) and not _is_built_in(cls):
        del dialect.ops[name]
    for attribute in Declaration(cls).attributes:
        if (default := _DEFAULTS.get(cls.__name__, {}).get(attribute.key)) is not None:
            own = copy.copy(attribute)  # the declaration may be a base's, shared with other ops
            own.default = tuple(default) if isinstance(default, list) else default
            setattr(cls, attribute.name, own)
    return dialect.op(cls.__name__)(cls)


def _is_built_in(cls: type[Op]) -> bool:
    return cls.__module__.startswith(f"{__package__}.")


class Parameter(Operand):
    """An operand that steers the op, such as an axis or a shape. Its value is worth folding."""

    def __init__(self, constraint: Constraint = Integers) -> None:
        super().__init__(constraint)


class TFOp(Op):
    """An op of a TensorFlow graph."""

    traits = frozenset({Trait.PURE})

    def result_shapes(self) -> Sequence[Sizes]:
        """The shape of each result. Raises `Unknown` or `Invalid`."""
        raise NotImplementedError

    def build_expansion(self, b: Builder) -> Sequence[Value]:
        raise NotImplementedError

    @property
    def parameters(self) -> dict[str, Value]:
        operands = self.declaration.operands
        return {part.name: part.read(self) for part in operands if isinstance(part, Parameter)}

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn what a rule finds wrong into an error at this op."""
        try:
            yield
        except Invalid as problem:
            raise self.error(str(problem)) from None
        except MemoryError:
            raise self.error("needs constants that are too large for memory") from None

    def inferred_types(self) -> list[Type]:
        """The result types, with all that the operands tell about them."""
        with self.reporting(), suppress(Unknown), COMPILE_TIME.in_force():
            return list(map(_refined, self.results, self.result_shapes()))
        return [result.type for result in self.results]

    def refine_types(self) -> None:
        for result, type in zip(self.results, self.inferred_types(), strict=True):
            result.type = type

    def expand(self, b: Builder) -> Sequence[Value]:
        """Build simpler ops that compute the results: other `tf` ops, or linalg."""
        self.check_lowerable()
        try:
            with self.reporting(), building(b) as sizing:
                return self._expand_sized(b, sizing)
        except Unknown:
            raise self.underspecified() from None

    def _expand_sized(self, b: Builder, sizing: RunTimeSizing) -> Sequence[Value]:
        for result, shape in zip(self.results, self.result_shapes(), strict=True):
            sizing.record_shape(result, _checked(result, shape))
        values = self.build_expansion(b)
        for result, value in zip(self.results, values, strict=True):
            if element_of(value.type) is not element_of(result.type):
                raise Invalid(f"has a result of type {value.type}, not {result.type}")
            sizing.record_expansion(result, value)
        return [
            value if value.type is result.type else b.value(tensor.Cast, value, result=result.type)
            for result, value in zip(self.results, values, strict=True)
        ]

    def check_lowerable(self) -> None:
        for value in (*self.operands, *self.results):
            if element_of(value.type) not in LOWERED_ELEMENTS:
                raise self.error(f"on elements of type {element_of(value.type)} is not supported")

    def underspecified(self) -> Underspecified:
        steering = {name: v for name, v in self.parameters.items() if not _is_known(v)}
        needs = [f"the value of '{name}'" for name in steering]
        if not all(map(is_static, self.operands)) or not needs:
            needs.append("the shapes of its operands")
        error = self.error(f"needs {' or '.join(needs)} at compile time")
        return Underspecified(error.diagnostic.message, self, list(steering.values()))


class Underspecified(CompileError):
    """An op could be lowered if the shapes of its operands, and these `values`, were known."""

    def __init__(self, message: str, op: Op, values: Sequence[Value] = ()) -> None:
        super().__init__(message, op.location)
        self.op, self.values = op, values


def _is_known(value: Value) -> bool:
    try:
        if constant_array(value) is None:
            integers(value)
    except (Unknown, Invalid):
        return False
    return True


def _checked(value: Value, shape: Sizes) -> Sizes:
    """The shape that a rule gives for a result, with what its type says besides."""
    problem = f"would have a result of shape {shape_text(shape)}"
    for size in shape:
        require_natural(size, problem if isinstance(size, int) else "would have a negative size")
    if not isinstance(value.type, TensorType):
        return shape
    problem = f"has a result of shape {shape_text(shape)}, not {value.type}"
    if len(shape) != len(value.shape):
        raise Invalid(problem)
    return [
        size if declared == DYNAMIC else require_equal(size, declared, problem)
        for size, declared in zip(shape, value.shape, strict=True)
    ]


def _refined(value: Value, shape: Sizes) -> Type:
    return TensorType(affine.static_part(_checked(value, shape)), element_of(value.type))


class Primitive(TFOp):
    """An op with one result, which expands into linalg."""

    result = Result(AnyTensor)

    def infer(self) -> Sizes:
        """The shape of the result. Operands may have unknown sizes."""
        raise NotImplementedError

    def lower(self, b: TensorBuilder) -> Tensor:
        """The result, whose shape is `shape_of(self.result)`. The operands have passed `infer`."""
        raise NotImplementedError

    @property
    def element(self) -> Type:
        return element_of(self.result.type)

    def result_shapes(self) -> Sequence[Sizes]:
        return [self.infer()]

    def build_expansion(self, b: Builder) -> Sequence[Value]:
        tensors = TensorBuilder(b)
        return [tensors.value_of(self.lower(tensors))]


class MultiPrimitive(TFOp):
    """Like `Primitive`, with several results. Its shape rule is `result_shapes`."""

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        raise NotImplementedError

    def build_expansion(self, b: Builder) -> Sequence[Value]:
        tensors = TensorBuilder(b)
        return list(map(tensors.value_of, self.lower(tensors)))


class Composite(TFOp):
    """An op that is short for other `tf` ops."""

    def decompose(self, b: Builder) -> Sequence[Value]:
        """Build those ops. May raise `Unknown`, having built some."""
        raise NotImplementedError

    def _rehearse(self) -> Sequence[Value]:
        """Decompose into a block that is thrown away. The values are good only for their types."""
        scratch = Block()
        try:
            values = self.decompose(Builder(scratch, location=self.location))
        finally:
            for op in reversed(list(scratch)):
                op.erase()
        found, declared = ([element_of(v.type) for v in group] for group in (values, self.results))
        if found != declared:
            raise Invalid(f"needs results with elements of type {', '.join(map(str, found))}")
        return values

    def result_shapes(self) -> Sequence[Sizes]:
        return list(map(shape_of, self._rehearse()))

    @property
    def can_decompose(self) -> bool:
        with self.reporting(), suppress(Unknown):
            self._rehearse()
            return True
        return False

    def build_expansion(self, b: Builder) -> Sequence[Value]:
        return self.decompose(b)

    def _expand_sized(self, b: Builder, sizing: RunTimeSizing) -> Sequence[Value]:
        """The ops that this one is short for compute and check their sizes themselves."""
        with COMPILE_TIME.in_force():
            self.inferred_types()
            return self.build_expansion(b)


@tf_op
class Const(Primitive):
    """A tensor known at compile time."""

    traits = frozenset({Trait.PURE, Trait.CONSTANT})

    value = Attr(kinds.instance_of("a constant tensor", ElementsAttr))

    def verify(self) -> None:
        if self.value.type is not self.result.type:
            raise self.error(f"holds a {self.value.type}, but its result is a {self.result.type}")

    def infer(self) -> Sizes:
        return self.value.type.shape

    def lower(self, b: TensorBuilder) -> Tensor:
        bare = replace(self.value, type=self.value.type.with_element(signless(self.element)))
        return Tensor(b, arith.materialize(b.builder, bare), self.element)


def materialize_constant(b: Builder, value: ElementsAttr) -> Value:
    return b.value(Const, value=value, result=value.type)


dialect.materialize_constant = materialize_constant


def constant(b: Builder, data: Any, element: Type) -> Value:
    """A `tf.Const` from a number, a list or an array."""
    return materialize_constant(b, elements(np.asarray(data, dtype_of(element))))


Argument: TypeAlias = Value | int | Sequence[int] | Sequence[Sequence[int]]


def node(b: Builder, cls: type[Primitive], *arguments: Argument, **attributes: Any) -> Value:
    """Build an op with the element type of its first operand, and infer its shape.

    Integers, and lists of them, stand for constant parameters.
    """
    operands = [a if isinstance(a, Value) else constant(b, a, i64) for a in arguments]
    attributes.setdefault("result", UnrankedTensorType(element_of(operands[0].type)))
    op = b.op(cls, *operands, **attributes)
    op.declaration.verify(op)  # a composite op passes on what it was given
    op.verify()
    with suppress(Unknown), COMPILE_TIME.in_force():
        op.result.type = _refined(op.result, op.infer())
    return op.result
