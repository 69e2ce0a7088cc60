"""What a solve says about itself is true, on each device."""
import random

from support.harness import (
    add_test,
    chain,
    distance,
    main,
    multiply,
    need_gpu,
    random_definite,
    read,
    read_vector,
    refused,
    report,
    test,
    write_matrix,
    write_vectors,
)

device = "cpu"


def on_each_device(function):
    def run_on(name):
        global device
        if name == "cuda":
            need_gpu()
        device = name
        function()
    for name in ("cpu", "cuda"):
        add_test(f"{function.__name__.replace('_', ' ')}, on {name}", run_on, name)


def solve(matrix, b, *flags, code=0):
    answer = report("solve", write_matrix("a.mtx", matrix), "-b", write_vectors("b.mtx", b), "-o", "x.mtx",
                    "--device", device, *flags, code=code)
    return answer, read_vector("x.mtx")


def textbook_cg(matrix, b, iterations):
    """With Jacobi. Gives x and the relative residuals."""
    def dot(u, v):
        return sum(a * b for a, b in zip(u, v))
    x, r, p, rz, history = [0] * len(b), b, [0] * len(b), 1, [1]
    for _ in range(iterations):
        z = [value / matrix[i, i] for i, value in enumerate(r)]
        rz, beta = dot(r, z), dot(r, z) / rz
        p = [a + beta * c for a, c in zip(z, p)]
        q = multiply(matrix, p)
        alpha = rz / dot(p, q)
        x, r = [a + alpha * c for a, c in zip(x, p)], [a - alpha * c for a, c in zip(r, q)]
        history.append((dot(r, r) / dot(b, b)) ** 0.5)
    return x, history


@on_each_device
def a_single_reduction_gives_the_same_iterates_and_verdicts():
    rng = random.Random(3)
    matrix, b = random_definite(700, rng), [rng.uniform(-1, 1) for _ in range(700)]
    answer, x = solve(matrix, b, "--method", "single-reduction", "--iterations", "11", "--batch", "4")
    assert answer["method"] == "single-reduction" and distance(x, textbook_cg(matrix, b, 11)[0]) < 1e-12
    assert solve(chain(30), [1.0] * 30, "--method", "single-reduction", "--iterations", "60")[0]["status"] == "completed"
    assert solve(chain(50, 1.5), [1.0] * 50, "--method", "single-reduction", code=1)[0]["status"] == "indefinite_matrix"
    floating = {**chain(50), (0, 0): 1.0, (49, 49): 1.0}
    assert solve(floating, [1.0] * 49 + [2.0], "--method", "single-reduction", code=1)[0]["status"] == "inconsistent"


@on_each_device
def iterates_match_the_textbook():
    rng = random.Random(2)
    matrix, b = random_definite(700, rng), [rng.uniform(-1, 1) for _ in range(700)]
    wanted, history = textbook_cg(matrix, b, 11)
    for flag, status, code in [("--iterations", "completed", 0), ("--max-iter", "max_iterations", 1)]:
        answer, x = solve(matrix, b, flag, "11", "--batch", "4", "--history", "h.csv", code=code)
        assert (answer["status"], answer["iterations"]) == (status, 11) and distance(x, wanted) < 1e-12
        assert distance([float(line.split(b",")[2]) for line in read("h.csv").splitlines()[1:]], history) < 1e-12
    stop = next(i for i, value in enumerate(history) if value <= 0.01)
    assert solve(matrix, b, "--rtol", "0.01")[0]["iterations"] == stop
    assert solve(matrix, b, "--rtol", "0", "--atol", repr(0.01 * sum(v * v for v in b) ** 0.5))[0]["iterations"] == stop


@on_each_device
def penalty_rows_do_not_hide_the_error():
    for precond in ("none", "jacobi"):
        _, x = solve({(0, 0): 1e30, (0, 1): -1.0, (1, 0): -1.0, (1, 1): 2.0}, [1e30, 1.0], "--precond", precond)
        assert distance(x, [1, 1]) < 1e-8


@on_each_device
def scale_and_sign_do_not_matter():
    wanted = [float(i % 5 + 1) for i in range(40)]
    for a, size, precision in [(1e200, 1e-100, "double"), (-1e-200, 1e10, "double"), (1e60, 1e-90, "single")]:
        matrix, exact = chain(40, 3 * a, -a), [size * value for value in wanted]
        _, x = solve(matrix, multiply(matrix, exact), "--precision", precision)
        assert distance(x, exact) < (1e-7 if precision == "double" else 1e-4)


@on_each_device
def an_answer_out_of_range_is_not_a_solution():
    for a, b in [(1e-300, 1e300), (1e300, 1e-300)]:
        assert solve(chain(5, 3 * a, -a), [b] * 5, code=1)[0]["status"] == "not_finite"


