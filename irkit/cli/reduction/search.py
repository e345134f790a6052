"""Trying edits on a module, in ever shorter runs, until none is left that keeps the failure."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress

from irkit.cli.reduction.edits import EDITS, Edit
from irkit.cli.reduction.failure import outcome_of
from irkit.ir import CompileError, Op, verify

# A smaller module should be no slower. These allow for a busy machine.
_SLOWDOWN, _MIN_SECONDS = 10, 10.0

_NOT_RUN = {126: "cannot be executed", 127: "was not found"}  # as the shell reports them


def reduce(module: Op, command: str, printed: Callable[[Op], str]) -> Op:
    """The smallest module found. An interrupt ends the search, and does not lose that."""
    search = _Search(module, command, printed)
    _report(f"the command fails with {search.failure} on {search.size[0]} ops")
    with suppress(KeyboardInterrupt):
        before = None
        while before != search.size:
            before = search.size
            for edit in EDITS:
                search.exhaust(edit)
    _report(f"{search.size[0]} ops are left after {len(search.tried)} runs")
    return search.best


def _report(text: str) -> None:
    print(f"reduce: {text}", file=sys.stderr)


class _Search:
    def __init__(self, module: Op, command: str, printed: Callable[[Op], str]) -> None:
        self.best, self.command, self.printed = module, command, printed
        text, start = printed(module), time.monotonic()
        self.size, self.tried = (len(module.walk()), len(text)), {hash(text)}
        self.failure = outcome_of(command, text)
        self.seconds = max(_SLOWDOWN * (time.monotonic() - start), _MIN_SECONDS)
        if not self.failure or not self.failure.status:
            raise CompileError("the command must fail on the input, but it succeeds")
        if self.failure.status in _NOT_RUN:
            raise CompileError(f"the command {_NOT_RUN[self.failure.status]}: {command}")

    def exhaust(self, edit: Edit) -> None:
        length = len(edit(self.best))
        while length:
            start = 0
            while start < len(edit(self.best)):
                # After a success the list of changes is shorter, and others stand in this place.
                start += 0 if self._improves(edit, slice(start, start + length)) else length
            length //= 2

    def _improves(self, edit: Edit, run: slice) -> bool:
        candidate = self.best.clone()
        try:
            for change in edit(candidate)[run]:
                change()
            verify(candidate)
        except CompileError:
            return False
        text = self.printed(candidate)
        size = len(candidate.walk()), len(text)
        if size >= self.size or hash(text) in self.tried:
            return False
        self.tried.add(hash(text))
        if outcome_of(self.command, text, self.seconds) != self.failure:
            return False
        if sys.stderr.isatty() and size[0] < self.size[0]:
            _report(f"{size[0]} ops")
        self.best, self.size = candidate, size
        return True
