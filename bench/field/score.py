"""Time to solution on the field problems, through the C API: score.py FOLDER [--sizes ...] [--families ...] [--variants ...]

Run it in the build folder. Problems that FOLDER lacks are made there first, by field.py. On a GPU, each time is set against hypre's on an H100, and the
score is the geometric mean of hypre / starcg. On the cores, --hypre names the program of hypre.c, which then runs on as many ranks. race.py
does the same against the peers on one core."""
from __future__ import annotations

import argparse
import csv
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
from scipy import sparse

HERE = Path(__file__).parent
MACHINES = {"gpu": {}, "cores": {"STARPU_NCUDA": "0"}, "one-core": {"STARPU_NCUDA": "0", "STARPU_NCPU": "1"}}
MOST_RESIDUAL = 1.5e-8
LOADING_SECONDS = 3  # for hypre's ranks to read and order a medium problem
POISSON_SIDES = {"small": 32, "medium": 80, "large": 256}


def seconds_of(mark: dict[str, str]) -> float:
    return float(mark["setup"]) + float(mark["solve"])


def hypre_marks() -> dict[tuple[str, str], dict[str, str]]:
    lines = [line for line in (HERE / "hypre-h100.csv").read_text().splitlines() if not line.startswith("#")]
    return {(mark["size"], mark["family"]): mark for mark in csv.DictReader(lines)}


def make_poisson(side: int, folder: Path) -> None:
    line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
    folder.mkdir(parents=True, exist_ok=True)
    sparse.save_npz(folder / "A.npz", sparse.csr_matrix(sparse.kronsum(sparse.kronsum(line, line), line)), compressed=False)
    np.save(folder / "b.npy", np.ones(side**3))


def provide(options: argparse.Namespace, size: str, family: str) -> Path:
    folder: Path = options.folder / f"{family}-{size}-{options.seed}"
    if (folder / "b.npy").exists():
        return folder
    if family == "poisson":
        make_poisson(POISSON_SIDES[size], folder)
    else:
        subprocess.run([sys.executable, str(HERE / "field.py"), family, size, str(folder), "--seed", str(options.seed)], check=True,
                       stdout=subprocess.DEVNULL)
    return folder


def measure(options: argparse.Namespace, folder: Path, variant: str) -> dict[str, Any]:
    pin = ["taskset", "-c", str(min(os.sched_getaffinity(0)))] if options.machine == "one-core" else []
    try:
        done = subprocess.run([*pin, options.driver, str(folder), *variant.split(",")], env={**os.environ, **MACHINES[options.machine]},
                              capture_output=True, timeout=options.limit, check=False)
    except subprocess.TimeoutExpired:
        return {"failure": "too slow"}
    return dict(json.loads(done.stdout)) if done.returncode == 0 else {"failure": f"exit {done.returncode}: {done.stderr.decode().strip()}"}


@cache
def run_hypre(program: str, folder: Path, limit: float) -> dict[str, str] | None:
    """The better of two settings. A run that is too slow counts as done at the limit; None if both answers are wrong."""
    marks: list[dict[str, str]] = []
    for setting in (["0.25", "1"], ["0.5", "0"]):
        patience = min([limit, *map(seconds_of, marks)])
        command = ["mpirun", "--allow-run-as-root", "--timeout", str(int(patience + LOADING_SECONDS)), "-n", str(len(os.sched_getaffinity(0)))]
        done = subprocess.run([*command, program, str(folder), *setting], env={**os.environ, "OMP_NUM_THREADS": "1"}, capture_output=True, check=False)
        result = json.loads(done.stdout) if done.returncode == 0 else None
        if result is None and b"time limit" not in done.stdout + done.stderr:
            sys.exit(done.stderr.decode())
        if result is None or result["relative_residual"] <= MOST_RESIDUAL:
            marks.append(result or {"setup": "0", "solve": str(patience)})
    return min(marks, key=seconds_of, default=None)


def score(options: argparse.Namespace, size: str, variant: str, folders: dict[str, Path]) -> None:
    marks = hypre_marks() if options.machine == "gpu" else {}
    totals, setups = [], []
    print(f"\n{size}, {variant}: import + setup + solve in seconds (iterations), hypre / starcg, and the setup's phases in ms", flush=True)
    for family, folder in folders.items():
        result, mark, ratio = measure(options, folder, variant), marks.get((size, family)), ""
        if "failure" in result or not result["converged"] or result["relative_residual"] > MOST_RESIDUAL:
            print(f"{family:13} not solved, and not scored: {result}", flush=True)
            continue
        if options.hypre is not None:
            mark = run_hypre(options.hypre, folder, options.hypre_limit)
        before = result["import"] + result["setup"]
        if mark is not None:
            totals.append(seconds_of(mark) / (before + result["solve"]))
            setups += [before / float(mark["setup"])] if float(mark["setup"]) > 0 else []
            ratio = f"{totals[-1]:.2f}"
        phases = " ".join(f"{name} {1000 * seconds:.0f}" for name, seconds in result["setup_phases"].items() if seconds >= 0.0005)
        if result["update"] > 0:
            phases += f"; new values {result['update'] / before:.2f} of that, fixed cost {1000 * result['fixed']:.2f}"
        print(f"{family:13} {result['preconditioner']:9} {result['import']:.3f} + {result['setup']:.3f} + {result['solve']:.3f} "
              f"({result['iterations']:5}) {ratio:>5}  {phases}", flush=True)
    if totals:
        print(f"score {geometric_mean(totals):.2f} over {len(totals)}, least {min(totals):.2f}; import and setup take {geometric_mean(setups):.2f} times "
              f"hypre's, and at most {max(setups):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--sizes", nargs="+", choices=list(POISSON_SIDES), default=["medium"])
    parser.add_argument("--families", nargs="+", default=sorted({family for _, family in hypre_marks()} | {"maxwell", "social"}))
    parser.add_argument("--variants", nargs="+", default=["precond=auto"], help="each a list of options, such as precond=amg,reorder=rcm")
    parser.add_argument("--machine", choices=list(MACHINES), default="gpu")
    parser.add_argument("--driver", default="bench/field/driver")
    parser.add_argument("--hypre", metavar="PROGRAM")
    parser.add_argument("--hypre-limit", type=float, default=20, help="seconds for one of its runs")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--limit", type=float, default=120, help="seconds for one problem")
    options = parser.parse_args()
    for size in options.sizes:
        with ThreadPoolExecutor(max(1, min(6, len(os.sched_getaffinity(0))))) as pool:
            jobs = {family: pool.submit(provide, options, size, family) for family in options.families}
        for variant in options.variants:
            score(options, size, variant, {family: job.result() for family, job in jobs.items()})


main()
