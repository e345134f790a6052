"""`linalg-narrow-contractions`: multiply small integers in the types that their ranges need.

    %wide = linalg.generic ins(%x : tensor<8x64xi8>) { extsi, subi %zero_point }
    %c = linalg.generic ins(%wide, %weights : tensor<8x64xi32>, tensor<64x16xi32>) { muli, addi }

becomes, on a CPU whose table of instructions has a dot product of bytes,

    %words = simd.view_words %x : tensor<8x64xi8> to tensor<8x16xi32>
    %sums = linalg.generic ins(%words, %packed : tensor<8x16xi32>, tensor<16x16xi32>) { dot, addi }
    %c = linalg.generic ins(%sums, %corrections) { addi }

The corrections are the sums of the weights times the zero point. Integers wrap around alike in any
order, so the results are the same, bit for bit. Without such an instruction, the operands are still
stored in few bits, and are widened as they are read. For a GPU, only the contractions that its
tensor cores can then take are changed.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from irkit.analysis.contractions import Contraction, contraction_of
from irkit.analysis.extents import extents_assumed
from irkit.analysis.interval_arithmetic import Interval
from irkit.analysis.operands import Access, accesses, has_work_on_tensors
from irkit.analysis.value_ranges import known_array, range_of
from irkit.dialects import arith, linalg, simd, tensor
from irkit.dialects.builtin import Module
from irkit.expressions import Scalar, signless
from irkit.interpreter import Array
from irkit.ir import Builder, Op, Type, Value, remark
from irkit.ir.affine import as_dim, ceildiv, dims, dims_in
from irkit.ir.elements import dtype_of
from irkit.ir.types import IntegerType, byte_width, i1, i8, i16, i32, i64
from irkit.passes.costs import MEMORY_BANDWIDTH, UPDATES_PER_CYCLE
from irkit.rewrite import Pass, register_pass
from irkit.rewrite.drivers import erase_dead_inside
from irkit.targets.cpu import TARGET, Target, target_of
from irkit.targets.gpu import gpu_of, is_for_gpu
from irkit.targets.instructions import Instruction, instructions_for, instructions_of
from irkit.transforms.narrowing import Shifted, compute, constant, in_words, is_at_hand, narrowed
from irkit.transforms.restructure import generic_over

_STORAGE = i8, IntegerType(8, "u"), i16

Store = Callable[[Shifted, Type, int | None], Value]
"""Gives a tensor in a narrow type, and in words along an axis if there is one."""


@dataclass(frozen=True)
class _Factor:
    """An input of the contraction, as the numbers that are multiplied."""

    source: Shifted
    access: Access
    range: Interval
    array: Array | None
    types: Sequence[IntegerType] = _STORAGE  # in which it may be stored

    def offset_in(self, element: Type) -> int | None:
        """What is left of each number when that type holds as much as it can."""
        room = Interval.of_type(element)
        offset = 0 if self.range in room else self.range.low - room.low
        return offset if self.range.shifted(-offset) in room else None

    @property
    def storage(self) -> IntegerType | None:
        """The narrowest type that will do, and of those one that needs no copy, or no offset."""

        def cost(type: IntegerType) -> tuple[int, bool, bool]:
            offset = self.offset_in(type) or 0
            stored = replace(self.source, addend=-offset)
            is_copied = self.array is None and not is_at_hand(stored, signless(type))
            return type.width, is_copied, bool(offset)

        types = [each for each in self.types if self.offset_in(each) is not None]
        return min(types, key=cost, default=None)


@dataclass(frozen=True)
class _Operand:
    """What the new contraction reads, and how it makes a word or a wide number of each element."""

    access: Access
    widen: Callable[[Builder, Value], Value] = lambda _, word: word
    offset: int = 0  # by which its numbers are smaller than the factor's


def _factors(contraction: Contraction) -> list[_Factor]:
    """The data, and then the weights: the constant one, if there is any."""
    op, found = contraction.op, []
    for position in (*contraction.left, contraction.right):
        value, (use,) = op.inputs[position], op.body.block.arguments[position].users
        source, range = Shifted(value, isinstance(use, arith.ExtUI)), range_of(value)
        range = range.unsigned(value.shaped_type.element) if source.is_unsigned else range
        array = known_array(value)
        array = array if array is None else array.view(dtype_of(source.element))
        found.append(_Factor(source, accesses(op)[position], range, array))
    return sorted(found, key=lambda factor: factor.array is not None)


def _is_of_integers(contraction: Contraction) -> bool:
    op = contraction.op
    types = [op.element_types[i] for i in (*contraction.left, contraction.right, -1)]
    return (
        len(contraction.left) == 1
        and all(isinstance(type, IntegerType) and type is not i1 for type in types)
        and all(len(element.users) <= 1 for element in op.body.block.arguments)
        and op.output_maps[0].positions is not None
        and has_work_on_tensors(op)
        and contraction.is_sum_of_products
    )


class _Narrowing:
    """The rewriting of one contraction."""

    def __init__(self, op: linalg.Structured, data: _Factor, weights: _Factor, stored: Store):
        self.op, self.data, self.weights, self.stored = op, data, weights, stored
        self.b = Builder.before(op)
        self.weight_loops = [as_dim(index) for index in weights.access.indices]
        unread = (each for i, each in enumerate(accesses(op)[:-1]) if not op.reads(i))
        self.extent_givers = list(unread)
        self.depth_loop = max(filter(self._can_group, op.reduction_loops), default=None)

    def _can_group(self, loop: int) -> bool:
        """Whether it is one whole axis of each factor, and in no other index."""
        using = [
            [index for index in access.indices if loop in dims_in(index)]
            for access in (self.data.access, self.weights.access, *self.extent_givers)
        ]
        wanted = [[loop], [loop]] + [[]] * len(self.extent_givers)
        return [list(map(as_dim, each)) for each in using] == wanted and self.op.extents[loop] != 1

    @property
    def can_fold_offset(self) -> bool:
        """Whether the sums of the weights are an array over some of the parallel loops."""
        loops = self.weight_loops
        is_plain = None not in loops and len(set(loops)) == len(loops)
        return is_plain and set(self.op.reduction_loops) <= set(loops)

    @property
    def fits_words(self) -> bool:
        """Whether no sum leaves the range of an i32, for a wider accumulator."""
        largest = [factor.range.magnitude for factor in (self.data, self.weights)]
        extents = [self.op.extents[loop] for loop in self.op.reduction_loops]
        total = math.prod(extents) * largest[1] if min(extents) > 0 else math.inf
        if (array := self.weights.array) is not None and self.can_fold_offset:
            axes = tuple(map(self.weight_loops.index, self.op.reduction_loops))
            total = min(total, int(np.abs(array.astype(np.int64)).sum(axes).max()))
        return total * largest[0] <= Interval.of_type(i32).high

    def best_instruction(self, target: Target) -> Instruction | None:
        """Without an axis to take in words, the upper half of each is zero and costs nothing."""
        is_constant = self.weights.array is not None
        rows = [
            row
            for row in instructions_of(target)
            if row.accumulator is simd.WORD and self.weights.offset_in(row.factors[1]) == 0
            if (offset := self.data.offset_in(row.factors[0])) is not None
            if self.can_fold_offset or not offset
            if self.depth_loop is not None or (row.factors == (i16, i16) and is_constant)
            if not target.spares_memory or self._needs_no_copy(row)
        ]
        return min(rows, key=lambda row: self._cycles(row, target), default=None)

    def _needs_no_copy(self, row: Instruction) -> bool:
        """Whether the terms fill whole words, and lie side by side in all but a constant."""
        loop, varying = self.depth_loop, (f for f in (self.data, self.weights) if f.array is None)
        fills_words = loop is not None and self.op.extents[loop] % row.shape[2] == 0
        return fills_words and all(as_dim(f.access.indices[-1]) == loop for f in varying)

    def _cycles(self, row: Instruction, target: Target) -> float:
        """For one weight of each word."""
        extents, loop = extents_assumed(self.op), self.depth_loop
        words = ceildiv(extents[loop], row.shape[2]) if loop is not None else 1
        uses = math.prod(extents[i] for i in self.op.parallel_loops if i not in self.weight_loops)
        arithmetic = uses * row.work / UPDATES_PER_CYCLE / target.lanes(simd.WORD)
        return float(words * (arithmetic + byte_width(simd.WORD) / MEMORY_BANDWIDTH))

    def rewritten(self, row: Instruction | None, element: Type) -> Value:
        """The result, from sums of that type."""
        if row and self.depth_loop is not None:
            data, weights = map(self._in_words, (self.data, self.weights), row.factors)
        else:
            data = self._widened(self.data, element, folds=self.can_fold_offset)
            weights = self._in_low_halves() if row else self._widened(self.weights, element)

        def multiply(b: Builder, x: Value, y: Value) -> Value:
            y = weights.widen(b, y)
            return simd.dot(b, row.factors, x, y) if row else b.value(arith.MulI, x, y)

        start = accesses(self.op)[-1]
        is_same = start.value.shaped_type.element is element
        sums = _sum(
            self.b,
            [data.access, weights.access, *self.extent_givers],
            start if is_same else _zeros(self.b, start, element),
            self.op.iterators,
            lambda b, elements: multiply(b, data.widen(b, elements[0]), elements[1]),
        )
        terms = [replace(start, value=sums)]
        if data.offset:
            ones = 1 if not row else 0x01010101 if row.shape[2] == 4 else 0x00010001
            terms.append(self._corrections(data.offset, weights, multiply, ones, element))
        return sums if is_same and not data.offset else _total(self.b, terms, start, is_same)

    def _in_words(self, factor: _Factor, part: Type) -> _Operand:
        axis = [as_dim(index) for index in factor.access.indices].index(self.depth_loop)
        offset = factor.offset_in(part) or 0
        words = self.stored(replace(factor.source, addend=-offset), signless(part), axis)
        return _Operand(replace(factor.access, value=words), offset=offset)

    def _widened(self, factor: _Factor, element: Type, *, folds: bool = False) -> _Operand:
        storage = factor.storage
        assert storage
        offset = factor.offset_in(storage) or 0
        narrow = self.stored(replace(factor.source, addend=-offset), signless(storage), None)
        wide = Shifted(narrow, storage.sign == "u", 0 if folds else offset)
        access = replace(factor.access, value=narrow)
        return _Operand(access, lambda b, x: wide.number(b, x, element), offset * folds)

    def _in_low_halves(self) -> _Operand:
        assert self.weights.array is not None
        words = constant(self.b, self.weights.array.astype(np.uint16).astype(np.int32))
        return _Operand(replace(self.weights.access, value=words))

    def _corrections(
        self,
        offset: int,
        weights: _Operand,
        multiply: Callable[[Builder, Value, Value], Value],
        ones: int,
        element: Type,
    ) -> Access:
        """The offset times the sums of the weights."""
        b, indices = self.b, weights.access.indices
        iterators = [self.op.iterators[loop or 0] for loop in self.weight_loops]
        kept = [axis for axis, kind in enumerate(iterators) if kind == linalg.PARALLEL]
        at, own = tuple(indices[axis] for axis in kept), dims(len(indices))
        if (array := self.weights.array) is not None:
            summed = tuple(axis for axis in range(array.ndim) if axis not in kept)
            products = np.asarray(array.sum(summed, np.int64) * offset)
            return Access(constant(b, products.astype(dtype_of(element))), at)
        sizes = [weights.access.sizes(b)[axis] for axis in kept]
        blank = Access(tensor.empty(b, sizes, element), tuple(own[axis] for axis in kept))

        def term(b: Builder, elements: Sequence[Value]) -> Value:
            total = multiply(b, arith.constant(b, ones, element), elements[0])
            return b.value(arith.MulI, total, arith.constant(b, offset, element))

        reads = [Access(weights.access.value, own)]
        return Access(_sum(b, reads, _zeros(b, blank, element), iterators, term), at)


def _zeros(b: Builder, like: Access, element: Type) -> Access:
    blank = tensor.empty(b, like.sizes(b), element)
    return replace(like, value=linalg.fill(b, arith.constant(b, 0, element), blank))


def _sum(
    b: Builder,
    reads: Sequence[Access],
    start: Access,
    iterators: Sequence[str],
    term: Callable[[Builder, Sequence[Value]], Value],
) -> Value:
    def body(b: Builder, elements: Sequence[Value]) -> list[Value]:
        return [b.value(arith.AddI, elements[-1], term(b, elements))]

    return generic_over(b, reads, [start], iterators, body).results[0]


def _total(b: Builder, terms: Sequence[Access], start: Access, is_included: bool) -> Value:
    """The terms, added in their own type, and then to the accumulators of the original op."""
    element, rank = start.value.shaped_type.element, len(start.indices)
    fill = start.value.defined_by(linalg.Fill)
    adds_start = not is_included and not (fill and arith.constant_value(fill.inputs[0]) == 0)
    own = dict(zip(start.indices, dims(rank), strict=True))
    reads = [
        replace(each, indices=tuple(own[index] for index in each.indices))
        for each in (*terms, *[start] * adds_start)
    ]

    def formula(b: Builder, elements: Sequence[Value]) -> Value:
        first, *others = (Scalar.of(b, each) for each in elements)
        total = sum(others[: len(terms) - 1], first).cast(element)
        return (total + others[-1] if adds_start else total).value

    return compute(b, start.sizes(b), element, reads, formula)


@register_pass("linalg-narrow-contractions")
class NarrowContractions(Pass):
    """Give contractions of small integers narrow operands, and the target's dot products.

    A module that has no use for an extension such as VNNI no longer requires it afterwards.
    """

    anchor = Module.name

    def run(self, root: Op) -> None:
        target, narrow = target_of(root), cache(narrowed)

        @cache
        def stored(source: Shifted, element: Type, axis: int | None) -> Value:
            value = narrow(source, element)
            return value if axis is None else in_words(value, axis, pads_last=target.spares_memory)

        found = filter(None, map(contraction_of, root.walk(linalg.Structured)))
        rewrite = _for_tensor_cores if is_for_gpu(root) else partial(_narrow, target=target)
        if [each for each in filter(_is_of_integers, found) if rewrite(each, stored)]:
            erase_dead_inside(root)
        if TARGET in root.attributes and not root.walk(simd.Dot):
            replace(target, isa=target.base_isa).attach(root)


def _for_tensor_cores(contraction: Contraction, stored: Store) -> bool:
    """They take signed bytes, and nothing may be added to those first."""
    op, gpu = contraction.op, gpu_of(contraction.op)
    if not gpu.experimental_kernels or not instructions_for(gpu, (i8, i8), i32):
        return False
    if not (contraction.rows and contraction.columns) or contraction.factor_types == (i8, i8):
        return False
    data, weights = (replace(factor, types=[i8]) for factor in _factors(contraction))
    narrowing, offset = _Narrowing(op, data, weights, stored), data.offset_in(i8)
    if weights.offset_in(i8) != 0 or offset is None or (offset and not narrowing.can_fold_offset):
        remark("not narrowed: its factors do not fit signed bytes", op.location)
        return False
    if byte_width(op.element_types[-1]) > 4 and not narrowing.fits_words:
        remark("not narrowed: its sums may need more than 32 bits", op.location)
        return False
    op.replace_with([narrowing.rewritten(None, i32)])
    return True


def _narrow(contraction: Contraction, stored: Store, target: Target) -> bool:
    op, factors = contraction.op, _factors(contraction)
    if not all(factor.storage for factor in factors):
        remark("not narrowed: its factors may need more than 16 bits", op.location)
        return False
    narrowing = _Narrowing(op, factors[0], factors[1], stored)
    element = i32 if byte_width(op.element_types[-1]) <= 4 or narrowing.fits_words else i64
    row = narrowing.best_instruction(target) if element is i32 else None
    op.replace_with([narrowing.rewritten(row, element)])
    return True
