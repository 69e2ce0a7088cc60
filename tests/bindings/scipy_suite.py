"""Runs the tests that SciPy installs, where they are, with our solvers in the place of its own. It is also pytest's plug-in."""
import os
import re
import subprocess
import sys

from support.harness import SOURCE, Skip, main, test
from support.package import need

need("pytest")

import scipy
import scipy.sparse.linalg

import starcg

NAMES = ("cg", "minres", "bicgstab")
FOLDER = os.path.join(os.path.dirname(scipy.sparse.linalg.__file__), "_isolve", "tests")
solves = []


def pytest_configure():
    solve = starcg.Solver.solve
    starcg.Solver.solve = lambda *arguments, **more: solves.append(0) or solve(*arguments, **more)
    capabilities = getattr(scipy._lib._array_api, "xp_capabilities_table", {})  # from 1.18 on, the tests look a solver up here
    capabilities.update({getattr(starcg, name): capabilities[own] for name in NAMES if (own := getattr(scipy.sparse.linalg, name)) in capabilities})
    for module in (scipy.sparse.linalg, scipy.sparse.linalg._isolve, scipy.sparse.linalg._isolve.iterative):
        for name in NAMES:
            setattr(module, name, getattr(starcg, name))


def pytest_collection_modifyitems(items):
    """A test names its solver among its parameters, or by its file."""
    items[:] = [item for item in items if "test_minres.py" in item.nodeid or set(NAMES) & set(re.split(r"[][-]", item.name))]


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"{len(solves)} solves by starcg")


@test
def they_pass():
    if tuple(map(int, scipy.__version__.split(".")[:2])) < (1, 14):
        raise Skip("the tests of a SciPy before 1.14 use its former arguments")
    if not os.path.exists(f"{FOLDER}/test_iterative.py"):
        raise Skip("this SciPy was packaged without its tests")
    done = subprocess.run([sys.executable, "-m", "pytest", "-q", "-rf", "--tb=line", "-p", "scipy_suite", "-p", "no:cacheprovider",
                           f"--confcutdir={os.path.dirname(scipy.__file__)}",  # SciPy's fixtures are there
                           f"{FOLDER}/test_iterative.py", f"{FOLDER}/test_minres.py"], capture_output=True, text=True, check=False,
                          env={**os.environ, "PYTHONPATH": os.pathsep.join([os.path.dirname(os.path.abspath(__file__)), f"{SOURCE}/tests", os.environ.get("PYTHONPATH", "")])})
    print("#", *done.stdout.splitlines()[-2:])
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(re.search(r"(\d+) solves by", done.stdout)[1]) >= int(re.search(r"(\d+) passed", done.stdout)[1]) > 100


if __name__ == "__main__":
    main()
