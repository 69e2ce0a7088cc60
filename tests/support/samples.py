"""One small system in every format, written from the formats' descriptions."""
import bz2
import gzip
import io
import lzma
import struct
import tarfile
import zipfile

ROWS = [[4.0, 1.5, 0.0, 0.0], [1.5, 5.0, -2.0, 0.0], [0.0, -2.0, 6.25, 0.5], [0.0, 0.0, 0.5, 3.0]]
BY_ROWS = [value for row in ROWS for value in row]
REAL = {(i, j): value for i, row in enumerate(ROWS) for j, value in enumerate(row) if value}
HERMITIAN = {**REAL, (1, 0): 1.5 + 0.25j, (0, 1): 1.5 - 0.25j}
B = [1.5, -2.0, 0.25, 3.0]


def lower(matrix):
    return {(i, j): value for (i, j), value in matrix.items() if i >= j}


def is_complex(values):
    return any(isinstance(value, complex) for value in values)


def parts(values, as_complex):
    return [part for value in values for part in ([value.real, value.imag] if as_complex else [value])]


def triplets(matrix, separator=" ", base=1):
    wide = is_complex(matrix.values())
    return "".join(separator.join(map(repr, [i + base, j + base, *parts([value], wide)])) + "\n"
                   for (i, j), value in matrix.items())


def market(matrix, symmetry="general", base=1):
    field = "complex" if is_complex(matrix.values()) else "real"
    return f"%%MatrixMarket matrix coordinate {field} {symmetry}\n4 4 {len(matrix)}\n{triplets(matrix, base=base)}"


def compressed(matrix, by_columns=False):
    """Starts, indices and values, from 0."""
    entries = sorted(((j, i, value) if by_columns else (i, j, value) for (i, j), value in matrix.items()),
                     key=lambda entry: entry[:2])
    starts = [sum(entry[0] < line for entry in entries) for line in range(5)]
    return starts, [entry[1] for entry in entries], [entry[2] for entry in entries]


def cards(numbers, form, per_line):
    return "".join("".join(form % number for number in numbers[at:at + per_line]) + "\n"
                   for at in range(0, len(numbers), per_line))


def boeing(kind, sizes, blocks, rhs_line="", formats=("(20I1)", "(3I4)", "(1P,3D11.4)", "(2F8.3)")):
    counts = [block.count("\n") for block in blocks]
    return (f"{'A title':72}KEY\n" + "".join(f"{count:14}" for count in [sum(counts), *counts]) + f"\n{kind:14}"
            + "".join(f"{size:14}" for size in sizes) + "\n" + "{:16}{:16}{:20}{:20}\n".format(*formats) + rhs_line
            + "".join(blocks))


def harwell(matrix, kind, rhs=None):
    """The pointers have one digit and the values fill their fields, so that they run together."""
    starts, rows, values = compressed(matrix, True)
    narrow = len(rows) < 9
    blocks = [cards([s + 1 for s in starts], "%1d" if narrow else "%3d", 20), cards([r + 1 for r in rows], "%4d", 3),
              cards(parts(values, kind[0] in "Cc"), "%11.4E", 3).replace("E", "D")]
    formats = ("(20I1)" if narrow else "(20I3)", "(3I4)", "(1P,3D11.4)", "(2F8.3)")
    if rhs:
        return boeing(kind, [4, 4, len(rows), 0], blocks + [cards(rhs, "%8.3f", 2)], f"F{len(rhs) // 4:27}\n", formats)
    return boeing(kind, [4, 4, len(rows), 0], blocks, "", formats)


# REAL as the sum of three elements, on the unknowns (2, 1), (2, 3) and (3, 4).
ELEMENTS = boeing("RSE", [4, 3, 6, 9], ["1357\n", cards([2, 1, 2, 3, 3, 4], "%4d", 3),
                                        cards([2, 1.5, 4, 3, -2, 6, 0.25, 0.5, 3], "%11.4E", 3)])
