"""The methods beyond CG on the systems that need them: answers, the same bytes anywhere, refusals and breakdowns."""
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

SIDE = 30


def grid(centre, west=-1.0, east=-1.0, side=SIDE):
    matrix = {}
    for i in range(side * side):
        matrix[i, i] = centre(i) if callable(centre) else centre
        if i % side:
            matrix[i, i - 1], matrix[i - 1, i] = west, east
        if i >= side:
            matrix[i, i - side] = matrix[i - side, i] = -1.0
    return matrix


def saddle(stabilisation=0.0, units=1.0):
    """Differences of unknowns are tied by multipliers, whose rows have units of their own."""
    matrix, n = grid(lambda i: 4.0 + i % 3), SIDE * SIDE
    for k in range(200):
        for column, value in ((4 * k, units), (4 * k + 33, -units)):
            matrix[n + k, column] = matrix[column, n + k] = value
        if stabilisation:
            matrix[n + k, n + k] = -stabilisation
    return matrix


def flipped(matrix):
    """Every seventh equation is negated."""
    return {(i, j): -value if i % 7 == 0 else value for (i, j), value in matrix.items()}


SYSTEMS = {
    "shifted": ("minres", grid(lambda i: 3.9 + i % 5 / 100)),
    "saddle": ("minres", saddle()),
    "stabilised saddle": ("minres", saddle(1e-9)),
    "negative saddle in other units": ("minres", {place: -value for place, value in saddle(units=100.0).items()}),
    "no diagonal at all": ("minres", {place: value for place, value in chain(300).items() if place[0] != place[1]}),
    "Hermitian": ("minres", grid(3.9, -1 + 0.3j, -1 - 0.3j)),
    "lossy": ("cocg", grid(lambda i: 3.9 + (0.1 + i % 3 / 10) * 1j)),
    "imaginary diagonal": ("cocg", grid(lambda i: (5 + i % 2) * 1j)),
    "windy": ("bicgstab", grid(lambda i: 4.0 + i % 3 / 10, -1.6, -0.4)),
    "rows of both signs": ("bicgstab", flipped(grid(4.1, -1.2, -0.8))),
    "complex and general": ("bicgstab", grid(4.2 + 0.5j, -1.3, -0.7 + 0.1j)),
    "definite": ("flexible-cg", grid(lambda i: 4.0 + i % 5)),
}


def write_system(matrix, columns=1):
    rng, n = random.Random(5), 1 + max(matrix)[0]
    wanted = [[rng.uniform(-1, 1) for _ in range(n)] for _ in range(columns)]
    b = [multiply(matrix, column) for column in wanted]
    return ["solve", write_matrix("a.mtx", matrix), "-b", write_vectors("b.mtx", *b), "-o", "x.mtx"], b


def check_x(matrix, b, rtol=1e-8):
    x, n = read_vector("x.mtx"), len(b[0])
    for i, column in enumerate(b):
        assert distance(multiply(matrix, x[i * n:(i + 1) * n]), column) <= rtol


def is_solved_and_found_by_auto(name):
    method, matrix = SYSTEMS[name]
    system, b = write_system(matrix, 2)
    for asked in (method, "auto"):
        answer = report(*system, "--method", asked)
        assert answer["method"] == (method if asked != "auto" or name != "definite" else "cg") and answer["warnings"] == []
        check_x(matrix, b)


for name in SYSTEMS:
    add_test(f"{name}: solved by its method, and by auto", is_solved_and_found_by_auto, name)

CPU = [("--blocks 3", {}), ("--batch off --blocks 2", {}), ("--batch 7", {"STARCG_SIMD": "portable"}), ("--batch 1", {}),
       ("--blocks 4", {"STARPU_SCHED": "random"})]
GPU = [("--device cuda", {}), ("--device cuda --batch 3 --blocks 3", {}), ("--device cuda --batch off", {}), ("--device hybrid --blocks 4", {}),
       ("--device hybrid --blocks 4", {"STARPU_SCHED": "random", "STARPU_NCPU": "1"})]


def same_bytes(name, more, variants):
    if variants is GPU:
        need_gpu()
    method, matrix = SYSTEMS[name]
    system = [*write_system(matrix, 3)[0], "--method", method, "--history", "h.csv", "--device", "cpu", "--rtol", "1e-4", *more.split()]
    report(*system, "--blocks", "1")
    first = read("x.mtx"), read("h.csv")
    for flags, env in variants:
        report(*system, *flags.split(), env=env)
        assert (read("x.mtx"), read("h.csv")) == first, f"{flags} differs"


