"""Placement by the default policy or by the user's, and what the report says of it."""
import glob
import json
import os
import random
import shutil
import subprocess

from support.harness import STARCG, Skip, machine, main, need_gpu, read, refused, report, run, test, write

SOLVE = ["solve", "gen:diffusion7:24"]
ROUND_ROBIN = {"STARPU_SCHED": "round-robin", "STARPU_SCHED_LIB": f"{os.path.dirname(STARCG)}/examples/policy/.libs/round_robin.so"}


def ran(answer):
    return {worker["kind"] for worker in answer["workers"] if worker["tasks"]}


def peak_kb(*arguments):
    child = subprocess.Popen([STARCG, *arguments, "--quiet"], env={**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=1"})
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return usage.ru_maxrss


def with_own_models(policy, **more):
    return {"STARPU_SCHED": policy, "STARPU_PERF_MODEL_DIR": os.getcwd(), "XDG_CACHE_HOME": os.getcwd(), **more}


def need_policy_libraries():
    if machine()["starpu_version"].startswith("1.3"):
        raise Skip("StarPU 1.3 cannot load a policy")


def traced_tasks(*arguments, env):
    """The report, and the tasks in the order in which they began."""
    answer = report(*arguments, "--trace", "t.json", env=env)
    events = json.loads(read("t.json"))["traceEvents"]
    names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    tasks = sorted((event for event in events if event.get("cat") == "task"), key=lambda event: event["ts"])
    return answer, [{**task, "worker": names[task["tid"]]} for task in tasks]


@test
def every_policy_has_the_same_cut_and_gives_the_same_x():
    usual = report(*SOLVE, "-o", "default.mtx", env={"STARPU_NCPU": "2"})
    policies = run(*SOLVE, env={"STARPU_SCHED": "?"}).stderr.split("policies: ")[1].strip().split(", ")
    assert len(policies) > 30 and policies[0] == usual["scheduler"] == "starcg" and usual["blocks"] == 2
    for policy in policies:
        env = {"STARPU_SCHED": policy, "STARPU_NCPU": "2", "ASAN_OPTIONS": "detect_leaks=0"}  # some of StarPU 1.3's leak
        answer = report(*SOLVE, "-o", "x.mtx", env=env)
        assert read("x.mtx") == read("default.mtx"), policy
        assert answer["scheduler"] == policy and (answer["blocks"], answer["batch"]) == (usual["blocks"], usual["batch"])
        assert sum(worker["tasks"] for worker in answer["workers"]) < answer["iterations"] / 2, policy


@test
def policies_keep_a_large_system_on_the_gpu():
    need_gpu()
    system = ["solve", "gen:diffusion7:80", "--precond", "jacobi"]
    report(*system, "--device", "cuda", "-o", "default.npy")
    for policy in ("dmda", "lws", "eager"):
        answer, tasks = traced_tasks(*system, "-o", "x.npy", env=with_own_models(policy, STARPU_NCUDA="1"))
        assert answer["blocks"] == 1 and read("x.npy") == read("default.npy")
        assert all(task["worker"].startswith("CUDA") for task in tasks if task["args"].get("iterations")), policy


@test
def a_users_policy_decides_where_each_task_runs():
    """With one block, each batch waits for the one before, so the example deals them out in the order in which they run."""
    need_policy_libraries()
    system = [*SOLVE, "--blocks", "1", "--batch", "4", "--iterations", "48", "--precond", "jacobi"]
    report(*system, "-o", "default.mtx")
    for gpus in {0, min(1, len(machine()["gpus"]))}:
        answer, tasks = traced_tasks(*system, "-o", "x.mtx", env={**ROUND_ROBIN, "STARPU_NCPU": "3", "STARPU_NCUDA": str(gpus)})
        names = [worker["name"] for worker in answer["workers"]]
        turns = [names.index(task["worker"]) for task in tasks if task["args"].get("iterations")]
        assert answer["scheduler"] == "round-robin" and read("x.mtx") == read("default.mtx") and len(names) == 3 + gpus
        assert len(turns) == 12 and turns == [(turns[0] + i) % len(names) for i in range(12)], turns


@test
def a_policy_that_no_library_has_is_refused():
    need_policy_libraries()
    refused(SOLVE, "square-robin", "STARPU_SCHED_LIB", env={**ROUND_ROBIN, "STARPU_SCHED": "square-robin"})
    refused(SOLVE, "round-robin", "STARPU_SCHED_LIB", env={**ROUND_ROBIN, "STARPU_SCHED_LIB": "./absent.so"})


@test
def help_describes_the_policies():
    done = run(*SOLVE, env={"STARPU_SCHED": "help"})
    lines = {line.split()[0]: line for line in done.stdout.decode().splitlines() if line.startswith("  ")}
    assert done.returncode == 0 and "owner" in lines["starcg"] and "stealing" in lines["lws"] and len(lines) > 30


@test
def a_trace_that_starpu_cannot_write_is_explained():
    warnings = report("solve", "gen:poisson5:9", env={"STARPU_FXT_TRACE": "1", "STARPU_FXT_PREFIX": os.getcwd()})["warnings"]
    assert bool(glob.glob("prof_file_*")) != any("--with-fxt" in text for text in warnings)


@test
def many_blocks_need_no_handle_for_each_pair():
    """On a random graph, each of the 300 blocks reads from all others."""
    n, rng = 76800, random.Random(5)
    links = {(max(pair), min(pair)) for pair in ((i % n, rng.randrange(n)) for i in range(3 * n)) if pair[0] != pair[1]}
    write("a.txt", "".join(f"{i + 1} {j + 1} -1\n" for i, j in links) + "".join(f"{i} {i} 30\n" for i in range(1, n + 1)))
    system = ["solve", "a.txt", "--triangle", "lower", "-b", "ones", "--precond", "jacobi", "--iterations", "3", "--reorder", "none", "--device", "cpu"]
    peaks = [peak_kb(*system, "--blocks", blocks, "-o", f"{blocks}.npy") for blocks in ("2", "300")]
    assert read("2.npy") == read("300.npy") and peaks[1] - peaks[0] < 300**2 * 3, peaks  # kB; a handle alone has several


@test
def a_renumbered_matrix_shrinks_as_it_is_packed():
    system = ["solve", "gen:mesh:70", "--precond", "chebyshev", "--iterations", "3", "--device", "cpu", "--blocks", "2"]
    matrix_kb = 12 * report("info", system[1])["nonzeros"] / 1024
    as_given, renumbered = (peak_kb(*system, "--reorder", ordering) for ordering in ("none", "rcm"))
    assert renumbered - as_given < matrix_kb / 2, (as_given, renumbered, matrix_kb)


@test
def a_small_system_gets_one_core_and_says_why():
    small = ["solve", "gen:diffusion7:10"]
    answer = report(*small)
    assert (answer["device"], answer["blocks"], answer["bus_bytes"], answer["calibrated"]) == ("cpu", 1, 0, None)
    assert all(worker["kind"] == "cpu" for worker in answer["workers"])
    assert 0 < sum(worker["busy_seconds"] for worker in answer["workers"]) <= answer["seconds"]["solve"]
    assert answer["placement"] in run(*small, "--verbose").stdout.decode()
    assert ("on a GPU with its start" if machine()["gpus"] else "no GPU") in answer["placement"]


@test
def calibration_carries_over_to_other_matrices():
    env = with_own_models("dmda", STARPU_NCPU="2", STARPU_HISTORY_MAX_ERROR="100000")
    system = ["--precond", "jacobi", "--batch", "10", "--iterations", "60", "--blocks", "2"]
    assert [report(*SOLVE, *system, env=env)["calibrated"] for _ in range(2)] == [False, True]
    models = {path: read(path) for path in glob.glob("codelets/*/starcg_*")}
    assert models and report("solve", "gen:mesh:31", *system, env=env)["calibrated"] is True
    assert {path: read(path) for path in glob.glob("codelets/*/starcg_*")} == models


def samples_in(path):
    return sum(int(line.split()[-1]) for line in read(path).splitlines() if len(line.split()) == 8 and not line.startswith(b"#"))


@test
def empty_runs_stay_out_of_the_models():
    answer = report(*SOLVE, "--device", "cpu", "--blocks", "1", "--batch", "1", "--precond", "jacobi", "--stopping", "scaled", "--rtol", "1e-3",
                    env=with_own_models("eager", STARPU_HISTORY_MAX_ERROR="100000000"))
    path, = glob.glob("codelets/*/starcg_batch_*")
    assert samples_in(path) == answer["iterations"] - 1  # StarPU drops the first
    display = shutil.which("starpu_perfmodel_display", path=f"{os.path.dirname(STARCG)}/starpu/bin:{os.environ['PATH']}")
    if display is not None:
        shown = subprocess.run([display, "-s", os.path.basename(path).split(".")[0]], env={**os.environ, **with_own_models("")},
                               stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=100, check=False).stdout
        assert b"mean" in shown, shown


@test
def starpus_own_statistics_name_the_codelets():
    done = run(*SOLVE, "--blocks", "2", env={"STARPU_WORKER_STATS": "1", "STARPU_BUS_STATS": "1", "STARPU_PROFILING": "1"})
    assert done.returncode == 0 and "task(s)" in done.stderr and "Data transfer stats" in done.stderr


@test
def what_the_gpu_cannot_hold_goes_to_the_cores():
    need_gpu()
    if machine()["cores"] < 2:
        raise Skip("only one core")
    system, limit = ["solve", "gen:diffusion7:130", "--iterations", "60"], {"STARPU_LIMIT_CUDA_MEM": "150"}
    whole = report(*system, "--device", "cuda", "-o", "whole.npy")
    for flags, env in [(["--device", "hybrid"], limit), ([], {**limit, "STARPU_NCUDA": "1"})]:
        answer = report(*system, *flags, "-o", "x.npy", env=env)
        assert answer["device"] == "hybrid" and ran(answer) == {"cpu", "cuda"} and read("x.npy") == read("whole.npy")
        assert 0 < answer["bus_bytes"] < whole["bus_bytes"] + 60 * 4 * 8 * 130**2  # b and x; the GPU's boundary of one plane, and its neighbour's of two


main()
