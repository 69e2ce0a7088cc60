"""Times `starcg info` on a band matrix in each program's format, at two sizes. Run it in the build folder; it needs 500 MB in
the temporary folder."""
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator

SIZES = (200_000, 2_000_000)
BAND = ((-500, "-1.01394285714286e+00"), (-1, "-1.23571428571429e+00"), (0, "4.76190476190476e+00"),
        (1, "-1.23571428571429e+00"), (500, "-1.01394285714286e+00"))


def count(n: int) -> int:
    return sum(n - abs(offset) for offset, _ in BAND)


def entries(n: int, line: Callable[[int, int, str], str], row: Callable[[int], str] = lambda _: "", end: str = "") -> Iterator[str]:
    for i in range(n):
        yield row(i) + "".join([line(i, i + offset, value) for offset, value in BAND if 0 <= i + offset < n]) + end


def triplets(header: str, n: int, base: int, tail: str = "") -> Iterator[str]:
    yield header
    yield from entries(n, lambda i, j, value: f"{i + base} {j + base} {value}\n")
    yield tail


BANNER = "%%MatrixMarket matrix coordinate real general\n"
FORMATS: dict[str, Callable[[int], Iterator[str]]] = {
    "Matrix Market": lambda n: triplets(f"{BANNER}{n} {n} {count(n)}\n", n, 1),
    "AmgX": lambda n: triplets(f"{BANNER}%%AMGX rhs\n{n} {n} {count(n)}\n", n, 1, "1.5\n" * n),
    "hypre": lambda n: triplets(f"0 {n - 1} 0 {n - 1}\n", n, 0),
    "FreeFEM": lambda n: triplets(f"# HashMatrix Matrix (COO)\n{n} {n} {count(n)} 0 0 0 0\n", n, 0),
    "Octave": lambda n: triplets(f"# name: K\n# type: sparse matrix\n# nnz: {count(n)}\n# rows: {n}\n# columns: {n}\n", n, 1),
    "PETSc, MATLAB view": lambda n: triplets(f"% Size = {n} {n}\nzzz = zeros({count(n)},3);\nzzz = [\n", n, 1, "];\n"),
    "Abaqus": lambda n: entries(n, lambda i, j, value: f"{i // 2 + 1},{i % 2 + 1}, {j // 2 + 1},{j % 2 + 1}, {value}\n"),
    "PETSc, default view": lambda n: entries(n, lambda _, j, value: f" ({j}, {value}) ", lambda i: f"row {i}:", "\n"),
    "MFEM, Print": lambda n: entries(n, lambda _, j, value: f" ({j},{value})", lambda i: f"[row {i}]\n", "\n"),
    "deal.II": lambda n: entries(n, lambda i, j, value: f"({i},{j}) {value}\n"),
}


def measure(path: str, n: int) -> str:
    with subprocess.Popen(["./starcg", "info", path], stdout=subprocess.PIPE, text=True) as child:
        _, _, usage = os.wait4(child.pid, 0)
        assert child.stdout is not None and f" {count(n)}," in child.stdout.read()
    return f" {usage.ru_utime + usage.ru_stime:.2f} | {usage.ru_maxrss / 1024:.0f} |"


def main() -> None:
    table = dict.fromkeys([*FORMATS, ".mat"], "")
    with tempfile.TemporaryDirectory() as folder:
        for n in SIZES:
            for name, pieces in FORMATS.items():
                with open(f"{folder}/a", "w") as file:
                    file.writelines(pieces(n))
                table[name] += measure(f"{folder}/a", n)
            subprocess.run(["./starcg", "convert", f"{folder}/a", f"{folder}/a.mat"], check=True)
            table[".mat"] += measure(f"{folder}/a.mat", n)
    print("| format | 1 million entries, CPU s | MiB | 10 million, CPU s | MiB |\n| --- | --- | --- | --- | --- |")
    for name, cells in table.items():
        print(f"| {name} |{cells}")


main()
