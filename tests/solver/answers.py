"""Systems on which a small residual misleads, or that look unsolvable and are not. References are in 400 digits."""
import decimal
import json
import math
import random

from support.harness import (
    STARCG,
    add_test,
    chain,
    distance,
    launch,
    main,
    multiply,
    need_gpu,
    read,
    read_vector,
    refused,
    report,
    run,
    test,
    write_matrix,
    write_vectors,
)

PRECONDITIONERS = ("jacobi", "chebyshev", "ic", "amg")


def on_each_device(function):
    def run_on(device):
        if device == "cuda":
            need_gpu()
        function(lambda *arguments, **more: solve(*arguments, "--device", device, **more))
    for device in ("cpu", "cuda"):
        add_test(f"{function.__name__.replace('_', ' ')}, on {device}", run_on, device)


def solve(matrix, b, *flags, code=0, **more):
    columns = b if isinstance(b[0], list) else [b]
    answer = report("solve", write_matrix("a.mtx", matrix), "-b", write_vectors("b.mtx", *columns), "-o", "x.mtx", *flags, code=code, **more)
    return answer, read_vector("x.mtx")


def exact(matrix, b):
    """Gaussian elimination, in the order of the rows."""
    decimal.getcontext().prec = 400
    rows, x = [{} for _ in b], [decimal.Decimal(value) for value in b]
    for (i, j), value in matrix.items():
        rows[i][j] = decimal.Decimal(value)
    for k, pivot in enumerate(rows):
        for i in [j for j in pivot if j > k]:
            factor = rows[i].pop(k) / pivot[k]
            x[i] -= factor * x[k]
            for j, value in pivot.items():
                if j > k:
                    rows[i][j] = rows[i].get(j, 0) - factor * value
    for k in reversed(range(len(b))):
        x[k] = (x[k] - sum(value * x[j] for j, value in rows[k].items() if j > k)) / rows[k][k]
    return [float(value) for value in x]


def add_spring(matrix, stiffness, vector):
    for i, first in vector.items():
        for j, second in vector.items():
            matrix[i, j] = matrix.get((i, j), 0) + stiffness * (first * second)


def sheet(length, width, conductivity=lambda x, y: 1.0):
    """Pure Neumann, numbered across its width."""
    matrix = {}
    for x in range(length):
        for y in range(width):
            for u, v in [(x + 1, y)] * (x + 1 < length) + [(x, y + 1)] * (y + 1 < width):
                add_spring(matrix, 2 / (1 / conductivity(x, y) + 1 / conductivity(u, v)), {x * width + y: 1, u * width + v: -1})
    return matrix


def between_electrodes(length, width, conductivity, penalty):
    matrix, b = sheet(length, width, conductivity), [penalty] * width + [0.0] * (width * (length - 1))
    for y in range(width):
        add_spring(matrix, penalty, {y: 1})
        add_spring(matrix, penalty, {width * (length - 1) + y: 1})
    return matrix, b


def conductors(contrast, length=40, width=8):
    return between_electrodes(length, width, lambda x, y: contrast if x % 10 in (4, 5, 6) and 0 < y < width - 1 else 1 + y / 7, contrast)


def beam(elements, h=1.0):
    """Clamped, with a deflection and a rotation at each node."""
    matrix = {}
    for i in range(0, 2 * elements, 2):
        rigidity = 1 + i % 7 / 9
        add_spring(matrix, 12 * rigidity / h**3, {j: v for j, v in {i - 2: 1, i - 1: h / 2, i: -1, i + 1: h / 2}.items() if j >= 0})
        add_spring(matrix, rigidity / h, {j: v for j, v in {i - 1: 1, i + 1: -1}.items() if j >= 0})
    return matrix


def is_near(estimate, error):
    return 0.1 < estimate / max(error, 1e-16) < 10


