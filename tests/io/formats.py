"""Every format gives the same matrix and vectors; what is ambiguous names its flag; what is damaged is refused."""
import ast
import gzip
import os
import random
import struct
import zipfile

from support import samples
from support.harness import add_test, distance, main, multiply, read, read_vector, refused, report, run, test, write
from support.reading import matrix_in, need_libarchive, vectors_in
from support.samples import HERMITIAN, MARKET, REAL, B, lower, market, petsc, petsc_vector, table, triplets


def reads_all(parser, cases, reader):
    if parser == "archives":
        need_libarchive()
    for content, wanted in cases[parser]:
        assert reader(content) == wanted, content


for name in samples.MATRICES:
    add_test(f"matrices: {name}", reads_all, name, samples.MATRICES, matrix_in)
    add_test(f"vectors: {name}", reads_all, name, samples.VECTORS, vectors_in)


@test
def stored_right_hand_sides_are_solved_and_converted():
    for content in (samples.harwell(REAL, "RUA", B), petsc(REAL) + petsc_vector(B)):
        assert report("solve", write("in", content), "-o", "x.mtx")["rhs"] == "stored"
        assert distance(multiply(REAL, read_vector("x.mtx")), B) < 1e-12
        assert report("solve", "in", "-b", "ones")["rhs"] == "ones"
        assert "--rhs" in run("convert", "in", "a.mtx").stderr
        report("convert", "in", "a.petsc", "--rhs", "b.mtx")
        assert read_vector("b.mtx") == B and read("a.petsc") == petsc(REAL) + petsc_vector(B)
    refused(["convert", "a.mtx", "c.mtx", "--rhs", "d.mtx"], "no right-hand side")


@test
def what_is_ambiguous_names_the_flag_that_settles_it():
    diagonal = {(0, 0): 5, (1, 1): 7, (2, 2): 2}
    small = {(1, 1): 3, (0, 1): 1, (1, 0): 1, (0, 0): 3}
    for content, flag, value, wanted in [
            (market(REAL, "symmetric"), "--triangle", "full", REAL),
            (market({**REAL, (0, 1): 9.0}, "symmetric"), "--triangle", "lower", REAL),
            (market(lower(REAL), "symmetric", base=0), "--index-base", "0", REAL),
            ("2 1 1\n1 2 1\n1 1 2\n", "--format", "table", {(i, j): 1 + (i == j) for i in range(3) for j in range(3)}),
            ("2 1 1\n1 2 1\n1 1 2\n", "--format", "triplets", {(1, 0): 1, (0, 1): 1, (0, 0): 2}),
            ("1 0 0\n1 4 1\n0 0 1\n", "--format", "table", {(0, 0): 1, (1, 0): 1, (1, 1): 4, (1, 2): 1, (2, 2): 1}),
            ("0,1,2\n1,0,2\n", "--format", "triplets", {(0, 1): 2, (1, 0): 2}),
            (triplets(small), "--format", "triplets", small),
            ("4 4 3\n" + triplets(diagonal), "--format", "sized-triplets", diagonal),
            ("1 1 1,250\n2 2 3\n", "--decimal", "comma", {(0, 0): 1.25, (1, 1): 3}),
            (petsc(HERMITIAN, "i", "f"), "--format", "petsc-single", HERMITIAN)]:
        refused(["info", write("in", content)], flag, value)
        assert matrix_in(content, flag, value) == wanted
    for content, flag, value, wanted in [
            ("1,5\n2,25\n3,5\n4,5\n", "--decimal", "comma", [1.5, 2.25, 3.5, 4.5]),
            ("7,5\n2,25\n3,5\n4,5\n", "--decimal", "point", [7, 2, 3, 4, 5, 25, 5, 5]),
            ("7,234.5\n2,000.25\n3,100.5\n1,999.5\n", "--decimal", "point", [7, 2, 3, 1, 234.5, 0.25, 100.5, 999.5]),
            (table(zip(range(4), B, B)), "--format", "table", [0, 1, 2, 3] + B + B),
            (table(enumerate(B, 1)), "--format", "triplets", B),
            (table(enumerate(B, 1)), "--format", "table", [1, 2, 3, 4] + B),
            ("i,v\n2,0.5\n", "--index-base", "1", [0, 0.5, 0, 0])]:
        refused(["solve", write("a.mtx", MARKET), "-b", write("in", content)], flag)
        assert vectors_in(content, flag, value) == wanted


