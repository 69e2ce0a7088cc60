"""Options, reports, exit codes and StarPU's variables."""
import json

from support.harness import Skip, distance, machine, main, need_gpu, read, read_vector, refused, report, run, test, write_vectors

SOLVE = ["solve", "gen:poisson7:12"]


def tasks(answer, kind):
    return [worker["tasks"] for worker in answer["workers"] if worker["kind"] == kind]


@test
def the_report_has_the_promised_keys():
    answer = report(*SOLVE, "--repeat", "3", "-o", "x.mtx")
    wanted = {"status": "converged", "rows": 1728, "nonzeros": 11232, "rhs": "manufactured", "rtol": 1e-8, "atol": 0,
              "precision": "double", "preconditioner": "jacobi", "device": "cpu", "scheduler": "starcg", "blocks": 1, "ranks": 1,
              "warnings": answer["warnings"], "starpu_version": machine()["starpu_version"]}
    assert {key: answer[key] for key in wanted} == wanted
    assert answer["batch"] > 1 and answer["relative_residual"] <= 1e-8 and answer["preconditioned_condition_estimate"] > 10
    assert answer["solves"][0]["iterations"] == answer["iterations"] and len(answer["repeat_seconds"]) == 3
    assert set(answer["seconds"]) == {"read", "starpu", "setup", "solve", "total"}
    assert run("--version").stdout.decode() == f"starcg {answer['version']}\n"
    error = distance(read_vector("x.mtx"), [1 + 7919 * i % 1009 / 1009 for i in range(1728)])
    assert error < 1e-6 and abs(answer["relative_error"] / error - 1) < 1e-6


@test
def the_text_report_and_quiet():
    text = run(*SOLVE).stdout.decode()
    assert "converged after" in text and "manufactured" in text and "CPU 0" not in text and text.count("\n") == 8
    assert "CPU 0" in run(*SOLVE, "--verbose").stdout.decode()
    assert run(*SOLVE, "--max-iter", "1").stdout.decode().splitlines()[-1].startswith("next       raise --max-iter")
    done = run(*SOLVE, "--quiet")
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", "")
    done = run(*SOLVE, "--quiet", "--max-iter", "1")
    assert done.returncode == 1 and done.stdout == b"" and "--max-iter" in done.stderr
    assert "1728 x 1728, real, symmetric" in run("info", SOLVE[1]).stdout.decode()
    assert machine()["starpu_version"] in run("machine").stdout.decode()


@test
def help_lists_every_option():
    assert all(word in run("--help").stdout.decode() for word in ("solve", "info", "machine"))
    text = run("solve", "--help").stdout.decode()
    for option in run(*SOLVE, "--nothing").stderr.split("its options are ")[1].strip().split(", "):
        assert f"{option} " in text


@test
def bad_usage_is_refused_with_the_choices():
    refused(["solv"], "solve, info, convert, tune, machine")
    refused(["solve"], "MATRIX")
    refused([*SOLVE, "b.mtx"], "-b")
    refused([*SOLVE, "--prec", "none"], "'--prec'", "--precond")
    refused([*SOLVE, "--rto=1"], "--rtol")
    refused([*SOLVE, "-z"], "'-z'")
    refused([*SOLVE, "--quiet=1"], "no value")
    refused([*SOLVE, "--precond", "ilu"], "none|jacobi", "'ilu'")
    refused(["info", SOLVE[1], "--rtol", "1"], "no option")
    refused(["solve", write_vectors("a.mtx", [1.0]), "-o", "x.mtx"], "-b")
    for option, value in [("--rtol", "-1"), ("--rtol", "nan"), ("--atol", "1e-3x"), ("--blocks", "0"), ("--batch", "on"),
                          ("--batch", "N"), ("--max-iter", "1.5"), ("--repeat", "0"), ("--iterations", "-1")]:
        refused([*SOLVE, option, value], option, f"'{value}'")
    assert "takes" in run(*SOLVE, "--rtol").stderr


@test
def users_text_stays_text_in_json():
    name = 'b "\\\n\té.mtx'
    assert report("solve", "gen:poisson5:1", "-b", write_vectors(name, [1.0]))["rhs"] == name
    assert json.loads(run("info", b"\xff\xed\xa0\x80x", "--json").stdout.decode())["message"].startswith("\ufffd" * 4 + "x")


