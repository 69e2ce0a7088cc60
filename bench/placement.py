"""Times the choice of device, sharing beyond GPU memory, the cores and reordering, on a machine with a GPU.
Run it in the build folder. `shuffled` needs SciPy."""
import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any, NamedTuple

Report = dict[str, Any]

SHUFFLE = """
import sys, numpy, scipy.sparse
a = scipy.sparse.load_npz(sys.argv[1])
order = numpy.random.default_rng(0).permutation(a.shape[0])
scipy.sparse.save_npz(sys.argv[1], a[order][:, order], compressed=False)
"""


class Setting(NamedTuple):
    matrix: str
    device: str = "auto"
    env: str = ""
    reorder: str = "auto"


def solve(matrix: str, *flags: str, env: str = "") -> Report:
    done = subprocess.run(["env", *env.split(), "./starcg", "solve", matrix, "--precond", "jacobi", "--json", *flags],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=False)
    report: Report = json.loads(done.stdout)
    return report


def iterate(options: argparse.Namespace, count: int, *settings: Setting) -> list[Report]:
    """Adds "us" for an iteration: the difference between 2N and N of them, each the median of the solves after a
    process's first. The settings take turns."""
    def run(setting: Setting, iterations: int) -> Report:
        return solve(setting.matrix, "-b", "ones", "--device", setting.device, "--iterations", str(iterations),
                     "--repeat", str(options.repeat + 1), "--reorder", setting.reorder, env=setting.env)

    rounds = [[[run(setting, n) for n in (count, 2 * count)] for setting in settings] for _ in range(options.rounds)]
    for i, (short, report) in enumerate(rounds[0]):
        low, high = (statistics.median(seconds for turn in rounds for seconds in turn[i][n]["repeat_seconds"][1:]) for n in (0, 1))
        report["us"] = 1e6 * (high - low) / (report["iterations"] - short["iterations"])
    return [report for _, report in rounds[0]]


def row(*cells: object) -> None:
    print("| " + " | ".join(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True)


def gpu_tasks(report: Report) -> str:
    tasks = [(worker["kind"], worker["tasks"]) for worker in report["workers"]]
    return f"{sum(count for kind, count in tasks if kind == 'cuda') / sum(count for _, count in tasks):.0%}"


def beyond(options: argparse.Namespace) -> None:
    whole = solve(options.large, "--iterations", "0", "--device", "cpu", "--blocks", "1")
    needed = whole["bytes_per_iteration"] - 6 * 8 * whole["rows"]  # twelve passes over six vectors
    cores, shared = iterate(options, 40, Setting(options.large, "cpu"),
                            Setting(options.large, env=f"STARPU_LIMIT_CUDA_MEM={needed / 2**21:.0f}"))
    triad = float(subprocess.check_output(["bench/triad"]))
    row("cores", cores["us"], f"{cores['bytes_per_iteration'] / cores['us'] * 1e6 / triad:.0%} of {triad / 1e9:.0f} GB/s")
    row(f"{shared['device']} with {needed / 2**21:.0f} MiB", shared["us"], f"{cores['us'] / shared['us']:.2f}×", gpu_tasks(shared))


def cores(options: argparse.Namespace) -> None:
    row("matrix", "blocks", "us", "us on one core", "speed-up")
    for matrix in options.matrices:
        probe = solve(matrix, "-b", "ones", "--iterations", "400", "--device", "cpu")
        if probe.get("blocks", 1) > 1 and probe["iterations"] > 20:
            many, one = iterate(options, probe["iterations"] // 2, Setting(matrix, "cpu"), Setting(matrix, "cpu", "STARPU_NCPU=1"))
            row(matrix, many["blocks"], many["us"], one["us"], one["us"] / many["us"])


def shuffled(options: argparse.Namespace) -> None:
    row("device", "us as generated", "us shuffled", "ratio", "ordering", "setup, s")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["./starcg", "convert", "gen:mesh:100", f"{folder}/a.npz"], check=True)
        subprocess.run([sys.executable, "-c", SHUFFLE, f"{folder}/a.npz"], check=True)
        for device, count in [("cuda", 200), ("cpu", 50)]:
            good, bad = iterate(options, count, Setting("gen:mesh:100", device), Setting(f"{folder}/a.npz", device, reorder="rcm"))
            row(device, good["us"], bad["us"], bad["us"] / good["us"], bad["ordering"], bad["seconds"]["setup"])


def choice(options: argparse.Namespace) -> None:
    """The default is one of the two devices, so it is run against the other."""
    row("matrix", "default", "its total, s", "the other's")
    ratios = []
    for matrix in [f"gen:poisson7:{n}" for n in (16, 32, 64, 96, 128, 192, 256)] + options.matrices:
        default = solve(matrix, "--max-iter", "20000")
        if "seconds" in default:
            other = solve(matrix, "--max-iter", "20000", "--device", "cuda" if default["device"] == "cpu" else "cpu")
            totals = [report["seconds"]["total"] for report in (default, other)]
            ratios.append(totals[0] / min(totals))
            row(matrix, default["device"], *totals)
    print(f"geometric mean against the better: {statistics.geometric_mean(ratios):.3f}")


def main() -> None:
    parts: dict[str, Callable[[argparse.Namespace], None]] = {
        part.__name__: part for part in (beyond, cores, shuffled, choice)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", nargs="*", help="files for `cores` and `choice`")
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--large", default="gen:diffusion7:256")
    parser.add_argument("--repeat", type=int, default=5, help="timed solves, after one to warm up")
    parser.add_argument("--rounds", type=int, default=2, help="turns that each setting takes")
    options = parser.parse_args()
    for name in options.parts:
        print(f"\n{name}", flush=True)
        parts[name](options)


main()
