#!/usr/bin/env python3
"""Times starcg's operations beside NVIDIA's libraries, or against the bandwidth of a copy.
Run it in the build directory, through `make bench`. docs/performance.md has the method."""
from __future__ import annotations

import json
import math
import subprocess
import sys
from typing import Any

Results = dict[str, dict[str, Any]]

# Device, operation, what it is compared with, and the least ratio wanted.
ROWS = [
    ("cuda", "dot", "cuBLAS", 0.97),
    ("cuda", "sum", "CUB", 0.97),
    ("cuda", "ell_spmv", "cuSPARSE CSR", 1.1),
    ("cuda", "paste", "copy", 0.8),
    ("cuda", "paste_zero", "copy", 0.8),
    ("cuda", "integrate", "cuSPARSE SpMM", 1.0),
    ("cuda", "add", "cuSPARSE SpMM", 1.0),
    ("cpu", "dot", "copy", 0.85),
    ("cpu", "paste", "copy", 0.85),
]


def run(*command: str) -> Results:
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return {result["name"]: result for result in map(json.loads, lines)}


def print_rows(device: str) -> None:
    ours = run("bench/operations", device)
    theirs = run("bench/operations_peer") if device == "cuda" else ours
    for _, name, peer, target in (row for row in ROWS if row[0] == device):
        own = ours[name]
        if peer == "copy":
            seconds = own["bytes"] / theirs["copy"]["bytes"] * theirs["copy"]["seconds"]
        elif math.isclose(own["answer"], theirs[name]["answer"], rel_tol=1e-9):
            seconds = theirs[name]["seconds"]
        else:
            sys.exit(f"bench: the answers of {name} differ: {own['answer']} and {theirs[name]['answer']}")
        ratio = seconds / own["seconds"]
        print(f"| {name} | {device} | {own['seconds'] * 1e3:.3f} | {peer} | {seconds * 1e3:.3f} | {ratio:.2f}x "
              f"| {target}x {'met' if ratio >= target else 'MISSED'} |", flush=True)


def main() -> None:
    machine = json.loads(subprocess.check_output(["./starcg", "machine", "--json"]))
    print("\n| operation | device | starcg, ms | against | its ms | speed-up | target |\n" + "| --- " * 7 + "|")
    for device in sys.argv[1:] or (["cuda", "cpu"] if machine["gpus"] else ["cpu"]):
        print_rows(device)


if __name__ == "__main__":
    main()
