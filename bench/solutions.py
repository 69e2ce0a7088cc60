#!/usr/bin/env python3
"""Times setup + solve to 1e-8: `auto` beside PETSc's preconditioners on the CPU, and beside starcg's own on any device.
Run it in the build directory, through `make bench-solutions`. docs/performance.md has the method."""
from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
from pathlib import Path
from typing import Any

Json = dict[str, Any]

HYPRE = "-pc_hypre_boomeramg_"
PETSC = {
    "Jacobi": "-pc_type jacobi",
    "ICC": "-pc_type bjacobi -sub_pc_type icc",
    "GAMG": "-pc_type gamg",
    "hypre": f"-pc_type hypre {HYPRE}coarsen_type HMIS {HYPRE}interp_type ext+i {HYPRE}P_max 4 {HYPRE}agg_nl 1 "
             f"{HYPRE}strong_threshold 0.25",
}
TARGETS = {"gen:poisson7:128": 2, "gen:diffusion7:128": 2, "gen:mesh:100": 1.5, "gen:elasticity:40": 1.5}
EXPLICIT = ["jacobi", "chebyshev", "ic", "amg"]


def run(command: list[str], seconds: float = 600) -> Json:
    """Adds "sum", which is infinite unless it solved the system."""
    allow_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    done = subprocess.run(["timeout", "-s", "KILL", f"{seconds:.1f}", *command], capture_output=True, text=True, env={**os.environ, **allow_root}, check=False)
    report: Json = json.loads(done.stdout or "{}")
    solved = done.returncode == 0 and report["relative_residual"] < 1.5e-8
    return {**report, "sum": report["seconds"]["setup"] + report["seconds"]["solve"] if solved else float("inf")}


def starcg(matrix: str, precond: str, device: str) -> list[str]:
    rhs = ["-b", "ones"] if matrix.startswith("gen:") else []
    return ["./starcg", "solve", matrix, *rhs, "--precond", precond, "--device", device, "--json"]


def take_turns(commands: dict[str, list[str]], rounds: int) -> dict[str, list[Json]]:
    """Each command's reports, fastest first. One that took over three times as long as another but the first gets no more turns,
    and one is stopped at twenty times the first."""
    first, *others = commands
    reports = {first: [run(commands[first])]}
    reports.update({name: [run(commands[name], min(600, 2 + 20 * reports[first][0]["sum"]))] for name in others})
    best = min(reports[name][0]["sum"] for name in others)
    for _ in range(rounds - 1):
        for name, command in commands.items():
            if name == first or reports[name][0]["sum"] <= 3 * best:
                reports[name].append(run(command))
    return {name: sorted(runs, key=lambda report: float(report["sum"])) for name, runs in reports.items()}


def median(reports: list[Json]) -> Json:
    return reports[len(reports) // 2]


def cell(report: Json) -> str:
    if report["sum"] == float("inf"):
        return "unsolved"
    return f"{report['seconds']['setup']:.3g} + {report['seconds']['solve']:.3g} ({report['iterations']})"


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def against_petsc(rounds: int) -> None:
    launcher = ["mpirun", "-np", str(json.loads(subprocess.check_output(["./starcg", "machine", "--json"]))["cores"]), "bench/petsc"]
    row("problem", "auto", *PETSC, "speed-up", "target")
    for matrix, target in TARGETS.items():
        peers = {name: [*launcher, matrix, "solve", *flags.split()] for name, flags in PETSC.items()}
        reports = take_turns({"auto": starcg(matrix, "auto", "cpu"), **peers}, rounds)
        own = median(reports["auto"])
        ratio = min(reports[name][0]["sum"] for name in PETSC) / own["sum"]
        row(matrix.removeprefix("gen:"), f"{own['preconditioner']}: {cell(own)}", *(cell(reports[name][0]) for name in PETSC),
            f"{ratio:.2f}×", f"{target}× {'met' if ratio >= target else 'MISSED'}")


def against_own(matrices: list[str], device: str, rounds: int) -> None:
    ratios = []
    row("matrix", "auto", *EXPLICIT, "auto over the best")
    for matrix in matrices:
        turns = take_turns({name: starcg(matrix, name, device) for name in ["auto", *EXPLICIT]}, rounds)
        reports = {name: median(runs) for name, runs in turns.items()}
        best = min(reports[name]["sum"] for name in EXPLICIT)
        if best < float("inf"):
            ratios.append(reports["auto"]["sum"] / best)
            row(Path(matrix).name.removeprefix("gen:"), f"{reports['auto']['preconditioner']}: {cell(reports['auto'])}",
                *(cell(reports[name]) for name in EXPLICIT), f"{ratios[-1]:.2f}")
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, worst {max(ratios):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", nargs="*", help="compare starcg's own preconditioners on these, instead of PETSc's on the standard problems")
    parser.add_argument("--device", default="auto", help="for those")
    parser.add_argument("--rounds", type=int, default=5, help="turns that each side takes")
    options = parser.parse_args()
    if options.matrices:
        against_own(options.matrices, options.device, options.rounds)
    elif Path("bench/petsc").exists():
        against_petsc(options.rounds)
    else:
        print("no figures: PETSc was not found (Debian: libpetsc-real-dev)")


if __name__ == "__main__":
    main()
