"""Sparse conjugate gradients on CPU cores and GPUs.

`cg`, `minres` and `bicgstab` stand in for SciPy's. `solve` and `Solver` offer all of starcg's options.
"""
from starcg._library import runtime
from starcg._library import version as _version
from starcg._report import ConvergenceError, Report
from starcg._scipy import bicgstab, cg, minres
from starcg._solver import Solver, solve

__all__ = ["ConvergenceError", "Report", "Solver", "bicgstab", "cg", "minres", "runtime", "solve"]
__version__ = _version()