@on_each_device
def breakdown_has_its_own_status():
    answer, x = solve(chain(2, 1.0, 2.0), [1.0, -1.0], code=1)
    assert answer["status"] == "indefinite_matrix" and x == [0, 0] and "indefinite" in answer["advice"]


@on_each_device
def a_tolerance_out_of_reach_stagnates():
    matrix, b = chain(300), [1 / (i + 1.5) for i in range(300)]
    for flags in (["--rtol", "1e-17"], ["--precision", "single"]):
        answer, x = solve(matrix, b, "--max-iter", "1000000", *flags, code=1)
        assert answer["status"] == "stagnated" and answer["iterations"] < 5000
        assert 0.5 < distance(multiply(matrix, x), b) / answer["relative_residual"] < 2


@on_each_device
def trivial_systems_take_no_iterations():
    answer, x = solve(chain(3), [0.0] * 3, "-x", write_vectors("g.mtx", [5.0] * 3))
    assert answer["iterations"] == 0 and x == [0] * 3
    answer, x = solve(chain(3), [1.0, 0.0, 1.0], "--rtol", "0", "-x", write_vectors("g.mtx", [1.0] * 3))
    assert answer["iterations"] == 0 and x == [1] * 3
    answer, x = solve({(0, 0): 4.0}, [2.0], "--iterations", "50")
    assert answer["status"] == "completed" and x == [0.5]


def floating_grid(n, rng, first=0):
    """Pure Neumann on n x n cells, with random conductances."""
    matrix = {}
    for i in range(first, first + n * n):
        for j in [i + 1] * ((i - first) % n < n - 1) + [i + n] * (i - first < n * n - n):
            weight = rng.uniform(0.1, 10)
            matrix[i, j] = matrix[j, i] = -weight
            matrix[i, i], matrix[j, j] = matrix.get((i, i), 0) + weight, matrix.get((j, j), 0) + weight
    return matrix


@on_each_device
def singular_systems_are_solved_or_called_inconsistent():
    rng = random.Random(5)
    matrix = {**floating_grid(30, rng), **floating_grid(9, rng, 900)}
    b = multiply(matrix, [rng.uniform(-1, 1) for _ in range(981)])
    assert distance(multiply(matrix, solve(matrix, b, "--blocks", "3")[1]), b) <= 1e-8
    answer, x = solve(matrix, b, "--rtol", "0", code=1)
    assert answer["status"] == "stagnated" and distance(multiply(matrix, x), b) < 1e-13
    for load, flags in [(1.0, []), (1e-3, ["--precond", "none"]), (1.0, ["--precision", "single"]),
                        (1e-4, ["--blocks", "3", "-x", write_vectors("g.mtx", b)])]:
        loaded = [b[0] + load, *b[1:-1], b[-1] - load]  # it sums to zero, but not on each part
        answer, x = solve(matrix, loaded, *flags, code=1)
        least = load * (1 / 900 + 1 / 81) ** 0.5 / sum(v * v for v in loaded) ** 0.5
        assert answer["status"] == "inconsistent" and answer["iterations"] < 1500 and "singular" in answer["advice"]
        assert least < distance(multiply(matrix, x), loaded) < 10 * least
    answer, x = solve({**chain(4), (0, 0): 1.0, (3, 3): 1.0}, [1.0] * 4, "--precond", "none", code=1)
    assert answer["status"] == "inconsistent" and x == [0] * 4
    write_vectors("b.mtx", loaded, b)
    answer = report("solve", write_matrix("a.mtx", matrix), "-b", "b.mtx", "--device", device, code=1)
    assert [entry["status"] for entry in answer["solves"]] == ["inconsistent", "converged"]


@on_each_device
def an_inconsistent_system_is_named_though_empty_steps_ran_elsewhere():
    """Under `random`, the products after the stop run on any memory node, and leave their outputs undefined."""
    matrix, b = floating_grid(30, random.Random(5)), [1.0] + [0.0] * 899
    _, wanted = solve(matrix, b, code=1)
    for batch in ("off", "16"):
        answer = report("solve", "a.mtx", "-b", "b.mtx", "-o", "x.mtx", "--device", "cpu" if device == "cpu" else "hybrid", "--blocks", "3",
                        "--batch", batch, env={"STARPU_SCHED": "random"}, code=1)
        assert answer["status"] == "inconsistent" and read_vector("x.mtx") == wanted


@on_each_device
def a_flat_direction_alone_does_not_mean_singular():
    assert solve(chain(2, 1.0, 1.25), [1.0, -2.0], code=1)[0]["status"] == "indefinite_matrix"
    rng = random.Random(6)
    for n in (12, 16, 40):
        hilbert = {(i, j): 1 / (i + j + 1) for i in range(n) for j in range(n)}
        answer, _ = solve(hilbert, [rng.random() for _ in range(n)], "--max-iter", "1000000", code=1)
        assert answer["status"] == "stagnated" and answer["iterations"] < 20000, (n, answer)


