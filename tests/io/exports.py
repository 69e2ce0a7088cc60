"""What Abaqus, hypre, AmgX, PETSc, FreeFEM, MFEM, deal.II and SciPy write."""
import gzip
import json
import os
import random
import re
import struct

from support import exports as e
from support.harness import SOURCE, STARCG, add_test, distance, launch, main, read, read_vector, refused, report, run, test, write, write_vectors
from support.reading import identity, matrix_at, matrix_in, need_libarchive, need_matio, nonzeros, solves_to, system, vectors_at, vectors_in
from support.samples import HERMITIAN, REAL, B, lower, market, npy, petsc, petsc_vector, table, wrapped, zipped


def upper(matrix):
    return {(i, j): value for (i, j), value in matrix.items() if i <= j}


def write_parts(stem, parts):
    for rank, part in enumerate(parts):
        write(f"{stem}.{rank:05}", part)
    return f"{stem}.00000"


# Each writes the matrix of a system, and says whether it takes a complex one.
WRITERS = {
    "Abaqus, lower": (lambda a: e.abaqus(lower(a), [(5 * (i // 3) - 5, i % 3 + 1) for i in range(e.size(a))]), False),
    "Abaqus, upper": (lambda a: e.abaqus(upper(a), [(i + 1, 11) for i in range(e.size(a))]), False),
    "Abaqus, both triangles": (lambda a: e.abaqus(a, [(i // 2 + 1, i % 2 + 1) for i in range(e.size(a))]), False),
    "hypre": (lambda a: e.hypre(a, [0, e.size(a)])[0], False),
    "hypre, from 1": (lambda a: e.hypre(a, [0, e.size(a)], 1)[0], False),
    "AmgX": (lambda a: e.amgx(a, [1.0] * e.size(a), base=0), True),
    "AmgX, blocks and diagonal": (lambda a: e.amgx(a, block=3, diagonal=True), True),
    "PETSc, default": (e.petsc_view, True),
    "PETSc, SBAIJ": (lambda a: e.petsc_view(e.upper_blocks(a, 2), "mpisbaij"), False),
    "PETSc, MATLAB": (e.petsc_matlab, True),
    "FreeFEM": (e.freefem, True),
    "FreeFEM, half from 1": (lambda a: e.freefem(lower(a), 1, 1), False),
    "FreeFEM, Morse": (lambda a: e.freefem_morse(lower(a), 1), False),
    "MFEM, Print": (e.mfem_rows, False),
    "MFEM, dense": (e.mfem_dense, False),
    "MFEM, PrintMatlab": (e.mfem_matlab, False),
    "MFEM, old PrintMatlab": (lambda a: e.mfem_matlab(a, False), False),
    "MFEM, PrintCSR": (lambda a: e.mfem_csr(a, 1), False),
    "MFEM, PrintCSR2": (lambda a: e.mfem_csr(a, 0), False),
    "deal.II": (e.dealii, True),
    "deal.II, across": (lambda a: e.dealii(a, True), True),
    "deal.II, arrays": (e.dealii_arrays, False),
    "Octave": (lambda a: e.octave(K=a), True),
    "Octave, full": (lambda a: e.octave(K=e.dense(a)), True),
}


def saved_again(text):
    """Forms that must be read alike."""
    return [text.replace("\n", "\r\n"), text.replace("\n", "\r"), text.upper(), text.lower(), text.replace("\n", "\n \n\n"),
            "Stiffness of the plate\n\n" + text, text.replace(" ", "\t"), "\ufeff" + text.rstrip(), text.encode("utf-16"),
            gzip.compress(text.encode())]


def reads_any_matrix(writer, takes_complex):
    for n, is_complex in [(6, False), (12, takes_complex), (270, False)]:
        matrix = system(n, n, is_complex)[0]
        assert nonzeros(matrix_in(writer(matrix))) == matrix, n


def is_never_misread(writer, _):
    matrix = system(6, 0)[0]
    text = writer(matrix)
    report("convert", write("in", text), "first.mtx")
    doubtful = [text.replace(" ", ","), text.replace(" ", ";"), text.replace(",", ";"), text.replace(".", ",")]
    for variant in saved_again(text) + doubtful:
        done = run("convert", write("in", variant), "again.mtx")
        assert (read("again.mtx") == read("first.mtx") if done.returncode == 0 else variant in doubtful and "in:" in done.stderr), (variant, done.stderr)
    lines = text.splitlines(keepends=True)
    last = max(at for at, line in enumerate(lines) if "." in line)
    for slip in (lines[last].replace(".", "x", 1), "#REF! " + lines[last], "some words\n" + lines[last]):
        if last > 0:
            refused(["info", write("in", "".join([*lines[:last], slip, *lines[last + 1:]]))], f"in:{last + 1}:")


for title, arguments in WRITERS.items():
    add_test(f"{title}: known values", reads_any_matrix, *arguments)
    add_test(f"{title}: saved again or with a slip", is_never_misread, *arguments)


@test
def vectors_of_each_program():
    for is_complex in (False, True):
        b = system(13, 1, is_complex)[1]
        texts = [e.petsc_vector_view(b, [0, 5, 5, 13]), e.petsc_vector_view(b, [0, 13], True), e.petsc_matlab_vector(b),
                 e.freefem_vector(b), e.octave(f=b), e.octave(f=[b]), wrapped(e.streamed(b), 8)]
        for text in texts + ([] if is_complex else [*e.hypre_vector(b, [0, 13], 1)]):
            for variant in [text] + ([] if is_complex else saved_again(text)[:7]):
                report("convert", write("in", variant), "b.npy", *["--format", "wrapped"] * (text == texts[-1]))
                assert read("b.npy").endswith(npy(b, "<c16" if is_complex else "<f8")[-13 * 8:]), variant
            assert vectors_in(text, rows=13) == b, text
    assert vectors_in("** Assembled nodal loads\n*CLOAD, REAL\n3 1.5\n1 -2.0\n") == [-2, 0, 1.5, 0]


@test
def abaqus_loads_and_unknowns_follow_the_labels():
    matrix, b, x = system(11, 2)
    labels = [(-2, 1), (-1, 4), *((node, dof) for node in (3, 70, 1000001) for dof in (1, 2, 6))]
    entries = list(lower(matrix).items())
    random.Random(3).shuffle(entries)
    write("K.mtx", "*MATRIX INPUT, NAME=K\n" + e.abaqus({(place[::-1] if sum(place) % 2 else place): value for place, value in entries}, labels))
    loads = e.abaqus_loads(b[::-1], labels[::-1])
    for text in (loads, loads.lower().replace("\n", "\r\n\r\n"), loads.split("\n", 2)[2], table(zip(b))):
        solves_to(x, "K.mtx", "-b", write("f", text), "--unknowns", "u.csv")
    assert read("u.csv").decode() == table(((float(node), float(dof)) for node, dof in labels), ",")
    cases = f"*LOAD CASE, NAME=A\n{loads}*END LOAD CASE\n*LOAD CASE, NAME=B\n{e.abaqus_loads(b, labels, 'IMAGINARY')}*END LOAD CASE\n"
    solves_to(x + [1j * value for value in x], "K.mtx", "-b", write("f", cases))
    for text, *words in [(loads + "70,3, 1.0\n", "f:14:", "that the matrix has"), (loads + loads, "f:15:", "*LOAD CASE"),
                         (loads.replace("REAL", "AMPLITUDE=UP"), "f:2:", "AMPLITUDE"), (loads + "3,1, 1,5\n", "f:14:"),
                         ("*CLOAD, REAL\n3 1.5\n", "f:2:", "a node")]:
        refused(["solve", "K.mtx", "-b", write("f", text)], *words)
    refused(["solve", identity(11), "-b", write("f", loads)], "f:3:", "MATRIX INPUT")
    refused(["solve", "K.mtx", "--unknowns", "K.mtx"], "would overwrite")
    refused(["solve", "identity.mtx", "--unknowns", "v.csv"], "Abaqus")
    report("convert", write("f", e.abaqus_loads([2.0, 0.0, 1.0], [(9, 1), (9, 2), (4, 3)])), "f.mtx", "--unknowns", "u.txt")
    assert read("u.txt") == b"4.0 3.0\n9.0 1.0\n" and read("f.mtx").endswith(b"2 1 2\n1 1 1\n2 1 2\n")


@test
def abaqus_is_told_from_a_table():
    five = "1 1 1 1 4\n2 1 1 1 1\n2 1 2 1 5\n3 1 2 1 2\n3 1 3 1 6\n"
    chain = {(0, 0): 4, (1, 0): 1, (0, 1): 1, (1, 1): 5, (2, 1): 2, (1, 2): 2, (2, 2): 6}
    refused(["info", write("in", five)], "--format abaqus", "--format table")
    assert matrix_in(five, "--format", "abaqus") == matrix_in(five.replace("\n", ".0\n")) == chain
    assert len(matrix_in(five, "--format", "table")) == 25
    assert len(matrix_in(table([[1 + 4 * (i == j) for j in range(5)] for i in range(5)]))) == 25
    assert matrix_in("1 1 1,1 2,5\n2 2 2,2 0,5\n") == {(0, 0): 1.1 + 2.5j, (1, 1): 2.2 + 0.5j}
    assert matrix_in("1,1, 1,1, 2.0\n1,2, 1,1, 3.0\n") == {(0, 0): 2, (1, 0): 3, (0, 1): 3}
    refused(["info", write("in", "*MATRIX INPUT, SCALE FACTOR=2\n1,1, 1,1, 2.0\n")], "SCALE FACTOR")


@test
def the_unknowns_of_a_node_reach_multigrid():
    report("convert", "gen:elasticity:7", "K.petsc")
    matrix = matrix_at("K.petsc")
    labels = [(i // 3 + 1, i % 3 + 1) for i in range(e.size(matrix))]

    def levels(*arguments):
        answer = report("solve", *arguments, "--precond", "amg", "--device", "cpu")
        return answer["levels"], answer["iterations"]

    by_nodes = levels("K.petsc", "--dofs-per-node", "3")
    assert by_nodes == levels("K.petsc") != levels(write("K.mtx", e.abaqus(matrix, labels)), "--dofs-per-node", "1")
    assert by_nodes == levels("K.mtx") == levels(write("A.mtx", e.amgx(matrix, block=3)))
    assert report("info", "K.mtx")["dofs_per_node"] == 3
    write("K.mtx", e.abaqus(matrix, [*labels[:-1], (labels[-1][0] + 1, 3)]))
    modes = write_vectors("modes.mtx", *([float(dof == kind) for _, dof in labels] for kind in (1, 2, 3)))
    assert report("info", "K.mtx")["dofs_per_node"] == 0 and levels("K.mtx") == levels("K.petsc", "--near-nullspace", modes)


@test
def hypre_has_a_file_for_each_rank():
    matrix, b, x = system(40, 4)
    for stem, cuts, base in [("two", [0, 17, 40], 0), ("gaps", [0, 0, 9, 9, 39, 40, 40], 1), ("many", [*range(0, 39, 3), 40], 0)]:
        first = write_parts(f"{stem}.A", e.hypre(matrix, cuts, base))
        solves_to(x, first, "-b", write_parts(f"{stem}.b", e.hypre_vector(b, cuts, base)), "--format", "triplets")
        solves_to(x, f"{stem}.A", "-b", f"{stem}.b")
    for rank, part in enumerate(e.hypre(matrix, [0, 30, 40])):
        write(f"packed.{rank:05}.gz", gzip.compress(part.encode()))
    assert matrix_at("packed.00000.gz") == matrix
    old = ["40\n0 17\n" + read("two.b.00000").decode().split("\n", 1)[1], "40\n17 40\n" + read("two.b.00001").decode().split("\n", 1)[1]]
    assert vectors_at(write_parts("old", old), rows=40) == b
    for rank, values in enumerate([b[:3], [], b[3:]]):
        write(f"par.{rank}", wrapped([len(values), *values], 1))
    write("par.INFO.0", "40\n0\n3\n")
    assert vectors_at("par.0", rows=40) == b
    refused(["info", "two.A.00001"], "two.A.00000")
    write("two.A.00002", read("many.A.00002"))
    refused(["info", "two.A"], "two.A.00002:1:", "another run")
    for name in ("many.A.00005", "many.b.00012"):
        os.remove(name)
    refused(["info", "many.A"], "no many.A.00005")
    refused(["solve", "gaps.A", "-b", "many.b"], "no many.b.00012")
    refused(["info", write("in", e.hypre(matrix, [0, 17, 40])[0])], ".00001")
    refused(["info", write("in", e.hypre(REAL, [0, 4])[0] + "4 0 1.5\n")], "in:12:", "a row from 0 to 3")
    assert matrix_in("1 1\n1 3.5\n") == {(0, 0): 1, (0, 1): 1, (1, 0): 1, (1, 1): 3.5}
    assert vectors_in("0,5\n0,25e1\n1,5e0\n2,5e0\n") == [0.5, 2.5, 1.5, 2.5]


@test
def amgx_systems_hold_their_vectors():
    for is_complex, block, diagonal in [(False, 1, False), (False, 1, True), (False, 4, True), (True, 2, True)]:
        matrix, b, x = system(12, block, is_complex)
        files = [e.amgx(matrix, b, x, block, diagonal, lengths) for lengths in (False, True)]
        for content in files + ([] if is_complex else [e.amgx_binary(matrix, b, x, block, diagonal)]):
            assert solves_to(x, write("in", content))["iterations"] > 0
            assert solves_to(x, "in", "-b", "in", "-x", "in")["iterations"] == 0
    text = e.amgx(REAL, B)
    refused(["solve", write("in", text), "-x", "in"], "a solution")
    refused(["info", write("in", text + "1\n2\n")], "in:20:", "4 numbers", "found 7")
    refused(["info", write("in", text.replace("\n4\n", "\n5\n"))], "in:18:")
    refused(["info", write("in", e.amgx_binary(REAL, B)[:-1])], "cut short")
    assert matrix_in(text[:text.index("\n4\n")]) == REAL
    refused(["solve", "in"], "in:13:", "found 0")


@test
def a_matrix_and_its_vector_in_one_file():
    matrix, b, x = system(9, 5)
    for text in (e.petsc_view(matrix) + e.petsc_vector_view(b, [0, 4, 9]), e.petsc_matlab_vector(b) + e.petsc_matlab(matrix),
                 "Mat Object: 1 MPI process\n  type: seqdense\n" + table(e.dense(matrix)) + e.petsc_vector_view(b, [0, 9]),
                 e.petsc_view(matrix).split("\n", 2)[2] + e.petsc_vector_view(b, [0, 9]), e.freefem(matrix) + "\n" + e.freefem_vector(b)):
        assert solves_to(x, write("in", text))["rhs"] == "stored"
    write("in", e.petsc_view(matrix) + e.petsc_view(REAL, name="P") + e.petsc_vector_view(x, [0, 9]) + e.petsc_matlab_vector(b, "load"))
    refused(["solve", "in"], "Mat1 (9 x 9), P (4 x 4)", "--variable")
    refused(["solve", "in", "--variable", "Mat1"], "Vec3 (9 x 1), load (9 x 1)", "--rhs-variable")
    solves_to(x, "in", "--variable", "Mat1", "--rhs-variable", "load")


@test
def lost_lines_are_noticed():
    for text in (e.petsc_matlab(REAL), e.petsc_view(REAL), e.freefem(REAL), e.mfem_matlab(REAL, False), e.mfem_dense(system(6, 0)[0]),
                 e.octave(K=REAL), e.octave(K=e.dense(REAL)), e.amgx(REAL, B), e.hypre_vector(B, [0, 4])[0]):
        lines = text.strip().splitlines(keepends=True)
        refused(["info", write("in", "".join(lines[:-3] + lines[-2:]))], "in:")
    refused(["info", write("in", e.petsc_matlab_vector(B)[:-3])], "cut short")


@test
def petscs_block_triangle_names_its_flag():
    for block, is_complex in [(2, False), (3, False), (6, True)]:
        matrix, b, x = system(18, block, is_complex)
        starts, columns, values = e.block_rows(e.upper_blocks(matrix, block), 1, 1)
        lengths = [end - first for first, end in zip(starts, starts[1:])]
        write("in", struct.pack(f">{22 + len(columns)}i", 1211216, 18, 18, len(columns), *lengths, *columns)
              + petsc_vector(values)[8:] + petsc_vector(b))
        for method in ("cg", "auto"):
            refused(["solve", "in", "--method", method], "--triangle upper")
        solves_to(x, "in", "--triangle", "upper")
    symmetric = {(i, j): HERMITIAN[min(i, j), max(i, j)] for i, j in HERMITIAN}
    refused(["solve", write("in", e.petsc_view(upper(symmetric), "seqsbaij"))], "upper-symmetric")
    assert matrix_at("in", "--triangle", "upper-symmetric") == matrix_in(e.freefem(lower(symmetric), 1)) == symmetric
    unsymmetric = {**e.upper_blocks(REAL, 2), (1, 0): 1.0}
    assert report("solve", write("in", market(unsymmetric)), "--method", "auto")["method"] == "bicgstab"


@test
def petscs_count_of_entries_may_be_capped():
    for matrix in (REAL, HERMITIAN):
        capped = petsc(matrix)[:12] + struct.pack(">i", 2**31 - 1) + petsc(matrix)[16:]
        assert matrix_in(capped) == matrix
        refused(["info", write("in", capped[:-3])], "cut short")


@test
def scipys_blocks_and_diagonals():
    need_libarchive()
    for is_complex in (False, True):
        matrix = system(12, 6, is_complex)[0]
        for members in (e.bsr(matrix, 1, 1), e.bsr(matrix, 2, 3), e.bsr(matrix, 4, 2, True), e.dia(matrix), e.dia(matrix, 3, True)):
            assert nonzeros(matrix_in(zipped(members))) == matrix
    assert matrix_in(zipped(e.dia(REAL, -1))) == {(i, j): value for (i, j), value in REAL.items() if j < 3}
    refused(["info", write("in", zipped({**e.bsr(matrix, 3, 3), "shape.npy": e.bsr(REAL, 1, 1)["shape.npy"]}))], "tile")


@test
def the_manuals_commands_solve():
    need_libarchive()
    need_matio()
    matrix, b, _ = system(10, 9)
    labels = [(i // 2 + 1, i % 2 + 1) for i in range(10)]
    for name, content in {
            "system.mat": e.mat(K=matrix, f=b), "system.txt": e.octave(K=matrix, f=b), "A.npz": zipped(e.dia(matrix)), "b.npy": npy(b),
            "job_STIF1.mtx": e.abaqus(lower(matrix), labels), "job_LOAD1.mtx": e.abaqus_loads(b, labels), "b.petsc": petsc_vector(b),
            "A.m": e.petsc_matlab(matrix), "b.m": e.petsc_matlab_vector(b), "IJ.A.00000": e.hypre(matrix, [0, 10])[0],
            "IJ.b.00000": e.hypre_vector(b, [0, 10])[0], "system.mtx": e.amgx(matrix, b, b), "Ab.txt": e.freefem(matrix) + e.freefem_vector(b),
            "A.txt": e.mfem_matlab(matrix), "b.txt": wrapped(b, 8), "par.A.00000": e.hypre(matrix, [0, 10])[0],
            "par.b.0": wrapped([10, *b], 1), "par.b.INFO.0": "10\n0\n10\n", "A.out": e.dealii(matrix), "b.out": wrapped(b, 1)}.items():
        write(name, content)
    report("convert", "A.m", "A.petsc")
    commands = re.findall(r"\| `starcg (solve .*)` \|", read(f"{SOURCE}/docs/files.md").decode())
    assert len(commands) == 12
    for words in map(str.split, commands):
        assert report(*words)["status"] == "converged"
        assert report("solve", "A.m", "-b", "b.m", "-x", words[words.index("-o") + 1])["iterations"] == 0, words


def ranks_agree(*arguments, x):
    done = launch(3, STARCG, "solve", *arguments, "-o", "x.mtx", "--rtol", "1e-13", "--json")
    assert done.returncode == 0 and json.loads(done.stdout)["ranks"] == 3, done.stderr
    assert distance(read_vector("x.mtx"), x) < 1e-9, arguments


@test
def several_ranks_read_them_too():
    matrix, b, x = system(2000, 7)
    labels = [(2 * (i // 5) + 1, i % 5 + 1) for i in range(2000)]
    ranks_agree(write("K", e.abaqus(lower(matrix), labels)), "-b", write("f", e.abaqus_loads(b, labels)), "--precond", "amg",
                "--unknowns", "u.txt", x=x)
    assert read("u.txt").decode() == table((float(node), float(dof)) for node, dof in labels)
    ranks_agree(write("in", e.amgx(matrix, b, block=5, diagonal=True)), x=x)
    ranks_agree(write_parts("A", e.hypre(matrix, [0, 700, 2000])), "-b", write_parts("b", e.hypre_vector(b, [0, 2000])), x=x)


@test
def ranks_take_shares_of_blocks_and_diagonals():
    need_libarchive()
    matrix, b, x = system(30, 8)
    for members in (e.bsr(matrix, 3, 2), e.bsr(matrix, 2, 2, True), e.dia(matrix, 1, True)):
        ranks_agree(write("a.npz", zipped(members)), "-b", write_vectors("b.mtx", b), x=x)


main()
