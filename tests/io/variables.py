"""The files of MATLAB and Octave, and the choice among their variables."""
import ctypes
import ctypes.util
import gzip
import os
import struct
import zlib

from support import exports as e
from support.harness import add_test, main, read, read_vector, refused, report, test, write, write_matrix, write_vectors
from support.reading import matrix_at, matrix_in, need_matio, nonzeros, solves_to, system, vectors_in
from support.samples import COMPLEX_B, HERMITIAN, REAL, ROWS, B, table


def mat(**variables):
    need_matio()
    return e.mat(compress=True, **variables)


def the_choice_is_clear_or_lists_the_names(save):
    matrix, b, x = system(7, 1)
    places = [[float(i), 0.5] for i in range(7)]
    for variables in ({"K": matrix, "f": b}, {"title": "plate", "f": [b], "E": 210.0, "K": e.dense(matrix), "short": B},
                      {"Problem": {"name": "plate", "A": matrix, "more": {"b": b}}}):
        assert solves_to(x, write("in", save(**variables)))["rhs"] == "stored"
        solves_to(x, "in", "-b", "in")
    write("in", save(K=matrix, M=REAL, f=b, u=x, xy=places, s={"K": REAL}))
    refused(["info", "in"], "K (7 x 7), M (4 x 4), s.K (4 x 4)", "--variable")
    refused(["info", "in", "--variable", "A"], "'A'", "K (7 x 7)", "xy (7 x 2)")
    assert matrix_at("in", "--variable", "s.K") == REAL
    solve = ["solve", "in", "--variable", "K"]
    for more in ([], ["-o", "y.mtx"], ["-b", "in"]):
        refused(solve + more, "f (7 x 1), u (7 x 1), xy (7 x 2)", "--rhs-variable")
    refused(["convert", "in", "a.mtx", "--variable", "K", "--rhs", "b.mtx"], "--rhs-variable")
    refused([*solve, "--rhs-variable", "g"], "'g'", "f (7 x 1)")
    refused([*solve, "--rhs-variable", "M"], "7 rows", "4 x 4")
    refused([*solve, "--rhs-variable", "f", "-x", "in"], "--guess-variable")
    assert report(*solve, "-b", "ones")["rhs"] == "ones"
    assert solves_to(x, *solve[1:], "--rhs-variable", "f", "-x", "in", "--guess-variable", "u")["iterations"] == 0
    refused([*solve, "--rhs-variable", "f", "-x", write("kept.mat", save(u=x, t=2.0)), "-o", "kept.mat"], "other variables")
    assert report(*solve, "--rhs-variable", "f", "-x", write("lone.mat", save(u=x)), "-o", "lone.mat")["iterations"] == 0
    solves_to(x, *solve[1:], "-b", write("other", save(g=b, h=x)), "--rhs-variable", "g", "--precond", "amg",
              "--near-nullspace", write("modes", save(one=[1.0] * 7, t=2.0)), "--preconditioning-matrix", write("P", save(P=matrix)))
    refused(["solve", write("in", save(K=matrix, xy=places))], "xy (7 x 2)", "--rhs-variable")
    refused(["solve", write_matrix("a.mtx", matrix), "--rhs-variable", "f"], "no rhs")
    refused(["info", write("in", save(title="plate"))], "no numeric array")


add_test("MATLAB: the choice is clear, or lists the names", the_choice_is_clear_or_lists_the_names, mat)
add_test("Octave: the choice is clear, or lists the names", the_choice_is_clear_or_lists_the_names, e.octave)


@test
def octaves_other_types():
    write("in", "# name: D\n# type: diagonal matrix\n# rows: 2\n# columns: 2\n2\n3\n\n"
                "# name: c\n# type: cell\n# rows: 1\n# columns: 1\n# name: <cell-element>\n# type: scalar struct\n# ndims: 2\n 1 1\n"
                "# length: 1\n# name: K\n# type: scalar\n5\n\n"
                "# name: I\n# type: global int32 matrix\n# ndims: 2\n 2 2\n 1\n 3\n 2\n 4\n\n"
                "# name: cube\n# type: matrix\n# ndims: 3\n 1 1 2\n 1\n 1\n\n"
                "# name: r\n# type: double_range\n# base, limit, increment\n1 4 1\n\n"
                "# name: bad\n# type: float matrix\n# rows: 2\n# columns: 2\n 1 NaN\n 2 3\n\n"
                "# name: worse\n# type: matrix\n# rows: 1\n# columns: 2\n 1 two\n")
    refused(["info", "in", "--variable", "K"], "found D (2 x 2), I (2 x 2), r (1 x 4), bad (2 x 2), worse (1 x 2)")
    assert matrix_at("in", "--variable", "D") == {(0, 0): 2, (1, 1): 3}
    assert matrix_at("in", "--variable", "I") == {(0, 0): 1, (0, 1): 2, (1, 0): 3, (1, 1): 4}
    refused(["info", "in", "--variable", "bad"], "in:46:", "finite")
    refused(["info", "in", "--variable", "worse"], "in:53:", "'two'")
    refused(["info", "in", "--variable", "r"], "r(:)")


@test
def version_5_in_every_form():
    need_matio()
    for order, compress, n, is_complex in [("<", False, 3, False), (">", False, 17, True), (">", True, 40, False), ("<", True, 5, True)]:
        matrix, b, _ = system(n, n, is_complex)
        assert matrix_in(e.mat(order, compress, K=matrix)) == nonzeros(matrix_in(e.mat(order, compress, K=e.dense(matrix)))) == matrix
        assert vectors_in(e.mat(order, compress, f=b), rows=n) == b
    assert vectors_in(e.mat(f=[[1.0, 5.0], [2.0, 6.0], [3.0, 7.0], [255.0, 8.0]])) == [1, 2, 3, 255, 5, 6, 7, 8]
    os.mkdir("scratch")
    assert report("info", "-", stdin=gzip.compress(e.mat(K=REAL)), env={"TMPDIR": "scratch"})["nonzeros"] == 10
    assert os.listdir("scratch") == []
    assert "absent (TMPDIR)" in report("info", "-", stdin=e.mat(K=REAL), env={"TMPDIR": "absent"}, code=3)["message"]


