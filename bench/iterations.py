#!/usr/bin/env python3
"""Times a Jacobi-CG iteration of starcg beside its peers: NVIDIA's libraries on the GPU, PETSc on the CPU.
Run it in the build directory, through `make bench`. docs/performance.md has the method."""
from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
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


CASES = [
    Case("cuda", "gen:poisson7:32", 1.8),
    Case("cuda", "gen:poisson7:64", 1.8),
    Case("cuda", "gen:poisson7:256", 1.3),
    Case("cuda", "gen:poisson27:160", 1.1),
    Case("cpu", "gen:poisson7:128", 1.3),
]
PEERS = {"cuda": ("vendor", Path("bench/vendor")), "cpu": ("PETSc", Path("bench/petsc"))}


def run_json(command: list[str]) -> Json:
    allow_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    run = subprocess.run(command, stdout=subprocess.PIPE, text=True, env={**os.environ, **allow_root}, check=False)
    if run.returncode != 0:
        sys.exit(f"bench: {' '.join(command)} ended with status {run.returncode}")
    report: Json = json.loads(run.stdout)
    return report


def per_iteration(runs: list[Json], count: int) -> float:
    """The difference between 2N and N iterations, in which fixed costs cancel."""
    short, long = (float(statistics.median(run["repeat_seconds"][1:])) for run in runs)
    return (long - short) / count


def run_starcg(case: Case, iterations: int) -> Json:
    report = run_json(["./starcg", "solve", case.matrix, "-b", "ones", "--device", case.device, "--precond", "jacobi",
                       "--iterations", str(iterations), "--repeat", str(REPEATS), "--json"])
    if report["iterations"] != iterations:
        sys.exit(f"bench: the residual of {case.matrix} underflows before {iterations} iterations; lower --iterations")
    return report


def check_answers(case: Case, ours: list[Json], theirs: list[Json]) -> None:
    """The same iterations must leave about the same true residual, unless both are down to rounding."""
    for one, other in zip(ours, theirs):
        low, high = sorted((one["relative_residual"], other["relative_residual"]))
        if high > 1e-10 and high > 2 * low:
            sys.exit(f"bench: on {case.matrix} the residuals differ: {low:.3e} and {high:.3e}")


def measure(case: Case, count: int, rounds: int, cores: int) -> str:
    """A row of the table: starcg's median round against the peer's fastest. The two take turns."""
    name, program = PEERS[case.device]
    launcher = ["mpirun", "-np", str(cores)] if case.device == "cpu" else []
    own_times: list[float] = []
    peer_times: list[tuple[float, str]] = []
    bandwidth = traffic = 0.0
    for _ in range(rounds):
        peer = run_json([*launcher, str(program), case.matrix, str(count), str(REPEATS)])
        ours = [run_starcg(case, count), run_starcg(case, 2 * count)]
        for variant in peer["variants"]:
            check_answers(case, ours, variant["runs"])
            peer_times.append((per_iteration(variant["runs"], count), variant["variant"]))
        own_times.append(per_iteration(ours, count))
        bandwidth, traffic = max(bandwidth, peer["bandwidth"]), ours[0]["bytes_per_iteration"]
    own, (best, layout) = statistics.median(own_times), min(peer_times)
    verdict = "" if case.target is None else f"{case.target}x {'met' if best / own >= case.target else 'MISSED'}"
    return (f"| {case.matrix.removeprefix('gen:')} | {case.device} | {own * 1e6:.1f} | {name}, {layout} | {best * 1e6:.1f} "
            f"| {best / own:.2f}x | {verdict} | {traffic / own / bandwidth:.0%} of {bandwidth / 1e9:.0f} GB/s |")


def cpu_name() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.split(":")[1].strip() for line in lines if line.startswith("model name")), "CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", nargs="*", help="instead of the standard problems")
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
    print("\n| problem | device | starcg, us | peer | peer, us | speed-up | target | starcg's share of copy bandwidth |")
    print("| --- " * 8 + "|", flush=True)
    for case in [Case(device, matrix) for device in PEERS for matrix in options.matrices] or CASES:
        if case.device in devices:
            rounds = options.rounds or (2 if case.device == "cpu" else 1)
            print(measure(case, options.iterations, rounds, machine["cores"]), flush=True)


if __name__ == "__main__":
    main()
