#!/usr/bin/env python3
"""Times an iteration of each Krylov method beside CG's, and the two-Jacobi plug-in beside the built-in Chebyshev of the
same degree. Run it in the build directory, through `make bench-methods`. docs/performance.md has the method."""
from __future__ import annotations

import argparse
import statistics
import sys

from iterations import REPEATS, Json, per_iteration, run_json

PROBLEMS = {"cuda": "gen:diffusion7:256", "cpu": "gen:diffusion7:128"}
TURNS, ITERATIONS = {"cuda": 1, "cpu": 12}, {"cuda": 100, "cpu": 20}
METHODS = ["cg", "single-reduction", "flexible-cg", "minres", "cocg", "bicgstab"]
LEAST_RATE, MOST_PLUGIN_TIME = 0.8, 1.2


def run(matrix: str, device: str, count: int, flags: list[str]) -> Json:
    report = run_json(["./starcg", "solve", matrix, "-b", "ones", "--device", device, "--precond", "jacobi", *flags,
                       "--iterations", str(count), "--repeat", str(REPEATS), "--json"])
    if report["iterations"] != count:
        sys.exit(f"bench: {' '.join(flags)} stops before {count} iterations; lower --iterations")
    return report


def measure(matrix: str, device: str, count: int, variants: list[list[str]]) -> list[tuple[float, float]]:
    """The seconds and the bytes of one iteration of each. They take turns, since other users of the memory bus come and go."""
    turns = [[[run(matrix, device, n, flags) for n in (count, 2 * count)] for flags in variants] for _ in range(TURNS[device])]
    return [(per_iteration(list(rounds), count, statistics.median), rounds[0][1]["bytes_per_iteration"] or 0) for rounds in zip(*turns)]


def met(holds: bool) -> str:
    return "met" if holds else "MISSED"


def compare_methods(matrix: str, device: str, count: int) -> None:
    print("\n| method | device | us | MB | GB/s | share of CG's rate | target |\n" + "| --- " * 7 + "|")
    reference = 0.0
    for method, (seconds, size) in zip(METHODS, measure(matrix, device, count, [["--method", method] for method in METHODS])):
        reference = reference or size / seconds
        share = size / seconds / reference
        print(f"| {method} | {device} | {seconds * 1e6:.1f} | {size / 1e6:.0f} | {size / seconds / 1e9:.0f} | {share:.0%} "
              f"| {LEAST_RATE:.0%} {met(share >= LEAST_RATE)} |", flush=True)


def compare_plugin(matrix: str, device: str, count: int) -> None:
    (built_in, _), (plugin, _) = measure(matrix, device, count, [["--precond", "chebyshev", "--chebyshev-degree", "2"],
                                                                 ["--precond", "two-jacobi", "--plugin", "examples/plugin/.libs/two_jacobi.so"]])
    print(f"\nOn {device}, the two-Jacobi plug-in takes {plugin * 1e6:.1f} us and Chebyshev of degree 2 {built_in * 1e6:.1f} us: "
          f"{plugin / built_in:.2f}×, {MOST_PLUGIN_TIME}× {met(plugin / built_in <= MOST_PLUGIN_TIME)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrix", nargs="?", help="in place of the standard problem")
    parser.add_argument("--device", choices=list(PROBLEMS), help="only this one")
    parser.add_argument("--iterations", type=int, help="N, a multiple of 20 (100 on a GPU, 20 on cores)")
    options = parser.parse_args()
    present = list(PROBLEMS) if run_json(["./starcg", "machine", "--json"])["gpus"] else ["cpu"]
    for device in [options.device] if options.device else present:
        compare_methods(options.matrix or PROBLEMS[device], device, options.iterations or ITERATIONS[device])
        compare_plugin(options.matrix or PROBLEMS[device], device, options.iterations or ITERATIONS[device])


if __name__ == "__main__":
    main()
