"""Writes a system as other programs do. A matrix is a dict from (row, column), counted from 0, to its value."""
import struct
import zlib

from support.samples import is_complex, npy, pair, parts, wrapped


def size(matrix):
    return 1 + max(max(place) for place in matrix)


def by_rows(matrix):
    rows = [[] for _ in range(size(matrix))]
    for (i, j), value in sorted(matrix.items()):
        rows[i].append((j, value))
    return rows


def dense(matrix):
    n = size(matrix)
    return [[matrix.get((i, j), 0.0) for j in range(n)] for i in range(n)]


def streamed(values):
    """As C++ prints them."""
    return [pair(complex(value)) for value in values] if is_complex(values) else list(map(repr, values))


def lines(matrix, base, form="{} {} {}\n"):
    return "".join(form.format(i + base, j + base, text) for (i, j), text in zip(matrix, streamed(list(matrix.values()))))


def filled(matrix, block):
    """With the zeros that complete its blocks."""
    corners = sorted({(i - i % block, j - j % block) for i, j in matrix})
    return {(i + a, j + b): matrix.get((i + a, j + b), 0.0) for i, j in corners for a in range(block) for b in range(block)}


def upper_blocks(matrix, block):
    return {(i, j): value for (i, j), value in filled(matrix, block).items() if i // block <= j // block}


def block_rows(matrix, height, width):
    """Starts, block columns and values, block by block."""
    blocks = sorted({(i // height, j // width) for i, j in matrix})
    starts = [sum(i < line for i, _ in blocks) for line in range(size(matrix) // height + 1)]
    return starts, [j for _, j in blocks], [matrix.get((i * height + a, j * width + b), 0.0) for i, j in blocks
                                            for a in range(height) for b in range(width)]


def abaqus(matrix, labels):
    return "".join(f"{labels[i][0]},{labels[i][1]}, {labels[j][0]},{labels[j][1]}, {value: .16e}\n" for (i, j), value in matrix.items())


def abaqus_loads(b, labels, part="REAL"):
    return f"** Assembled nodal loads\n*CLOAD, {part}\n" + "".join(
        f"{node},{dof}, {value: .16e}\n" for (node, dof), value in zip(labels, b) if value)


def hypre(matrix, cuts, base=0):
    """The file of each rank."""
    return [f"{first + base} {end - 1 + base} {first + base} {end - 1 + base}\n" + "".join(
        f"{i + base} {j + base} {value:.16e}\n" for (i, j), value in matrix.items() if first <= i < end) for first, end in zip(cuts, cuts[1:])]


def hypre_vector(b, cuts, base=0):
    return [f"{first + base} {end - 1 + base}\n" + "".join(f"{i + base} {b[i]:.16e}\n" for i in range(first, end))
            for first, end in zip(cuts, cuts[1:])]


def amgx(matrix, b=(), x=(), block=1, diagonal=False, lengths=True, base=1):
    n, wide = size(matrix), is_complex(matrix.values())
    kept = {(i, j): value for (i, j), value in filled(matrix, block).items() if not diagonal or i // block != j // block}
    words = ["diagonal"] * diagonal + ["sorted"] + ["rhs"] * bool(b) + ["solution"] * bool(x) + ["base0"] * (base == 0)
    text = (f"%%MatrixMarket matrix coordinate {'complex' if wide else 'real'} general\n%%NVAMG {block} {block} {' '.join(words)}\n"
            f"{n} {n} {len(kept)}\n" + "".join(wrapped([i + base, j + base, *parts([value], wide)], 4) for (i, j), value in kept.items()))
    if diagonal:
        text += wrapped(parts([matrix.get((i, i - i % block + j), 0.0) for i in range(n) for j in range(block)], wide), block**2 * (1 + wide))
    return text + "".join(f"{n}\n" * lengths + wrapped(parts(vector, wide), 1 + wide) for vector in (b, x) if vector)


def amgx_binary(matrix, b=(), x=(), block=1, diagonal=False):
    n = size(matrix)
    blocks = sorted({(i // block, j // block) for i, j in matrix if not diagonal or i // block != j // block})
    starts = [sum(i < line for i, _ in blocks) for line in range(n // block + 1)]
    integers = [1, bool(b), bool(x), 0, diagonal, block, block, n // block, len(blocks), *starts, *(j for _, j in blocks)]
    values = [matrix.get((i * block + k // block, j * block + k % block), 0.0)
              for i, j in blocks + [(i, i) for i in range(n // block)] * diagonal for k in range(block**2)] + [*b, *x]
    return b"%%NVAMGBinary\n" + struct.pack(f"<{len(integers)}I{len(values)}d", *integers, *values)


def petsc_number(value, unit=" i"):
    return f"{value.real!r} {'-+'[value.imag > 0]} {abs(value.imag)!r}{unit}" if value.imag else repr(value.real).removesuffix("0" * (value.real % 1 == 0))


def petsc_view(matrix, kind="seqaij", name=""):
    return f"Mat Object: {name} 1 MPI process\n  type: {kind}\n" + "".join(
        f"row {i}:" + "".join(f" ({j}, {petsc_number(value)}) " for j, value in row) + "\n" for i, row in enumerate(by_rows(matrix)))


def petsc_vector_view(b, cuts, indexed=False, name=""):
    return f"Vec Object: {name} {len(cuts) - 1} MPI processes\n  type: mpi\n" + "".join(
        f"Process [{rank}]\n" + "".join(f"{i}: " * indexed + petsc_number(b[i]) + "\n" for i in range(first, end))
        for rank, (first, end) in enumerate(zip(cuts, cuts[1:])))


def petsc_matlab(matrix, name="Mat_0x84000000_0"):
    n, wide = size(matrix), is_complex(matrix.values())
    return (f"%Mat Object: 2 MPI processes\n%  type: mpiaij\n% Size = {n} {n} \n% Nonzeros = {len(matrix)} \n"
            f"zzz = zeros({len(matrix)},{3 + wide});\nzzz = [\n"
            + "".join(wrapped([i + 1, j + 1, *parts([value], wide)], 4) for (i, j), value in matrix.items()) + f"];\n {name} = spconvert(zzz);\n")


def petsc_matlab_vector(b, name="Vec_0x84000000_1"):
    return f"%Vec Object: 1 MPI process\n%  type: seq\n{name} = [\n" + "".join(petsc_number(value, "i") + "\n" for value in b) + "];\n"


def freefem(matrix, half=0, base=0):
    n = size(matrix)
    return (f"#  HashMatrix Matrix (COO) 0x5600\n#    n       m        nnz     half     fortran   state  \n"
            f"{n} {n} {len(matrix)} {half} {base} 0 0 \n" + lines(matrix, base, "{:10}{:10} {}\n"))


def freefem_morse(matrix, half=0):
    n = size(matrix)
    return f"# Sparse Matrix (Morse)  0x5600\n# first line: n m (is symmetic) nnz \n{n} {n} {half}  {len(matrix)}\n" + lines(matrix, 1, "{:9} {:9} {}\n")


def freefem_vector(b):
    return f"{len(b)}\t\n\t" + wrapped(streamed(b), 5, "\t").replace("\n", "\n\t")


def mfem_rows(matrix):
    return "".join(f"[row {i}]\n" + wrapped([f" ({j},{value!r})" for j, value in reversed(row)], 4, "") for i, row in enumerate(by_rows(matrix)))


def mfem_dense(matrix):
    return "".join(f"[row {i:+}]\n" + wrapped([f"{value:+.16e}" for value in row], 4) for i, row in enumerate(dense(matrix)))


def mfem_matlab(matrix, corner=True):
    n = size(matrix)
    return f"% size {n} {n}\n% Non Zeros {len(matrix)}\n" + lines(matrix, 1) + f"{n} {n} 0.0\n" * corner


def mfem_csr(matrix, base):
    starts, columns, values = block_rows(matrix, 1, 1)
    return wrapped([size(matrix)] * (2 - base) + [index + base for index in starts + columns] + values, 1)


def diagonal_first(matrix):
    return dict(sorted(matrix.items(), key=lambda entry: (entry[0][0], entry[0][0] != entry[0][1], entry[0][1])))


def dealii(matrix, across=False):
    return lines(diagonal_first(matrix), 0, " {},{}:{}" if across else "({},{}) {}\n") + "\n" * across


def dealii_arrays(matrix):
    ordered = diagonal_first(matrix)
    return "".join(" ".join(map(repr, line)) + " \n" for line in (ordered.values(), *zip(*ordered)))


def octave(**variables):
    """A dict with names as keys is a struct, a list is a column, and a list of lists holds rows."""
    text = ""
    for name, value in variables.items():
        if isinstance(value, str):
            body = f"string\n# elements: 1\n# length: {len(value)}\n{value}\n"
        elif isinstance(value, float):
            body = f"scalar\n{value!r}\n"
        elif isinstance(value, list):
            rows = value if isinstance(value[0], list) else [[element] for element in value]
            values = [element for row in rows for element in row]
            body = (f"{'complex ' * is_complex(values)}matrix\n# rows: {len(rows)}\n# columns: {len(rows[0])}\n"
                    + wrapped([" " + word for word in streamed(values)], len(rows[0]), ""))
        elif isinstance(next(iter(value)), str):
            body = f"scalar struct\n# ndims: 2\n 1 1\n# length: {len(value)}\n" + octave(**value).split("\n", 1)[1]
        else:
            body = (f"sparse {'complex ' * is_complex(value.values())}matrix\n# nnz: {len(value)}\n"
                    f"# rows: {size(value)}\n# columns: {size(value)}\n" + lines(value, 1))
        text += f"# name: {name}\n# type: {body}\n\n"
    return "# Created by Octave 7.3.0\n" + text


def mat_element(kind, data, order):
    if 0 < len(data) <= 4:
        return struct.pack(order + "I", len(data) << 16 | kind) + data.ljust(4, b"\0")
    return struct.pack(order + "II", kind, len(data)) + data + bytes(-len(data) % 8)


def mat_variable(name, value, order):
    """Takes the same values as `octave`. Like MATLAB, it stores small integers as bytes."""
    def numbers(kind, code, values):
        return mat_element(kind, struct.pack(f"{order}{len(values)}{code}", *values), order)

    values, room, rest = [], 0, b""
    if isinstance(value, str):
        kind, shape, rest = 4, (1, len(value)), numbers(4, "H", list(map(ord, value)))
    elif isinstance(value, float):
        kind, shape, values = 6, (1, 1), [value]
    elif isinstance(value, list):
        rows = value if isinstance(value[0], list) else [[element] for element in value]
        kind, shape, values = 6, (len(rows), len(rows[0])), [element for column in zip(*rows) for element in column]
    elif isinstance(next(iter(value)), str):
        kind, shape = 2, (1, 1)
        rest = (numbers(5, "i", [32]) + mat_element(1, b"".join(field.encode().ljust(32, b"\0") for field in value), order)
                + b"".join(mat_variable("", field, order) for field in value.values()))
    else:
        starts, indices, values = block_rows({(j, i): element for (i, j), element in value.items()}, 1, 1)
        kind, shape, room, rest = 5, (size(value),) * 2, len(values), numbers(5, "i", indices) + numbers(5, "i", starts)
    for part in [[element.real for element in values], [element.imag for element in values]][:bool(values) + is_complex(values)]:
        rest += numbers(2, "B", list(map(int, part))) if kind == 6 and all(element in range(256) for element in part) else numbers(9, "d", part)
    return mat_element(14, numbers(6, "I", [kind | 0x800 * is_complex(values), room]) + numbers(5, "i", shape)
                       + mat_element(1, name.encode(), order) + rest, order)


def mat(order="<", compress=False, **variables):
    elements = [mat_variable(name, value, order) for name, value in variables.items()]
    if compress:
        elements = [struct.pack(order + "II", 15, len(packed)) + packed for packed in map(zlib.compress, elements)]
    return b"MATLAB 5.0 MAT-file".ljust(124) + struct.pack(order + "HH", 0x100, 0x4D49) + b"".join(elements)


def scipy_members(matrix, storage, members, shape, values, fortran):
    if fortran:
        strides = [shape[1] * shape[2], shape[2], 1] if len(shape) == 3 else [shape[1], 1, 0]
        depth = shape[2] if len(shape) == 3 else 1
        values = [values[i * strides[0] + j * strides[1] + k * strides[2]] for k in range(depth) for j in range(shape[1]) for i in range(shape[0])]
    members.update(format=npy(storage, "|S3", ()), shape=npy([size(matrix)] * 2, "<i8"),
                   data=npy(values, "<c16" if is_complex(values) else "<f8", shape, fortran))
    return {f"{name}.npy": content for name, content in members.items()}


def bsr(matrix, height, width, fortran=False):
    starts, columns, values = block_rows(matrix, height, width)
    return scipy_members(matrix, b"bsr", {"indices": npy(columns, "<i4"), "indptr": npy(starts, "<i4")}, (len(columns), height, width), values, fortran)


def dia(matrix, spare=0, fortran=False):
    """What lies outside the matrix is filled with sevens."""
    n, offsets = size(matrix), sorted({j - i for i, j in matrix}, key=abs)
    values = [matrix.get((j - offset, j), 0.0) if 0 <= j - offset < n > j else 7.0 for offset in offsets for j in range(n + spare)]
    return scipy_members(matrix, b"dia", {"offsets": npy(offsets, "<i4")}, (len(offsets), n + spare), values, fortran)
