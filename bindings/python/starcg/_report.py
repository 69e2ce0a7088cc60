"""What a solve has to say for itself."""
from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np

from starcg._arrays import Array
from starcg._library import check, ffi, lib, text_of, version
from starcg._matrix import Matrix

_TEXTS = ("method", "precision", "preconditioner", "preconditioning", "device", "scheduler", "ordering", "placement")
_REALS = ("rtol", "atol", "operator_complexity", "bytes_per_iteration", "bus_bytes")


class Report(dict[str, Any]):
    """The keys of the command's JSON report, which are attributes too. With several right-hand sides, the top level has the
    worst of each figure, and `solves` has them all."""

    def __getattr__(self, key: str) -> Any:
        try:
            return self[key]
        except KeyError:
            raise AttributeError(key) from None


class ConvergenceError(RuntimeError):
    """The solve ended without a solution. `x` is the best that was found, and `report.status` says why."""

    def __init__(self, message: str, x: Any, report: Report) -> None:
        super().__init__(message)
        self.x, self.report = x, report

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.x, self.report)


class Results:
    """Reads the results of a C solver's last solve."""

    def __init__(self, solver: Any, columns: int) -> None:
        self._solver, self._columns = solver, columns

    def _number(self, name: str, index: int = 0) -> float | None:
        value = ffi.new("double *")
        check(lib.starcg_solver_number(self._solver, name.encode(), index, value))
        return None if math.isnan(value[0]) else float(value[0])

    def _count(self, name: str, index: int = 0) -> int:
        return int(self._number(name, index) or 0)

    def _text(self, name: str, index: int = 0) -> str:
        text = ffi.new("char **")
        check(lib.starcg_solver_text(self._solver, name.encode(), index, text))
        return text_of(text[0])

    def _list(self, name: str) -> list[str]:
        return list(itertools.takewhile(bool, (self._text(name, index) for index in itertools.count())))

    def _outcome(self, column: int) -> int:
        outcome = ffi.new("starcg_outcome *")
        check(lib.starcg_solver_outcome(self._solver, column, outcome))
        return int(outcome[0])

    def _solve(self, column: int) -> Report:
        return Report(status=text_of(lib.starcg_outcome_name(self._outcome(column))), iterations=self._count("iterations", column),
                      relative_residual=self._number("relative_residual", column), error_estimate=self._number("error_estimate", column),
                      stopping_test=self._text("stopping_test", column), preconditioned_condition_estimate=self._number("condition_estimate", column))

    def _worst(self, solves: list[Report]) -> Report:
        """Outcomes are numbered from best to worst. A missing residual or estimate of the error is the worst."""
        worst = Report(solves[max(range(self._columns), key=lambda column: (self._outcome(column), solves[column].iterations))])
        for key in ("iterations", "relative_residual", "error_estimate", "preconditioned_condition_estimate"):
            known = [solve[key] for solve in solves if solve[key] is not None]
            worst[key] = max(known, default=None) if len(known) == len(solves) or key.endswith("condition_estimate") else None
        return worst

    def report(self, matrix: Matrix) -> Report:
        solves = [self._solve(column) for column in range(self._columns)]
        return Report(
            self._worst(solves), version=version(), rows=matrix.rows, nonzeros=None if matrix.number("matrix_free") else int(matrix.number("nonzeros")),
            **{key: self._text(key) for key in _TEXTS}, **{key: self._number(key) for key in _REALS}, blocks=self._count("blocks"), batch=self._count("batch"),
            solves=solves, warnings=self._list("warning"), rewrites=self._list("rewrite"),
            levels=[Report(rows=self._count("level_rows", i), nonzeros=self._count("level_nonzeros", i)) for i in range(self._count("levels"))],
            workers=[Report(name=self._text("worker_name", i), kind=self._text("worker_kind", i), tasks=self._count("worker_tasks", i),
                            busy_seconds=self._number("worker_busy_seconds", i)) for i in range(self._count("workers"))],
            seconds=Report({phase: self._number(f"{phase}_seconds") for phase in ("starpu", "setup", "solve")}))

    def histories(self) -> list[Array]:
        residuals, count, found = ffi.new("double **"), ffi.new("int64_t *"), []
        for column in range(self._columns):
            check(lib.starcg_solver_history(self._solver, column, residuals, count))
            found.append(np.frombuffer(ffi.buffer(residuals[0], count[0] * ffi.sizeof("double"))).copy())
        return found
