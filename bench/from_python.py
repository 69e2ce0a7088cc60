#!/usr/bin/env python3
"""Times a warm call from Python beside one from C, and whole solves beside SciPy's and PyAMG's. Run it in the build
directory, through `make bench-python`. docs/performance.md has the method."""
from __future__ import annotations

import argparse
import multiprocessing
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyamg
import scipy.sparse
import scipy.sparse.linalg

import starcg

RTOL, REPEATS, LIMIT_SECONDS = 1e-8, 3, 60
CALLS, ROUNDS, MOST_OVERHEAD = 2001, 15, 50e-6


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def compare_calls() -> None:
    from_c, from_python, b = [], [], np.ones(27)
    for _ in range(ROUNDS):
        from_c.append(float(subprocess.run(["bench/calls"], capture_output=True, check=True).stdout))
        with starcg.Solver("gen:poisson7:3") as solver:
            from_python.append(statistics.median(timed(solver.solve, b)[0] for _ in range(CALLS)))
    c, python = statistics.median(from_c), statistics.median(from_python)
    print(f"A warm call takes {c * 1e6:.0f} us from C and {python * 1e6:.0f} us from Python: "
          f"{MOST_OVERHEAD * 1e6:.0f} us more {'met' if python - c <= MOST_OVERHEAD else 'MISSED'}", flush=True)


SOLVERS: dict[str, Callable[[Any, Any], Any]] = {
    "starcg": lambda A, b: starcg.cg(A, b, rtol=RTOL)[0],
    "SciPy `cg`, Jacobi": lambda A, b: scipy.sparse.linalg.cg(A, b, rtol=RTOL, M=scipy.sparse.diags(1 / A.diagonal()))[0],
    "`spsolve`": scipy.sparse.linalg.spsolve,
    "PyAMG": lambda A, b: pyamg.smoothed_aggregation_solver(A).solve(b, tol=RTOL, maxiter=10000, accel="cg"),
}


def load(folder: Path) -> tuple[Any, Any]:
    return scipy.sparse.load_npz(folder / "A.npz").tocsr(), np.load(folder / "b.npy")


def solve_once(name: str, folder: Path) -> tuple[float, float]:
    """The seconds, and the true relative residual."""
    A, b = load(folder)
    seconds, x = timed(SOLVERS[name], A, b)
    return seconds, float(np.linalg.norm(b - A @ x) / np.linalg.norm(b))


def cell(name: str, folder: Path) -> str:
    """A process of its own can be stopped at the limit."""
    runs: list[tuple[float, float]] = []
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            while len(runs) < REPEATS and sum(seconds for seconds, _ in runs) < 3:
                runs.append(pool.apply_async(solve_once, (name, folder)).get(LIMIT_SECONDS))
        except multiprocessing.TimeoutError:
            return f"> {LIMIT_SECONDS}"
    seconds, residual = min(runs)
    return f"{seconds:.2g}" + ("" if residual <= 10 * RTOL else f" ({residual:.0e})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="each holds an A.npz and a b.npy")
    folders = parser.parse_args().folders
    compare_calls()
    if folders:
        print("\n| problem | rows | " + " | ".join(SOLVERS) + " |\n" + "| --- " * (2 + len(SOLVERS)) + "|")
    for folder in folders:
        print(f"| {folder.name} | {len(load(folder)[1]):,} | " + " | ".join(cell(name, folder) for name in SOLVERS) + " |", flush=True)


if __name__ == "__main__":
    main()
