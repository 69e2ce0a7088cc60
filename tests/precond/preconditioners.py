"""amg, ic, chebyshev and auto, through the command."""
import random

from support.harness import (
    add_test,
    chain,
    distance,
    main,
    multiply,
    need_gpu,
    read,
    read_vector,
    refused,
    report,
    run,
    test,
    write,
    write_matrix,
    write_vectors,
)

KINDS = ["amg", "ic", "chebyshev"]


def solve(matrix, precond, *flags, **more):
    return report("solve", matrix, "--precond", precond, *flags, *([] if "-b" in flags else ["-b", "ones"]), **more)


def iterations(matrix, precond, *flags):
    return solve(matrix, precond, *flags)["iterations"]


def plane(side, weight=lambda i, j: 1.0, first=0):
    """The singular Laplacian of a square grid."""
    matrix = {}
    for i in range(first, first + side * side):
        for j in [i - 1] * ((i - first) % side > 0) + [i - side] * (i - first >= side):
            value = weight(i, j)
            matrix[i, j] = matrix[j, i] = -value
            for k in (i, j):
                matrix[k, k] = matrix.get((k, k), 0) + value
    return matrix


def grounded(side, **more):
    matrix = plane(side, **more)
    for i in range(side):
        matrix[i, i] += 1.0
    return matrix


def badly_scaled(rng):
    units = [10 ** rng.uniform(-8, 8) for _ in range(2500)]
    return {(i, j): value * units[min(i, j)] * units[max(i, j)] for (i, j), value in grounded(50).items()}


def with_dirichlet_rows(_):
    matrix = {(i, j): value for (i, j), value in plane(50).items() if i % 50 > 0}
    return {**matrix, **{(i, i): -3.0 if i % 100 else 1.0 for i in range(0, 2500, 50)}}


def with_a_hub(_):
    matrix = grounded(50)
    for i in range(2500):
        if abs(i - 1200) not in (0, 1, 50):
            matrix[i, 1200] = matrix[1200, i] = -0.01
            matrix[i, i] += 0.01
            matrix[1200, 1200] += 0.01
    return matrix


def random_graph(rng):
    matrix = chain(3000, 2.001)
    for i, j in {tuple(sorted(rng.sample(range(3000), 2))) for _ in range(15000)} - set(matrix):
        matrix[i, j] = matrix[j, i] = -1.0
        matrix[i, i] += 1
        matrix[j, j] += 1
    return matrix


def floating_parts(_):
    return {**plane(40), **plane(20, first=1600), **plane(2, first=2000), **plane(3, first=2004)}


