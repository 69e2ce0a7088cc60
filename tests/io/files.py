"""Files are read as they are meant, or refused with the line; outputs read back exactly."""
import ast
import gzip
import os
import resource
import struct

from support.harness import chain, distance, main, multiply, read, read_vector, refused, report, run, test, write, write_matrix, write_vectors

REAL = {(0, 0): 4, (1, 1): 5, (2, 2): 6, (1, 0): 1, (0, 1): 1, (2, 1): -2, (1, 2): -2}
HERMITIAN = {**REAL, (1, 0): 1 + 2j, (0, 1): 1 - 2j}
LOWER = "coordinate real symmetric\n3 3 5\n1 1 4\n2 1 1\n2 2 5\n3 2 -2\n3 3 6\n"
BANNER = "%%MatrixMarket matrix "


def reads_as(matrix, content, name="a.mtx", **more):
    b = [1.0, -2.0, 0.5]
    report("solve", write(name, content), "-b", write_vectors("b.mtx", b), "-o", "x.mtx", **more)
    assert distance(multiply(matrix, read_vector("x.mtx")), b) < 1e-12, content


@test
def every_layout_field_and_symmetry():
    for text in [LOWER,
                 "coordinate integer symmetric\n3 3 5\n3 3 6\n1 2 1\n2 3 -2\n1 1 4\n2 2 5\n",
                 "coordinate real general\n3 3 8\n3 3 6\n2 3 -2\n3 2 -2\n1 2 1\n2 2 2.5\n2 1 1\n1 1 4\n2 2 .25e1\n",
                 "array real general\n3 3\n4\n1\n0\n1\n5\n-2\n0\n-2\n6\n",
                 "array integer symmetric\n3 3\n4\n1\n0\n5\n-2\n6\n"]:
        reads_as(REAL, BANNER + text)
    for text in ["coordinate complex hermitian\n3 3 5\n1 1 4 0\n2 1 1 2\n2 2 5 0\n3 2 -2 0\n3 3 6 0\n",
                 "coordinate complex hermitian\n3 3 5\n1 1 4 0\n1 2 1 -2\n2 2 5 0\n2 3 -2 0\n3 3 6 0\n",
                 "array complex hermitian\n3 3\n4 0\n1 2\n0 0\n5 0\n-2 0\n6 0\n",
                 "array complex general\n3 3\n4 0\n1 2\n0 0\n1 -2\n5 0\n-2 0\n0 0\n-2 0\n6 0\n"]:
        reads_as(HERMITIAN, BANNER + text)


@test
def gzip_pipes_and_ways_of_typing():
    text = BANNER + LOWER
    reads_as(REAL, gzip.compress(text.encode()), "no_extension")
    reads_as(REAL, "", "-", stdin=gzip.compress(text.encode()))
    for variant in [text.replace("\n", "\r\n"), text.replace("\n", "\r"), text.upper(), "\ufeff" + text, text.rstrip(),
                    text.replace(" ", " \t"), text.replace("\n", "\n\n% a comment\n  ")]:
        reads_as(REAL, variant)


@test
def a_file_longer_than_the_buffer():
    text = read(write_matrix("a.mtx", chain(60000, 2.25))).replace(b"\n", b"\r\n")
    answer = report("info", write("a.mtx", text))
    assert answer["nonzeros"] == 179998 and abs(answer["frobenius_norm"] ** 2 - (60000 * 2.25**2 + 119998)) < 1e-4
    refused(["info", write("a.mtx", text + b"1 1 1")], "a.mtx:180001:")
    lines = text.split(b"\n")
    lines[170000], lines[90000] = b"1 1 ?", lines[90000].replace(b".0", b",0")
    refused(["info", write("a.mtx", b"\n".join(lines))], "a.mtx:90001:", "decimal point")


@test
def malformed_files_are_refused_with_the_line():
    text = BANNER + LOWER
    for old, new, *words in [(text, "", "empty"),
                             ("matrix ", "tensor ", ":1:", "tensor"),
                             ("real", "quaternion", ":1:", "real|", "quaternion"),
                             ("3 3 5", "3 4 5", ":2:", "square"),
                             ("3 3 5", "3 3", ":2:", "entries"),
                             ("3 3 5", "3 3 9999999999999", "9999999999999 entries", "only 5"),
                             ("3 3 5", "3 3 4", ":7:", "more than 4"),
                             ("3 3 5", "2000000000 2000000000 5", "too many"),
                             ("2 1 1", "4 1 1", ":4:", "from 1 to 3", "'4'"),
                             ("2 1 1", "2 0 1", ":4:", "1-based"),
                             ("2 1 1", "2 1", ":4:", "a number"),
                             ("2 1 1", "2 1 1x", ":4:", "'1x'"),
                             ("2 1 1", "2 1 1 7", ":4:", "end of the line"),
                             ("2 1 1", "2 1 nan", ":4:", "finite"),
                             ("2 1 1", "2 1 1e999", ":4:", "finite"),
                             ("2 1 1", "2 1 1\0", ":4:", "zero byte"),
                             ("2 1 1", "2 1 " + "1" * 2**26, ":4:", "less than"),
                             ("3 2 -2", "1 2 1", "(2, 1) and (1, 2)", "--triangle"),
                             ("real", "complex", ":3:", "imaginary")]:
        refused(["info", write("a.mtx", text.replace(old, new))], "a.mtx", *words)
    refused(["info", write("a.gz", gzip.compress(text.encode())[:-6])], "cut short")
    refused(["info", "absent.mtx"], "absent.mtx", "No such file")
    refused(["info", "."], "directory")
    refused(["solve", write("a.mtx", text.replace("3 2 -2\n3 3 6", "3 3 1e308\n3 3 1e308"))], "(3, 3)", "not finite")