def on_ranks(name, ranks):
    method, matrix = SYSTEMS[name]
    system, b = write_system(matrix, 2)
    system += ["--reproducible", "--rtol", "1e-2", "--method", "auto" if ranks == 3 else method]
    report(*system)
    alone = read("x.mtx")
    done = launch(ranks, STARCG, *system, "--json")
    assert done.returncode == 0 and json.loads(done.stdout)["ranks"] == ranks, done.stderr
    assert read("x.mtx") == alone
    check_x(matrix, b, 1e-2)


for name, more in [("saddle", ""), ("Hermitian", "--precision single --precond none"), ("lossy", ""), ("lossy", "--precision single --precond none"),
                   ("windy", "--precision single"), ("complex and general", "--precond none"), ("definite", ""), ("definite", "--precond amg --reproducible")]:
    for where, variants in [("blocks, batches and a policy", CPU), ("GPU and hybrid", GPU)]:
        add_test(f"the same bytes for {name} {more}: {where}", same_bytes, name, more, variants)
for name, ranks in [("saddle", 3), ("shifted", 2), ("lossy", 3), ("rows of both signs", 3), ("definite", 2)]:
    add_test(f"the same bytes for {name}, on {ranks} ranks", on_ranks, name, ranks)


@test
def a_method_that_does_not_suit_names_one_that_does():
    for name, asked, *words in [("saddle", "cg", "row 901", "--method minres"), ("stabilised saddle", "flexible-cg", "indefinite", "--method minres"),
                                ("lossy", "cg", "not Hermitian", "--method cocg"), ("lossy", "minres", "MINRES cannot", "--method cocg"),
                                ("Hermitian", "cocg", "not symmetric", "(1, 2)"), ("windy", "single-reduction", "not symmetric", "--method bicgstab"),
                                ("windy", "cocg", "not symmetric", "--method bicgstab")]:
        refused([*write_system(SYSTEMS[name][1])[0], "--method", asked], *words)
    answer = report(*write_system(SYSTEMS["shifted"][1])[0], code=1)
    assert answer["status"] == "indefinite_matrix" and "--method minres" in answer["advice"]


@test
def a_preconditioner_that_does_not_suit_is_refused():
    for name, precond in [("saddle", "amg"), ("lossy", "ic"), ("windy", "chebyshev")]:
        refused([*write_system(SYSTEMS[name][1])[0], "--method", "auto", "--precond", precond], f"{precond} cannot be built", "--precond jacobi")
    system = [*write_system(SYSTEMS["lossy"][1])[0], "--method", "cocg", "--precond", "ic", "--preconditioning-matrix"]
    refused([*system, write_matrix("p.mtx", grid(4.5, -1 + 0.1j, -1 - 0.1j))], "'ic' is not symmetric", "--method bicgstab")
    refused([*system, "a.mtx"], "must be Hermitian and definite")
    refused([*system, "gen:poisson5:3"], "900 rows", "not 9")
    refused([*system, "grid:3"], "needs entries")


@test
def auto_does_not_take_a_triangle_for_a_system():
    matrix = {(i, j): value for (i, j), value in grid(4.0).items() if i >= j}
    system, b = write_system(matrix)
    refused([*system, "--method", "auto"], "--triangle lower", "--method bicgstab")
    report(*system, "--method", "bicgstab")
    check_x(matrix, b)


def a_preconditioning_matrix_gives_multigrid(name, more):
    method, matrix = SYSTEMS[name]
    system, b = write_system(matrix)
    system += ["--method", method, *more]
    plain = report(*system)
    answer = report(*system, "--precond", "amg", "--preconditioning-matrix", write_matrix("p.mtx", grid(-4.1e30, 1e30, 1e30, SIDE) | {
        place: 1e30 for place in matrix if abs(place[0] - place[1]) == SIDE}))
    assert len(answer["levels"]) > 1 and answer["iterations"] < 0.7 * plain["iterations"], (answer["iterations"], plain["iterations"])
    check_x(matrix, b)


for name, *more in [("shifted", "--blocks", "3"), ("lossy", "--reorder", "rcm"), ("windy",)]:
    add_test(f"{name}: multigrid from a preconditioning matrix", a_preconditioning_matrix_gives_multigrid, name, more)