# Each with the most iterations that amg may take.
AWKWARD = {
    "singular": (lambda _: plane(50), 20),
    "in floating parts": (floating_parts, 20),
    "diagonal": (lambda rng: {(i, i): rng.uniform(1, 100) for i in range(1000)}, 3),
    "badly scaled": (badly_scaled, 30),
    "huge and negative": (lambda _: {at: -1e200 * value for at, value in grounded(50).items()}, 20),
    "anisotropic": (lambda _: grounded(50, weight=lambda i, j: 1.0 if i == j + 1 else 1e-3), 25),
    "with jumps": (lambda _: grounded(50, weight=lambda i, j: 1e4 if (i // 500 + i % 50 // 10) % 2 else 1.0), 25),
    "with penalty rows": (lambda _: {**plane(50), **{(i, i): 1e30 for i in range(50)}}, 25),
    "with Dirichlet rows": (with_dirichlet_rows, 20),
    "with a hub": (with_a_hub, 20),
    "a random graph": (random_graph, 20),
    "a complex chain": (lambda _: chain(2000, 2.001, complex(-1, 0.01)), 40),
}


def solves_two_columns(name, device):
    if device != "cpu":
        need_gpu()
    rng = random.Random(5)
    make, most = AWKWARD[name]
    matrix = make(rng)
    n = 1 + max(i for i, _ in matrix)
    sizes = [abs(matrix[i, i]) ** -0.5 if name == "badly scaled" else 1 for i in range(n)]
    columns = [multiply(matrix, [size * rng.uniform(-1, 1) for size in sizes]) for _ in range(2)]
    system = [write_matrix("a.mtx", matrix), "-b", write_vectors("b.mtx", *columns), "-o", "x.mtx", "--device", device]
    for kind, blocks in [("amg", "1"), ("amg", "3"), ("ic", "2"), ("chebyshev", "1")][:4 if device == "cpu" else 3]:
        answer = solve(system[0], kind, *system[1:], "--blocks", blocks)
        x = read_vector("x.mtx")
        assert answer["preconditioner"] == kind and (kind != "amg" or answer["iterations"] <= most), (kind, answer["iterations"])
        assert all(distance(multiply(matrix, x[c * n:(c + 1) * n]), columns[c]) <= 1.01e-8 for c in range(2))
        assert kind != "amg" or answer["operator_complexity"] < 3.5


for case in AWKWARD:
    add_test(f"{case}, on the CPU", solves_two_columns, case, "cpu")
    add_test(f"{case}, on the GPU", solves_two_columns, case, "cuda")


@test
def amg_needs_few_iterations_at_any_size():
    for matrix, most in [("poisson7:20", 16), ("poisson7:60", 18), ("poisson5:400", 20), ("mesh:30", 14), ("diffusion7:40", 22)]:
        answer = solve(f"gen:{matrix}", "amg", "--device", "cpu")
        rows = [level["rows"] for level in answer["levels"]]
        assert answer["iterations"] <= most and answer["operator_complexity"] <= 1.7, (matrix, answer["iterations"])
        assert rows[0] == answer["rows"] and rows[-1] <= 256 and all(a > 3 * b for a, b in zip(rows, rows[1:]))
        assert abs(answer["operator_complexity"] - sum(level["nonzeros"] for level in answer["levels"]) / answer["nonzeros"]) < 1e-12


@test
def amg_in_single_precision_holds_a_double_tolerance():
    assert solve("gen:poisson7:24", "amg", "--rtol", "1e-13")["relative_residual"] <= 1e-13
    assert solve("gen:poisson7:24", "amg", "--precision", "single")["iterations"] <= 12
    assert solve("gen:poisson7:12", "amg", "--iterations", "100")["status"] == "completed"


@test
def a_gpu_builds_the_same_levels_each_time():
    need_gpu()
    for matrix, flags in [("gen:poisson7:200", []), ("gen:elasticity:20", []), ("gen:mesh:30", ["--blocks", "3"])]:
        first, second = (solve(matrix, "amg", "--device", "cuda", "--history", f"{i}.csv", *flags) for i in range(2))
        assert "GPU" in first["preconditioning"] and first["iterations"] <= 22
        assert read("0.csv") == read("1.csv") and first["relative_residual"] == second["relative_residual"]


@test
def the_cores_build_what_a_gpu_has_no_room_for():
    need_gpu()
    answer = solve("gen:poisson7:100", "amg", "--device", "cuda", env={"STARPU_LIMIT_CUDA_MEM": "420"})
    assert "cores" in answer["preconditioning"] and answer["iterations"] <= 18


@test
def large_vectors_cross_to_a_gpu_in_pieces():
    need_gpu()
    answer = report("solve", "gen:poisson7:190", "--device", "cuda", "--precond", "jacobi", "--rtol", "1e-10")
    assert answer["relative_error"] < 1e-6 and answer["bus_bytes"] >= 16 * 190**3


@test
def rigid_body_modes_come_from_coordinates_or_a_file():
    report("convert", "gen:elasticity:10", "a.npz", "--coordinates", "places.mtx")
    xyz = read_vector("places.mtx")
    places = list(zip(xyz[:1000], xyz[1000:2000], xyz[2000:]))
    moves = [lambda x, y, z: (1, 0, 0), lambda x, y, z: (0, 1, 0), lambda x, y, z: (0, 0, 1),
             lambda x, y, z: (0, -z, y), lambda x, y, z: (z, 0, -x), lambda x, y, z: (-y, x, 0)]
    write_vectors("modes.mtx", *([float(part) for place in places for part in move(*place)] for move in moves))
    write("places.csv", "x,y,z\n" + "".join(f"{x + 1e6},{y},{z}\n" for x, y, z in places))
    brought = iterations("gen:elasticity:10", "amg")
    assert brought <= 20 and brought == iterations("a.npz", "amg", "--coordinates", "places.mtx")
    for flags in [["--coordinates", "places.csv", "--dofs-per-node", "3"], ["--near-nullspace", "modes.mtx", "--dofs-per-node", "3"],
                  ["--coordinates", "places.mtx", "--reorder", "rcm"]]:
        assert abs(iterations("a.npz", "amg", *flags) - brought) <= 2, flags
    assert iterations("a.npz", "amg", "--dofs-per-node", "3") == iterations("a.npz", "amg") <= brought + 2
    assert brought + 5 < iterations("a.npz", "amg", "--dofs-per-node", "1")


@test
def a_geometry_that_does_not_fit_is_refused():
    write_vectors("short.mtx", [0.0] * 7, [0.0] * 7)
    write_vectors("line.mtx", [0.0] * 12)
    write_vectors("many.mtx", *[[1.0] * 36] * 13)
    write_vectors("complex.mtx", [1j] * 36)
    for flags, words in [("--dofs-per-node 5", ["5", "36"]), ("--dofs-per-node 13", ["1 to 12"]),
                         ("--coordinates short.mtx", ["short.mtx", "7 x 2", "each node"]), ("--coordinates line.mtx", ["2 or 3 columns"]),
                         ("--coordinates line.mtx --dofs-per-node 5", ["does not divide"]), ("--coordinates absent.mtx", ["absent.mtx"]),
                         ("--near-nullspace many.mtx", ["many.mtx", "13"]), ("--near-nullspace complex.mtx", ["real"]),
                         ("--near-nullspace many.mtx --coordinates line.mtx", ["not both"])]:
        refused(["solve", "gen:poisson5:6", "--precond", "amg", *flags.split()], *words)


@test
def the_grid_brings_its_own_preconditioning_matrix():
    for kind in KINDS:
        for source in ("grid:12", "grid:12:complex:order8"):
            assert iterations(source, kind) < iterations(source, "jacobi")


@test
def ic_is_exact_on_a_chain_and_shifts_where_it_must():
    assert iterations(write_matrix("a.mtx", chain(500)), "ic", "--blocks", "1") == 1
    kershaw = [[3, -2, 0, 2], [-2, 3, -2, 0], [0, -2, 3, -2], [2, 0, -2, 3]]
    write_matrix("k.mtx", {(i, j): float(value) for i, row in enumerate(kershaw) for j, value in enumerate(row) if value})
    answer = solve("k.mtx", "ic")
    assert answer["iterations"] <= 4 and "shifted by 0.256" in answer["preconditioning"], answer["preconditioning"]


@test
def ic_shifts_until_its_factor_is_stable():
    """The square of a Laplacian has positive pivots long before that."""
    rows = {}
    for (i, j), value in plane(60).items():
        rows.setdefault(i, {})[j] = value if i != j else 4.0
    plate = {}
    for i, row in rows.items():
        for k, first in row.items():
            for j, second in rows[k].items():
                plate[i, j] = plate.get((i, j), 0) + first * second
    write_matrix("a.mtx", plate)
    assert 2 * iterations("a.mtx", "ic", "--blocks", "1") < iterations("a.mtx", "jacobi")


@test
def chebyshev_halves_the_iterations_of_jacobi():
    for matrix in ["gen:poisson7:30", "gen:mesh:20", "gen:elasticity:8"]:
        assert 2 * iterations(matrix, "chebyshev") <= iterations(matrix, "jacobi")


@test
def a_bad_system_gets_its_diagnosis():
    for kind in KINDS:
        for side in (12, 30, 100):
            for b in ("ones", write_vectors("b.mtx", [i * i % 17 / 17 for i in range(side * side)])):
                answer = solve(write_matrix("a.mtx", plane(side)), kind, "-b", b, code=1)
                assert answer["status"] == "inconsistent" and answer["relative_residual"] <= 1, (kind, side, b, answer["status"])
        assert solve(write_matrix("a.mtx", chain(900, 1.9)), kind, code=1)["status"].startswith("indefinite"), kind


def automatic(matrix, *flags, **more):
    """On one core and without cholesky, so that the choice is the same everywhere."""
    return solve(matrix, "auto", "--device", "cpu", *flags, env={"STARPU_NCPU": "1", "STARCG_CHOLMOD": "absent.so"}, **more)


@test
def auto_starts_by_the_size_of_the_mesh():
    for matrix, flags, kind in [("gen:poisson5:30", "", "jacobi"), ("gen:poisson5:150", "", "chebyshev"), ("gen:diffusion7:44", "", "amg"),
                                ("gen:diffusion7:16", "", "jacobi"), ("gen:diffusion7:24", "--expected-solves 50", "amg"),
                                ("gen:elasticity:4", "", "jacobi"),
                                ("gen:diffusion7:44", "--reproducible", "jacobi"), ("gen:diffusion7:44", "--iterations 5", "jacobi"),
                                (write_matrix("easy.mtx", chain(20000, 2.1)), "", "jacobi"),
                                (write_matrix("network.mtx", random_graph(random.Random(1))), "", "jacobi")]:
        answer = automatic(matrix, *flags.split())
        assert answer["preconditioner"] == kind and f"preconditioner {kind}: " in answer["preconditioning"], (matrix, flags, answer)
        assert "moved" not in answer["preconditioning"], (matrix, flags, answer["preconditioning"])
    shown = run("solve", "gen:diffusion7:64", "--device", "cpu", "--verbose", env={"STARPU_NCPU": "1"}).stdout.decode()
    assert "preconditioner amg: began with amg" in shown and "level 2" in shown and "operator complexity" in shown


@test
def auto_honours_the_unknowns_of_a_node():
    report("convert", "gen:elasticity:20", "solid.npz")
    answer = automatic("solid.npz", "--dofs-per-node", "3", "--expected-solves", "50")
    assert answer["preconditioner"] == "amg" and answer["levels"] == solve("solid.npz", "amg", "--dofs-per-node", "3")["levels"]


def like_jacobi(matrix, b, failure, *flags):
    system = [write_matrix("a.mtx", matrix), "-b", write_vectors("b.mtx", b), *flags]
    plain = solve(system[0], "jacobi", *system[1:], "--device", "cpu", "-o", "plain.mtx")
    answer = automatic(system[0], *system[1:], "-o", "x.mtx")
    assert answer["preconditioner"] == "jacobi" and answer["levels"] == [] and failure in answer["warnings"][0], answer["warnings"]
    assert answer["status"] == plain["status"] and answer["iterations"] >= plain["iterations"] and read("x.mtx") == read("plain.mtx")


@test
def auto_falls_back_and_then_ends_as_jacobi_would():
    """The first matrix is indefinite, but only in smooth vectors, which multigrid finds and Jacobi does not."""
    matrix = {**chain(3000, 1.9995), (0, 0): 2.9995, (2999, 2999): 2.9995}
    rough = [(-1.0) ** i + 0.5 * (i % 3 - 1) * (1000 <= i < 1003) for i in range(3000)]
    like_jacobi(matrix, multiply(matrix, rough), "amg broke down", "--rtol", "1e-5", "-x", write_vectors("guess.mtx", [0.5 * x for x in rough]))


@test
def auto_keeps_its_choice_when_the_system_is_at_fault():
    answer = automatic("gen:poisson5:300", "--rtol", "1e-16", code=1)
    assert answer["status"] == "stagnated" and answer["relative_residual"] < 1e-10 and answer["preconditioner"] == "amg"
    answer = automatic(write_matrix("a.mtx", plane(60)), "--expected-solves", "50", code=1)
    assert answer["status"] == "inconsistent" and answer["preconditioner"] == "amg" and answer["warnings"] == []


main()
