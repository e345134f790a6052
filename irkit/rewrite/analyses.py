"""Analyses: facts about the IR that are worked out once, and kept until a pass may change them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

from irkit.ir import Op

T = TypeVar("T")

_results: ContextVar[dict[tuple[object, Op], Any] | None] = ContextVar("results", default=None)


class Analysis(Generic[T]):
    """Decorates a function of an op. Its result is kept until the end of the running pass, and
    beyond for as long as each pass lists the analysis in `preserves`."""

    def __init__(self, compute: Callable[[Op], T]) -> None:
        self.compute = compute

    def __call__(self, op: Op) -> T:
        if (results := _results.get()) is None:
            return self.compute(op)
        if (self, op) not in results:
            results[self, op] = self.compute(op)
        result: T = results[self, op]
        return result


@contextmanager
def keeping_analyses() -> Iterator[None]:
    token = _results.set({})
    try:
        yield
    finally:
        _results.reset(token)


def forget_analyses(preserved: Collection[Analysis[Any]]) -> None:
    results = _results.get() or {}
    for key in [key for key in results if key[0] not in preserved]:
        del results[key]
