"""Fills a folder with seeds for each fuzz target. A seed's first byte holds the options."""
import os
import sys

from support import exports as e
from support.samples import COMPLEX_B, HERMITIAN, MATRICES, REAL, ROWS, VECTORS, B, lower, npz_members, petsc

LABELS = [(-1, 1), (1, 1), (1, 2), (7, 6)]
WORKSPACE = {"K": REAL, "f": B, "note": "text", "s": {"t": 1.5, "u": {"F": ROWS[:3]}}}


def own(name):
    return [content for content, _ in MATRICES[name] + VECTORS[name]]


def bare(members):
    """The numpy target takes an archive's members from between marks."""
    return b"".join(b"@@" + name.encode() + b"\0" + content for name, content in members.items())


SEEDS = {
    "abaqus": [e.abaqus(lower(REAL), LABELS), e.abaqus(REAL, [(1, 1), (1, 2), (2, 1), (2, 2)]), e.abaqus_loads(B, LABELS),
               "*LOAD CASE\n" + e.abaqus_loads(B, LABELS, "IMAGINARY") + "*END LOAD CASE\n*LOAD CASE\n*CLOAD\n1,1,2\n", "*CLOAD, REAL\n3 1.5\n"],
    "harwell_boeing": own("harwell_boeing"),
    "hypre": [*e.hypre(REAL, [0, 4]), *e.hypre(REAL, [0, 2, 4], 1), *e.hypre_vector(B, [0, 4]), "4\n0 4\n" + e.hypre_vector(B, [0, 4])[0][4:]],
    "mat": [e.mat(**WORKSPACE), e.mat(">", Z=HERMITIAN, z=COMPLEX_B), e.mat(compress=True, K=REAL, f=[1.0, 2.0, 3.0, 4.0])],
    "matrix_market": [*own("matrix_market"), e.amgx(REAL, B, B, 2, True), e.amgx(HERMITIAN, COMPLEX_B, lengths=False, base=0),
                      e.amgx_binary(REAL, B, B, 2, True), e.amgx_binary(REAL)],
    "numpy": [*own("npy"), *(bare(npz_members(REAL, storage)) for storage in ("csr", "csc", "coo", "coords")),
              bare(e.bsr(HERMITIAN, 2, 1)), bare(e.bsr(REAL, 2, 2, True)), bare(e.dia(REAL)), bare(e.dia(HERMITIAN, 1, True))],
    "octave": [e.octave(**WORKSPACE), e.octave(Z=HERMITIAN, z=COMPLEX_B), e.octave(F=ROWS),
               ("# name: D\n# type: diagonal matrix\n# rows: 2\n# columns: 2\n2\n2\n# name: r\n# type: double_range\n1 4 1\n"
               "# name: i\n# type: int32 matrix\n# ndims: 2\n 1 2\n 1\n 3\n# name: c\n# type: cell\n# name: <cell-element>\n# type: scalar\n1\n")],
    "packed": own("packed") + own("archives"),
    "petsc": [*own("petsc"), petsc(REAL)[:12] + b"\x7f\xff\xff\xff" + petsc(REAL)[16:]],
    "petsc_text": [e.petsc_view(HERMITIAN) + e.petsc_vector_view(COMPLEX_B, [0, 1, 4]), e.petsc_view(e.upper_blocks(REAL, 2), "seqsbaij"),
                   e.petsc_matlab(REAL) + e.petsc_matlab_vector(B), e.petsc_matlab(HERMITIAN), e.petsc_vector_view(B, [0, 4], True),
                   "%Mat Object: 1 MPI process\n% Size = 2 2\nA = zeros(2,2);\nA = [\n1 + 2i 3+4 i\n5 6\n];\n"],
    "plain": [*own("plain"), e.mfem_csr(REAL, 0), e.mfem_csr(REAL, 1), e.dealii_arrays(REAL)],
    "printed": [e.freefem(HERMITIAN), e.freefem_morse(lower(REAL), 1) + e.freefem_vector(B), e.mfem_rows(REAL), e.mfem_dense(REAL),
                e.mfem_matlab(REAL), e.dealii(REAL), e.dealii(HERMITIAN, True)],
}

for target, contents in SEEDS.items():
    os.makedirs(f"{sys.argv[1]}/{target}", exist_ok=True)
    for number, content in enumerate(contents):
        with open(f"{sys.argv[1]}/{target}/{number}", "wb") as file:
            file.write(b"\0" + (content if isinstance(content, bytes) else content.encode()))
