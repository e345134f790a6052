"""A lock that a forked child does not inherit in the held state."""

import os
import threading
import weakref

_locks: weakref.WeakSet["Lock"] = weakref.WeakSet()


class Lock:
    """Only for data that is whole at every moment, since its holder vanishes in a child."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        _locks.add(self)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()


def _renew_all() -> None:
    for lock in _locks:
        lock._lock = threading.Lock()


os.register_at_fork(after_in_child=_renew_all)
