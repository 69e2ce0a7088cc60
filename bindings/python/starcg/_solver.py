"""One setup, many solves."""
from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from scipy.sparse.linalg import LinearOperator

from starcg._arrays import TYPE_CODES, Array, Dense, address, by_columns, check_finite, check_on_host, on_host, same_kind, vectors
from starcg._gpu import GpuArray
from starcg._guard import Guard
from starcg._library import check, lib, text_of
from starcg._matrix import entries_of, is_operator
from starcg._options import settings
from starcg._report import ConvergenceError, Report, Results
from starcg._system import Preconditioning, System

Callback = Callable[[Any], object]

_KEEP = {"nothing": lib.STARCG_KEEP_NOTHING, "aggregates": lib.STARCG_KEEP_AGGREGATES, "preconditioner": lib.STARCG_KEEP_PRECONDITIONER,
         "auto": lib.STARCG_KEEP_AUTO}


def _start(b: Dense, x0: Any) -> Dense:
    """The array that C will turn into x."""
    if x0 is None:
        return b.by_columns(b.dtype, copy=True) if isinstance(b, GpuArray) else np.empty_like(b, order="F")
    guess = vectors(x0, len(b), "x0")
    if isinstance(guess, GpuArray) != isinstance(b, GpuArray) or (isinstance(b, GpuArray) and type(guess) is not type(b)):
        raise TypeError("x0 must be on the device of b and, on a GPU, an array of the same library")
    if guess.size != b.size:
        raise ValueError(f"x0 must have the shape of b, {b.shape}, not {guess.shape}")
    if guess.dtype.kind == "c" and b.dtype.kind != "c":
        raise TypeError("x0 is complex, but the system is real")
    x = by_columns(guess.reshape(b.shape), b.dtype, copy=True)
    if not isinstance(x, GpuArray):
        check_finite(x, "x0")
    return x


