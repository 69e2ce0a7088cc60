#!/usr/bin/env python3
"""Times ranks on one host against one process with as many workers. Run it in the build directory, through
`make bench-ranks`. docs/performance.md has the method."""
from __future__ import annotations

import argparse
import json
import os
import subprocess
from typing import Any

Json = dict[str, Any]

METHODS = ["cg", "single-reduction"]


def solve(ranks: int, workers: int, *arguments: str) -> Json:
    """`workers` is for all ranks together."""
    launcher = ["mpirun", "-np", str(ranks), "--bind-to", "none", "--oversubscribe"] if ranks > 1 else []
    settings = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "STARPU_NCPU": str(workers // ranks)}
    report: Json = json.loads(subprocess.check_output([*launcher, "./starcg", "solve", *arguments, "--device", "cpu", "--json"],
                                                      env={**os.environ, **settings}))
    return report


def timed(ranks: int, workers: int, matrix: str, method: str, iterations: int) -> tuple[float, float]:
    """The median seconds of an iteration, and the largest peak of a rank's memory."""
    report = solve(ranks, workers, matrix, "--precond", "jacobi", "--method", method, "--iterations", str(iterations), "--repeat", "3")
    return sorted(report["repeat_seconds"])[1] / report["iterations"], max(rank["peak_bytes"] for rank in report["per_rank"])


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def large(cores: int, side: int) -> None:
    row("workers", "method", "one process, ms", "4 ranks, ms", "ratio", "peak, GB", "a rank's peak")
    for workers in sorted({max(cores // 4 - 1, 1) * 4, max(cores // 4, 1) * 4}):
        for method in METHODS:
            (alone, whole), (spread, part) = (timed(ranks, workers, f"gen:diffusion7:{side}", method, 100) for ranks in (1, 4))
            row(workers, method, f"{1e3 * alone:.2f}", f"{1e3 * spread:.2f}", f"{spread / alone:.2f}", f"{whole / 1e9:.2f}",
                f"{part / whole:.0%}")


def latency(cores: int) -> None:
    row("ranks", *(f"{method}, µs" for method in METHODS))
    for ranks in (count for count in (2, 4, 8) if count <= max(cores // 2, 2)):
        row(ranks, *(f"{1e6 * timed(ranks, ranks, 'gen:poisson5:96', method, 300)[0]:.0f}" for method in METHODS))


def multigrid(cores: int) -> None:
    row("problem", "one process", "4 ranks")
    for matrix in ("gen:poisson7:128", "gen:diffusion7:128", "gen:mesh:100", "gen:elasticity:40"):
        reports = (solve(ranks, max(cores // 4 - 1, 1) * 4, matrix, "--precond", "amg") for ranks in (1, 4))
        row(matrix.removeprefix("gen:"), *("{setup:.2f} + {solve:.2f} s ({0})".format(each["iterations"], **each["seconds"]) for each in reports))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=256, help="of the large diffusion problem")
    side = parser.parse_args().side
    cores = json.loads(subprocess.check_output(["./starcg", "machine", "--json"]))["cores"]
    large(cores, side)
    latency(cores)
    multigrid(cores)


if __name__ == "__main__":
    main()