SPARSE_RHS = harwell(lower(REAL), "RSA", B).replace(f"F{1:27}\n", f"M{1:27}{2:14}\n").replace(
    cards(B, "%8.3f", 2), "13\n   4   2\n   7.000  -1.000\n")


def petsc_vector(values, integer="i", real="d", wide=False):
    numbers = parts(values, wide or is_complex(values))
    return struct.pack(f">2{integer}{len(numbers)}{real}", 1211214, len(values), *numbers)


def petsc(matrix, integer="i", real="d"):
    starts, columns, values = compressed(matrix)
    numbers = parts(values, is_complex(values))
    return struct.pack(f">{8 + len(columns)}{integer}{len(numbers)}{real}", 1211216, 4, 4, len(columns),
                       *(b - a for a, b in zip(starts, starts[1:])), *columns, *numbers)


def npy(values, descr="<f8", shape=None, fortran=False, version=1):
    header = repr({"descr": descr, "fortran_order": fortran, "shape": (len(values),) if shape is None else shape}).encode()
    code = {"f8": "d", "f4": "f", "c16": "d", "c8": "f", "i8": "q", "i4": "i", "i2": "h", "u1": "B"}.get(descr[1:])
    numbers = parts(values, descr[1] == "c") if code else []
    data = struct.pack(f"{descr[0].replace('|', '<')}{len(numbers)}{code}", *numbers) if code else values
    return b"\x93NUMPY" + bytes([version, 0]) + struct.pack("<H" if version == 1 else "<I", len(header)) + header + data


def zipped(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def npz_members(matrix, storage):
    starts, indices, values = compressed(matrix, storage == "csc")
    rows = [i for i, _ in sorted(matrix)]
    members = {"csr": {"indptr": npy(starts, "<i4"), "indices": npy(indices, "<i4")},
               "csc": {"indptr": npy(starts, ">i8"), "indices": npy(indices, "<i2")},
               "coo": {"row": npy(rows, "<i8"), "col": npy(indices, "|u1")},
               "coords": {"coords": npy(rows + indices, "<i4", (2, len(rows)))}}[storage]
    members.update(format=npy(storage[:3].encode(), "|S3", ()), shape=npy([4, 4], "<i8"),
                   data=npy(values, "<c16" if is_complex(values) else "<f8"))
    return {f"{name}.npy": content for name, content in members.items()}


def tarred(members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content.encode()))
    return data.getvalue()


def zstd(data):
    """One raw block."""
    return b"\x28\xb5\x2f\xfd\x20" + bytes([len(data)]) + struct.pack("<I", len(data) << 3 | 1)[:3] + data


def table(rows, separator=" "):
    return "".join(separator.join(map(repr, row)) + "\n" for row in rows)


def wrapped(values, width, separator=" "):
    return "".join(separator.join(map(str, values[at:at + width])) + "\n" for at in range(0, len(values), width))


def pair(value, comma=","):
    return f"({value.real!r}{comma}{value.imag!r})"


MARKET = market(lower(REAL), "symmetric")
MARKET_B = "%%MatrixMarket matrix array real general\n4 1\n" + table(zip(B))
CSV = triplets(REAL, ",")
SUITESPARSE = {"m/m_b.mtx": MARKET_B, "m/m.txt": "notes", "m/m_coord.mtx": "?", "m/._m.mtx": "?", "m/m.mtx": MARKET}