@test
def info_describes_what_cannot_be_solved():
    answer = report("info", write("a.mtx", BANNER + "coordinate pattern general\n2 3 3\n1 1\n1 3\n1 2\n"))
    assert answer.pop("bytes_per_nonzero") > 0 and sum(answer.pop("encodings").values()) == 3
    assert answer == {"rows": 2, "cols": 3, "nonzeros": 3, "frobenius_norm": 3**0.5, "min_row_length": 0, "max_row_length": 3,
                      "min_diagonal": 0, "max_diagonal": 1, "rhs_columns": 0, "dofs_per_node": 0,
                      "field": "pattern", "symmetric": False}
    refused(["solve", "a.mtx"], "square")
    answer = report("info", write("a.mtx", BANNER + "array real skew-symmetric\n3 3\n3e200\n0\n4e200\n"))
    assert answer["nonzeros"] == 4 and abs(answer["frobenius_norm"] / 50**0.5 / 1e200 - 1) < 1e-15


@test
def right_hand_sides_must_fit():
    write_matrix("a.mtx", REAL)
    refused(["solve", "a.mtx", "-b", write_vectors("b.mtx", [1.0, 2.0])], "b.mtx", "3 rows", "2 x 1")
    refused(["solve", "a.mtx", "-x", write_vectors("g.mtx", [1.0] * 3, [2.0] * 3)], "g.mtx", "one guess")
    report("solve", "a.mtx", "-b", write_vectors("b.mtx", [1j], [2.0], [3.0]), "-o", "x.mtx")
    assert distance(multiply(REAL, read_vector("x.mtx")), [1j, 2, 3]) < 1e-12


def unpack_doubles(data, order, is_complex):
    reals = struct.unpack(f"{order}{len(data) // 8}d", data)
    return [complex(*pair) for pair in zip(reals[::2], reals[1::2])] if is_complex else list(reals)


@test
def every_output_format_holds_the_same_numbers():
    for matrix, size in [(REAL, 8), (HERMITIAN, 16)]:
        system = ["solve", write_matrix("a.mtx", matrix), "-b", write_vectors("b.mtx", [1.0, 2.0, 3.0], [0.1, 0.0, 1e-9])]
        for extension in ("mtx", "txt", "csv", "npy", "petsc"):
            report(*system, "-o", f"x.{extension}")
        x = read_vector("x.mtx")
        for name, separator in [("x.txt", " "), ("x.csv", ",")]:
            rows = [[complex(word) for word in line.split(separator)] for line in read(name).decode().splitlines()]
            assert [value for column in zip(*rows) for value in column] == x
        data = read("x.npy")
        start = 10 + struct.unpack("<H", data[8:10])[0]
        assert data[:8] == b"\x93NUMPY\1\0" and unpack_doubles(data[start:], "=", size == 16) == x
        header = ast.literal_eval(data[10:start].decode())
        assert (header["descr"][1:], header["fortran_order"], header["shape"]) == ("f8" if size == 8 else "c16", True, (3, 2))
        data, length = read("x.petsc"), 8 + 3 * size
        assert data[:8] == data[length:length + 8] == struct.pack(">ii", 1211214, 3)
        assert unpack_doubles(data[8:length] + data[length + 8:], ">", size == 16) == x
        for extension in ("mtx", "txt", "csv", "npy", "petsc"):
            assert report(*system, "-x", f"x.{extension}", "-o", "y.mtx")["iterations"] == 0 and read_vector("y.mtx") == x


@test
def a_failed_write_leaves_the_old_file():
    refused(["solve", "gen:poisson5:4", "-o", "absent/x.mtx"], "absent/x.mtx")
    report("solve", "gen:poisson5:300", "--iterations", "1")  # so that StarPU's own files exist
    assert "No space" in report("solve", "gen:poisson5:4", "-o", "/dev/full", code=3)["message"]
    os.symlink("/dev/full", "full.mtx.gz")
    assert "No space" in report("convert", "gen:poisson5:30", "full.mtx.gz", code=3)["message"]
    os.remove("full.mtx.gz")
    write("x.mtx", "old")
    done = run("solve", "gen:poisson5:300", "--iterations", "1", "-o", "x.mtx",
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500000, 500000)))
    assert done.returncode == 3 and "x.mtx" in done.stderr
    assert read("x.mtx") == b"old" and os.listdir() == ["x.mtx"]


@test
def links_and_pipes_are_written_through():
    os.symlink(write("real.mtx", "old"), "link.mtx")
    report("solve", "gen:poisson5:2", "-o", "link.mtx")
    assert os.path.islink("link.mtx")
    assert run("solve", "gen:poisson5:2", "-o", "/dev/stdout", "--quiet").stdout == read("real.mtx")


main()
