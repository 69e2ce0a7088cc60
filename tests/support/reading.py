"""What starcg takes a file to hold."""
import os
import random
import struct

from support import exports, samples
from support.harness import Skip, distance, multiply, random_definite, read, read_vector, refused, report, write, write_matrix


def need_libarchive():
    if os.environ.get("WITH_LIBARCHIVE") == "no":
        refused(["info", write("a.zip", samples.zipped({"a": samples.MARKET}))], "libarchive")
        raise Skip("no libarchive")


def need_matio():
    if os.environ.get("MATIO_LIBRARY") == "":
        refused(["info", write("a.mat", exports.mat(b=samples.B))], "matio", "libmatio-dev")
        raise Skip("no matio")


def matrix_in(content, *flags):
    return matrix_at(write("in", content), *flags)


def matrix_at(path, *flags):
    """By way of PETSc's format, which holds both triangles; a dense one is no exception, since it is square."""
    report("convert", path, "out.petsc", *flags)
    data = read("out.petsc")
    _, rows, _, count = struct.unpack(">4i", data[:16])
    integers, start = struct.unpack_from(f">{rows + count}i", data, 16), 16 + 4 * (rows + count)
    wide = report("info", "out.petsc", "--format", "petsc-double")["field"] == "complex"
    values = struct.unpack_from(f">{count * (1 + wide)}d", data, start)
    values = [complex(*pair) for pair in zip(values[::2], values[1::2])] if wide else values
    return dict(zip(zip((i for i in range(rows) for _ in range(integers[i])), integers[rows:]), values))


def vectors_in(content, *flags, rows=4):
    return vectors_at(write("in", content), *flags, rows=rows)


def vectors_at(path, *flags, rows=4):
    """All columns, end to end."""
    report("solve", identity(rows), "-b", path, "-o", "x.mtx", "--device", "cpu", *flags)
    return read_vector("x.mtx")


def identity(rows):
    return write_matrix("identity.mtx", {(i, i): 1.0 for i in range(rows)})


def system(n, seed, is_complex=False):
    """A Hermitian definite matrix, a right-hand side and the solution."""
    rng = random.Random(seed)
    matrix = random_definite(n, rng, is_complex)
    x = [complex(rng.uniform(1, 2), rng.random()) if is_complex else rng.uniform(1, 2) for _ in range(n)]
    return matrix, multiply(matrix, x), x


def solves_to(x, *arguments):
    answer = report("solve", *arguments, "-o", "x.mtx", "--rtol", "1e-13", "--device", "cpu")
    assert distance(read_vector("x.mtx"), x) < 1e-9, arguments
    return answer


def nonzeros(matrix):
    return {place: value for place, value in matrix.items() if value}


def vectors_refused(content, *words, rows=4, flags=()):
    refused(["solve", identity(rows), "-b", write("in", content), *flags], *words)
