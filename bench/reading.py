"""Times the reading of Matrix Market files against SciPy's mmread and tocsr. Run it in the build folder; it needs SciPy,
and 700 MB in the temporary folder."""
import json
import statistics
import subprocess
import sys
import tempfile

RUNS = 5

WRITE = """
import sys, numpy, scipy.io, scipy.sparse
a = scipy.sparse.load_npz(sys.argv[1]).tocoo()
order = numpy.random.default_rng(0).permutation(a.nnz) if sys.argv[3] == "shuffled" else slice(None)
scipy.io.mmwrite(sys.argv[2], scipy.sparse.coo_matrix((a.data[order], (a.row[order], a.col[order]))),
                 symmetry="symmetric" if sys.argv[3] == "symmetric" else "general")
"""

READ = """
import sys, time, scipy.io
start = time.perf_counter()
a = scipy.io.mmread(sys.argv[1]).tocsr()
print(time.perf_counter() - start, a.nnz)
"""

PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def python(script: str, *arguments: str) -> list[str]:
    return subprocess.check_output([sys.executable, "-W", "ignore", "-c", script, *arguments], text=True).split()


def compare(problem: str, order: str, folder: str) -> None:
    path = f"{folder}/a.mtx"
    subprocess.run(["./starcg", "convert", f"gen:{problem}", f"{folder}/a.npz"], check=True)
    python(WRITE, f"{folder}/a.npz", path, order)
    ours, theirs = [], []
    for _ in range(RUNS + 1):
        report = json.loads(subprocess.check_output(["./starcg", "solve", path, "-b", "ones", "--iterations", "0", "--json"]))
        seconds, nonzeros = python(READ, path)
        assert int(nonzeros) == report["nonzeros"]
        ours.append(report["seconds"]["read"])
        theirs.append(float(seconds))
    own, peer = statistics.median(ours[1:]), statistics.median(theirs[1:])
    peak = float(python(PEAK, "./starcg", "info", path)[0])
    print(f"| {problem}, {order} | {own:.2f} | {peer:.2f} | {peer / own:.2f}× | {peak:.0f} |", flush=True)


def main() -> None:
    print("| file | starcg, s | SciPy, s | speed-up | starcg's peak, MiB |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for problem, order in [("diffusion7:66", "general"), ("diffusion7:142", "general"), ("diffusion7:142", "shuffled"),
                               ("diffusion7:171", "symmetric"), ("poisson7:142", "general")]:
            compare(problem, order, folder)


main()
