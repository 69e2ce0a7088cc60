"""Times the scheduling policies, independent solves, and solves beside other processes. Run it in the build folder. The parts that need a GPU are left
out where there is none. Each time is that of a warm solve in seconds: the median of a process's solves after its first, and the least over the rounds."""
import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

Report = dict[str, Any]
Options = argparse.Namespace

POLICIES = ("starcg", "dmda", "dmdas", "lws", "ws", "eager", "prio")
ON_CORES = ("gen:diffusion7:100", "--precond", "amg", "--device", "cpu")


def row(*cells: object) -> None:
    print("| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True)


def start(options: Options, system: Sequence[str], *prefix: str) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(["env", *prefix, options.starcg, "solve", *system, "--json", "--repeat", str(options.repeat + 1)],
                            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def finish(process: "subprocess.Popen[bytes]") -> Report:
    report: Report = json.loads(process.communicate()[0])
    if "repeat_seconds" not in report:
        sys.exit(f"{process.args!r}: {report}")
    return report


def warm(report: Report) -> float:
    return float(statistics.median(report["repeat_seconds"][1:]))


def in_turns(options: Options, system: Sequence[str], prefixes: Sequence[Sequence[str]]) -> list[Report]:
    rounds = [[finish(start(options, system, *prefix)) for prefix in prefixes] for _ in range(options.rounds)]
    return [min(reports, key=warm) for reports in zip(*rounds)]


def first_solve(report: Report) -> float:
    return float(report["seconds"]["setup"] + report["repeat_seconds"][0])


def compare_policies(options: Options, system: Sequence[str], policies: Sequence[str], *variables: str) -> None:
    """The first run of dmda finds no models, and leaves them for the others."""
    with tempfile.TemporaryDirectory() as folder:
        shared = [f"STARPU_PERF_MODEL_DIR={folder}", f"XDG_CACHE_HOME={folder}", *variables]
        cold = finish(start(options, system, "STARPU_SCHED=dmda", *shared))
        default, *others = in_turns(options, system, [[f"STARPU_SCHED={policy}", *shared] for policy in policies])
    row(" ".join(system), f"{default['device']}, {default['preconditioner']}, {default['blocks']}", warm(default),
        *(f"{warm(other) / warm(default):.2f}×" for other in others), f"{first_solve(cold) - first_solve(default):+.2f} s", others[0]["calibrated"])


def policy_heading(policies: Sequence[str]) -> None:
    row("system", "device, preconditioner, blocks", *policies, "uncalibrated dmda's first solve", "dmda calibrated")


def policies(options: Options) -> None:
    """With the GPU and the cores on offer."""
    policy_heading(POLICIES)
    for system in [["gen:diffusion7:160", "--precond", "amg"], ["gen:diffusion7:100", "--precond", "jacobi"], *options.systems]:
        compare_policies(options, system, POLICIES, "STARPU_NCUDA=1")


def both(options: Options) -> None:
    """The GPU may hold half of the system."""
    policy_heading(POLICIES[:4])
    compare_policies(options, ["gen:diffusion7:200", "--precond", "jacobi", "--iterations", "60"], POLICIES[:4], "STARPU_NCUDA=1",
                     "STARPU_LIMIT_CUDA_MEM=400")


def cores(options: Options) -> None:
    chosen = ("starcg", "dmda", "lws")
    policy_heading(chosen)
    for system in [ON_CORES, ("gen:diffusion7:40", "--precond", "jacobi", "--device", "cpu")]:
        compare_policies(options, system, chosen)


def sweep_seconds(options: Options, arguments: Sequence[int], *prefix: str) -> float:
    command = ["env", *prefix, options.sweep, *map(str, arguments)]
    return min(float(subprocess.check_output(command).split()[-2]) for _ in range(options.rounds))


def sweep(options: Options) -> None:
    """256 systems, each assembled, set up and solved."""
    allowed = sorted(os.sched_getaffinity(0))
    row("rows", "one thread on one core", f"{len(allowed)} threads", "speed-up")
    for side in (16, 24, 32):
        one = sweep_seconds(options, [1, 256, side], "STARPU_NCUDA=0", "taskset", "-c", str(allowed[0]))
        many = sweep_seconds(options, [len(allowed), 256, side], "STARPU_NCUDA=0")
        row(side**3, one, many, f"{one / many:.1f}×")


def mix(options: Options) -> None:
    """256 systems of eight sizes, from 16³ to 80³ rows."""
    arguments = [len(os.sched_getaffinity(0)), 256, 16, 80]
    on_cores, on_gpu, on_both = (sweep_seconds(options, arguments, variable) for variable in ("STARPU_NCUDA=0", "STARPU_NCPU=0", "STARPU_NCPU="))
    row("cores", "GPU", "both", "against the better")
    row(on_cores, on_gpu, on_both, f"{min(on_cores, on_gpu) / on_both:.2f}×")


@contextmanager
def busy_processes(count: int, *prefix: str) -> Iterator[None]:
    processes = [subprocess.Popen([*prefix, "sh", "-c", "while :; do :; done"]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def neighbours(options: Options) -> None:
    allowed = sorted(os.sched_getaffinity(0))
    two = ["taskset", "-c", f"{allowed[0]},{allowed[1]}"]
    system = ["gen:diffusion7:64", "--precond", "jacobi", "--device", "cpu"]
    row("cores", "busy processes", "default", "best fixed count of workers", "its time", "ratio")
    for prefix, count, busy in [(two, 2, 1), (two, 2, 2)] + [([], len(allowed), 1)] * (len(allowed) > 2):
        fixed = sorted({1, count // 2, max(1, count - 2), count - 1, count})
        with busy_processes(busy, *prefix):
            default, *others = map(warm, in_turns(options, system, [prefix] + [[f"STARPU_NCPU={n}", *prefix] for n in fixed]))
        row(count, busy, default, fixed[others.index(min(others))], min(others), f"{default / min(others):.2f}×")
    alone = warm(in_turns(options, [*system, "--blocks", "1"], [two])[0])
    together = min(max(warm(finish(process)) for process in [start(options, [*system, "--blocks", "1"], *two) for _ in range(2)])
                   for _ in range(options.rounds))
    row("one-block solves on two cores", "one process", alone, "two processes", together, f"{together / alone:.2f}×")


def main() -> None:
    parts: dict[str, Callable[[Options], None]] = {part.__name__: part for part in (policies, both, cores, sweep, mix, neighbours)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", help="further systems for `policies`, each with an A.npz and a b.npy")
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--starcg", default="./starcg")
    parser.add_argument("--sweep", default="examples/sweep")
    parser.add_argument("--repeat", type=int, default=5, help="timed solves, after one to warm up")
    parser.add_argument("--rounds", type=int, default=2, help="turns that each setting takes")
    options = parser.parse_args()
    options.systems = [[f"{folder}/A.npz", "-b", f"{folder}/b.npy"] for folder in options.folders]
    has_gpu = bool(json.loads(subprocess.check_output([options.starcg, "machine", "--json"]))["gpus"])
    for name in options.parts:
        if has_gpu or parts[name] not in (policies, both, mix):
            print(f"\n{name}", flush=True)
            parts[name](options)


main()
