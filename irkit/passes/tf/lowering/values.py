"""What stands for each value of a function while its `tf` ops are lowered."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from irkit.dialects import reshaping
from irkit.dialects.tf.expressions import Tensor, TensorBuilder
from irkit.dialects.tf.sizing import COMPILE_TIME, RunTimeSizing
from irkit.dialects.tf.variants import is_variant
from irkit.ir import Builder, Op, Value
from irkit.passes.tf.lowering.carriers import Carriers, conformed
from irkit.passes.tf.lowering.layouts import Layouts


class Values:
    """Each is some `Tensor`s, its parts: one for a tensor, and several for a variant."""

    def __init__(self, function: Op, sizing: RunTimeSizing) -> None:
        self.b = TensorBuilder(Builder.before(function))
        with COMPILE_TIME.in_force():
            self.layouts = Layouts(function)
        self._sizing = sizing
        self._variants: dict[Value, Sequence[Tensor]] = {}
        self._tensors: dict[Value, Value] = {}

    def parts(self, *values: Value) -> list[Tensor]:
        return [
            part
            for value in values
            for part in (self._variants[value] if is_variant(value) else [self.b.tensor(value)])
        ]

    def carriers(self, values: Iterable[Value]) -> Carriers:
        return Carriers(self.b, [part.type for v in values for part in self.layouts.parts(v)])

    def bind(self, values: Iterable[Value], parts: Iterable[Tensor]) -> None:
        remaining = iter(parts)
        for value in values:
            layout = self.layouts.parts(value)
            own = [conformed(next(remaining), part.type) for part in layout]
            if is_variant(value):
                self._variants[value] = own
                continue
            self._sizing.record_expansion(value, self.b.value_of(own[0]))
            declared = reshaping.cast(self.b.builder, own[0].value, value.shape)
            self._tensors[value] = self.b.value_of(Tensor(self.b, declared, own[0].element))

    def replace_uses(self) -> None:
        for old, new in self._tensors.items():
            old.replace_uses(new)
