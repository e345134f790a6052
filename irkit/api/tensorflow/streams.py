"""The counters of stateful random ops, which a program takes as arguments and gives back."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from irkit.dialects import conventions, func
from irkit.ir.attributes import from_attribute
from irkit.ir.elements import ElementsAttr
from irkit.runtime.memory import Array


class Stream(NamedTuple):
    """The numbers of one op. It has the same stream in every program that holds it."""

    node: str
    start: tuple[int, ...] | None  # the first state, which the op's seeds set if it has any
    occurrence: int = 0  # a function that is called twice holds the op twice


def expose_streams(function: func.Func) -> list[Stream]:
    """Turn the function's state into plain arguments and results, and say whose each is."""
    attributes = [function.argument_attributes(argument.index) for argument in function.arguments]
    streams, seen = [], Counter[Stream]()
    for each in attributes:
        if isinstance(initial := each.pop(conventions.STATE, None), ElementsAttr):
            start = None if each.pop(conventions.UNSEEDED, None) else tuple(initial.array.tolist())
            stream = Stream(from_attribute(each[conventions.NODES])[0], start)
            streams.append(stream._replace(occurrence=seen[stream]))
            seen[stream] += 1
    function.arg_attrs = func.dictionaries(attributes)
    return streams


class Counters:
    """Where each stream stands. `seed` starts those whose ops have no seeds of their own."""

    def __init__(self, seed: int | None) -> None:
        self.seed = seed
        self._states: dict[Stream, Array] = {}

    def read(self, streams: Iterable[Stream]) -> list[Array]:
        return [self._states[s] if s in self._states else self._start(s) for s in streams]

    def write(self, streams: Iterable[Stream], states: Sequence[Array]) -> None:
        self._states.update(zip(streams, states, strict=True))

    def _start(self, stream: Stream) -> Array:
        if stream.start is not None:
            return np.array(stream.start, np.int64)
        name = zlib.crc32(stream.node.encode())
        entropy = None if self.seed is None else [self.seed % 2**64, name, stream.occurrence]
        return np.random.default_rng(entropy).integers(2**63, size=3)
