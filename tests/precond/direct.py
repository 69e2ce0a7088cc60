"""--precond cholesky and its module, through the command."""
import os
import random
import resource
import subprocess

from support.harness import (
    STARCG,
    Skip,
    chain,
    distance,
    launch,
    main,
    multiply,
    read_vector,
    refused,
    report,
    run,
    test,
    write,
    write_matrix,
    write_vectors,
)

LIBRARIES = os.path.join(os.path.dirname(STARCG), ".libs")
CHOLESKY = ["--precond", "cholesky", "--device", "cpu"]


def need_module():
    if not os.path.exists(os.path.join(LIBRARIES, "cholmod.so")):
        raise Skip("built without CHOLMOD")


def plane(side, first=0):
    """The singular Laplacian of a square grid."""
    matrix = {}
    for i in range(first, first + side * side):
        for j in [i - 1] * ((i - first) % side > 0) + [i - side] * (i - first >= side):
            matrix[i, j] = matrix[j, i] = -1.0
            for k in (i, j):
                matrix[k, k] = matrix.get((k, k), 0) + 1.0
    return matrix


def solve(matrix, b, *flags, code=0):
    answer = report("solve", write_matrix("a.mtx", matrix), "-b", write_vectors("b.mtx", b), "-o", "x.mtx", *flags, code=code)
    assert code != 0 or distance(multiply(matrix, read_vector("x.mtx")), b) <= 1.01 * answer["rtol"]
    return answer


def in_range(matrix):
    rng = random.Random(2)
    return multiply(matrix, [rng.uniform(-1, 1) for _ in range(1 + max(matrix)[0])])


@test
def only_the_module_needs_cholmod():
    need_module()
    needs = {name: subprocess.run(["ldd", os.path.join(LIBRARIES, name)], capture_output=True, text=True, check=True).stdout
             for name in ("cholmod.so", "libstarcg.so", "starcg")}
    assert [name for name, listing in needs.items() if "cholmod" in listing] == ["cholmod.so"]


@test
def the_build_tree_finds_the_module_by_itself():
    need_module()
    answer = report("solve", "gen:elasticity:6", *CHOLESKY, env={"STARCG_CHOLMOD": None})
    assert answer["iterations"] == 1 and answer["relative_error"] < 1e-12 and "entries in L by AMD" in answer["preconditioning"]


@test
def without_the_module_it_says_what_to_install_and_auto_does_without():
    system = ["solve", write_matrix("a.mtx", {at: value + 1e-3 * (at == (0, 0)) for at, value in plane(70).items()}), "-b", "ones"]
    for path, words in [("absent.so", "does not exist"), (write("text.so", "no library"), "cannot load"),
                        (os.path.join(LIBRARIES, "libstarcg.so"), "is not the CHOLMOD module")]:
        refused([*system, *CHOLESKY], words, "libsuitesparse-dev", env={"STARCG_CHOLMOD": path})
        answer = report(*system, "--device", "cpu", "--expected-solves", "100", env={"STARCG_CHOLMOD": path})
        assert answer["preconditioner"] == "amg" and ("cholesky is left out" in answer["preconditioning"]) == (path != "absent.so")


@test
def awkward_definite_systems_take_one_iteration():
    need_module()
    rng = random.Random(1)
    grounded = {at: value + (at[0] == at[1] < 30) for at, value in plane(30).items()}
    units = [10 ** rng.uniform(-8, 8) for _ in range(900)]
    for matrix in [{at: -1e200 * value for at, value in grounded.items()},
                   {(i, j): value * units[min(i, j)] * units[max(i, j)] for (i, j), value in grounded.items()},
                   {**plane(30), **{(i, i): 1e30 for i in range(30)}},
                   {**{(i, j): value for (i, j), value in plane(30).items() if i % 30}, **{(i, i): -3.0 for i in range(0, 900, 30)}},
                   chain(500, 2.001, complex(-1, 0.01)), {(0, 0): 2.0}]:
        answer = solve(matrix, in_range(matrix), *CHOLESKY, "--stopping", "residual")
        assert answer["iterations"] <= 1 and "shifted" not in answer["preconditioning"], answer


