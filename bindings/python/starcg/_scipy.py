"""Stand-ins for the solvers of scipy.sparse.linalg."""
from __future__ import annotations

import numbers
import os
import sys
from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import LinearOperator

from starcg._arrays import dense, host_array, same_kind
from starcg._gpu import is_on_gpu
from starcg._library import lib
from starcg._matrix import is_operator, operator_type, order_of
from starcg._report import ConvergenceError, Report
from starcg._solver import Callback, Solver
from starcg._system import as_operator

# The outcomes in which the method could not go on. `info` is the negated number of the outcome.
_BREAKDOWNS = {name: -getattr(lib, f"STARCG_{name.upper()}") for name in
               ("indefinite_matrix", "indefinite_preconditioner", "inconsistent", "not_finite", "breakdown")}


def _tolerance(value: Any, name: str) -> float:
    if not isinstance(value, numbers.Real) or not float(value) >= 0:
        raise ValueError(f"{name} must be a real number that is 0 or more, not {value!r}")
    return min(float(value), sys.float_info.max)


def _vector(value: Any, name: str) -> Any:
    array = dense(value, name)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise ValueError(f"{name} must have the shape (n,) or (n, 1), not {array.shape}; starcg.solve takes several right-hand sides")
    return same_kind(array.reshape(-1), value)


def _guess(x0: Any, M: Any, b: Any) -> Any:
    """A guess of zeros is none, which saves a product."""
    if not isinstance(x0, str):
        guess = None if x0 is None else _vector(x0, "x0")
        return None if isinstance(guess, np.ndarray) and guess.shape == b.shape and not guess.any() else guess
    if x0 != "Mb":
        raise ValueError(f"x0 must be a vector or 'Mb', not {x0!r}")
    return b if M is None else as_operator(M, "M").matvec(host_array(b, "b").copy())


def _info(report: Report) -> int:
    return int(_BREAKDOWNS.get(report.status, max(report.iterations, 1)))


def _solve(A: Any, b: Any, x0: Any, *, rtol: Any, atol: Any, maxiter: Any, M: Any, callback: Callback | None, show: bool = False,
           **options: Any) -> tuple[Any, int]:
    if M is None and hasattr(A, "psolve"):
        M = LinearOperator(A.shape, matvec=A.psolve, dtype=operator_type(A, "A"))
    if maxiter is not None and not (isinstance(maxiter, numbers.Real) and float(maxiter) >= 0 and float(maxiter).is_integer()):
        raise ValueError(f"maxiter must be a whole number that is 0 or more, not {maxiter!r}")
    if is_operator(A):
        order_of(A, "A")
    rhs, info = _vector(b, "b"), 0
    solver = Solver(A, M=M, rtol=_tolerance(rtol, "rtol"), atol=_tolerance(atol, "atol"), **{"max_iter": maxiter, **options})
    try:
        try:
            x = solver.solve(rhs, _guess(x0, M, rhs), callback=callback)
        except ConvergenceError as failure:
            x, info = failure.x, _info(failure.report)
        if show:
            print("{method}: {status} after {iterations} iterations, with a relative residual of {relative_residual}".format_map(solver.report or {}))
    finally:
        solver._discard()
    return x, info


def cg(A: Any, b: Any, x0: Any = None, *, rtol: float = 1e-5, atol: float = 0.0, maxiter: int | None = None, M: Any = None,
       callback: Callback | None = None, **options: Any) -> tuple[Any, int]:
    """Conjugate gradients for a Hermitian definite A, with the arguments of `scipy.sparse.linalg.cg` and the options of `Solver`.

    Returns x and `info`: 0 for a solution, the iterations done if the tolerance was not reached, and a negative number if the
    method could not go on. With `M=None`, starcg picks its own preconditioner.
    """
    return _solve(A, b, x0, rtol=rtol, atol=atol, maxiter=maxiter, M=M, callback=callback, method="cg", **options)


def bicgstab(A: Any, b: Any, x0: Any = None, *, rtol: float = 1e-5, atol: float = 0.0, maxiter: int | None = None, M: Any = None,
             callback: Callback | None = None, **options: Any) -> tuple[Any, int]:
    """BiCGStab for any square A, with the arguments of `scipy.sparse.linalg.bicgstab`. It returns what `cg` does."""
    return _solve(A, b, x0, rtol=rtol, atol=atol, maxiter=maxiter, M=M, callback=callback, method="bicgstab", **options)


def _shifted(A: Any, shift: float) -> Any:
    if isinstance(A, (str, os.PathLike)):
        raise TypeError("shift needs A itself, not its name")
    if is_operator(A):
        return LinearOperator(A.shape, matvec=lambda x: np.ravel(A.matvec(x.copy())) - shift * np.ravel(x), dtype=operator_type(A, "A"))
    if is_on_gpu(A):
        raise TypeError("shift needs A in host memory; on a GPU, subtract it from A yourself")
    matrix = scipy.sparse.csr_matrix(as_operator(A, "A").A)
    return matrix - float(shift) * scipy.sparse.identity(matrix.shape[0], matrix.dtype, "csr")


def _check_hermitian(operator: Any, name: str) -> None:
    """Compares u'(A v) with (A u)'v for random u and v."""
    u, v = np.random.default_rng(0).standard_normal((2, order_of(operator, name)))
    Au, Av = np.ravel(operator.matvec(u.copy())), np.ravel(operator.matvec(v.copy()))
    slack = np.sqrt(np.finfo(operator_type(operator, name)).eps) * np.linalg.norm(u) * np.linalg.norm(Av)
    if abs(np.vdot(u, Av) - np.vdot(Au, v)) > slack:
        raise ValueError(f"{name} is not Hermitian")


def minres(A: Any, b: Any, x0: Any = None, *, rtol: float = 1e-5, shift: float = 0.0, maxiter: int | None = None, M: Any = None,
           callback: Callback | None = None, show: bool = False, check: bool = False, **options: Any) -> tuple[Any, int]:
    """MINRES for (A - shift I) x = b with a Hermitian A, with the arguments of `scipy.sparse.linalg.minres`. It returns what `cg` does.

    A matrix with entries is always checked for symmetry; `check` also probes an operator and M.
    """
    if check and is_operator(A):
        _check_hermitian(A, "A")
    if check and M is not None:
        _check_hermitian(as_operator(M, "M"), "M")
    return _solve(_shifted(A, shift) if shift != 0 else A, b, x0, rtol=rtol, maxiter=maxiter, M=M, callback=callback, show=show, method="minres",
                  **{"atol": 0.0, **options})
