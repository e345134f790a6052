"""`form-kernels`: move each group of ops that is tiled as one into a function of its own.

    %conv = linalg.generic ins(%x, %weights) {...}
    %out = linalg.generic ins(%conv, %bias) {...}

becomes

    %out = func.call @conv1(%x, %weights, %bias)

Weights are arguments, so that equal layers become equal functions. `decisions` picks the groups.
"""

import math
import re
from collections.abc import Sequence

from irkit.analysis.extents import extents_assumed
from irkit.analysis.shared_loops import reshapes_before
from irkit.dialects import affine, arith, conventions, func, linalg, loop, tensor
from irkit.dialects.builtin import Module
from irkit.dialects.shapes import sizes_of
from irkit.dialects.views import Reshape
from irkit.ir import Block, Builder, Op, ShapedType, Value
from irkit.ir.attributes import UnitAttr, to_attribute
from irkit.ir.location import KEEP_NODE_NAMES, fused
from irkit.ir.symbols import symbols_of, unique_name
from irkit.passes.costs import is_in_parallel_loop
from irkit.passes.fusion.borders import opened_by
from irkit.passes.fusion.decisions import fuse_in_place, fuse_into
from irkit.passes.fusion.grouping import can_be_kernel, private_producer
from irkit.passes.fusion.groups import ATTENTION, is_marked
from irkit.rewrite import Pass, register_pass
from irkit.rewrite.drivers import erase_dead
from irkit.transforms.index_sets import split_at_borders

# A node's path can be very long, and its end says the most.
MAX_NAME_WORDS = 6

# Beside a sum of this many terms, a copy of its result takes about a hundredth of the time.
MIN_TERMS_TO_COPY = 1024


def _is_free(op: Op) -> bool:
    """Whether a kernel should have its own copy of `op`, and not be passed the result."""
    match op:
        case arith.Constant():
            return not isinstance(op.result.type, ShapedType)
        case tensor.Empty() | tensor.ExtractSlice():
            return True
        case linalg.Fill():
            return can_be_kernel(op) and bool(op.outputs[0].defined_by(tensor.Empty))
        case Reshape():  # a slice would have to be copied to be passed, and weights stay weights
            source = op.source.owner
            is_view = isinstance(source, tensor.ExtractSlice | Reshape) and _is_free(source)
            return is_view or _is_weight(op.source)
    return False


def _copy_into(body: Block, op: Op, group: Sequence[Op], copies: dict[Value, Value]) -> list[Value]:
    """Copy `op` after what it needs. Returns the outside values that became arguments."""
    passed = []
    for value in op.used_values():
        if value in copies:
            continue
        if isinstance(value.owner, Op) and (value.owner in group or _is_free(value.owner)):
            passed += _copy_into(body, value.owner, group, copies)
        else:
            copies[value] = body.add_argument(value.type)
            passed.append(value)
    body.insert(op.clone(copies))
    return passed


def _outline(group: Sequence[Op], taken_names: set[str]) -> func.Func:
    """Replace some ops, of which the last comes first, by a call of a new function."""
    root, body, copies = group[0], Block(), dict[Value, Value]()
    b = Builder.before(root)
    inside = {inner for op in group for inner in op.walk()}
    exports = [v for op in group[1:] for v in op.results if not v.users.keys() <= inside]
    results, reshapes = [*root.results, *exports], reshapes_before(root, exports)
    sizes = [size for each in results for size in affine.dynamic_part(b, sizes_of(b, each))]
    for size in sizes:
        copies.setdefault(size, body.add_argument(size.type))
    passed = [*sizes, *_copy_into(body, root, group, copies)]
    Builder(body, None, root.location).op(func.Return, [copies[value] for value in results])

    kernel = func.Func.around(unique_name(_name(group), taken_names), body, private=True)
    taken_names.add(kernel.sym_name)
    kernel.location = fused(
        inner.location
        for op in body
        for inner in (op, *op.walk(linalg.Structured))
        if not _is_free(inner)
    )
    kernel.attributes[conventions.KERNEL] = UnitAttr()
    kernel.arg_attrs = func.dictionaries(
        [{conventions.CONSTANT: UnitAttr()} if _is_weight(v) else {} for v in passed]
    )

    call = func.call(b, kernel, passed)
    if sizes:
        kernel.attributes[conventions.SIZED] = call.attributes[conventions.SIZED] = UnitAttr()
    if nodes := kernel.location.nodes:
        kernel.attributes[conventions.NODES] = to_attribute(nodes)
        call.attributes[conventions.NODES] = to_attribute(nodes)
    for old, new in zip(results, call.results, strict=True):
        old.replace_uses(new, lambda user: user not in inside)
    for reshape in reshapes:
        b.insert(reshape)
    erase_dead([root])
    return kernel


