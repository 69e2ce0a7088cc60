"""The examples give the right answers, and the plug-ins work on each device. So do those of the first release, which
are compiled with its headers (tests/released) and run against this library."""
import glob
import math
import os
import re
import subprocess

from support.harness import (
    SOURCE,
    STARCG,
    add_test,
    distance,
    launch,
    main,
    multiply,
    need_gpu,
    read,
    read_vector,
    refused,
    report,
    test,
    write,
    write_matrix,
    write_vectors,
)

BUILD = os.path.dirname(STARCG)
PLUGIN, SQUARED, TWO_JACOBI = (f"{BUILD}/examples/plugin/.libs/{name}.so" for name in ("l1", "squared", "two_jacobi"))
FOLDERS = {"": f"{BUILD}/examples", "as released, ": f"{BUILD}/tests/released/examples"}


def output(*command, **variables):
    return subprocess.check_output(command, env={**os.environ, **variables}, universal_newlines=True, timeout=120)


def example(folder, name, **variables):
    return output(f"{folder}/{name}", **variables).strip()


def csr(folder):
    assert example(folder, "csr") == "x = 1 2 3 4" and read(f"{SOURCE}/examples/csr.c").count(b"\n") <= 30


def time_stepping(folder):
    eigenvalue = (400 * math.sin(math.pi / 400)) ** 2
    wanted = ((1 + 0.001 * eigenvalue) * (1 + 0.004 * eigenvalue)) ** -10
    assert abs(float(example(folder, "time_stepping").split()[-1]) - wanted) < 1e-6


def matrix_free(folder):
    assert example(folder, "matrix_free") == "u(0.5) = 0.250000"


def ranks(folder):
    assert launch(3, f"{folder}/ranks").stdout == "u(0.5) = 0.250000\n"


def reduction(folder, variable):
    if variable == "STARPU_NCPU":
        need_gpu()
    assert example(folder, "reduction", **{variable: "0"}) == "9000 above, by at most 9"


def same_in_any_cut(system, device):
    """Against one task for each operation on the cores. Gives the report of the last cut."""
    if device != "cpu":
        need_gpu()
    report(*system, "--device", "cpu", "--batch", "off", "-o", "plain.mtx")
    for blocks in ("1", "3", "20"):
        answer = report(*system, "--device", device, "--blocks", blocks, "-o", "x.mtx")
        assert answer["relative_error"] < 1e-5 and read("x.mtx") == read("plain.mtx")
    tasks = {worker["kind"]: worker["tasks"] for worker in report(*system, "--device", device, "--blocks", "1")["workers"] if worker["tasks"]}
    assert list(tasks) == ["cpu" if device == "cpu" else "cuda"] and sum(tasks.values()) < 20
    return answer


def l1(folder, device):
    system = ["solve", "gen:diffusion7:14", "--precond", "l1", "--plugin", f"{folder}/plugin/.libs/l1.so"]
    answer = same_in_any_cut(system, device)
    assert answer["preconditioner"] == "l1" and answer["iterations"] < report(*system, "--precond", "none")["iterations"] / 3


def two_jacobi(device):
    system = ["solve", "gen:diffusion7:14", "--precond", "two-jacobi", "--plugin", TWO_JACOBI]
    answer = same_in_any_cut(system, device)
    assert answer["preconditioner"] == "two-jacobi"
    assert answer["iterations"] < 0.7 * report(*system, "--precond", "jacobi")["iterations"]


def grid_laplacian(n):
    matrix = {(i, i): 4.0 for i in range(n * n)}
    for i in range(n * n):
        for j in [i - 1] * (i % n > 0) + [i - n] * (i >= n):
            matrix[i, j] = matrix[j, i] = -1.0
    return matrix


def squared(device):
    if device != "cpu":
        need_gpu()
    b, wanted = grid_laplacian(9), [math.sin(i) for i in range(81)]
    rhs = [y + 0.5 * x for x, y in zip(wanted, multiply(b, multiply(b, wanted)))]
    report("solve", "op:squared", "--plugin", SQUARED, "--plugin-option", f"matrix={write_matrix('b.mtx', b)}", "--plugin-option",
           "shift=0.5", "-b", write_vectors("rhs.mtx", rhs), "--rtol", "1e-12", "--device", device, "-o", "x.mtx")
    assert distance(read_vector("x.mtx"), wanted) < 1e-9


for release, examples in FOLDERS.items():
    for function in (csr, time_stepping, matrix_free, ranks):
        add_test(release + function.__name__.replace("_", " "), function, examples)
    add_test(f"{release}reduction, on cpu", reduction, examples, "STARPU_NCUDA")
    add_test(f"{release}reduction, on cuda", reduction, examples, "STARPU_NCPU")
    for where in ("cpu", "cuda", "hybrid"):
        add_test(f"{release}the l1 plug-in, on {where}", l1, examples, where)
