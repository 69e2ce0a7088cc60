"""The choices and the options of amg, through the command."""
import json
import math
import random

from support.harness import (
    STARCG,
    distance,
    launch,
    main,
    multiply,
    need_gpu,
    read_vector,
    refused,
    report,
    run,
    test,
    write,
    write_matrix,
    write_vectors,
)


def solve(matrix, *flags):
    return report("solve", matrix, "--precond", "amg", *flags)


def described(matrix, *flags):
    done = run("solve", matrix, "--precond", "amg", "--verbose", *flags)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode() + done.stderr


def solved(matrix, *flags):
    """Solves a.mtx, which holds the matrix, and checks x with a plain product."""
    b = [1.0 + row % 3 for row in range(1 + max(matrix)[0])]
    write_vectors("b.mtx", b)
    answer = solve("a.mtx", "-b", "b.mtx", "-o", "x.mtx", *flags)
    assert distance(multiply(matrix, read_vector("x.mtx")), b) < 1e-6
    return answer


def triangles(width, height):
    """A perturbed grid's points, and for each triangle its corners, their gradients and its area."""
    rng = random.Random(1)
    points = [(x + rng.uniform(-0.2, 0.2), y + rng.uniform(-0.2, 0.2)) for x in range(width) for y in range(height)]
    cells = []
    for n in (x * height + y for x in range(width - 1) for y in range(height - 1)):
        for corners in ((n, n + height, n + 1), (n + 1, n + height, n + height + 1)):
            a, b, c = (points[corner] for corner in corners)
            twice = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
            cells.append((corners, [((p[1] - q[1]) / twice, (q[0] - p[0]) / twice) for p, q in ((b, c), (c, a), (a, b))], twice / 2))
    return points, cells


def assemble(cells, size, term, fixed):
    whole = {}
    for corners, gradients, area in cells:
        ends = [(size * node + k, gradient, k) for node, gradient in zip(corners, gradients) for k in range(size)]
        for row, g, k in ends:
            for column, h, m in ends:
                whole[row, column] = whole.get((row, column), 0) + area * term(g, k, h, m)
    places = {row: place for place, row in enumerate(sorted({row for row, _ in whole if not fixed(*divmod(row, size))}))}
    matrix = {(places[i], places[j]): (value + whole[j, i]) / 2 for (i, j), value in whole.items() if i in places and j in places}
    write_matrix("a.mtx", matrix)
    return matrix


def anisotropic(side):
    def along(g):
        return math.cos(0.5) * g[0] + math.sin(0.5) * g[1]
    return assemble(triangles(side, side)[1], 1, lambda g, k, h, m: along(g) * along(h) + 1e-3 * (g[0] * h[0] + g[1] * h[1]),
                    lambda node, k: node < side or node % side == 0)


def quadratic(side):
    """Poisson's equation on six-node triangles, by the rule of the edges' midpoints. A node is the pair of its ends."""
    whole = {}
    for corners, gradients, area in triangles(side, side)[1]:
        for at in ((0.5, 0.5, 0), (0.5, 0, 0.5), (0, 0.5, 0.5)):
            shapes = {tuple(sorted((corners[a], corners[b]))):
                      [(4 * at[a] - 1) * g if a == b else 4 * (at[a] * h + at[b] * g) for g, h in zip(gradients[a], gradients[b])]
                      for a in range(3) for b in range(a + 1)}
            for row, g in shapes.items():
                for column, h in shapes.items():
                    whole[row, column] = whole.get((row, column), 0) + area / 3 * (g[0] * h[0] + g[1] * h[1])
    places = {node: place for place, node in enumerate(sorted({node for node, _ in whole if max(node) >= side}))}
    matrix = {(places[i], places[j]): value for (i, j), value in whole.items() if i in places and j in places}
    write_matrix("a.mtx", matrix)
    return matrix


def beam(fixed=lambda node, k: node < 16):
    """Plane strain. nodes.csv gets the free nodes' coordinates, with a z of zero."""
    points, cells = triangles(81, 16)
    write("nodes.csv", "".join(f"{x},{y},0\n" for node, (x, y) in enumerate(points) if not (fixed(node, 0) and fixed(node, 1))))
    return assemble(cells, 2, lambda g, k, h, m: 1.5 * g[k] * h[m] + g[m] * h[k] + (k == m) * (g[0] * h[0] + g[1] * h[1]), fixed)