def _is_costly_sliver(producer: Op, whole: tensor.Concat) -> bool:
    """Such a part is better copied, so that layers which append to tensors of different sizes
    share its kernel."""
    if not isinstance(producer, linalg.Structured) or not whole.result.shaped_type.is_static:
        return False
    terms = math.prod(extents_assumed(producer)[loop] for loop in producer.reduction_loops)
    is_small = 0 < 2 * producer.results[0].shaped_type.size < whole.result.shaped_type.size
    return is_small and terms >= MIN_TERMS_TO_COPY


def _fill_for_each_update(function: func.Func) -> None:
    """Updates that share a fill would each start with a copy of it, which takes longer."""
    for update in function.walk(tensor.InsertSlice):
        fill = update.dest.defined_by(linalg.Fill)
        if fill and fill.parent is update.parent and not update.dest.sole_user:
            update.dest = Builder.before(update).insert(fill.clone()).results[0]


def _is_recurrence(op: Op) -> bool:
    """Whether it is a parallel loop in which each task runs all the steps for its rows."""
    loops = op.walk(loop.For) if isinstance(op, loop.Forall) else ()
    return any(conventions.STEPS in each.attributes for each in loops)


def _is_weight(value: Value) -> bool:
    return isinstance(value.type, ShapedType) and value.defined_by(arith.Constant) is not None


def _name(group: Sequence[Op]) -> str:
    """A C identifier, after the graph node behind the op that does the most work."""
    heaviest = max(
        (inner for op in group for inner in (op, *op.walk(linalg.Structured))),
        key=lambda op: math.prod(extents_assumed(op)) if isinstance(op, linalg.Structured) else 0,
    )
    nodes = heaviest.location.nodes
    words = re.findall(r"[A-Za-z0-9]+", nodes[-1] if nodes else "")
    return "_".join(["kernel", *words[-MAX_NAME_WORDS:]])


@register_pass("form-kernels")
class FormKernels(Pass):
    """Outline each contraction with its epilogue, and each group of row-wise ops, as a function."""

    anchor = Module.name

    groups: bool = True  # without this, each op is a kernel of its own
    chains: bool = False  # also join the groups that a CPU takes through its cache block by block
    exports: bool = False  # let a kernel of rows also give the results that are needed after it
    parts: int = 0  # a concatenation of at most so many parts takes in the ops that make them
    borders: bool = False  # let a large elementwise op read the pieces of pads and concats in place

    def run(self, root: Op) -> None:
        names = set(symbols_of(root))
        for function in root.children():
            if not isinstance(function, func.Func) or conventions.is_kernel(function):
                continue
            _fill_for_each_update(function)
            # Users come first, so that each op is offered to them before it ends a kernel itself.
            following: Op = function
            for op in reversed(function.walk()):
                if (
                    op.parent
                    and (can_be_kernel(op) or is_marked(op, ATTENTION) or _is_recurrence(op))
                    and not op.is_unused
                    and not is_in_parallel_loop(op)
                ):
                    kernel = _outline(self._whole_kernel(op), names)
                    following = Builder.before(following).insert(kernel)
        root.attributes.pop(KEEP_NODE_NAMES, None)  # the kernels now hold the names

    def _whole_kernel(self, last: Op) -> list[Op]:
        group = self._kernel_ending_in(last, self.exports)
        is_alone = self.groups and self.borders and group == [last]
        if is_alone and isinstance(last, linalg.Generic) and (opened := opened_by(last)):
            return split_at_borders(last, opened)
        return group

    def _kernel_ending_in(self, last: Op, exports: bool = False) -> list[Op]:
        """`last`, and the other ops of its kernel in any order."""
        if not self.groups:
            return [last]
        if _is_recurrence(last):
            fuse_in_place(last)
        if isinstance(last, tensor.Pad) and last.padding_value:
            view = last.source.defined_by(tensor.CollapseShape) if last.source.sole_user else None
            if (
                view
                and view.parent is last.parent
                and (made := private_producer(view.source, [view]))
            ):
                return [last, view, *self._kernel_ending_in(made)]
            concat = last.source.defined_by(tensor.Concat) if last.source.sole_user else None
            is_beside = concat and self.parts and concat.parent is last.parent
            producer = concat if is_beside else private_producer(last.source, [last])
            return [last, *self._kernel_ending_in(producer)] if producer else [last]
        if isinstance(last, tensor.Concat) and len(last.inputs) <= self.parts:
            producers = (private_producer(part, [last]) for part in dict.fromkeys(last.inputs))
            joined = (each for each in producers if each and not _is_costly_sliver(each, last))
            return [last, *(op for each in joined for op in self._kernel_ending_in(each))]
        if not isinstance(last, linalg.Structured):
            return [last]
        return fuse_into(last, exports=exports, chains=self.chains)
