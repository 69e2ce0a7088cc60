#!/usr/bin/env python3
"""Times a Jacobi-CG iteration of starcg beside its peers: NVIDIA's libraries on the GPU, PETSc on the CPU.
Run it in the build directory, through `make bench`. docs/performance.md has the method."""
from __future__ import annotations

import argparse
import array
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REPEATS = 6  # the first is the warm-up

Json = dict[str, Any]


@dataclass(frozen=True)
class Case:
    device: str
    matrix: str
    target: float | None = None
    precond: str = "jacobi"


CASES = [
    Case("cuda", "gen:poisson7:256", 2.6),
    Case("cuda", "gen:poisson27:160", 3.2),
    Case("cuda", "gen:diffusion7:256", 1.8),
    Case("cuda", "gen:elasticity:100", 1.4),
    Case("cuda", "gen:mesh:160", 1.4),
    Case("cuda", "gen:poisson7:32", 3),
    Case("cuda", "gen:poisson7:64", 3),
    Case("cuda", "gen:poisson7:128", 0.67, "ic"),
    Case("cpu", "gen:poisson7:128", 2.5),
    Case("cpu", "gen:poisson27:80", 2.5),
    Case("cpu", "gen:diffusion7:128", 1.7),
    Case("cpu", "gen:elasticity:40", 1.5),
    Case("cpu", "gen:mesh:100", 1.4),
    Case("cpu", "gen:poisson7:32", 1.5),
]
COLUMNS = 8
TOGETHER = {"cuda": Case("cuda", "gen:elasticity:100", 3), "cpu": Case("cpu", "gen:elasticity:40", 2)}
FILE_TARGETS = {"cuda": (2.5, 1.2), "cpu": (1.5, 1.0)}  # for the geometric mean, and for each
PEERS = {"cuda": ("vendor", Path("bench/vendor")), "cpu": ("PETSc", Path("bench/petsc"))}


def run_json(command: list[str]) -> Json:
    allow_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    run = subprocess.run(command, stdout=subprocess.PIPE, text=True, env={**os.environ, **allow_root}, check=False)
    if run.returncode != 0:
        sys.exit(f"bench: {' '.join(command)} ended with status {run.returncode}")
    report: Json = json.loads(run.stdout)
    return report


def per_iteration(rounds: list[list[Json]], count: int, pick: Callable[[list[float]], float]) -> float:
    """The difference between 2N and N iterations, in which fixed costs cancel. Each is picked from all the rounds."""
    short, long = (pick([seconds for runs in rounds for seconds in runs[i]["repeat_seconds"][1:]]) for i in (0, 1))
    return (long - short) / count


def run_starcg(case: Case, iterations: int, rhs: str = "ones") -> Json:
    report = run_json(["./starcg", "solve", case.matrix, "-b", rhs, "--device", case.device, "--precond", case.precond,
                       "--iterations", str(iterations), "--repeat", str(REPEATS), "--json"])
    if report["iterations"] != iterations:
        sys.exit(f"bench: the residual of {case.matrix} underflows before {iterations} iterations; lower --iterations")
    return report


def check_answers(case: Case, ours: list[Json], theirs: list[Json]) -> None:
    """The same iterations must leave about the same true residual, unless both are down to rounding. On an
    ill-conditioned matrix it leaps about from one iteration to the next, and rounding shifts the leaps."""
    for one, other in zip(ours, theirs):
        low, high = sorted((one["relative_residual"], other["relative_residual"]))
        if high > 1e-10 and high > (2 if case.matrix.startswith("gen:") else 20) * low:
            sys.exit(f"bench: on {case.matrix} the residuals differ: {low:.3e} and {high:.3e}")


def verdict(ratio: float, target: float | None) -> str:
    return "" if target is None else f"{target}× {'met' if ratio >= target else 'MISSED'}"


