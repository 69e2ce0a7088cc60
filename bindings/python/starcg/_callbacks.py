"""Python functions that C calls during a solve. What they raise stops the solve, and is raised again once C returns."""
from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from starcg._arrays import DTYPES, Array, Dense, by_columns, host_array
from starcg._gpu import GpuArray
from starcg._library import check, ffi, lib

# The longest that Ctrl-C goes unnoticed between iterations.
_WATCH_SECONDS = 0.05


class Callbacks:
    """Those of one solver. They hold no reference to it, so it is freed as soon as its user drops it."""

    def __init__(self) -> None:
        self._raised: list[BaseException] = []
        # Python runs its signal handlers on entering any function, so this one need do nothing.
        self._look_for_signals = self._wrap("starcg_monitor", lambda *_: 0, 1)
        self._watch = ffi.new("glue_watch *", {"monitor": self._look_for_signals, "interval_seconds": _WATCH_SECONDS})

    def _wrap(self, c_type: str, function: Callable[..., int], failure: int) -> Any:
        raised = self._raised
        return ffi.callback(c_type, function, error=failure, onerror=lambda _, error, traceback: raised.append(error.with_traceback(traceback)))

    def raise_pending(self) -> None:
        if self._raised:
            try:
                raise self._raised[0]
            finally:
                self._raised.clear()

    def linear_map(self, matvec: Callable[[Array], Any], rows: int, name: str) -> Any:
        """A glue_function. `matvec` gets a copy of its vector, which it may keep or change."""

        def compute(_data: Any, _state: Any, code: int, source: Any, target: Any) -> int:
            dtype = DTYPES[code]
            vector = np.frombuffer(ffi.buffer(source, rows * dtype.itemsize), dtype).copy()
            result = host_array(matvec(vector), f"the result of {name}")
            if result.shape not in ((rows,), (rows, 1)):
                raise ValueError(f"{name} must give a vector of {rows} rows, not of the shape {result.shape}")
            if result.dtype.kind == "c" and dtype.kind != "c":
                raise TypeError(f"{name} gave a complex vector for a real system; give it a complex dtype")
            np.frombuffer(ffi.buffer(target, rows * dtype.itemsize), dtype)[:] = result.reshape(rows)
            return int(lib.STARCG_OK)

        return self._wrap("glue_function", compute, lib.STARCG_INVALID)

    def _iterate_monitor(self, x: Dense, callback: Callable[[Any], object]) -> Any:
        def monitor(_data: Any, column: int, iteration: int, _residual: float) -> int:
            if iteration > 0:
                iterate = by_columns(x if x.ndim == 1 else x[:, column], x.dtype, copy=True)
                callback(iterate.finished() if isinstance(iterate, GpuArray) else iterate)
            return 0

        return self._wrap("starcg_monitor", monitor, 1)

    def solve(self, solver: Any, arguments: tuple[Any, ...], x: Dense, callback: Callable[[Any], object] | None) -> int:
        """Calls starcg_solve. Only the main thread handles signals, so on any other a solve need never take the GIL."""
        monitor = ffi.NULL if callback is None else self._iterate_monitor(x, callback)
        if callback is None and threading.current_thread() is threading.main_thread():
            check(lib.glue_set_watch(solver, self._watch))
        else:
            check(lib.starcg_solver_set_monitor(solver, monitor, ffi.NULL))
        status: int = lib.starcg_solve(solver, *arguments)
        self.raise_pending()
        return status


def made_positive(matvec: Callable[[Array], Any]) -> Callable[[Array], Any]:
    """SciPy's CG takes a definite preconditioner of either sign, and starcg's a positive one. The first use shows the sign."""
    negative: bool | None = None

    def apply(r: Array) -> Any:
        nonlocal negative
        if negative is not None:
            return -host_array(matvec(r), "the result of M") if negative else matvec(r)
        z = host_array(matvec(r.copy()), "the result of M")
        if z.size == r.size and r.any():
            negative = bool(np.vdot(r, z).real < 0)
        return -z if negative else z

    return apply
