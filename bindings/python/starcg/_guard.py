"""Keeps a solver to one call at a time, and lets the child of a fork solve."""
from __future__ import annotations

import os
import threading
import weakref
from typing import Protocol


class Suspendable(Protocol):
    def _suspend(self) -> None: ...


class Guard:
    """Other threads wait their turn. A callback that calls its own solver gets an exception."""

    def __init__(self, owner: Suspendable) -> None:
        self._lock, self._busy, self._owner = threading.RLock(), False, weakref.ref(owner)
        _guards[id(self)] = self

    def __enter__(self) -> None:
        self._lock.acquire()
        if self._busy:
            self._lock.release()
            raise RuntimeError("the solver is in the middle of another call")
        self._busy = True

    def __exit__(self, *_: object) -> None:
        self._busy = False
        self._lock.release()

    def suspend_if_idle(self) -> None:
        if self._lock.acquire(blocking=False):
            try:
                owner = self._owner()
                if owner is not None and not self._busy:
                    owner._suspend()
            finally:
                self._lock.release()

    def forget_other_threads(self) -> None:
        if self._lock.acquire(blocking=False):
            self._lock.release()
        else:
            self._lock = threading.RLock()


_guards: weakref.WeakValueDictionary[int, Guard] = weakref.WeakValueDictionary()


def _living_guards() -> list[Guard]:
    return [guard for guard in (reference() for reference in _guards.valuerefs()) if guard is not None]


def _before_fork() -> None:
    """A child has none of StarPU's threads, and can start its own only if the parent's StarPU has stopped."""
    for guard in _living_guards():
        guard.suspend_if_idle()


def _in_child() -> None:
    for guard in _living_guards():
        guard.forget_other_threads()


os.register_at_fork(before=_before_fork, after_in_child=_in_child)
