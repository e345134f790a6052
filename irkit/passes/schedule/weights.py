"""Rearranging constants at compile time, also those that kernels take as arguments."""

from typing import Protocol

from irkit.dialects import arith, conventions, func
from irkit.dialects.views import Reshape
from irkit.ir import Builder, Op, TensorType, Value
from irkit.ir.attributes import UnitAttr
from irkit.ir.elements import ElementsAttr
from irkit.rewrite.drivers import erase_dead


class Layout(Protocol):
    """Another form of a constant. Equal layouts of a shared constant are computed once."""

    @property
    def type(self) -> TensorType: ...

    def apply(self, weights: ElementsAttr) -> ElementsAttr: ...


def constant_origin(value: Value) -> Value | None:
    """The constant, or the kernel's constant argument, that `value` is or is a reshape of."""
    while reshape := value.defined_by(Reshape):
        value = reshape.source
    kernel = None if value.defined_by(arith.Constant) else value.owner.parent_op
    if isinstance(kernel, func.Func) and value.owner is kernel.body.block:
        return value if conventions.CONSTANT in kernel.argument_attributes(value.index) else None
    return value if value.defined_by(arith.Constant) else None


def _elements(value: Value) -> ElementsAttr | None:
    constant = value.defined_by(arith.Constant)
    return constant.value if constant and isinstance(constant.value, ElementsAttr) else None


class Weights:
    """The constant tensors of a module."""

    def __init__(self, module: Op) -> None:
        self.module = module
        self.calls: dict[str, list[func.Call]] = {}
        for call in module.walk(func.Call):
            self.calls.setdefault(call.callee, []).append(call)
        self._rearranged: dict[tuple[ElementsAttr, Layout], ElementsAttr] = {}

    def values_of(self, value: Value) -> list[ElementsAttr]:
        """All that `value` can be, but for their shape. Empty unless it is always a constant."""
        if not (origin := constant_origin(value)):
            return []
        if isinstance(kernel := origin.owner.parent_op, func.Func) and origin in kernel.arguments:
            calls = [] if kernel.is_public else self.calls.get(kernel.sym_name, [])
            found = [_elements(call.operands[origin.index]) for call in calls]
        else:
            found = [_elements(origin)]
        return list(filter(None, found)) if all(found) else []

    def rearranged(self, value: Value, layout: Layout, user: Op) -> Value:
        """A new constant, or a new argument for which every call passes one."""
        origin, values = constant_origin(value), self.values_of(value)
        assert origin
        if origin.defined_by(arith.Constant):
            return self._constant(values[0], layout, user)
        kernel = user.enclosing(func.Func)
        assert kernel
        for call, weights in zip(self.calls[kernel.sym_name], values, strict=True):
            call.set_operands([*call.operands, self._constant(weights, layout, call)])
        return kernel.add_argument(layout.type, {conventions.CONSTANT: UnitAttr()})

    def _constant(self, weights: ElementsAttr, layout: Layout, user: Op) -> Value:
        if (weights, layout) not in self._rearranged:
            self._rearranged[weights, layout] = layout.apply(weights)
        return arith.materialize(Builder.before(user), self._rearranged[weights, layout])

    def drop_unused(self) -> None:
        """Erase the constants that have been replaced, and the arguments that passed them."""
        if not self._rearranged:
            return
        erase_dead(self.module.walk()[1:])
        for kernel in self.module.walk(func.Func):
            if conventions.is_kernel(kernel) and not kernel.is_public:
                self._drop_unused_arguments(kernel)
        erase_dead(self.module.walk(arith.Constant))

    def _drop_unused_arguments(self, kernel: func.Func) -> None:
        attributes = [kernel.argument_attributes(a.index) for a in kernel.arguments]
        for argument in reversed(kernel.arguments[:]):
            if not argument.users and conventions.CONSTANT in attributes[argument.index]:
                for call in self.calls.get(kernel.sym_name, []):
                    call.set_operands(v for i, v in enumerate(call.operands) if i != argument.index)
                del attributes[argument.index]
                kernel.body.block.erase_argument(argument)
        kernel.arg_attrs = func.dictionaries(attributes)
        kernel.update_type()
