"""Runs the starcg command from tests that report in TAP, and holds the plain references that they compare with."""
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import traceback

STARCG = os.environ.get("STARCG", os.path.abspath("starcg"))
SOURCE = os.path.normpath(os.path.join(os.path.dirname(os.path.abspath(__file__)), os.pardir, os.pardir))
_tests = []


class Skip(Exception):
    pass


def test(function):
    """Registers a function as a test; its name is the title."""
    _tests.append((function.__name__.replace("_", " "), function))
    return function


def add_test(title, function, *arguments):
    _tests.append((title, lambda: function(*arguments)))


def main():
    """Runs each test in an empty directory."""
    print(f"1..{len(_tests)}")
    for number, (title, function) in enumerate(_tests, 1):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            try:
                function()
                print(f"ok {number} - {title}")
            except Skip as reason:
                print(f"ok {number} - {title} # SKIP {reason}")
            except Exception:  # noqa: BLE001 - whatever a test raises is its failure
                print(f"not ok {number} - {title}", *traceback.format_exc().splitlines(), sep="\n# ")
            os.chdir("/")
        sys.stdout.flush()


def run(*arguments, env=None, stdin=b"", **more):
    own = ("STARPU_SCHED", "STARPU_NCPU", "STARPU_NCPUS", "STARPU_NCUDA", "STARCG_SIMD")
    environment = {k: v for k, v in {**os.environ, **dict.fromkeys(own), **(env or {})}.items() if v is not None}
    done = subprocess.run([STARCG, *arguments], input=stdin, capture_output=True, check=False,
                          env=environment, timeout=300, **more)
    done.stderr = done.stderr.decode(errors="replace")
    return done


def report(*arguments, code=0, **more):
    done = run(*arguments, "--json", **more)
    assert done.returncode == code, f"exit {done.returncode}: {done.stderr}"
    return json.loads(done.stdout.decode())


def refused(arguments, *words, **more):
    """Exit 2, the words in the message, the same as JSON, and no file written."""
    before = sorted(os.listdir())
    done = run(*arguments, "--json", **more)
    assert done.returncode == 2, f"exit {done.returncode}, not {words}: {done.stderr}"
    answer = json.loads(done.stdout.decode())
    for word in words:
        assert word in done.stderr and word in answer["message"], f"no '{word}' in: {done.stderr}"
    assert answer["status"] == "error" and sorted(os.listdir()) == before


_machine = {}


def machine():
    if not _machine:
        _machine.update(report("machine"))
    return _machine


def need_gpu():
    if not machine()["gpus"]:
        raise Skip("no GPU")


def need_real_processor(reason):
    """scripts/test-toolchain.sh sets the variable."""
    if "QEMU_LD_PREFIX" in os.environ:
        raise Skip(f"the processor is emulated, and {reason}")


MPIEXEC = os.environ.get("MPIEXEC", shutil.which("mpiexec"))

# Open MPI's: as root in a container, on few cores, and with no wait before it ends a job that has failed.
MPI_SETTINGS = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "OMPI_MCA_rmaps_base_oversubscribe": "1",
            "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe", "OMPI_MCA_hwloc_base_binding_policy": "none",
            "OMPI_MCA_odls_base_sigkill_timeout": "0", "OMPI_MCA_mpi_yield_when_idle": "1", "OMPI_MCA_pml": "ob1"}


def need_mpi():
    if not MPIEXEC or not machine()["mpi"]:
        raise Skip("no MPI")


def launch(ranks, *command, stdin=b"", env=None):
    need_mpi()
    with tempfile.TemporaryDirectory() as own:  # launchers that share one race to remove it
        if stdin:  # MPICH's launcher forwards only a little
            command = ["sh", "-c", 'cat "$0" | "$@"', write(f"{own}/input", stdin), *command]
        done = subprocess.run([MPIEXEC, "-n", str(ranks), *command], input=b"", capture_output=True, check=False,
                              env={**os.environ, **MPI_SETTINGS, "TMPDIR": own, **(env or {})}, timeout=300)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode(errors="replace")
    return done


def write(path, content):
    with open(path, "wb") as file:
        file.write(content if isinstance(content, bytes) else content.encode())
    return path


def read(path):
    with open(path, "rb") as file:
        return file.read()


# A matrix is a dict from (row, column), counted from 0, to its value.

def _field(values):
    return "complex" if any(isinstance(value, complex) for value in values) else "real"


def _number(value, field):
    return f"{value.real!r} {value.imag!r}" if field == "complex" else repr(value)


def write_matrix(path, matrix):
    n, field = 1 + max(max(place) for place in matrix), _field(matrix.values())
    lines = "".join(f"{i + 1} {j + 1} {_number(value, field)}\n" for (i, j), value in matrix.items())
    return write(path, f"%%MatrixMarket matrix coordinate {field} general\n{n} {n} {len(matrix)}\n{lines}")


def write_vectors(path, *columns):
    values = [value for column in columns for value in column]
    field = _field(values)
    lines = "".join(_number(value, field) + "\n" for value in values)
    return write(path, f"%%MatrixMarket matrix array {field} general\n{len(columns[0])} {len(columns)}\n{lines}")


def read_vector(path):
    """All columns, end to end."""
    rows = [[float(word) for word in line.split()] for line in read(path).splitlines()[2:]]
    return [complex(*row) if len(row) == 2 else row[0] for row in rows]


def multiply(matrix, x):
    y = [0.0] * len(x)
    for (i, j), value in matrix.items():
        y[i] += value * x[j]
    return y


def distance(found, wanted):
    """Relative, in the 2-norm."""
    size = max(map(abs, wanted))
    assert len(found) == len(wanted)
    return math.sqrt(sum(abs((f - w) / size) ** 2 for f, w in zip(found, wanted)) / sum(abs(w / size) ** 2 for w in wanted))


def chain(n, diagonal=2.0, link=-1.0):
    matrix = {(i, i): diagonal for i in range(n)}
    for i in range(n - 1):
        matrix[i + 1, i], matrix[i, i + 1] = link, link.conjugate()
    return matrix


def random_definite(n, rng, is_complex=False):
    """Hermitian and diagonally dominant: a band, some scattered entries, and one dense row."""
    matrix = {(i, i): 0.5 for i in range(n)}
    for i in range(1, n):
        others = rng.sample(range(i), min(i, 400 if i == n // 2 else 2 if i > 0.7 * n else 0))
        for j in {i - 1, max(i - 37, 0), *others}:
            value = complex(rng.uniform(-1, 1), rng.uniform(-1, 1)) if is_complex else rng.uniform(-1, 1)
            matrix[i, j], matrix[j, i] = value, value.conjugate()
            matrix[i, i] += abs(value)
            matrix[j, j] += abs(value)
    return matrix