# For each parser: (content, the matrix that it holds).
MATRICES = {
    "matrix_market": [
        (MARKET, REAL),
        (market({(j, i): value for (i, j), value in lower(REAL).items()}, "symmetric"), REAL),
        (market({(i, j) if i % 2 else (j, i): value for (i, j), value in lower(REAL).items()}, "symmetric"), REAL),
        (market(lower(HERMITIAN), "hermitian"), HERMITIAN),
        (market(REAL).replace("4 4 10", "4 4 11").replace("1 1 4.0", "1 1 3\n1 1 1"), REAL),
        ("%%MatrixMarket matrix array real general\n4 4\n" + table(zip(BY_ROWS)), REAL),
        ("%%MatrixMarket matrix array real symmetric\n4 4\n" + table(zip(v for i in range(4) for v in ROWS[i][i:])), REAL),
        ("Stiffness\n\n" + MARKET.upper().replace("\n", " % note\r\n\r\n# more\r\n") + "\x1a", REAL),
        (MARKET.replace("\n", "\r").replace(" ", "\t").rstrip(), REAL),
        (MARKET.replace(".", ",").replace("4 4 7", "4;4;7"), REAL),
        (MARKET.replace("6.25", "+.625D+01").replace("-2.0", "\u22120.2+001").replace("2 2 5", "2.0e0\u00a02 5"), REAL),
    ],
    "harwell_boeing": [
        (harwell(lower(REAL), "RSA"), REAL),
        (harwell(REAL, "rua", B).replace("\n", "\r\n"), REAL),
        (harwell(lower(HERMITIAN), "CHA"), HERMITIAN),
        (harwell(REAL, "RUA").replace("1P,3D11.4", "3D12.4"), REAL),
        (ELEMENTS, REAL),
        (SPARSE_RHS, REAL),
    ],
    "petsc": [
        (petsc(REAL), REAL),
        (petsc(REAL, "q") + petsc_vector(B, "q") + petsc_vector([0.0] * 4, "q"), REAL),
        (petsc(REAL, "i", "f"), REAL),
        (petsc(HERMITIAN), HERMITIAN),
        (struct.pack(">4i16d", 1211216, 4, 4, -1, *BY_ROWS), REAL),
    ],
    "npy": [
        (npy(BY_ROWS, ">f4", (4, 4)), REAL),
        (npy([HERMITIAN.get((i, j), 0j) for i in range(4) for j in range(4)], "<c16", (4, 4)), HERMITIAN),
        (npy([HERMITIAN.get((i, j), 0j) for j in range(4) for i in range(4)], "<c8", (4, 4), True, 2), HERMITIAN),
    ],
    "plain": [
        (triplets(REAL), REAL),
        (triplets(REAL, ", ", 0), REAL),
        (triplets(HERMITIAN, "\t"), HERMITIAN),
        ("i,j,v\n" + "".join(f"{i},{j},{complex(value)}\n" for (i, j), value in HERMITIAN.items()), HERMITIAN),
        ("4 4 10\n" + triplets(REAL), REAL),
        ("4 4\n" + triplets(REAL, base=0), REAL),
        ("\ufeffPlate 7\r\n;;\r\ni;j;K\r\n" + CSV.replace(",", ";").replace(".", ",").replace("\n", ";\r\n"), REAL),
        (",value,col,note,row\n" + "".join(f"{k},{v},{j + 1},x,{i + 1}\n" for k, ((i, j), v) in enumerate(REAL.items())), REAL),
        ("".join(f'"{i + 1}","{j + 1}","{str(v).replace(".", ",")}"\n' for (i, j), v in REAL.items()), REAL),
        ("".join(f"  {i + 1:.7e}  {j + 1:.7e}  {v:.7e}\n" for (i, j), v in REAL.items()), REAL),
        ("0,1,2\n" + table(((i + 0.0, j + 0.0, v) for (i, j), v in REAL.items()), ","), REAL),
        ('"i" "j" "x"\n' + "".join(f'"{k}" {line}\n' for k, line in enumerate(triplets(REAL).splitlines(), 1)), REAL),
        (" row col data\n" + "".join(f"{k} {line}\n" for k, line in enumerate(triplets(REAL).splitlines())), REAL),
        ("4 x 4 matrix\n# nnz: 10\n" + triplets(REAL), REAL),
        (table(ROWS), REAL),
        (",0,1,2,3\n" + table(([i, *row] for i, row in enumerate(ROWS)), ","), REAL),
        ("0,1,2,3\n" + table(ROWS, ","), REAL),
    ],
    "packed": [
        (gzip.compress(MARKET[:60].encode()) + gzip.compress(MARKET[60:].encode()), REAL),
        (MARKET.encode("utf-16"), REAL),
        (gzip.compress(b"\xfe\xff" + CSV.encode("utf-16-be")), REAL),
    ],
    "archives": [
        *((pack(MARKET.encode()), REAL) for pack in (bz2.compress, lzma.compress, zstd)),
        (gzip.compress(tarred(SUITESPARSE)), REAL),
        (tarred({"README": "?", "k.rb": ELEMENTS}), REAL),
        (zipped({"k.csv": CSV}, zipfile.ZIP_STORED), REAL),
        *((zipped(npz_members(matrix, storage)), matrix) for storage in ("csr", "csc", "coo", "coords")
          for matrix in (REAL, HERMITIAN)),
    ],
}

