"""Each generator gives the matrix of its definition in docs/command-line.md."""
import cmath
import itertools
import math
from collections import defaultdict

from support.harness import add_test, distance, main, multiply, need_gpu, read_vector, refused, report, test, write_vectors


def uniform(k):
    z = (k + 1) * 0x9E3779B97F4A7C15 % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return ((z ^ z >> 31) >> 11) / 2**53


def cells(*sizes):
    return [cell[::-1] for cell in itertools.product(*map(range, sizes[::-1]))]


def pairs(items):
    return ((i, a, j, b) for i, a in enumerate(items) for j, b in enumerate(items) if i != j)


def poisson(grid, diagonal, metric):
    matrix = {(i, j): -1 for i, a, j, b in pairs(grid) if metric(abs(p - q) for p, q in zip(a, b)) == 1}
    return {**matrix, **{(i, i): diagonal for i in range(len(grid))}}


def laplacian(weights, ground):
    matrix = {(i, i): value for i, value in enumerate(ground)}
    for (i, j), weight in weights.items():
        matrix[i, j] = -weight
        matrix[i, i] += weight
    return matrix


def diffusion(n):
    grid, k = cells(n, n, n), [10 ** (4 * uniform(i) - 2) for i in range(n**3)]
    weights = {(i, j): 2 / (1 / k[i] + 1 / k[j]) for i, j in poisson(grid, 0, sum) if i != j}
    return laplacian(weights, [2 * k[i] * (cell.count(0) + cell.count(n - 1)) for i, cell in enumerate(grid)])


def mesh(n):
    def morton(item):
        return sum((item[1][axis] >> bit & 1) << 3 * bit + axis for bit in range(8) for axis in range(3))
    order = sorted(enumerate(cells(n, n, n)), key=morton)
    points = [[cell[axis] + 0.8 * uniform(3 * i + axis) for axis in range(3)] for i, cell in order]
    gaps = {(i, j): math.sqrt(sum((p - q) ** 2 for p, q in zip(a, b))) for i, a, j, b in pairs(points)}
    return laplacian({pair: 1 / gap for pair, gap in gaps.items() if gap <= 1.5}, [0 in c or n - 1 in c for _, c in order])


def elasticity(n):
    def integral(a, i, b, j):
        """Of (d/dx_i of a's shape function) (d/dx_j of b's) over the cube, in closed form."""
        value = (2 * a[i] - 1) * (2 * b[j] - 1)
        for k in range(3):
            value *= 1 if i == j == k else 0.5 if k in (i, j) else 1 / 3 if a[k] == b[k] else 1 / 6
        return value
    matrix, corners = defaultdict(float), cells(2, 2, 2)
    for e, (x, y, z) in enumerate(cells(n, n - 1, n - 1)):
        node = {c: x + c[0] - 1 + n * (y + c[1] + n * (z + c[2])) for c in corners if x + c[0] > 0}
        for a, b, i, j in itertools.product(node, node, range(3), range(3)):
            shear = integral(a, j, b, i) + (i == j) * sum(integral(a, k, b, k) for k in range(3))
            matrix[3 * node[a] + i, 3 * node[b] + j] += 10 ** uniform(e) * (0.3 / 0.52 * integral(a, i, b, j) + shear / 2.6)
    return matrix


def compare(name, matrix):
    n = 1 + max(matrix)[0]
    answer = report("info", f"gen:{name}")
    assert (answer["rows"], answer["nonzeros"], answer["symmetric"]) == (n, len(matrix), True)
    assert abs(answer["frobenius_norm"] / math.sqrt(sum(value**2 for value in matrix.values())) - 1) < 1e-12
    b = [math.sin(i + 1) for i in range(n)]
    report("solve", f"gen:{name}", "-b", write_vectors("b.mtx", b), "-o", "x.mtx", "--rtol", "1e-12")
    assert distance(multiply(matrix, read_vector("x.mtx")), b) < 1e-11


add_test("poisson5", compare, "poisson5:7", poisson(cells(7, 7), 4, sum))
add_test("poisson7", compare, "poisson7:5", poisson(cells(5, 5, 5), 6, sum))
add_test("poisson27", compare, "poisson27:4", poisson(cells(4, 4, 4), 26, max))
add_test("diffusion7", compare, "diffusion7:5", diffusion(5))
add_test("diffusion7 of one cell", compare, "diffusion7:1", diffusion(1))
add_test("mesh", compare, "mesh:6", mesh(6))
add_test("elasticity", compare, "elasticity:4", elasticity(4))


def grid(n, angles):
    """The Laplacian with V, and each projector as a dict."""
    points, wave, radius = list(itertools.product(range(n), repeat=3)), 2 * math.pi / n, 0.3 * n
    matrix, projectors = defaultdict(complex), defaultdict(lambda: defaultdict(complex))
    for i, point in enumerate(points):
        matrix[i, i] += 6 + wave**2 * (2 + math.cos(wave * point[0]) * math.cos(wave * point[1]) * math.cos(wave * point[2]))
        for axis, step in itertools.product(range(3), (-1, 1)):
            turns, moved = divmod(point[axis] + step, n)
            matrix[i, i + (moved - point[axis]) * n ** (2 - axis)] -= cmath.exp(1j * angles[axis] * turns)
        for atom, cell in itertools.product(cells(2, 2, 2), repeat=2):
            offset = [(point[k] - n * (atom[k] / 2 + cell[k])) / radius for k in range(3)]
            fall = 1 - sum(value**2 for value in offset)
            for m, factor in enumerate([1, *offset] if fall > 0 else []):
                projectors[atom, m][i] += cmath.exp(1j * sum(a * c for a, c in zip(angles, cell))) * factor * fall**2 / radius**1.5
    for (first, left), (second, right) in itertools.product(projectors.items(), repeat=2):
        for i, j in itertools.product(left, right) if first[0] == second[0] else []:
            matrix[i, j] += left[i] * wave**2 * (4 if first == second else 1) * right[j].conjugate()
    return matrix


def compare_grid(name, angles, device):
    if device != "cpu":
        need_gpu()
    matrix, b = grid(7, angles), [math.sin(i + 1) for i in range(343)]
    for blocks in ("1", "3"):
        flags = ["--device", device, "--blocks", blocks]
        answer = report("solve", name, "-b", write_vectors("b.mtx", b), "-o", "x.mtx", "--rtol", "1e-12", *flags)
        assert distance(multiply(matrix, read_vector("x.mtx")), b) < 1e-11 and answer["nonzeros"] is None
        assert report("solve", name, "--precision", "single", *flags)["relative_error"] < 1e-4


for where in ("cpu", "cuda", "hybrid"):
    add_test(f"grid, on {where}", compare_grid, "grid:7", (0, 0, 0), where)
    add_test(f"complex grid, on {where}", compare_grid, "grid:7:complex", (0.3, 0.2, 0.1), where)


@test
def bad_names_and_sizes_are_refused():
    refused(["info", "gen:poisson:4"], "poisson7, poisson27")
    refused(["info", "grid:4"], "matrix-free")
    refused(["solve", "grid:4:real"], "grid:N:complex")
    for size in ("", ":", ":0", ":-3", ":4x", ":1291"):
        refused(["info", f"gen:poisson7{size}"], "from 1 to 1290")


main()