def measure(case: Case, count: int, rounds: int, cores: int) -> float:
    """Prints a row of the table, and gives its ratio: starcg's median against the vendor's, or PETSc's fastest. The two take turns."""
    name, program = PEERS[case.device]
    launcher = ["mpirun", "-np", str(cores)] if case.device == "cpu" else []
    own_rounds: list[list[Json]] = []
    peer_rounds: dict[str, list[list[Json]]] = {}
    bandwidth = traffic = setup = 0.0
    for _ in range(rounds):
        peer = run_json([*launcher, str(program), case.matrix, str(count), str(REPEATS), *(["ic"] if case.precond == "ic" else [])])
        ours = [run_starcg(case, count), run_starcg(case, 2 * count)]
        for variant in peer["variants"]:
            check_answers(case, ours, variant["runs"])
            peer_rounds.setdefault(variant["variant"], []).append(variant["runs"])
        own_rounds.append(ours)
        setup = ours[1]["seconds"]["setup"]
        bandwidth, traffic = max(bandwidth, peer["bandwidth"]), ours[0]["bytes_per_iteration"] or 0
    own = per_iteration(own_rounds, count, statistics.median)
    best, layout = min((per_iteration(runs, count, lambda times: min(times) if case.device == "cpu" else statistics.median(times)), variant)
                       for variant, runs in peer_rounds.items())
    share = f"{traffic / own / bandwidth:.0%} of {bandwidth / 1e9:.0f} GB/s" if traffic else ""
    label = Path(case.matrix).name.removeprefix("gen:") + (", ic" if case.precond == "ic" else "")
    print(f"| {label} | {case.device} | {own * 1e6:.1f} | {name}, {layout} | {best * 1e6:.1f} "
          f"| {best / own:.2f}× | {verdict(best / own, case.target)} | {share} "
          f"| {setup:.2f} |", flush=True)
    return best / own


def write_columns(path: Path, rows: int) -> None:
    """A NumPy file of columns that all differ."""
    header = f"{{'descr': '<f8', 'fortran_order': True, 'shape': ({rows}, {COLUMNS})}}".ljust(117) + "\n"
    with path.open("wb") as file:
        file.write(b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode())
        for column in range(COLUMNS):
            period = array.array("d", [1 + (i * (column + 2)) % 1009 / 1009 for i in range(1009)])
            (period * (rows // len(period) + 1))[:rows].tofile(file)


def measure_together(case: Case, count: int, rounds: int) -> None:
    """An iteration on several right-hand sides, against as many iterations on one."""
    singles, wides = [], []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(rounds):
            runs = [run_starcg(case, count), run_starcg(case, 2 * count)]
            write_columns(Path(folder, "b.npy"), runs[0]["rows"])
            singles.append(runs)
            wides.append([run_starcg(case, n, f"{folder}/b.npy") for n in (count, 2 * count)])
    single, wide = COLUMNS * per_iteration(singles, count, statistics.median), per_iteration(wides, count, statistics.median)
    print(f"| {case.matrix.removeprefix('gen:')}, {COLUMNS} right-hand sides | {case.device} | {wide * 1e6:.1f} | starcg, one by one "
          f"| {single * 1e6:.1f} | {single / wide:.2f}× | {verdict(single / wide, case.target)} | | |", flush=True)


def measure_device(device: str, options: argparse.Namespace, cores: int) -> None:
    rounds = options.rounds or (2 if device == "cpu" else 1)
    if not options.only:
        for case in CASES:
            if case.device == device:
                measure(case, options.iterations, rounds, cores)
        measure_together(TOGETHER[device], options.iterations, rounds)
    mean_target, each_target = FILE_TARGETS[device]
    ratios = [measure(Case(device, matrix, each_target), options.iterations, rounds, cores) for matrix in options.matrices]
    if len(ratios) > 1:
        mean = statistics.geometric_mean(ratios)
        print(f"| geometric mean of those {len(ratios)} | {device} | | | | {mean:.2f}× | {verdict(mean, mean_target)} | | |")


def cpu_name() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.split(":")[1].strip() for line in lines if line.startswith("model name")), "CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", nargs="*", help="as well as the standard problems")
    parser.add_argument("--only", action="store_true", help="leave the standard problems out")
    parser.add_argument("--device", choices=list(PEERS), help="only this one")
    parser.add_argument("--iterations", type=int, default=200, help="N, a multiple of 20 (200)")
    parser.add_argument("--rounds", type=int, help="turns that each side takes (2 on the CPU, 1 on the GPU)")
    options = parser.parse_args()
    machine = run_json(["./starcg", "machine", "--json"])
    print(f"{cpu_name()}, {machine['cores']} cores, {machine['simd']}", *(gpu["name"] for gpu in machine["gpus"]), sep="; ")
    devices = [options.device] if options.device else list(PEERS)
    for device in list(devices):
        if not PEERS[device][1].exists() or (device == "cuda" and not machine["gpus"]):
            print(f"no {device} figures:", "no GPU" if device == "cuda" else "PETSc was not found (Debian: libpetsc-real-dev)")
            devices.remove(device)
    print("\n| problem | device | starcg, us | peer | peer, us | speed-up | target | starcg's share of copy bandwidth | setup, s |")
    print("| --- " * 9 + "|", flush=True)
    for device in devices:
        measure_device(device, options, machine["cores"])


if __name__ == "__main__":
    main()
