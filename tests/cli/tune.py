"""starcg tune"""
import json
import shlex
import subprocess

from support.harness import STARCG, main, refused, report, run, test, write

MATRIX = "gen:diffusion7:24"


@test
def tune_ends_with_a_line_that_runs():
    name = "it's $(a) matrix.mtx"
    report("convert", MATRIX, name)
    done = run("tune", name, "--budget", "8", "--rtol", "1e-3", "--reproducible", "--device", "cpu")
    lines = done.stdout.decode().splitlines()
    assert done.returncode == 0 and "trial 1" in done.stderr and lines[1].split()[:2] == ["1", "starcg"] and "default" in lines[1]
    assert sum(line.endswith("best") for line in lines) == 1
    assert "the default" in lines[-3]
    line = lines[-1].replace("starcg solve", f"{shlex.quote(STARCG)} solve --json")
    assert json.loads(subprocess.check_output(["sh", "-c", line], timeout=100))["rtol"] == 1e-3


@test
def tune_compares_settings_within_its_budget():
    answer = report("tune", "gen:diffusion7:20", "--budget", "200", "--quiet", "--rtol", "1e-2", "--device", "cpu", env={"STARPU_NCPU": "2"})
    timed = [trial for trial in answer["trials"] if "total_seconds" in trial]
    assert {"starcg", "dmda", "lws"} <= {trial["scheduler"] for trial in timed} and len({trial["blocks"] for trial in timed}) > 1
    assert {"jacobi", "amg", "ic"} <= {trial["preconditioner"] for trial in timed} and all(trial["solves"] >= 3 for trial in timed)
    assert answer["best"] in (0, answer["fastest"]) and (answer["fastest"] == 0) == (answer["rounds"] == 0)
    assert answer["best"] == 0 or answer["speed_up"] >= 1.5 or (answer["speed_up"] >= 1.05 and answer["confidence"] >= 0.95)
    assert answer["confidence"] is None or (answer["confidence"] > 0.5) == (answer["speed_up"] > 1)
    answer = report("tune", MATRIX, "--budget", "0.001")
    assert len(answer["trials"]) == 1 and answer["skipped"] > 0 and answer["command"] == f"starcg solve {MATRIX}"
    refused(["tune", MATRIX, "--budget", "0"], "--budget")
    refused(["tune", write("a.txt", "1 2\n3 4\n")], "not symmetric")


@test
def iterations_that_were_extrapolated_are_marked():
    done = run("tune", "gen:diffusion7:40", "--budget", "0.001", "--precond", "jacobi", "--device", "cpu")
    assert done.stdout.decode().splitlines()[1].split()[5].startswith("~")


@test
def a_preconditioner_that_does_not_converge_is_never_recommended():
    answer = report("tune", MATRIX, "--budget", "60", "--quiet", "--max-iter", "25", "--device", "cpu", "--blocks", "1", "--reproducible")
    assert "did not converge" in next(trial for trial in answer["trials"] if trial["preconditioner"] == "chebyshev")["message"]
    assert "chebyshev" not in answer["command"]


main()