SECOND = [0.5, 1.0, -1.0, 2.0]
COMPLEX_B = [complex(*pair) for pair in zip(B, SECOND)]

# (content, the columns end to end)
VECTORS = {
    "matrix_market": [
        (MARKET_B, B),
        (MARKET_B.replace("matrix", "vector").replace("4 1\n", "4\n"), B),
        ("%%MatrixMarket vector coordinate real general\n4 2\n4 3\n2 -2\n", [0, -2, 0, 3]),
        ("%%MatrixMarket matrix coordinate real general\n1 4 1\n1 3 7\n", [0, 0, 7, 0]),
    ],
    "harwell_boeing": [(harwell(REAL, "RUA", B + SECOND), B + SECOND), (SPARSE_RHS, [0, -1, 0, 7])],
    "petsc": [(petsc_vector(B) + petsc_vector(SECOND), B + SECOND), (petsc(REAL) + petsc_vector(B) + petsc_vector(SECOND), B),
              (petsc_vector(COMPLEX_B, "q"), COMPLEX_B)],
    "npy": [(npy(B), B), (npy([1, -2, 3, 4], "<i8", (1, 4)), [1, -2, 3, 4]), (npy(B + SECOND, "<f8", (4, 2), True), B + SECOND)],
    "plain": [
        (table(zip(B)), B),
        (table([B], ", "), B),
        ("load\r\n" + table(zip(B)).replace(".", ",").replace("3,0", "3"), B),
        ("4\n" + table(zip(B)), B),
        ("```\nplace,load\n" + "".join(f"n{i},{value}\n" for i, value in enumerate(B)) + "```\n", B),
        (",0\n" + table(enumerate(B), ","), B),
        ('"","x"\n' + "".join(f'"{i + 1}",{value}\n' for i, value in enumerate(B)), B),
        ("node;load\n4;3\n2;-2\n", [0, -2, 0, 3]),
        (table((i + 1, 1, value) for i, value in enumerate(B)), B),
        ("3 1 7\n", [0, 0, 7, 0]),
        (table((1, 0, value) for value in B), [1] * 4 + [0] * 4 + B),
        ("\t0\t1\n" + table(zip(range(4), B, SECOND), "\t"), B + SECOND),
        (";0\n" + table(enumerate(B), ";").replace(".", ","), B),
        (",b\n" + table(reversed(list(enumerate(B))), ","), B),
        ("0\n" + table(zip(COMPLEX_B)), COMPLEX_B),
        ("4\n" + table([B]), B),
        (table(zip(B, SECOND), "\t"), B + SECOND),
        (table(zip([1.0, 2.0, 3.0, 4.0], B)), [1, 2, 3, 4] + B),
        ("# re im\n" + table(zip(B, SECOND)), COMPLEX_B),
        (table(zip(COMPLEX_B)), COMPLEX_B),
        (wrapped(B, 3), B),
        ("4\t\n" + wrapped([pair(value) for value in COMPLEX_B], 3, "\t"), COMPLEX_B),
        ("node\tload\n" + "".join(f"node no. {i}\t{value}\n" for i, value in enumerate(B)), B),
    ],
    "packed": [(gzip.compress(npy(B)), B)],
    "archives": [(tarred(SUITESPARSE), B), (zipped({"arr_0.npy": npy(B)}), B), (zipped({"data.npy": npy(B)}), B),
                 (tarred({"v/vector.txt": table(zip(B))}), B)],
}
