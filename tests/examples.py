"""The examples give the right answers, and the plug-in works on each device."""
import glob
import math
import os
import re
import subprocess

from support.harness import SOURCE, STARCG, add_test, main, need_gpu, read, refused, report, test, write

BUILD = os.path.dirname(STARCG)
PLUGIN = f"{BUILD}/examples/plugin/.libs/l1.so"


def output(*command, **variables):
    return subprocess.check_output(command, env={**os.environ, **variables}, universal_newlines=True, timeout=120)


def example(name, **variables):
    return output(f"{BUILD}/examples/{name}", **variables).strip()


@test
def csr():
    assert example("csr") == "x = 1 2 3 4" and read(f"{SOURCE}/examples/csr.c").count(b"\n") <= 30


@test
def time_stepping():
    eigenvalue = (400 * math.sin(math.pi / 400)) ** 2
    wanted = ((1 + 0.001 * eigenvalue) * (1 + 0.004 * eigenvalue)) ** -10
    assert abs(float(example("time_stepping").split()[-1]) - wanted) < 1e-6


@test
def matrix_free():
    assert example("matrix_free") == "u(0.5) = 0.250000"


def reduction(variable):
    if variable == "STARPU_NCPU":
        need_gpu()
    assert example("reduction", **{variable: "0"}) == "9000 above, by at most 9"


def plugin(device):
    if device != "cpu":
        need_gpu()
    system = ["solve", "gen:diffusion7:14", "--precond", "l1", "--plugin", PLUGIN]
    report(*system, "--device", "cpu", "--batch", "off", "-o", "plain.mtx")
    for blocks in ("1", "3", "20"):
        answer = report(*system, "--device", device, "--blocks", blocks, "-o", "x.mtx")
        assert answer["preconditioner"] == "l1" and answer["relative_error"] < 1e-5 and read("x.mtx") == read("plain.mtx")
    assert answer["iterations"] < report(*system, "--precond", "none")["iterations"] / 3
    tasks = {worker["kind"]: worker["tasks"] for worker in report(*system, "--device", device, "--blocks", "1")["workers"] if worker["tasks"]}
    assert list(tasks) == ["cpu" if device == "cpu" else "cuda"] and sum(tasks.values()) < 20


add_test("reduction, on cpu", reduction, "STARPU_NCUDA")
add_test("reduction, on cuda", reduction, "STARPU_NCPU")
for where in ("cpu", "cuda", "hybrid"):
    add_test(f"the plug-in, on {where}", plugin, where)


@test
def bad_plugins_are_refused():
    system = ["solve", "gen:poisson5:3", "--plugin"]
    refused([*system, write("junk.so", "junk")], "--plugin", "junk.so")
    refused([*system, f"{BUILD}/.libs/libstarcg.so"], "does not define starcg_plugin")
    refused([*system, PLUGIN, "--precond", "l2"], "amg|l1")
    refused([*system, PLUGIN, "--plugin", PLUGIN], "'l1' already")
    refused([*system, PLUGIN, "--precision", "single"], "'l1' does not take")


@test
def the_solvers_headers_need_nothing_else_and_are_cpp_too():
    write("use.cc", "#include <starcg.h>\n#include <starcg/grid.h>\nint main() { return !starcg_version(); }\n")
    output("c++", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{SOURCE}/include", "-c", "use.cc")
    assert " starcg_version" in output("nm", "use.o")


@test
def the_walk_through_shows_the_plugins_own_code():
    code = "".join(read(path).decode() for path in glob.glob(f"{SOURCE}/examples/plugin/l1*.c*"))
    blocks = re.findall(r"```c\n(.*?)```", read(f"{SOURCE}/docs/adding-a-codelet.md").decode(), re.S)
    assert len(blocks) >= 3 and all(block in code for block in blocks)


main()
