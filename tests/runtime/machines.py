"""Nodes with many GPUs, or with GPUs that cannot be used, played by a stand-in for CUDA; and launchers that do not match.
The stand-in's kernels do nothing, so these tests look at which GPUs were opened and who ran the tasks, and never at x."""
import glob
import json
import os

from support.harness import STARCG, Skip, add_test, launch, machine, main, need_mpi, read, refused, report, run, test, write

STAND_IN = f"{os.path.dirname(STARCG)}/tests/.libs/libcuda.so.1"
SOLVE = ["solve", "gen:poisson7:12", "--precond", "jacobi", "--iterations", "2", "--json"]
WORTH_A_GPU = ["solve", "gen:diffusion7:50", "--precond", "jacobi", "--rtol", "1e-3", "--expected-solves", "10000"]


def node(states, **more):
    if not machine()["cuda"]:
        raise Skip("built without CUDA")
    if machine()["starpu_max_gpus"] < len(states):
        raise Skip(f"this StarPU takes only {machine()['starpu_max_gpus']} GPUs")
    return {"LD_PRELOAD": STAND_IN, "STAND_IN_GPUS": states, "STAND_IN_LOG": os.path.abspath("opened"), "CUDA_VISIBLE_DEVICES": None,
            "STARPU_PERF_MODEL_DIR": os.getcwd(), "XDG_CACHE_HOME": os.getcwd(), **more}


def opened(path="opened"):
    """The GPUs, since the last call."""
    found = {int(number) for number in read(path).split()} if os.path.exists(path) else set()
    write(path, "")
    return found


def gpu_workers(done):
    assert done.returncode in (0, 1), done.stderr
    return [worker["name"] for worker in json.loads(done.stdout)["workers"] if worker["kind"] == "cuda" and worker["tasks"]]


@test
def the_cores_touch_no_gpu_even_at_the_first_start():
    for states in ("oooo", "ffff"):
        assert report(*SOLVE[:-1], "--device", "cpu", env=node(states))["device"] == "cpu" and opened() == set()
    assert b"Nominal" in read(*glob.glob("starcg-*4g/bus/*.bandwidth"))


@test
def no_shape_of_job_measures_the_bus():
    for states, layout in (("o", "numa:4 core:2 pu:1"), ("oo", "numa:1 core:2 pu:1"), ("", "numa:2 core:3 pu:2")):
        report(*SOLVE[:-1], "--device", "cpu", env=node(states, HWLOC_SYNTHETIC=layout))
    files = glob.glob("starcg-*/bus/*.bandwidth")
    assert len(files) == 3 and all(b"Nominal" in read(path) for path in files) and opened() == set()


@test
def the_bus_is_measured_on_request_and_then_kept():
    env = {"STARPU_PERF_MODEL_DIR": os.getcwd(), "XDG_CACHE_HOME": os.getcwd()}
    for asked in ("1", "0"):
        report(*SOLVE[:-1], env={**env, "STARPU_BUS_CALIBRATE": asked})
        assert b"Nominal" not in read(*glob.glob("starcg-*/bus/*.bandwidth"))


def unusable(state, words):
    answer = report(*WORTH_A_GPU, env=node(state))
    assert answer["device"] == "cpu" and answer["status"] == "converged" and all(word in answer["warnings"][0] for word in words)
    for device in ("cuda", "hybrid"):
        message = report(*WORTH_A_GPU, "--device", device, env=node(state), code=3)["message"]
        assert all(word in message for word in words), message


for title, letter, reasons in [("full", "f", ["out of memory", "needs 0.01"]), ("nearly full", "l", ["only 0.04 GB free", "needs 0.01"]),
                               ("taken", "t", ["busy or unavailable"]), ("too old", "a", ["--with-cuda-arch"])]:
    add_test(f"a GPU that is {title} is passed over by auto, and is an error if it was asked for", unusable, letter, reasons)


@test
def the_first_sound_gpu_is_taken():
    done = run(*SOLVE, "--device", "cuda", env=node("ftlo"))
    assert ["stand-in 3" in name for name in gpu_workers(done)] == [True] and "GPU 0" in json.loads(done.stdout)["warnings"][0]
    assert opened() == {2, 3}


@test
def a_named_gpu_is_the_only_one_opened():
    for flags in (["--device", "cuda"], ["--device", "hybrid", "--blocks", "3"]):
        assert "stand-in 2" in gpu_workers(run(*SOLVE, *flags, env=node("oooo", STARPU_WORKERS_CUDAID="2")))[0] and opened() == {2}
    assert "GPU 9" in report(*SOLVE[:-1], "--device", "cuda", env=node("oo", STARPU_WORKERS_CUDAID="9"), code=3)["message"]


@test
def the_command_starts_cuda_with_two_work_queues_unless_told_otherwise():
    for given, expected in ((None, b"2"), ("5", b"5")):
        write("queues", "")
        assert gpu_workers(run(*SOLVE, "--device", "cuda", env=node("o", STAND_IN_QUEUES="queues", CUDA_DEVICE_MAX_CONNECTIONS=given)))
        assert set(read("queues").split()) == {expected}