def on_rollers(node, k):
    return node < 16 or (node >= 80 * 16 and k == 0)


def beam_by_unknown():
    """All x come before all y."""
    interleaved = beam()
    nodes = (1 + max(interleaved)[0]) // 2
    matrix = {(i // 2 + i % 2 * nodes, j // 2 + j % 2 * nodes): value for (i, j), value in interleaved.items()}
    write_matrix("a.mtx", matrix)
    return matrix


def hubs(n):
    """Preferential attachment."""
    rng, ends, matrix = random.Random(2), [0], {(i, i): 1e-3 for i in range(n)}
    for i in range(1, n):
        for j in {rng.choice(ends[:1 + len(ends) // 8]) for _ in range(3)}:
            ends += [j, i]
            matrix[i, j] = matrix[j, i] = -1.0
            matrix[i, i] += 1
            matrix[j, j] += 1
    write_matrix("a.mtx", matrix)
    return matrix


@test
def rotated_anisotropy_gets_classical_coarsening():
    matrix = anisotropic(50)
    assert "classical coarsening" in described("a.mtx")
    assert solved(matrix)["iterations"] < 0.7 * solved(matrix, "--amg-coarsening", "smoothed", "--amg-threshold", "0.05")["iterations"]


@test
def quadratic_elements_are_coarsened_to_their_vertices():
    small, large = solved(quadratic(20)), solved(quadratic(60))
    assert "coarsened to their vertices" in described("a.mtx")
    assert 59 * 60 - 2 <= large["levels"][1]["rows"] < 1.3 * 59 * 60, large["levels"]
    assert large["iterations"] <= small["iterations"] + 2 <= 16, (small["iterations"], large["iterations"])


@test
def one_stiff_edge_does_not_break_the_smoother():
    """Its eigenvalue lies above all others, and a few Lanczos steps miss it."""
    side, first, weight = 200, 10100, 20
    matrix = {(y * side + x, (y + dy) * side + x + dx): -1.0 if dx or dy else 8.0 for y in range(side) for x in range(side)
              for dy in (-1, 0, 1) for dx in (-1, 0, 1) if 0 <= x + dx < side and 0 <= y + dy < side}
    for i, j in ((0, 0), (0, 1), (1, 0), (1, 1)):
        matrix[first + i, first + j] += weight if i == j else -weight
    write_matrix("a.mtx", matrix)
    answer = solved(matrix)
    assert answer["preconditioner"] == "amg" and answer["iterations"] <= 15


@test
def a_graph_with_hubs_gets_plain_aggregation():
    assert solved(hubs(3000))["operator_complexity"] < 2 and "plain aggregation" in described("a.mtx")


@test
def aggregation_takes_over_where_classical_coarsening_would_fill_the_coarse_matrix():
    n, rng = 4000, random.Random(3)
    matrix = {(i, i): 1e-3 for i in range(n)}
    for i, j in {tuple(sorted(rng.sample(range(n), 2))) for _ in range(6 * n)}:
        matrix[i, j] = matrix[j, i] = -1.0
        matrix[i, i] += 1
        matrix[j, j] += 1
    write_matrix("a.mtx", matrix)
    assert len(solved(matrix, "--amg-coarsening", "classical")["levels"]) > 1
    assert "smoothed aggregation" in described("a.mtx", "--amg-coarsening", "classical")


@test
def a_hub_that_is_every_nodes_only_strong_neighbour_is_one_aggregate():
    n = 5000
    matrix = {(0, 0): float(n), **{(i, i): 2.0 for i in range(1, n)}}
    matrix.update({pair: -1.0 for i in range(1, n) for pair in ((0, i), (i, 0))})
    matrix.update({pair: 0.5 for i in range(2, n) for pair in ((i - 1, i), (i, i - 1))})
    write_matrix("a.mtx", matrix)
    assert [level["rows"] for level in solved(matrix, "--amg-coarsening", "smoothed")["levels"]] == [n, 1]


@test
def a_plane_solid_needs_no_coordinates_but_takes_them_with_a_z_of_zero():
    matrix = beam()
    assert "2 unknowns to a node, rigid-body modes from the matrix" in described("a.mtx")
    told = solved(matrix, "--coordinates", "nodes.csv")["iterations"]
    assert solved(matrix)["iterations"] <= told + 4
    assert 4 * told < solved(matrix, "--dofs-per-node", "1")["iterations"]


@test
def nodes_are_found_where_single_unknowns_were_removed():
    matrix = beam(on_rollers)
    assert "2 unknowns to a node, rigid-body modes from the matrix" in described("a.mtx")
    scalar = solved(matrix, "--dofs-per-node", "1")["iterations"]
    for flags in ([], ["--reorder", "rcm", "--blocks", "3"]):
        assert 4 * solved(matrix, *flags)["iterations"] < scalar, flags
    refused(["solve", "a.mtx", "--precond", "amg", "--coordinates", "nodes.csv"], "--near-nullspace")


@test
def a_system_may_be_numbered_unknown_by_unknown():
    matrix = beam_by_unknown()
    assert "2 unknowns to a node, rigid-body modes from the matrix" in described("a.mtx")
    assert 4 * solved(matrix, "--blocks", "3")["iterations"] < solved(matrix, "--dofs-per-node", "1")["iterations"]


@test
def each_option_does_what_it_says():
    source = "gen:diffusion7:16"
    usual, plain, classical = (solve(source, "--amg-coarsening", kind) for kind in ("auto", "plain", "classical"))
    assert plain["operator_complexity"] < usual["operator_complexity"] < classical["operator_complexity"]
    assert solve(source, "--amg-threshold", "0.9")["levels"][1]["rows"] > usual["levels"][1]["rows"]
    for size in (1, 20, 1000):
        *_, above, last = solve("gen:poisson5:60", "--amg-coarse-size", str(size))["levels"]
        assert last["rows"] <= size < above["rows"]
    rough, smooth = (solve(source, "--amg-degree", degree)["iterations"] for degree in ("1", "5"))
    assert smooth < rough and smooth < solve(source, "--amg-degree", "5", "--amg-smoother", "jacobi")["iterations"]
    v, w = (solve("gen:poisson5:100", "--amg-coarsening", "plain", "--amg-cycle", cycle)["iterations"] for cycle in "vw")
    assert w < v
    assert "kept in single" in described(source) and "kept in double" in described(source, "--amg-precision", "double")
    write_matrix("a.mtx", {(0, 0): 1.0, (1, 1): 1e9})
    assert "kept in double" in described("a.mtx") and "kept in single" in described("a.mtx", "--amg-precision", "single")


@test
def options_that_do_not_fit_are_refused():
    for flags, words in [("--amg-threshold 1.5", ["amg-threshold", "0 to 1"]), ("--amg-degree 9", ["1 to 8"]),
                         ("--amg-coarse-size 2049", ["1 to 2048"]), ("--amg-cycle f", ["auto|v|w"]),
                         ("--amg-coarsening classical", ["one unknown to a node"]),
                         ("--amg-precision double --precision single", ["a solve in double"])]:
        refused(["solve", "gen:elasticity:3", "--precond", "amg", *flags.split()], *words)


@test
def ranks_make_the_same_choices():
    for make, flags in ((lambda: anisotropic(150), []), (lambda: quadratic(50), []), (beam, ["--dofs-per-node", "2"])):
        make()
        alone, done = solve("a.mtx"), launch(3, STARCG, "solve", "a.mtx", "--precond", "amg", "--json", *flags)
        assert done.returncode == 0, done.stderr
        answer = json.loads(done.stdout)
        assert answer["levels"][1]["rows"] == alone["levels"][1]["rows"] and answer["iterations"] <= alone["iterations"] + 3


@test
def a_gpu_makes_the_same_choices():
    need_gpu()
    for make, flags in ((lambda: anisotropic(50), []), (lambda: hubs(3000), []), (beam, []), (beam_by_unknown, []),
                        (lambda: beam(on_rollers), ["--reorder", "rcm"]), (lambda: quadratic(30), []),
                        (lambda: anisotropic(60), ["--amg-coarse-size", "2048"]), (lambda: anisotropic(50), ["--amg-coarse-size", "1"])):
        matrix = make()
        cores, gpu = (solved(matrix, "--device", device, "--rtol", "1e-7", *flags) for device in ("cpu", "cuda"))
        assert gpu["levels"][1]["rows"] == cores["levels"][1]["rows"] and gpu["iterations"] <= 1.2 * cores["iterations"] + 2
        assert "built on the GPU" in described("a.mtx", "--device", "cuda", *flags)


main()
