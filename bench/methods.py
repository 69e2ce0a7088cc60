#!/usr/bin/env python3
"""Times an iteration of each Krylov method beside CG's, and the two-Jacobi plug-in beside the built-in Chebyshev of the
same degree. Run it in the build directory, through `make bench-methods`. docs/performance.md has the method."""
from __future__ import annotations

import argparse
import statistics
import sys

from iterations import REPEATS, per_iteration, run_json

PROBLEMS = {"cuda": "gen:diffusion7:256", "cpu": "gen:diffusion7:128"}
METHODS = ["single-reduction", "flexible-cg", "minres", "cocg", "bicgstab"]
LEAST_RATE, MOST_PLUGIN_TIME = 0.8, 1.2


def measure(matrix: str, device: str, count: int, *flags: str) -> tuple[float, float]:
    """The seconds and the bytes of one iteration."""
    runs = [run_json(["./starcg", "solve", matrix, "-b", "ones", "--device", device, "--precond", "jacobi", *flags,
                      "--iterations", str(n), "--repeat", str(REPEATS), "--json"]) for n in (count, 2 * count)]
    if runs[1]["iterations"] != 2 * count:
        sys.exit(f"bench: {' '.join(flags)} stops before {2 * count} iterations; lower --iterations")
    return per_iteration([runs], count, statistics.median), runs[1]["bytes_per_iteration"] or 0


def met(holds: bool) -> str:
    return "met" if holds else "MISSED"


def compare_methods(matrix: str, device: str, count: int) -> None:
    print("\n| method | device | us | MB | GB/s | share of CG's rate | target |\n" + "| --- " * 7 + "|")
    reference = 0.0
    for method in ("cg", *METHODS):
        seconds, size = measure(matrix, device, count, "--method", method)
        reference = reference or size / seconds
        share = size / seconds / reference
        print(f"| {method} | {device} | {seconds * 1e6:.1f} | {size / 1e6:.0f} | {size / seconds / 1e9:.0f} | {share:.0%} "
              f"| {LEAST_RATE:.0%} {met(share >= LEAST_RATE)} |", flush=True)


def compare_plugin(matrix: str, device: str, count: int) -> None:
    built_in, _ = measure(matrix, device, count, "--precond", "chebyshev", "--chebyshev-degree", "2")
    plugin, _ = measure(matrix, device, count, "--precond", "two-jacobi", "--plugin", "examples/plugin/.libs/two_jacobi.so")
    print(f"\nOn {device}, the two-Jacobi plug-in takes {plugin * 1e6:.1f} us and Chebyshev of degree 2 {built_in * 1e6:.1f} us: "
          f"{plugin / built_in:.2f}×, {MOST_PLUGIN_TIME}× {met(plugin / built_in <= MOST_PLUGIN_TIME)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrix", nargs="?", help="in place of the standard problem")
    parser.add_argument("--device", choices=list(PROBLEMS), help="only this one")
    parser.add_argument("--iterations", type=int, default=100, help="N, a multiple of 20 (100)")
    options = parser.parse_args()
    present = list(PROBLEMS) if run_json(["./starcg", "machine", "--json"])["gpus"] else ["cpu"]
    for device in [options.device] if options.device else present:
        compare_methods(options.matrix or PROBLEMS[device], device, options.iterations)
        compare_plugin(options.matrix or PROBLEMS[device], device, options.iterations)


if __name__ == "__main__":
    main()