@test
def starpu_variables_choose_workers_and_policy():
    answer = report(*SOLVE, "--blocks", "4", env={"STARPU_NCPU": "1", "STARPU_SCHED": "eager"})
    assert len(tasks(answer, "cpu")) == 1 and answer["scheduler"] == "eager"
    refused(SOLVE, "STARCG_SIMD", "portable", env={"STARCG_SIMD": "mmx"})
    refused([*SOLVE, "--device", "cpu"], "STARPU_NCPU=0", env={"STARPU_NCPU": "0"})
    refused([*SOLVE, "--device", "cuda"], "STARPU_NCUDA=0", env={"STARPU_NCUDA": "0"})
    refused([*SOLVE, "--device", "cuda"], "needs a GPU", env={"CUDA_VISIBLE_DEVICES": ""})


@test
def info_shows_the_encodings():
    for name, encoding, most in [("poisson7:30", "stencil", 0.3), ("diffusion7:30", "band", 5.5), ("mesh:20", "windows", 11.5)]:
        answer = report("info", f"gen:{name}")
        assert sum(answer["encodings"].values()) == answer["nonzeros"] and 0 < answer["bytes_per_nonzero"] <= most
        assert answer["encodings"][encoding] > 0.9 * answer["nonzeros"] and encoding in run("info", f"gen:{name}").stdout.decode()


@test
def batches_decide_the_number_of_tasks():
    def count(batch, iterations):
        return sum(tasks(report(*SOLVE, "--batch", batch, "--iterations", iterations), "cpu"))
    assert count("10", "40") - count("10", "20") == 2
    assert count("off", "40") - count("off", "20") == 20 * 8  # seven unfused operations, and a copy for the host to look at


@test
def a_large_system_is_shared_by_the_cores():
    if machine()["cores"] < 2:
        raise Skip("only one core")
    answer = report("solve", "gen:poisson7:80", "--iterations", "5", "--device", "cpu", "--trace", "t.json", env={"STARPU_NCPU": "2"})
    assert answer["blocks"] == 2 and b"starcg_team_member" in read("t.json")


@test
def the_gpu_runs_what_it_is_given():
    need_gpu()
    for answer in (report(*SOLVE, "--device", "cuda"), report(*SOLVE, env={"STARPU_NCPU": "0"})):
        assert answer["device"] == "cuda" and tasks(answer, "cuda")[0] > 0 and not tasks(answer, "cpu")
    answer = report(*SOLVE, env={"STARPU_NCPU": "2", "STARPU_NCUDA": "1"})
    assert answer["device"] == "hybrid" and tasks(answer, "cuda")[0] > 0 and tasks(answer, "cpu")[0] > 0


@test
def the_default_leaves_a_gpu_that_cannot_run_the_build():
    need_gpu()
    system, no_code = ["solve", "gen:poisson7:200", "--rtol", "0.9"], {"CUDA_FORCE_PTX_JIT": "1", "CUDA_DISABLE_PTX_JIT": "1"}
    answer = report(*system, env=no_code)
    assert answer["device"] == "cpu" and "cannot run this build" in answer["warnings"][0]
    assert "cannot run this build" in report(*system, "--device", "cuda", env=no_code, code=3)["message"]


@test
def a_block_too_large_for_the_gpu_is_an_error_not_a_hang():
    need_gpu()
    limit, system = {"STARPU_LIMIT_CUDA_MEM": "100"}, ["solve", "gen:diffusion7:110", "--device", "cuda", "--iterations", "6"]
    assert "more blocks" in report(*system, env=limit, code=3)["message"]
    assert report(*system, "--blocks", "8", env=limit)["relative_residual"] == report(*system)["relative_residual"]


@test
def a_small_limit_on_gpu_memory_gives_the_same_answer():
    need_gpu()
    system = ["solve", "gen:poisson7:64", "--precond", "jacobi", "--device", "cuda"]
    assert report(*system, env={"STARPU_LIMIT_CUDA_MEM": "24"})["relative_residual"] == report(*system)["relative_residual"]


main()