@test
def a_general_pattern_can_be_reordered():
    matrix = grid(4.5) | {(i, (7 * i + 13) % 900): 0.25 for i in range(0, 900, 3) if (7 * i + 13) % 900 != i}
    system, b = write_system(matrix)
    for ordering in ("rcm", "metis"):
        done = run(*system, "--method", "bicgstab", "--reorder", ordering)
        assert done.returncode == 0 or (ordering == "metis" and "built without" in done.stderr), done.stderr
        check_x(matrix, b)


@test
def dirichlet_rows_stay_exact_in_an_indefinite_system():
    matrix = {(i, j): value for (i, j), value in saddle().items() if i >= SIDE} | {(i, i): 1.0 for i in range(SIDE)}
    matrix = {(i, j): value for (i, j), value in matrix.items() if not (i >= SIDE * SIDE and j < SIDE)}
    system, b = write_system(matrix)
    assert report(*system, "--method", "auto")["method"] == "minres"
    check_x(matrix, b)
    assert read_vector("x.mtx")[:SIDE] == b[0][:SIDE]


def breaks_down(method, matrix, b, kind):
    answer = report("solve", write_matrix("a.mtx", matrix), "-b", write_vectors("b.mtx", b), "-o", "x.mtx", "--method", method, "--precond", "none", code=1)
    assert answer["status"] == "breakdown" and kind in answer["warnings"][0] and method in answer["warnings"][0], answer
    assert distance(multiply(matrix, read_vector("x.mtx")), b) <= 1 and answer["relative_residual"] <= 1


add_test("bicgstab names a pivot breakdown", breaks_down, "bicgstab", {(0, 1): 1.0, (1, 0): -1.0}, [1.0, 2.0], "pivot")
add_test("cocg names a Lanczos breakdown", breaks_down, "cocg", {(0, 0): 1 + 1j, (1, 1): 2 + 1j}, [1 + 0j, 1j], "Lanczos")
add_test("cocg names a pivot breakdown", breaks_down, "cocg", {(0, 0): 1j, (1, 1): -1j}, [1 + 0j, 1 + 0j], "pivot")


@test
def bicgstab_restarts_after_a_breakdown():
    """The first residual is zero wherever b is not, so it is orthogonal to the shadow."""
    matrix = {place: value for place, value in chain(40).items() if place[0] > 0} | {(0, 0): 1.0} | {(i, i - 1): -1.25 for i in range(1, 40)}
    b = [1.0] + [0.0] * 39
    report("solve", write_matrix("a.mtx", matrix), "-b", write_vectors("b.mtx", b), "-o", "x.mtx", "--method", "bicgstab", "--precond", "none")
    check_x(matrix, [b])


@test
def a_failed_solve_never_ends_worse_than_its_guess():
    matrix = grid(0.5, -4.0, 2.0)
    system, b = write_system(matrix)
    for limit in ("1", "7", "300"):
        answer = report(*system, "--method", "bicgstab", "--max-iter", limit, code=1)
        found = distance(multiply(matrix, read_vector("x.mtx")), b[0])
        assert found <= 1 and abs(found - answer["relative_residual"]) < 1e-9


@test
def minres_gives_least_squares_for_an_inconsistent_system():
    matrix = grid(0.0)
    for (i, j), value in list(matrix.items()):
        matrix[i, i] -= value if i != j else 0
    rng = random.Random(2)
    b = [rng.uniform(0, 1) for _ in range(SIDE * SIDE)]
    system = ["solve", write_matrix("a.mtx", matrix), "-b", write_vectors("b.mtx", b), "-o", "x.mtx", "--method", "minres", "--precond", "none"]
    answer = report(*system, code=1)
    least = abs(sum(b)) / SIDE / math.sqrt(sum(value * value for value in b))
    assert answer["status"] == "inconsistent" and abs(distance(multiply(matrix, read_vector("x.mtx")), b) / least - 1) < 1e-6
    write_vectors("b.mtx", [value - sum(b) / len(b) for value in b])
    report(*system)


@test
def minres_estimates_the_condition():
    matrix = {(i, i): (1 + i) * (-1.0) ** i for i in range(50)}
    answer = report(*write_system(matrix)[0], "--method", "minres", "--precond", "none")
    assert 10 < answer["preconditioned_condition_estimate"] <= 50


main()