def write_version_7_3(path, matrix, b):
    """Through matio, which alone among the tests' tools can write HDF5."""
    class Sparse(ctypes.Structure):
        _fields_ = (("nzmax", ctypes.c_uint32), ("ir", ctypes.c_void_p), ("nir", ctypes.c_uint32), ("jc", ctypes.c_void_p),
                    ("njc", ctypes.c_uint32), ("ndata", ctypes.c_uint32), ("data", ctypes.c_void_p))

    matio = ctypes.CDLL(os.environ.get("MATIO_LIBRARY") or ctypes.util.find_library("matio"))
    matio.Mat_CreateVer.restype = matio.Mat_VarCreate.restype = ctypes.c_void_p
    starts, rows, values = e.block_rows({(j, i): value for (i, j), value in matrix.items()}, 1, 1)
    arrays = [(kind * len(numbers))(*numbers) for kind, numbers in
              [(ctypes.c_uint32, rows), (ctypes.c_uint32, starts), (ctypes.c_double, values), (ctypes.c_double, b)]]
    sparse = Sparse(len(rows), ctypes.addressof(arrays[0]), len(rows), ctypes.addressof(arrays[1]), len(starts), len(rows), ctypes.addressof(arrays[2]))
    file = ctypes.c_void_p(matio.Mat_CreateVer(path.encode(), None, 0x200))
    for name, kind, columns, data in [(b"K", 5, len(b), sparse), (b"f", 6, 1, arrays[3])]:
        variable = matio.Mat_VarCreate(name, kind, 9, 2, (ctypes.c_size_t * 2)(len(b), columns), ctypes.byref(data), 1)
        assert matio.Mat_VarWrite(file, ctypes.c_void_p(variable), 1) == 0
    matio.Mat_Close(file)
    return path


@test
def version_7_3():
    need_matio()
    matrix, b, x = system(50, 2)
    solves_to(x, write_version_7_3("a.mat", matrix, b))
    assert b"\x89HDF" in read("a.mat") and matrix_in(gzip.compress(read("a.mat"))) == matrix
    for length in (100, 600, len(read("a.mat")) - 9):
        refused(["info", write("in", read("a.mat")[:length])], "cut short")
    assert matrix_at(write_version_7_3("b.mat", {**REAL, (3, 0): 9.0}, B)) == {**REAL, (3, 0): 9.0}


@test
def a_damaged_file_is_never_taken():
    need_matio()
    plain, packed = e.mat(K=REAL), e.mat(compress=True, K=ROWS)
    for content in (plain, packed):
        for length in range(len(content) - 1, 128, -23):
            refused(["info", write("in", content[:length])], "cut short")
    refused(["info", write("in", packed[:-1] + bytes([packed[-1] ^ 1]))], "damaged")
    refused(["info", write("in", e.mat(K=ROWS).replace(struct.pack("<2i", 4, 4), struct.pack("<2i", 40000, 40000)))], "damaged")
    refused(["info", write("in", plain.replace(struct.pack("<3i", 3, 2, 3), struct.pack("<3i", 3, 2, 4)))], "entry 10", "(4, 3)")
    bomb = zlib.compress(struct.pack("<II", 14, 2**31) + bytes(1000))
    refused(["info", write("in", plain[:128] + struct.pack("<II", 15, len(bomb)) + bomb)], "unpacks to more")


def elements(data):
    while data:
        length = struct.unpack("=II", data[:8])[1]
        yield data[8:8 + length]
        data = data[8 + length + -length % 8:]


@test
def what_is_written_follows_the_format():
    """Needs no matio."""
    report("solve", write_matrix("a.mtx", {(i, i): 1.0 for i in range(4)}), "-b", write_vectors("b.mtx", COMPLEX_B), "-o", "x.mat")
    assert read("x.mat")[124:128] == struct.pack("=HH", 0x100, 0x4D49)
    [x] = elements(read("x.mat")[128:])
    assert list(elements(x)) == [struct.pack("=2I", 0x806, 0), struct.pack("=2i", 4, 1), b"x", struct.pack("=4d", *B),
                                 struct.pack("=4d", *(value.imag for value in COMPLEX_B))]
    report("convert", write("in", "1 1 2.5\n1 3 -1\n2 1 7\n2 2 8\n2 3 9\n"), "a.mat")
    [a] = elements(read("a.mat")[128:])
    assert list(elements(a)) == [struct.pack("=2I", 5, 5), struct.pack("=2i", 2, 3), b"A", struct.pack("=5i", 0, 1, 1, 0, 1),
                                 struct.pack("=4i", 0, 2, 3, 5), struct.pack("=5d", 2.5, 7, 8, -1, 9)]


@test
def what_is_written_reads_back():
    need_matio()
    report("convert", write("in", e.octave(K=HERMITIAN, f=COMPLEX_B)), "a.mat")
    report("convert", "a.mat", "a.mtx", "--rhs", "b.mtx")
    assert matrix_at("a.mat") == HERMITIAN and read_vector("b.mtx") == COMPLEX_B
    report("convert", write("in", table(zip(B, B))), "b.mat.gz")
    assert vectors_in(read("b.mat.gz")) == B + B


main()