@test
def a_semidefinite_system_is_solved_or_called_inconsistent():
    need_module()
    alternating = {(i, j): value * (-1) ** (i + j) for (i, j), value in plane(31).items()}
    for matrix in [plane(12), plane(70), {**plane(20), **plane(3, first=400), **plane(2, first=409)}, alternating]:
        b = in_range(matrix)
        for precision in ("double", "single"):
            answer = solve(matrix, b, *CHOLESKY, "--precision", precision)
            assert answer["iterations"] <= 6 and "shifted" in answer["preconditioning"] and answer["warnings"] == [], answer
        answer = solve(matrix, [b[0] + 1, *b[1:]], *CHOLESKY, code=1)
        assert answer["status"] == "inconsistent" and answer["relative_residual"] <= 1


@test
def an_indefinite_matrix_is_named_and_minres_can_go_on():
    need_module()
    for matrix in [chain(900, 1.9), {at: value - 0.05 * (at[0] == at[1]) for at, value in plane(60).items()}]:
        b = [1.0 + i % 3 for i in range(1 + max(matrix)[0])]
        assert solve(matrix, b, *CHOLESKY, code=1)["status"] == "indefinite_matrix"
        answer = solve(matrix, b, *CHOLESKY, "--method", "auto")
        assert answer["method"] == "minres" and "shifted by" in answer["preconditioning"]


def limit_address_space():
    """On one core, since each thread takes some."""
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    resource.setrlimit(resource.RLIMIT_AS, (900 << 20, 900 << 20))


@test
def a_factor_that_will_not_fit_is_refused_with_its_size():
    """A random graph has no small separators. The limit leaves room for all but the factor."""
    need_module()
    rng, rows = random.Random(3), 30000
    matrix = chain(rows, 50.0)
    for i, j in {tuple(sorted(rng.sample(range(rows), 2))) for _ in range(4 * rows)} - set(matrix):
        matrix[i, j] = matrix[j, i] = -1.0
    system = ["solve", write_matrix("a.mtx", matrix), "-b", "ones", "--device", "cpu"]
    limited = {"env": {"STARPU_NCPU": "1", "MALLOC_ARENA_MAX": "1", "CUDA_VISIBLE_DEVICES": ""}, "preexec_fn": limit_address_space}
    assert run(*system, "--precond", "jacobi", **limited).returncode == 0
    done = run(*system, "--precond", "cholesky", **limited)
    assert done.returncode == 3 and "the Cholesky factor needs" in done.stderr and " GB" in done.stderr, done.stderr


@test
def it_cannot_be_reproducible():
    refused(["solve", "gen:poisson5:10", "--precond", "cholesky", "--reproducible"], "cholesky", "BLAS")


@test
def several_ranks_refuse_it_and_auto_moves_without_it():
    done = launch(2, STARCG, "solve", "gen:poisson5:10", "--precond", "cholesky")
    assert done.returncode != 0 and "one rank" in done.stderr, done.stderr
    rng = random.Random(4)
    units = [2 ** rng.uniform(-1, 1) for _ in range(14400)]
    matrix = {(i, j): (4.0 if i == j else value) * units[min(i, j)] * units[max(i, j)] for (i, j), value in plane(120).items()}
    done = launch(2, STARCG, "solve", write_matrix("a.mtx", matrix), "-b", write_vectors("b.mtx", units), "-o", "x.mtx", "--device", "cpu",
                  "--verbose", "--expected-solves", "10", env={"STARPU_NCPU": "1"})
    assert done.returncode == 0 and "so moved to amg" in done.stdout, done.stdout + done.stderr
    assert distance(multiply(matrix, read_vector("x.mtx")), units) <= 1.01e-8


main()
