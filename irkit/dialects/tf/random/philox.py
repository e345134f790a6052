"""Philox4x32-10 (Salmon et al., 2011), and how TensorFlow makes numbers of its bits.

Any block of the stream follows from its position alone, so a tensor of random numbers is an
ordinary `compute`, which is vectorized, threaded and fused with its users.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import tau

from irkit.dialects import math
from irkit.dialects.tf.expressions import Scalar, maximum, select
from irkit.ir import Type
from irkit.ir.types import IntegerType, bf16, byte_width, f16, f32, f64, i32, i64

u32, u64 = IntegerType(32, "u"), IntegerType(64, "u")

_ROUNDS = 10
_WORD = 0xFFFFFFFF
_MULTIPLIERS = 0xD2511F53, 0xCD9E8D57
_KEY_STEPS = 0x9E3779B9, 0xBB67AE85
_MANTISSA_BITS: dict[Type, int] = {f16: 10, bf16: 7, f32: 23}
_SMALLEST_RADIUS_SAMPLE = 1e-7  # keeps the logarithm finite


def joined(low: Scalar, high: Scalar) -> Scalar:
    return low.cast(u64) | high.cast(u64) << 32


def per_block(type: Type) -> int:
    """How many numbers of a type one block gives. None takes less than a word."""
    return 2 if byte_width(type) == 8 else 4


@dataclass(frozen=True)
class Stream:
    """A key, and the two halves of the 128-bit counter of the first block. All are `u64`."""

    key: Scalar
    low: Scalar
    high: Scalar

    def block(self, number: Scalar) -> Sequence[Scalar]:
        """The four words of a block."""
        low = self.low + number.cast(u64)
        high = select(low < self.low, self.high + 1, self.high)
        # Each word is the low half of a `u64`: converting vectors in each round doubles the time.
        a, b, c, d, key0, key1 = low, low >> 32, high, high >> 32, self.key, self.key >> 32
        for _ in range(_ROUNDS):
            first, second = (a & _WORD) * _MULTIPLIERS[0], (c & _WORD) * _MULTIPLIERS[1]
            a, b, c, d = (second >> 32) ^ b ^ key0, second, (first >> 32) ^ d ^ key1, first
            key0, key1 = key0 + _KEY_STEPS[0], key1 + _KEY_STEPS[1]
        return [word.cast(u32) for word in (a, b, c, d)]

    def _words(self, position: Scalar, count: int) -> Sequence[Scalar]:
        """A run of 1, 2 or 4 words, in a stream that is cut into runs of that length."""
        position = position.cast(u64)
        words = self.block(position >> {1: 2, 2: 1, 4: 0}[count])
        while (half := len(words) // 2) >= count:
            is_first = (position.cast(u32) & half // count).equals(0)
            words = [select(is_first, words[i], words[half + i]) for i in range(half)]
        return words

    def bits(self, position: Scalar, type: Type) -> Scalar:
        """An unsigned integer as wide as `type`, with all values equally likely."""
        words = self._words(position, 4 // per_block(type))
        return joined(*words) if len(words) == 2 else words[0]

    def uniform(self, position: Scalar, type: Type) -> Scalar:
        """A float in [0, 1)."""
        return _fraction(self._words(position, 4 // per_block(type)), type).cast(type)

    def normal(self, position: Scalar, type: Type) -> Scalar:
        """Box and Muller's transform makes two of these from two uniform numbers. Half-precision
        types get float32."""
        position, size = position.cast(u64), 4 // per_block(type)
        words, wide = self._words(position >> 1, 2 * size), f64 if type is f64 else f32
        sample = maximum(_fraction(words[:size], wide), _SMALLEST_RADIUS_SAMPLE)
        radius = (sample.apply(math.Log) * -2).apply(math.Sqrt)
        angle = _fraction(words[size:], wide) * tau
        is_even = (position.cast(u32) & 1).equals(0)
        return select(is_even, angle.apply(math.Sin), angle.apply(math.Cos)) * radius


def _fraction(words: Sequence[Scalar], type: Type) -> Scalar:
    """The low bits of the words as the mantissa of a number in [1, 2), less one."""
    if type is f64:
        mantissa = joined(words[1], words[0] & (1 << 20) - 1)
        return (mantissa | 1023 << 52).cast(i64).bitcast(f64) - 1
    bits = _MANTISSA_BITS[type]
    return (words[0] & (1 << bits) - 1).cast(i32).cast(f32) * 2.0**-bits