for where in ("cpu", "cuda", "hybrid"):
    add_test(f"the two-Jacobi plug-in, on {where}", two_jacobi, where)
    add_test(f"the operator plug-in, on {where}", squared, where)


@test
def the_two_jacobi_plugin_is_short_and_does_two_steps_with_its_weight():
    """After one iteration from zero, x is z = M^-1 b times (b . z) / (z . A z)."""
    a, b, weight = grid_laplacian(7), [math.cos(i) for i in range(49)], 0.4
    first = [weight * value / 4 for value in b]
    z = [x + weight * (value - y) / 4 for x, value, y in zip(first, b, multiply(a, first))]
    alpha = sum(u * v for u, v in zip(b, z)) / sum(u * v for u, v in zip(z, multiply(a, z)))
    report("solve", write_matrix("a.mtx", a), "-b", write_vectors("b.mtx", b), "--plugin", TWO_JACOBI, "--precond", "two-jacobi",
           "--plugin-option", f"weight={weight}", "--iterations", "1", "--blocks", "3", "-o", "x.mtx")
    assert distance(read_vector("x.mtx"), [alpha * value for value in z]) < 1e-14
    assert read(f"{SOURCE}/examples/plugin/two_jacobi.c").count(b"\n") <= 30


@test
def the_two_jacobi_plugin_gets_its_halo_on_ranks():
    system = ["solve", "gen:diffusion7:20", "--precond", "two-jacobi", "--plugin", TWO_JACOBI, "--reproducible"]
    report(*system, "-o", "alone.mtx")
    assert launch(3, STARCG, *system, "-o", "x.mtx").returncode == 0 and read("x.mtx") == read("alone.mtx")


@test
def the_sweep_on_threads_agrees_with_the_sine_series():
    """The mean of u is the sum over the eigenvectors v of (v . 1)^2 / (eigenvalue + c), divided by the rows."""
    lines = output(f"{BUILD}/examples/sweep", "6", "24", "4", "18").splitlines()
    assert len(lines) == 25
    for c, line in enumerate(lines[:-1]):
        n = round(4 * 4.5 ** (c % 8 / 7))
        modes = [(2 * (n + 1) * math.sin(angle)) ** 2 for angle in (k * math.pi / (2 * n + 2) for k in range(1, n + 1, 2))]
        weights = [2 / (n + 1) / math.tan(k * math.pi / (2 * n + 2)) ** 2 for k in range(1, n + 1, 2)]
        pairs = list(zip(modes, weights))
        wanted = sum(u * v * w / (x + y + z + c) for x, u in pairs for y, v in pairs for z, w in pairs) / n**3
        assert abs(float(line.split()[-1]) / wanted - 1) < 1e-6, line


@test
def bad_settings_and_operators_are_refused():
    system = ["solve", "gen:poisson5:3", "--plugin", TWO_JACOBI, "--precond", "two-jacobi", "--plugin-option"]
    refused([*system, "wieght=1"], "wieght", "weight")
    refused([*system, "weight"], "--plugin-option", "KEY=VALUE")
    refused([*system, "weight=heavy"], "weight", "heavy", "number")
    refused(["solve", "op:cubed", "--plugin", SQUARED], "cubed", "squared")
    refused(["solve", "op:squared"], "squared", "--plugin")
    refused(["solve", "op:squared", "--plugin", SQUARED, "--plugin-option", "matrix=absent.mtx"], "absent.mtx")


@test
def bad_plugins_are_refused():
    system = ["solve", "gen:poisson5:3", "--plugin"]
    refused([*system, write("junk.so", "junk")], "--plugin", "junk.so")
    refused([*system, f"{BUILD}/.libs/libstarcg.so"], "does not define starcg_plugin")
    refused([*system, PLUGIN, "--precond", "l2"], "cholesky|l1")
    refused([*system, PLUGIN, "--plugin", PLUGIN], "'l1' already")
    refused([*system, PLUGIN, "--precision", "single"], "'l1' does not take")


@test
def the_solvers_headers_need_nothing_else_and_are_cpp_too():
    write("use.cc", "#include <starcg.h>\n#include <starcg/grid.h>\nint main() { return !starcg_version(); }\n")
    output("c++", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{SOURCE}/include", "-c", "use.cc")
    assert " starcg_version" in output("nm", "use.o")


@test
def the_walk_through_shows_the_plugins_own_code():
    code = "".join(read(path).decode() for path in glob.glob(f"{SOURCE}/examples/plugin/*.c*"))
    blocks = re.findall(r"```c\n(.*?)```", read(f"{SOURCE}/docs/adding-a-codelet.md").decode(), re.DOTALL)
    assert len(blocks) >= 3 and all(block in code for block in blocks)
    block, = re.findall(r"```c\n(.*?)```", read(f"{SOURCE}/docs/scheduling.md").decode(), re.DOTALL)
    assert block in read(f"{SOURCE}/examples/policy/round_robin.c").decode()


main()