@test
def two_workers_on_a_gpu_count_its_memory_once():
    env = node("o", STARPU_NWORKER_PER_CUDA="2", STARPU_LIMIT_CUDA_MEM="16")
    assert report(*WORTH_A_GPU, "--device", "cuda", env=env, code=3)["message"].startswith("a block needs")


@test
def a_gpu_needs_room_only_for_the_vectors_of_the_named_method():
    """The matrix packs into next to nothing, and its diagonal is constant."""
    system = ["solve", "gen:poisson7:64", "--precond", "jacobi", "--iterations", "2", "--device", "cuda"]
    for method, vectors in (("cg", 5), ("single-reduction", 7), ("minres", 10), ("auto", 10)):
        message = report(*system, "--method", method, env=node("o", STARPU_LIMIT_CUDA_MEM="2"), code=3)["message"]
        assert round(float(message.split("needs ")[1].split()[0]) * 1e9 / (8 * 64**3)) == vectors, (method, message)


@test
def a_factor_that_outgrows_its_estimate_and_the_gpu_is_an_error():
    """Padding makes this one a third larger than foreseen. StarPU would wait for ever for its iteration's memory."""
    system = ["solve", "gen:mesh:70", "--precond", "ic", "--iterations", "2", "--device", "cuda"]
    messages = [report(*system, env=node("o", STARPU_LIMIT_CUDA_MEM=limit), code=3)["message"] for limit in ("100", "185")]
    foreseen, packed = (float(message.split("needs ")[1].split()[0]) for message in messages)
    assert 1.2 * foreseen < packed < 1.5 * foreseen, messages
    assert gpu_workers(run(*system, "--json", env=node("o", STARPU_LIMIT_CUDA_MEM="250")))


@test
def a_limit_below_one_of_starpus_chunks_does_not_hang():
    for limit in ("1", "31", "40"):
        assert gpu_workers(run(*SOLVE, "--device", "cuda", env=node("o", STARPU_LIMIT_CUDA_MEM=limit)))


@test
def blind_policies_keep_a_gpus_batches_there_and_others_are_offered_the_cores():
    for policy in ("starcg", "lws", "eager", "dmda"):
        done = run(*WORTH_A_GPU, "--json", env=node("o", STARPU_SCHED=policy, STARPU_SILENT="0"))
        answer = json.loads(done.stdout)
        assert "no bus performance model" not in done.stderr, done.stderr
        kinds = {worker["kind"] for worker in answer["workers"]}
        busy = {worker["kind"] for worker in answer["workers"] if worker["tasks"]}
        assert answer["blocks"] == 1 and ("cpu" in kinds) == (policy != "starcg") and (busy == {"cuda"} or policy == "dmda")


def ranks_get_their_own(gpus, ranks, binding):
    """`binding` is shell code that knows the rank."""
    need_mpi()
    exports = " ".join(f"{name}={value}" for name, value in node("o" * gpus).items() if value is not None)
    script = f'rank=${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}}; exec env -u CUDA_VISIBLE_DEVICES {exports} STAND_IN_LOG=opened$rank {binding} "$@"'
    done = launch(ranks, "sh", "-c", script, "sh", STARCG, *SOLVE, "--device", "cuda")
    assert done.returncode in (0, 1) and json.loads(done.stdout)["ranks"] == ranks, done.stderr
    assert [opened(f"opened{rank}") for rank in range(ranks)] == [{rank if binding else rank * gpus // ranks} for rank in range(ranks)]


for count in (8, 16):
    for processes in (1, 2, 8):
        add_test(f"{processes} ranks on {count} GPUs each open their own alone", ranks_get_their_own, count, processes, "")
add_test("so do ranks that each call theirs GPU 0", ranks_get_their_own, 4, 3, "STAND_IN_HIDDEN=$rank CUDA_VISIBLE_DEVICES=0")
add_test("and ranks that are given one each by number", ranks_get_their_own, 4, 3, "CUDA_VISIBLE_DEVICES=$rank")


@test
def auto_uses_the_gpus_that_ranks_each_call_gpu_0():
    need_mpi()
    exports = " ".join(f"{name}={value}" for name, value in node("oo").items() if value is not None)
    script = f'exec env {exports} STAND_IN_HIDDEN=${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}} CUDA_VISIBLE_DEVICES=0 "$@"'
    assert json.loads(launch(2, "sh", "-c", script, "sh", STARCG, *WORTH_A_GPU, "--json").stdout)["device"] == "cuda" and opened() == {0, 1}


@test
def a_launcher_that_does_not_match_is_refused():
    need_mpi()
    for variable in ("PMI_SIZE", "SLURM_STEP_NUM_TASKS"):
        env = {variable: "4", "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        refused(["solve", "gen:poisson5:5", "-b", "ones", "-o", "x.mtx"], f"{variable} is 4", "--mpi off", env=env)
        assert run("--version", env=env).returncode == 0 and report("solve", "gen:poisson5:5", "--mpi", "off", env=env)["ranks"] == 1


main()