@test
def one_unmarked_triangle_is_mirrored_on_request():
    for content in (triplets(lower(HERMITIAN)), market(lower(HERMITIAN)), petsc(lower(HERMITIAN))):
        refused(["solve", write("in", content)], "--triangle lower")
        refused(["solve", "in", "--triangle", "upper"], "only the lower")
        assert matrix_in(content, "--triangle", "lower") == HERMITIAN


@test
def slips_are_refused_with_the_line():
    csv, boeing = samples.CSV, samples.harwell(REAL, "RUA")
    for content, *words in [(csv.replace("1,1,4.0", "1,1,four"), "in:1:", "'four'"),
                            (csv.replace("2,2,5.0", "2,,5.0"), "in:4:", "empty"),
                            (csv.replace("2,2,5.0", "2,2.5,5.0"), "in:4:", "a column", "'2.5'"),
                            (csv.replace("2,2,5.0", "2,2,5,0"), "in:4:", "end of the line"),
                            (csv.replace("-2.0", "(2.0)"), "in:5:", "'(2.0)'"),
                            ("row,col,value\n1,1,\n2,2,\n", "in:2:", "a number"),
                            (MARKET.replace("Market", "Markt"), "in:1:", "%%MatrixMarket"),
                            ("1.234,5\n2.000,25\n999,5\n", "in:1:", "thousands"),
                            (",1.5\n2.5,3.5\n", "in:1:", "empty"),
                            ("# nnz: 10\n" + triplets(REAL) + "# name: b\n1 1 7\n", "in:13:", "more than 10"),
                            ("".join(f"{k},{line}\n" for k, line in enumerate(csv.splitlines())), "in:1:", "line number"),
                            (csv + "Total,,19.25\n", "in:11:", "'Total'"),
                            (triplets(REAL).replace("5.0", "1,005.0"), "in:4:", "'1,005.0'"),
                            (triplets(REAL).replace("5.0", "1,005"), "in:4:", "thousands"),
                            (triplets(REAL).replace("1 1 4.0", "1 1"), "in:1:", "3 numbers"),
                            ("4 4 11\n" + triplets(REAL), "in:1:", "--format"),
                            (table(samples.ROWS).replace(" 6.25", ""), "in:3:", "a number"),
                            (boeing.replace("   4\n 4.0", "   5\n 4.0"), "a row from 1 to 4", "'5'"),
                            (boeing.replace("  1  3  6", "  1  7  6"), "in:5:", "pointers"),
                            (boeing.replace("(3I4)", "(3X4)"), "in:4:", "Fortran format"),
                            (samples.npy(B, "<f8", (2**40,)), "bytes", "found 32"),
                            (samples.npy(b"\0" * 8, "|O", (1,)), "'|O'"),
                            (b"\x89HDF\r\n", "HDF5"),
                            (b"\x7fELF\0\0\0", "zero byte")]:
        refused(["info", write("in", content)], *words)