@on_each_device
def floating_conductors_get_their_potential(solve):
    matrix, b = conductors(1e11)
    wanted = exact(matrix, b)
    for flags in (["--stopping", "residual"], ["--stopping", "scaled"]):
        answer, x = solve(matrix, b, "--precond", "jacobi", "--rtol", "1e-5", *flags)
        assert distance(x, wanted) > 0.01 and answer["error_estimate"] is None and "residual" in answer["stopping_test"]
    for flags in [*(["--precond", name] for name in PRECONDITIONERS), ["--precond", "jacobi", "--rtol", "1e-5"], ["--method", "single-reduction"], ["--method", "flexible-cg"],
                  ["--blocks", "3", "--reorder", "rcm"]]:
        answer, x = solve(matrix, b, *flags)
        assert distance(x, wanted) < 2e-5 and is_near(answer["error_estimate"], distance(x, wanted)), (flags, answer)
    answer, _ = solve(matrix, b, "--method", "minres", code=1)
    assert (answer["status"], answer["stopping_test"]) == ("stagnated", "error")


@on_each_device
def a_wrong_guess_with_a_small_residual_is_not_taken(solve):
    matrix, b = conductors(1e11)
    _, guess = solve(matrix, b, "--stopping", "scaled", "--precond", "jacobi", "--rtol", "1e-5")
    answer, x = solve(matrix, b, "-x", write_vectors("guess.mtx", guess), "--rtol", "1e-5")
    assert answer["stopping_test"] == "error" and distance(x, exact(matrix, b)) < 2e-5 and distance(guess, x) > 0.01


@on_each_device
def inclined_penalties_and_their_columns_go_on_apart(solve):
    matrix, loads = chain(200), [0.0] * 200
    for i in range(10, 200, 20):
        add_spring(matrix, 1e10, {i: 0.6, i + 1: 0.8})
        loads[i], loads[i + 1] = 0.6e10, 0.8e10
    columns = [loads, [0.0] * 200, multiply(matrix, [math.sin(i) for i in range(200)])]
    answer, x = solve(matrix, columns, "--precond", "jacobi")
    assert [each["stopping_test"] for each in answer["solves"]][::2] == ["error", "error"] and answer["solves"][1]["iterations"] == 0
    for c in (0, 2):
        alone, own = solve(matrix, columns[c], "--precond", "jacobi")
        assert distance(own, exact(matrix, columns[c])) < 1e-6
        assert own == x[200 * c:200 * (c + 1)] and alone["iterations"] == answer["solves"][c]["iterations"]


