"""Counters that passes keep of what they did, for `--mlir-pass-statistics`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_counter: ContextVar[Counter[str] | None] = ContextVar("counter", default=None)


def count(event: str) -> None:
    """Note that something happened once more, if anyone is counting."""
    if (counter := _counter.get()) is not None:
        counter[event] += 1


@contextmanager
def counting(counter: Counter[str]) -> Iterator[None]:
    token = _counter.set(counter)
    try:
        yield
    finally:
        _counter.reset(token)