class Solver:
    """Solves A x = b for any number of b, with one setup. Use it in a `with` block, or call `close`.

    A is a SciPy sparse matrix, a dense array, a `LinearOperator`, a CuPy or PyTorch matrix, or the name of a file or a
    generated problem. A CSR or CSC matrix's arrays may be used in place, so do not change it without calling `update`.

    `coordinates` has a row for each node, and gives multigrid the rigid-body modes; `near_nullspace` gives it such vectors
    directly. `preconditioning_matrix` is a definite matrix from which the preconditioner is built instead of from A. `M` is
    a preconditioner of your own, as in SciPy. The options are the command line's, with underscores.
    """

    def __init__(self, A: Any, *, coordinates: Any = None, near_nullspace: Any = None, preconditioning_matrix: Any = None, M: Any = None,
                 **options: Any) -> None:
        self._options = options
        self._preconditioning = Preconditioning.of(M, preconditioning_matrix, coordinates, near_nullspace)
        self._system: System | None = System(A, self._preconditioning, options)
        self._unread: Results | None = None  # until the next call, which may drop them
        self._results: tuple[Report, list[Array]] | None = None
        self._solved_one_vector = True
        self._guard = Guard(self)

    def __enter__(self) -> Solver:  # noqa: PYI034 - Self needs Python 3.11
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> System:
        if self._system is None:
            raise ValueError("the solver is closed")
        return self._system

    def _read_results(self) -> None:
        if self._unread is not None:
            self._results = self._unread.report(self._open().matrix), self._unread.histories()
            self._unread = None

    def _suspend(self) -> None:
        if self._system is not None:
            self._read_results()
            self._system.drop_setup(self._options)

    def _discard(self) -> None:
        """Closes the solver without reading its results."""
        self._unread = None
        self.close()

    def close(self) -> None:
        """Frees the solver's memory and workers. The report and the history stay."""
        with self._guard:
            if self._system is not None:
                self._read_results()
                self._system.free()
                self._system = None

    @property
    def report(self) -> Report | None:
        """About the last solve; None before the first, and after one that raised anything but `ConvergenceError`."""
        with self._guard:
            self._read_results()
            return self._results[0] if self._results is not None else None

    @property
    def history(self) -> Array | list[Array] | None:
        """The relative residual before the first iteration and after each; for a 2-D b, a list with one for each column."""
        with self._guard:
            self._read_results()
            return None if self._results is None else self._results[1][0] if self._solved_one_vector else self._results[1]

    def solve(self, b: Any, x0: Any = None, *, callback: Callback | None = None) -> Any:
        """Returns x in the shape of b, which has a column for each right-hand side. Raises `ConvergenceError` if it is no solution.

        `callback(xk)` is called after each iteration of each column.
        """
        if callback is not None and not callable(callback):
            raise TypeError("callback must be callable")
        with self._guard:
            system = self._open()
            self._unread = self._results = None
            rhs = system.vectors(b, "b")
            x, rows = _start(rhs, x0), len(rhs)
            if rhs.size == 0:
                return same_kind(x, b)
            flags = (lib.STARCG_USE_GUESS if x0 is not None else 0) | (lib.STARCG_UPDATE_X if callback is not None else 0)
            flags |= lib.STARCG_ON_DEVICE if isinstance(x, GpuArray) else 0
            arguments = (TYPE_CODES[rhs.dtype], rhs.size // rows, address(rhs), rows, address(x), rows, flags)
            status = system.callbacks.solve(system.handle, arguments, x, callback)
            if status == lib.STARCG_INVALID:
                check_finite(rhs, "b")
                if x0 is not None:
                    check_finite(vectors(x0, rows, "x0"), "x0")
            if status != lib.STARCG_NOT_CONVERGED:
                check(status)
            self._unread, self._solved_one_vector = Results(system.handle, rhs.size // rows), rhs.ndim == 1
            if status == lib.STARCG_NOT_CONVERGED:
                message = text_of(lib.starcg_last_error())
                report = self._unread.report(system.matrix)
                raise ConvergenceError("; ".join([message, *report.warnings]), same_kind(x, b), report)
            return same_kind(x, b)

    def set_options(self, **options: Any) -> None:
        """Changes options for later solves. `rtol`, `atol`, `max_iter` and `iterations` keep the setup."""
        with self._guard:
            self._read_results()
            for keyword, name, value in list(settings(options)):
                check(lib.starcg_solver_set(self._open().handle, name, value), keyword)
                self._options[keyword] = options[keyword]

    def update(self, A: Any, keep: Literal["nothing", "aggregates", "preconditioner", "auto"] = "nothing") -> None:
        """Replaces the matrix. If it is refused, the old one stays.

        With the old pattern, format and dtype, only the values are replaced, and `keep` says how much of the preconditioner stays.
        """
        if keep not in _KEEP:
            raise ValueError(f"keep must be one of {', '.join(_KEEP)}, not {keep!r}")
        with self._guard:
            old = self._open()
            self._read_results()
            entries = entries_of(A, "A") if hasattr(A, "shape") and not is_operator(A) else None
            if entries is not None and old.matrix.has_pattern_of(entries):
                values = entries.values
                check(lib.starcg_solver_update_values(old.handle, TYPE_CODES[values.dtype], len(values), address(values), _KEEP[keep]), "A")
            elif entries is not None and isinstance(entries.values, GpuArray) and old.can_take(entries):
                old.replace_matrix(entries, _KEEP[keep])
            else:
                self._system = System(A, self._preconditioning, self._options)
                old.free()

    def _precondition(self, r: Any) -> Array:
        with self._guard:
            system = self._open()
            self._read_results()
            check_on_host(r, "r")
            given = on_host(system.vectors(r, "r"))
            z, rows = np.empty_like(given, order="F"), len(given)
            status = lib.starcg_solver_precondition(system.handle, TYPE_CODES[z.dtype], z.size // rows, address(given), rows, address(z), rows)
            system.callbacks.raise_pending()
            if status == lib.STARCG_INVALID:
                check_finite(given, "r")
            check(status)
            return z

    def aspreconditioner(self) -> LinearOperator:
        """The preconditioner as an `M` for SciPy's solvers, valid until the solver is closed.

        It approximates the inverse of A or, if A is negative definite, of -A.
        """
        matrix = self._open().matrix
        adjoint = self._precondition if matrix.dtype.kind != "c" and self._preconditioning.M is None else None
        return LinearOperator((matrix.rows, matrix.rows), matvec=self._precondition, matmat=self._precondition, rmatvec=adjoint, dtype=matrix.dtype)


def solve(A: Any, b: Any, x0: Any = None, *, callback: Callback | None = None, **options: Any) -> Any:
    """Returns the solution of A x = b, or raises `ConvergenceError`. The arguments are those of `Solver` and `Solver.solve`."""
    solver = Solver(A, **options)
    try:
        return solver.solve(b, x0, callback=callback)
    finally:
        solver._discard()