@on_each_device
def rounding_is_not_taken_for_a_fault_of_the_system():
    rng = random.Random(9)
    floating = floating_grid(15, rng)
    b = multiply(floating, [rng.uniform(-1, 1) for _ in range(225)])
    nearly = {(i, j): value * (1 + 1e-8 * (i == j)) for (i, j), value in floating.items()}
    tied = {**chain(225), (5, 5): 2 + 1e8, (200, 200): 2 + 1e8, (5, 200): -1e8, (200, 5): -1e8}
    for matrix, rhs, flags in [(nearly, [1.0] * 225, ["--precision", "single"]),
                               (tied, [1.0] * 225, ["--precision", "single", "--precond", "none"]),
                               (floating, b, ["-x", write_vectors("g.mtx", [1e11] * 225)])]:
        assert solve(matrix, rhs, *flags, code=1)[0]["status"] == "stagnated", flags


@on_each_device
def an_indefinite_matrix_leaves_the_best_x():
    rng = random.Random(10)
    matrix = {(i, j): value - 1e-9 * (i == j) for (i, j), value in floating_grid(15, rng).items()}
    b = [rng.uniform(-1, 1) for _ in range(225)]
    answer, x = solve(matrix, b, code=1)
    assert answer["status"] == "indefinite_matrix" and distance(multiply(matrix, x), b) < 0.5


@on_each_device
def dirichlet_rows_have_their_own_units_and_sign():
    small = {**chain(3, 2e-6, -1e-6), (0, 0): 1.0, (0, 1): 0.0}
    assert distance(solve(small, [1.0, 0.0, 0.0], "--precision", "single")[1], [1, 2 / 3, 1 / 3]) < 1e-5
    cleared = {**chain(3, -2.0, 1.0), (0, 0): 1.0, (0, 1): 0.0, (1, 0): 0.0}
    assert distance(solve(cleared, [5.0, -1.0, -1.0])[1], [5, 1, 1]) < 1e-12
    refused(["solve", write_matrix("a.mtx", {(0, 0): 1.0, (1, 1): 1.0, (2, 2): -1.0})], "row 3")


@on_each_device
def dirichlet_rows_may_keep_their_columns():
    rng = random.Random(7)
    for sign, unit, zeros, flags in [(1, 1.0, False, []), (-1, 1.0, True, ["--blocks", "3"]), (1, 3e4, False, ["--precond", "none"]),
                                     (1, 0.7, True, ["--precision", "single"]), (1j, 0.3, False, [])]:
        full = random_definite(900, rng, sign == 1j)
        matrix = {(i, j): (value * (-1 if sign == -1 else 1) if i % 7 else unit if i == j else 0.0)
                  for (i, j), value in full.items() if i % 7 or i == j or zeros}
        wanted = [rng.uniform(1, 2) for _ in range(900)]
        b = multiply(matrix, wanted)
        answer, x = solve(matrix, b, *flags)
        assert distance(x, wanted) < (1e-4 if "single" in flags else 1e-4 if unit > 1 else 1e-7)
        assert 0.9 < distance(multiply(matrix, x), b) / answer["relative_residual"] < 1.1


@on_each_device
def mixed_units_give_the_right_x():
    rng = random.Random(8)
    units = [10.0 ** rng.choice([-6, 0, 7]) for _ in range(300)]
    matrix = {(i, j): units[i] * units[j] * value for (i, j), value in random_definite(300, rng).items()}
    wanted = [rng.uniform(1, 2) / unit for unit in units]
    _, x = solve(matrix, multiply(matrix, wanted))
    assert max(abs(found / exact - 1) for found, exact in zip(x, wanted)) < 1e-5


@test
def the_worst_column_decides():
    write_vectors("b.mtx", [0.0] * 50, [float(i) for i in range(50)])
    answer = report("solve", write_matrix("a.mtx", chain(50)), "-b", "b.mtx", "--max-iter", "4", code=1)
    assert [entry["status"] for entry in answer["solves"]] == ["converged", "max_iterations"]
    assert (answer["status"], answer["iterations"]) == ("max_iterations", 4)


@test
def matrices_that_cg_cannot_take_are_refused_with_the_place():
    def check(changes, *words):
        matrix = {place: value for place, value in {**chain(9), **changes}.items() if value is not None}
        refused(["solve", write_matrix("a.mtx", matrix), "-b", "ones", "-o", "x.mtx"], *words)
    check({(3, 7): 0.5}, "not symmetric", "(4, 8) is 0.5", "(8, 4) is 0")
    check({(4, 3): -1 - 1e-4}, "not symmetric", "(4, 5)")
    check({(1, 0): 1j, (0, 1): 1j}, "not Hermitian", "(1, 2)")
    check({(2, 2): 2 + 1j}, "row 3", "not real")
    check({(6, 6): None}, "row 7", "zero or missing")
    check({(0, 0): -2.0}, "row 1 ", "indefinite")
    check({(i, i + 1): None for i in range(8)}, "one triangle")


main()