@test
def a_file_that_is_cut_short_is_never_taken():
    for content in (petsc(REAL), samples.npy(B), gzip.compress(MARKET.encode()), samples.ELEMENTS[:-8].encode()):
        for length in range(len(content) - 1, len(content) // 2, -12 if len(content) < 300 else -47):
            refused(["info", write("in", content[:length])])
    refused(["info", write("in", petsc(REAL)[:-40])], "cut short")


@test
def archives_must_be_whole_and_hold_one_matrix():
    need_libarchive()
    for content, _ in samples.MATRICES["archives"][:4]:
        refused(["info", write("in", content[:-5])], "cut short")
    members = samples.npz_members(REAL, "csr")
    stored = samples.zipped(members, zipfile.ZIP_STORED)
    for content, *words in [(samples.tarred({"a.mtx": MARKET, "c.mtx": MARKET}), "'a.mtx'", "c.mtx"),
                            (samples.tarred({"a.mtx": MARKET.replace("5.0", "five")}), "in(a.mtx):5:"),
                            (samples.zipped({"[Content_Types].xml": ""}), "spreadsheet"),
                            (stored.replace(struct.pack("<d", 6.25), struct.pack("<d", 7.25)), "damaged"),
                            (samples.zipped({**members, "format.npy": samples.npy(b"lil", "|S3", ())}), "'lil'", "tocsr"),
                            (samples.zipped({**members, "shape.npy": samples.npy([4, 3], "<i8")}), "entry 8", "4 x 3"),
                            (samples.zipped({**members, "indptr.npy": samples.npy([0, 5, 2, 8, 10], "<i8")}), "indptr")]:
        refused(["info", write("in", content)], *words)


@test
def limits_are_refused_at_once():
    refused(["info", write("in", "2000000000 2000000000 1.5\n1 1 1.5\n")], "too many")
    refused(["info", write("in", gzip.compress(b"1" * 2**20) * 200)], "in:1:", "64 MiB")
    refused(["info", write("in", gzip.compress(samples.npy(B)) + gzip.compress(bytes(2**24)) * 200)], "unpacks to more")
    refused(["info", write("in", gzip.compress(b"words\n" * 2**20) * 100)], "first MiB")
    nested = MARKET.encode()
    for _ in range(6):
        nested = gzip.compress(nested)
    refused(["info", write("in", nested)], "times over")


def random_matrix(rng, n, count):
    return {(rng.randrange(n), rng.randrange(n)): rng.choice([rng.uniform(-1, 1) * 10.0 ** rng.randrange(-320, 308), 1 / 3, 7.0])
            for _ in range(count)} | {(0, 0): 0.1, (n - 1, n - 1): 5e-324}


@test
def convert_keeps_every_bit():
    rng = random.Random(4)
    general = random_matrix(rng, 3000, 24000)
    half = {place: complex(value, rng.random() * (place[0] != place[1])) for place, value in lower(general).items()}
    hermitian = {**{(j, i): value.conjugate() for (i, j), value in half.items()}, **half}
    for matrix, symmetry in [(general, b"general"), (hermitian, b"hermitian")]:
        write("start", "row col value imag\n"[:None if matrix is hermitian else 13] + "\n" + triplets(matrix))
        for extension in ["mtx", "petsc", "MTX.gz"] + ["npz"] * (os.environ.get("WITH_LIBARCHIVE") != "no"):
            report("convert", "start", f"a.{extension}")
            assert matrix_in(read(f"a.{extension}")) == matrix, extension
        assert read("a.mtx").split()[4] == symmetry and gzip.decompress(read("a.MTX.gz")) == read("a.mtx")
    refused(["convert", "start", "a.dat"], ".mtx, .mat, .petsc or .npz")
    refused(["convert", "start"], "OUT")


@test
def convert_writes_what_scipy_saves():
    need_libarchive()
    report("convert", write("in", MARKET), "a.npz")
    starts, columns, values = samples.compressed(REAL)
    with zipfile.ZipFile("a.npz") as archive:
        for name, descr, shape, data in [("format", "|S3", (), b"csr"), ("shape", "<i8", (2,), struct.pack("<2q", 4, 4)),
                                         ("indptr", "<i8", (5,), struct.pack("<5q", *starts)),
                                         ("indices", "<i4", (10,), struct.pack("<10i", *columns)),
                                         ("data", "<f8", (10,), struct.pack("<10d", *values))]:
            member = archive.read(f"{name}.npy")
            start = 10 + struct.unpack("<H", member[8:10])[0]
            assert ast.literal_eval(member[10:start].decode()) == {"descr": descr, "fortran_order": False, "shape": shape}
            assert member[start:] == data


@test
def convert_takes_vectors_and_gives_coordinates():
    report("convert", write("in", table(zip(B))), "b.petsc")
    assert read("b.petsc") == petsc_vector(B)
    report("convert", "gen:elasticity:2", "a.mtx", "--coordinates", "nodes.txt")
    assert read("nodes.txt").decode() == table((1.0 + x, 0.0 + y, 0.0 + z) for z in (0, 1) for y in (0, 1) for x in (0, 1))


main()