@on_each_device
def a_complex_system_is_refined_too(solve):
    matrix, b = conductors(1e11)
    phases = [1j ** (i // 80) for i in range(len(b))]
    turned = {(i, j): phases[i] * value * phases[j].conjugate() for (i, j), value in matrix.items()}
    answer, x = solve(turned, [phase * value for phase, value in zip(phases, b)])
    assert answer["stopping_test"] == "error" and distance(x, [phase * value for phase, value in zip(phases, exact(matrix, b))]) < 1e-6


@on_each_device
def a_run_that_goes_on_keeps_its_direction(solve):
    """Its residuals are those of a run that never stopped."""
    matrix = chain(20000, 2.00001)
    b = multiply(matrix, [1 + (-1) ** i * 0.9 + i % 3 / 10 for i in range(20000)])
    for flags in ([], ["--method", "single-reduction"], ["--blocks", "3", "--batch", "5"], ["--precond", "chebyshev"]):
        system = [matrix, b, "--precond", "jacobi", "--rtol", "1e-5", *flags]
        plain, _ = solve(*system, "--stopping", "residual")
        answer, x = solve(*system, "--history", "on.csv")
        assert answer["stopping_test"] == "error" and answer["iterations"] > plain["iterations"]
        _, unbroken = solve(*system, "--iterations", str(answer["iterations"]), "--history", "unbroken.csv")
        assert x == unbroken and read("on.csv") == read("unbroken.csv"), flags


@test
def the_error_test_gives_the_same_bytes_on_any_cut_and_ranks():
    matrix, b = conductors(1e11, 130)
    system = ["solve", write_matrix("a.mtx", matrix), "-b", write_vectors("b.mtx", b), "--reproducible", "--device", "cpu"]
    first = report(*system, "-o", "first.mtx")
    assert first["stopping_test"] == "error" and distance(read_vector("first.mtx"), exact(matrix, b)) < 1e-6
    for flags in (["--blocks", "4"], ["--batch", "off"], ["--batch", "7"]):
        assert report(*system, "-o", "x.mtx", *flags)["error_estimate"] == first["error_estimate"] and read("x.mtx") == read("first.mtx")
    for ranks in (2, 3):
        answer = json.loads(launch(ranks, STARCG, *system, "-o", "x.mtx", "--json").stdout)
        assert answer["error_estimate"] == first["error_estimate"] and read("x.mtx") == read("first.mtx")


@on_each_device
def well_behaved_systems_pay_nothing(solve):
    matrix, b = between_electrodes(40, 30, lambda x, y: 1 + (x * y) % 5, 2.0)
    wanted = exact(matrix, b)
    for name in PRECONDITIONERS:
        answer, x = solve(matrix, b, "--precond", name)
        assert answer["stopping_test"] == "residual" and is_near(answer["error_estimate"], distance(x, wanted))
        assert answer["iterations"] == solve(matrix, b, "--precond", name, "--stopping", "residual")[0]["iterations"]


@on_each_device
def a_mild_penalty_hides_nothing_without_a_preconditioner(solve):
    matrix, b = between_electrodes(20, 8, lambda x, y: 1.0, 1e5)
    assert distance(solve(matrix, b, "--precond", "none", "--rtol", "1e-4")[1], exact(matrix, b)) < 0.01


@on_each_device
def a_high_contrast_is_not_inconsistency(solve):
    for contrast in (1e11, 1e13, 1e15):
        matrix = sheet(40, 12, lambda x, y, high=contrast: high if 15 < x < 25 and 2 < y < 9 else 1 + x / 40)
        for y in range(12):
            add_spring(matrix, 1.0, {y: 1})
        wanted = exact(matrix, [1.0] * 480)
        for name in ("jacobi", "amg", "ic"):
            answer, x = solve(matrix, [1.0] * 480, "--precond", name, code=1)
            assert answer["status"] == "stagnated" and answer["stopping_test"] == "residual", (contrast, name, answer["status"])
            assert contrast > 1e11 or is_near(answer["error_estimate"], distance(x, wanted)) and distance(x, wanted) < 1e-6


@test
def a_limit_that_only_cuts_a_needless_measurement_is_no_failure():
    system = [beam(40), [0.0] * 78 + [1.0, 0.0], "--device", "cpu", "--precond", "jacobi"]
    enough = solve(*system, "--stopping", "scaled")[0]["iterations"]
    assert solve(*system)[0]["iterations"] > enough + 20
    answer, x = solve(*system, "--max-iter", str(enough + 10))
    assert answer["iterations"] == enough + 10 and distance(x, exact(*system[:2])) < 1e-8


@test
def the_text_names_the_test_that_failed():
    def failure(matrix, b, *flags):
        done = run("solve", write_matrix("a.mtx", matrix), "-b", write_vectors("b.mtx", b), "--device", "cpu", *flags)
        assert done.returncode == 1
        return done.stdout.decode()
    assert "the residual test" in failure(chain(50), [1.0] * 50, "--max-iter", "3")
    matrix, b = conductors(1e11)
    assert "the scaled residual test" in failure(*between_electrodes(40, 8, lambda x, y: 1.0, 1e11), "--max-iter", "5")
    most = solve(matrix, b, "--stopping", "scaled", "--precond", "jacobi")[0]["iterations"]
    assert "the error test" in failure(matrix, b, "--max-iter", str(most), "--precond", "jacobi")
    assert "the error test" in failure(matrix, b, "--precision", "single")
    answer, _ = solve(matrix, b, "--atol", "1e3", "--rtol", "0")
    assert answer["stopping_test"] == "absolute_residual"


@on_each_device
def a_measured_error_overrules_the_scaled_residual(solve):
    matrix, b = beam(100, 1e-4), [0.0] * 198 + [1.0, 0.0]
    flags = ["--precond", "ic", "--rtol", "1e-5"]
    matrix = {(i, j): value * (1e-3 if i % 2 else 1) * (1e-3 if j % 2 else 1) for (i, j), value in matrix.items()}
    assert solve(matrix, b, *flags, "--stopping", "scaled", code=1)[0]["stopping_test"] == "scaled_residual"
    answer, x = solve(matrix, b, *flags)
    assert answer["stopping_test"] == "error" and answer["relative_residual"] <= 1e-5 and distance(x, exact(matrix, b)) < 1e-5


@on_each_device
def slight_asymmetry_is_solved_as_given(solve):
    rng = random.Random(1)
    symmetric, b = between_electrodes(30, 20, lambda x, y: 1 + x / 9, 2.0)
    for size in (1e-11, 1e-8, 1e-6):
        matrix = {place: value * (1 + size * rng.uniform(-1, 1)) for place, value in symmetric.items()}
        for name in PRECONDITIONERS:
            answer, x = solve(matrix, b, "--precond", name, "--rtol", "1e-12")
            assert answer["method"] == "cg" and distance(multiply(matrix, x), b) < 1.01e-12


@on_each_device
def empty_rows_are_solved_where_b_is_zero(solve):
    for sign, zero in [(1, None), (-1, 0.0)]:
        full = {(i + i // 50 + 1, j + j // 50 + 1): sign * value for (i, j), value in chain(600, 2.01).items()}
        matrix = {**full, **({} if zero is None else {(i, i): zero for i in range(0, 612, 51)})}
        b = multiply(full, [1.0] * 612)
        for name in PRECONDITIONERS:
            assert distance(solve(matrix, b, "--precond", name)[1], [float(i % 51 > 0) for i in range(612)]) < 1e-6
    b[102] = 1e-9
    refused(["solve", "a.mtx", "-b", write_vectors("b.mtx", b)], "row 103", "empty", "no solution")


@test
def empty_rows_on_ranks():
    matrix = {place: value for place, value in chain(700, 2.5).items() if 600 not in place}
    b = multiply(matrix, [1.0] * 700)
    command = [STARCG, "solve", write_matrix("a.mtx", matrix), "-b", write_vectors("b.mtx", b), "-o", "x.mtx", "--device", "cpu"]
    assert launch(2, *command).returncode == 0 and distance(read_vector("x.mtx"), [float(i != 600) for i in range(700)]) < 1e-7
    write_vectors("b.mtx", [1.0] * 700)
    done = launch(2, *command)
    assert done.returncode == 2 and "row 601" in done.stderr


@test
def minres_takes_over_on_all_ranks():
    full = sheet(25, 16, lambda x, y: 2 + math.sin(3 * x + y))
    b = multiply(full, [math.sin(i / 50) for i in range(400)])
    matrix = {(i, j): (math.floor if i == j else round)(value * 1e5) / 1e5 for (i, j), value in full.items()}
    done = launch(2, STARCG, "solve", write_matrix("a.mtx", matrix), "-b", write_vectors("b.mtx", b), "-o", "x.mtx", "--device", "cpu", "--precond", "jacobi")
    assert done.returncode == 0 and "minres took over" in done.stdout + done.stderr, done.stderr
    assert distance(multiply(matrix, read_vector("x.mtx")), b) <= 1.01e-8


@on_each_device
def singular_systems_with_few_digits_are_solved(solve):
    methods = set()
    for seed, digits in enumerate((5, 5, 5, 6, 6, 6)):
        rng = random.Random(seed)
        cells = {(x, y): rng.uniform(0.1, 10) for x in range(25) for y in range(16)}
        full = sheet(25, 16, lambda x, y, cells=cells: cells[x, y])
        b = [float(f"{value:.{digits}g}") for value in multiply(full, [math.sin(i / 50) for i in range(400)])]
        matrix = {place: float(f"{value:.{digits}g}") for place, value in full.items()}
        answer, x = solve(matrix, b, "--precond", PRECONDITIONERS[seed % 4])
        assert distance(multiply(matrix, x), b) <= 1.01e-8
        assert answer["method"] == "cg" or "rounding of its entries" in answer["warnings"][-1]
        methods.add(answer["method"])
    assert methods == {"cg", "minres"}


@on_each_device
def penalties_may_fill_the_range_of_a_double(solve):
    for penalty in (1e100, 1e203, 1e300, 1e308):
        matrix = {**chain(300), (0, 0): penalty, (299, 299): penalty}
        for first, load in [(penalty, 0.0), (penalty / 2, 1e-3), (0.0, 1.0)]:
            b = [first] + [load] * 298 + [0.0]
            for name in ("auto", "ic", "amg"):
                assert distance(solve(matrix, b, "--precond", name)[1], exact(matrix, b)) < 1e-7, (penalty, first, name)


@test
def refusals_name_the_cause_and_the_remedy():
    def check(matrix, *words):
        refused(["solve", write_matrix("a.mtx", matrix), "-b", "ones"], *words)
    check({**chain(9), (9, 3): 1.0, (3, 9): 1.0}, "row 10", "Lagrange multiplier", "--method minres")
    check({**chain(9), **{(i, i): 2 + 1j for i in range(9)}}, "complex symmetric", "--method cocg")
    matrix, _ = between_electrodes(9, 7, lambda x, y: 1.0, 2.0)
    check({(i, j): value / 1.1 ** (i // 7) for (i, j), value in matrix.items()}, "cell volumes", "multiplying each row", "--method bicgstab")
    swirl = {(i, j): value * (1 + 0.1 * (j == i + 1) * (i // 7 % 3)) for (i, j), value in matrix.items()}
    assert "volume" not in report("solve", write_matrix("a.mtx", swirl), code=2)["message"]


@on_each_device
def a_structure_without_enough_supports_is_inconsistent(solve):
    """A beam on one pin, whose null vector is not constant."""
    matrix = {}
    for i in range(0, 24, 2):
        add_spring(matrix, 12.0, {j: v for j, v in {i - 1: 1, i: 0.5, i + 1: -1, i + 2: 0.5}.items() if j >= 0})
        add_spring(matrix, 1.0, {i: 1, i + 2: -1})
    b = [0.0] * 23 + [1.0, 0.0]
    for name in ("none", *PRECONDITIONERS):
        answer, x = solve(matrix, b, "--precond", name, code=1)
        assert answer["status"] == "inconsistent" and "supports" in answer["advice"], (name, answer["status"])
        assert distance(multiply(matrix, x), b) <= 1


@on_each_device
def a_failure_leaves_no_worse_x_than_the_guess(solve):
    matrix, rng = sheet(30, 20, lambda x, y: 1 + x * y % 3), random.Random(2)
    guess = [rng.uniform(-1, 1) for _ in range(600)]
    b = [value + 1e-3 for value in multiply(matrix, guess)]
    for name in PRECONDITIONERS:
        answer, x = solve(matrix, b, "--precond", name, "-x", write_vectors("guess.mtx", guess), code=1)
        assert answer["status"] == "inconsistent" and distance(multiply(matrix, x), b) <= distance(multiply(matrix, guess), b) * (1 + 1e-9)
    answer, x = solve(chain(5, 3e-300, -1e-300), [1e300] * 5, code=1)
    assert answer["status"] == "not_finite" and x == [0] * 5


@test
def auto_keeps_multigrid_while_the_energy_falls():
    """The residual of a beam stays above that of x = 0 for thousands of iterations."""
    matrix, b = beam(1500), [0.0] * 2998 + [1.0, 0.0]
    answer, _ = solve(matrix, b, "--near-nullspace", write_vectors("modes.mtx", [0.0] * 3000), "--dofs-per-node", "2", "--device", "cpu",
                      "--blocks", "1", "--max-iter", "3500", code=1, env={"STARCG_CHOLMOD": "absent.so"})
    assert answer["preconditioner"] == "amg" and answer["warnings"] == [] and answer["relative_residual"] > 1


main()
