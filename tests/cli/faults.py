"""What would make StarPU abort or hang, or the kernel kill the process, ends in an answer or a clear error."""
import glob
import os
import random
import resource
import subprocess
import time

from support.harness import STARCG, Skip, machine, main, need_real_processor, read, refused, report, run, test, write

SOLVE = ["solve", "gen:poisson5:20", "--device", "cpu"]


def own_home(home):
    return {"HOME": os.path.abspath(home), "TMPDIR": os.getcwd(), "STARPU_PERF_MODEL_DIR": None, "XDG_CACHE_HOME": None,
            "STARPU_HOME": None}


@test
def a_home_that_cannot_be_written_is_replaced():
    write("file", "")
    for env in (own_home("file/home"), own_home("/".join(["long" * 30] * 2)), {**own_home("."), "STARPU_PERF_MODEL_DIR": "/proc/none"}):
        report(*SOLVE, env={**env, "STARPU_SCHED": "dmda"})
        assert glob.glob(f"starcg-{os.geteuid()}/starcg-*/bus/*.config")


@test
def a_file_size_limit_does_not_abort_the_first_start():
    done = run(*SOLVE, env={**own_home("."), "STARPU_HOSTNAME": f"host{os.getpid()}"},
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert done.returncode == 3 and "STARPU_PERF_MODEL_DIR" in done.stderr


@test
def damaged_calibration_files_are_replaced():
    env, rng = {**own_home("."), "STARPU_SCHED": "dmda", "STARPU_CALIBRATE": "1"}, random.Random(9)
    report(*SOLVE, env=env)
    models = glob.glob(".starpu/sampling/codelets/*/starcg_*")
    bus = [path for path in glob.glob(".starpu/sampling/starcg-*/bus/*") if "xml" not in path]
    assert models and len(bus) == 4
    for path in bus + models:
        os.link(path, "kept")
        write(path, read(path) + b"# sound\n")
        os.rename("kept", os.path.basename(path))
    report(*SOLVE, env=env)
    assert all(os.path.samefile(path, os.path.basename(path)) for path in bus + models)
    for damage in (lambda text: b"", lambda text: text[:rng.randrange(len(text))], lambda text: bytes(len(text)),
                   lambda text: text[:text.index(b"\n", len(text) // 2) + 1], lambda text: b"x y\n" + text):
        for paths in (models, bus[:1], bus[1:2], bus[2:]):
            for path in paths:
                write(path, damage(read(path)))
            report(*SOLVE, env=env)


@test
def first_starts_may_come_at_once():
    env = {name: value for name, value in {**os.environ, **own_home(".")}.items() if value is not None}
    children = [subprocess.Popen([STARCG, *SOLVE, "--quiet"], env=env) for _ in range(6)]
    assert [child.wait(timeout=200) for child in children] == [0] * 6


@test
def variables_that_starpu_cannot_read_are_refused():
    for name, value in [("NCPU", "abc"), ("NCUDA", "-1"), ("CALIBRATE", "yes"), ("LIMIT_CUDA_MEM", "4G"), ("SILENT", "true"),
                        ("SCHED_BETA", "high"), ("WORKERS_CPUID", "all"), ("SCHED", "dmdaa"), ("DISABLE_KERNELS", "1"),
                        ("NTHREADS_PER_CORE", ""), ("NTHREADS_PER_CORE", "64"), ("NWORKER_PER_CUDA", ""), ("NWORKER_PER_CUDA", "0"),
                        ("WORKERS_CPUID", ""), ("WORKERS_CUDAID", ""), ("MIN_PRIO", "-5"), ("ENABLE_MAP", "yes"), ("MPI_CACHE", "on"),
                        ("HOSTNAME", "a/b"), ("MAIN_THREAD_CPUID", "100000"), ("MAIN_THREAD_COREID", "100000"), ("MPI_HOSTNAMES", "a b"),
                        ("WORKER_STATS_FILE", "absent/stats"), ("RAND_SEED", "x"), ("HETEROPRIO_URT_URT_MULTIPLIER", "x")]:
        refused(SOLVE, f"STARPU_{name}", f"'{value}'", env={f"STARPU_{name}": value})
    report(*SOLVE, env={"STARPU_NCPU": "", "STARPU_SCHED": "", "STARPU_CALIBRATE": ""})


@test
def no_workers_is_an_error():
    refused(SOLVE[:2], "STARPU_NCPU=0", env={"STARPU_NCPU": "0", "STARPU_NCUDA": "0"})
    assert "no worker" in report(*SOLVE, env={"STARPU_RESERVE_NCPU": "100000"}, code=3)["message"]


@test
def a_memory_limit_too_small_for_a_task_is_an_error_not_a_hang():
    answer = report("solve", "gen:poisson7:100", "--blocks", "20", "--device", "cpu", env={"STARPU_LIMIT_CPU_MEM": "1"}, code=3)
    assert "STARPU_LIMIT_CPU_MEM" in answer["message"]


@test
def a_problem_too_large_for_memory_says_what_it_needs():
    if machine()["memory_bytes"] < 5e11:
        assert "needs 713 GB" in report("solve", "gen:poisson27:1290", code=3)["message"]

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    if run("--version", preexec_fn=limit).returncode == 0:  # not under ASan, which maps terabytes
        assert "needs 5.89 GB" in report("info", "gen:poisson7:400", code=3, preexec_fn=limit)["message"]


@test
def a_tight_address_space_is_an_error_or_an_answer_but_never_an_abort():
    def limited(mib, *arguments):
        return run(*arguments, env=own_home("."), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (int(mib * 2**20),) * 2))
    need_real_processor("the limit would bind the emulator")
    report(*SOLVE, env=own_home("."))
    # The least that loads the program; none under ASan, which maps terabytes. tests/runtime/guest.c covers that build.
    for least in [mib for mib in range(16, 400, 8) if limited(mib, "--version").returncode == 0][:1]:
        just_two_arenas = [136 + eighths / 8 for eighths in range(96)]  # two stacks of 8 MiB and two of malloc's 64 would leave nothing
        many_handles = ["solve", "gen:elasticity:12", "--device", "cpu", "--precond", "amg", "--blocks", "40"]
        runs = [limited(least + more, *many_handles) for more in range(24, 120, 2)]
        runs += [limited(least + more, *SOLVE) for more in (*range(0, 60, 3), *range(60, 300, 16), *just_two_arenas, 1 << 20)]
        crashes = [(done.returncode, done.stderr) for done in runs if done.returncode not in (0, 3) or "[starpu]" in done.stderr]
        assert not crashes and any("out of memory" in done.stderr for done in runs), crashes[:1]
        assert runs[-1].returncode == 0 and any("cannot make a thread" in done.stderr for done in runs)


def masks_of_threads(pid):
    masks = set()
    for thread in glob.glob(f"/proc/{pid}/task/*"):
        try:
            masks |= os.sched_getaffinity(int(os.path.basename(thread)))
        except ProcessLookupError:
            pass
    return masks


@test
def workers_keep_to_the_affinity_mask():
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        raise Skip("only one core")
    for mask in ({cpus[-1]}, {cpus[0], cpus[-1]}):
        def confine(cores=mask):
            os.sched_setaffinity(0, cores)
        assert len(report(*SOLVE, preexec_fn=confine)["workers"]) == report("machine", preexec_fn=confine)["cores"] <= len(mask)
        with subprocess.Popen([STARCG, "solve", "gen:poisson5:700", "--iterations", "1000000", "--device", "cpu", "--quiet"],
                              preexec_fn=confine) as child:
            deadline = time.time() + 60
            time.sleep(1.5)
            while not masks_of_threads(child.pid) <= mask and time.time() < deadline:
                time.sleep(0.1)
            seen = masks_of_threads(child.pid)
            child.kill()
        assert seen <= mask


main()
