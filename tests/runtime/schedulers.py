"""Placement by starcg or by the user's policy, and what the report, the trace and `tune` say of it."""
import glob
import json
import os
import shlex
import shutil
import subprocess

from support.harness import STARCG, Skip, machine, main, need_gpu, read, refused, report, run, test, write

SOLVE = ["solve", "gen:diffusion7:24"]


def ran(answer):
    return {worker["kind"] for worker in answer["workers"] if worker["tasks"]}


def with_own_models(policy, **more):
    return {"STARPU_SCHED": policy, "STARPU_PERF_MODEL_DIR": os.getcwd(), "XDG_CACHE_HOME": os.getcwd(), **more}


@test
def every_policy_gives_the_same_x_on_the_same_blocks():
    report(*SOLVE, "--device", "cpu", "-o", "pinned.mtx")
    policies = run(*SOLVE, env={"STARPU_SCHED": "?"}).stderr.split("policies: ")[1].strip().split(", ")
    assert len(policies) > 30
    for policy in policies:
        env = {"STARPU_SCHED": policy, "STARPU_NCPU": "2", "ASAN_OPTIONS": "detect_leaks=0"}  # some of StarPU 1.3's leak
        answer = report(*SOLVE, "-o", "x.mtx", env=env)
        assert read("x.mtx") == read("pinned.mtx"), policy
        assert answer["scheduler"] == policy and answer["blocks"] == len(answer["workers"]) + 1 == 3 + len(machine()["gpus"])


@test
def a_system_too_small_to_compare_policies_gets_a_warning():
    assert "too small" in report("solve", "gen:poisson5:9", env={"STARPU_SCHED": "eager"})["warnings"][0]
    assert not any("too small" in text for text in report("solve", "gen:poisson5:9")["warnings"])


@test
def a_small_system_gets_one_core_and_says_why():
    small = ["solve", "gen:diffusion7:10"]
    answer = report(*small)
    assert (answer["device"], answer["blocks"], answer["bus_bytes"], answer["calibrated"]) == ("cpu", 1, 0, None)
    assert all(worker["kind"] == "cpu" for worker in answer["workers"])
    assert 0 < sum(worker["busy_seconds"] for worker in answer["workers"]) <= answer["seconds"]["solve"]
    assert answer["placement"] in run(*small, "--verbose").stdout.decode() and "on a GPU with its start" in answer["placement"]


@test
def calibration_carries_over_to_other_matrices():
    env = with_own_models("dmda", STARPU_NCPU="2", STARPU_HISTORY_MAX_ERROR="100000")
    calibrated = [report(*SOLVE, "--iterations", "150", env=env)["calibrated"] for _ in range(3)]
    assert calibrated[0] is False and calibrated[2] is True
    models = {path: read(path) for path in glob.glob("codelets/*/starcg_*")}
    assert report("solve", "gen:mesh:31", env=env)["calibrated"] is True
    assert {path: read(path) for path in glob.glob("codelets/*/starcg_*")} == models


def samples_in(path):
    return sum(int(line.split()[-1]) for line in read(path).splitlines() if len(line.split()) == 8 and not line.startswith(b"#"))


@test
def empty_runs_stay_out_of_the_models():
    answer = report(*SOLVE, "--device", "cpu", "--blocks", "2", "--batch", "500",
                    env=with_own_models("eager", STARPU_CALIBRATE="1", STARPU_HISTORY_MAX_ERROR="100000000"))
    path, = glob.glob("codelets/*/starcg_batch_gather+update_direction+spmv.*")
    assert 2 * answer["iterations"] - 2 <= samples_in(path) <= 2 * answer["iterations"]
    display = shutil.which("starpu_perfmodel_display", path=f"{os.path.dirname(STARCG)}/starpu/bin:{os.environ['PATH']}")
    if display is not None:
        shown = subprocess.run([display, "-s", "starcg_batch_gather+update_direction+spmv"], env={**os.environ, **with_own_models("")},
                               stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=100, check=False).stdout
        assert b"mean" in shown, shown


@test
def starpus_own_statistics_name_the_codelets():
    done = run(*SOLVE, "--blocks", "2", env={"STARPU_WORKER_STATS": "1", "STARPU_BUS_STATS": "1", "STARPU_PROFILING": "1"})
    assert done.returncode == 0 and "task(s)" in done.stderr and "Data transfer stats" in done.stderr


@test
def the_trace_has_every_task():
    for env in ({}, {"STARPU_SCHED": "eager", "STARPU_NCPU": "2"}):
        answer = report(*SOLVE, "--blocks", "3", "--iterations", "9", "--trace", "t.json", env=env)
        events = json.loads(read("t.json"))["traceEvents"]
        threads = {event["args"]["name"]: event["tid"] for event in events if event["name"] == "thread_name"}
        for worker in answer["workers"]:
            own = [event for event in events if event["ph"] == "X" and event["tid"] == threads[worker["name"]]]
            assert len(own) == worker["tasks"] and abs(sum(event["dur"] for event in own) / 1e6 - worker["busy_seconds"]) < 1e-5
            assert all(first["ts"] + first["dur"] <= second["ts"] + 0.01 for first, second in zip(own, own[1:]))
        products = [event["args"]["block"] for event in events if event["name"] == "starcg_batch_gather+update_direction+spmv"]
        assert sorted(products) == (sorted([0, 1, 2] * 9) if env else [])  # a parallel task is a whole batch
    refused([*SOLVE, "--trace", "absent/t.json"], "absent/t.json")


@test
def tune_ends_with_a_line_that_runs():
    name = "it's $(a) matrix.mtx"
    report("convert", SOLVE[1], name)
    done = run("tune", name, "--budget", "8", "--rtol", "1e-3", "--reproducible", "--device", "cpu")
    lines = done.stdout.decode().splitlines()
    assert done.returncode == 0 and "trial 1" in done.stderr and lines[1].startswith("pinned") and "default" in lines[1]
    assert sum(line.endswith("best") for line in lines) == 1
    line = lines[-1].replace("starcg solve", f"{shlex.quote(STARCG)} solve --json")
    assert json.loads(subprocess.check_output(["sh", "-c", line], timeout=100))["rtol"] == 1e-3


@test
def tune_compares_settings_within_its_budget():
    answer = report("tune", SOLVE[1], "--budget", "200", "--quiet", "--max-iter", "40", env={"STARPU_NCPU": "2"})
    timed = [trial for trial in answer["trials"] if "total_seconds" in trial]
    assert {"pinned", "dmda", "lws"} <= {trial["scheduler"] for trial in timed} and len({trial["blocks"] for trial in timed}) > 1
    assert answer["trials"][answer["best"]]["total_seconds"] <= min(trial["total_seconds"] for trial in timed) / 0.95
    answer = report("tune", SOLVE[1], "--budget", "0.001")
    assert len(answer["trials"]) == 1 and answer["skipped"] > 0 and answer["command"] == f"starcg solve {SOLVE[1]}"
    refused(["tune", SOLVE[1], "--budget", "0"], "--budget")
    refused(["tune", write("a.txt", "1 2\n3 4\n")], "not symmetric")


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
        assert 0 < answer["bus_bytes"] < whole["bus_bytes"] + 60 * 3 * 8 * 130**2  # b, x, and a plane each way


main()
