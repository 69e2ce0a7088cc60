"""An installed wheel stands alone. .ci/test-wheel runs this, in the wheel's environment."""
import importlib.metadata
import json
import os
import re
import subprocess
import sys

from support.harness import main, test

FILES = [str(file) for file in importlib.metadata.files("starcg")]
BARE = {"PATH": os.path.dirname(sys.executable), "HOME": "."}


@test
def the_command_is_on_the_path():
    done = subprocess.run(["starcg", "solve", "gen:poisson7:12", "--json"], env=BARE, capture_output=True, check=True)
    assert json.loads(done.stdout)["status"] == "converged"


@test
def it_needs_only_the_systems_c_and_cxx_libraries():
    program = "import starcg; starcg.solve('gen:poisson7:2', [1] * 8); print(starcg._library._HERE)"
    package = subprocess.run(["python", "-c", program], env=BARE, capture_output=True, text=True, check=True).stdout.strip()
    assert package.startswith(sys.prefix)
    listing = subprocess.run(["ldd", f"{package}/libstarcg_python.so", f"{package}/calibrator"], capture_output=True, text=True, check=True).stdout
    outside = {name for name, path in re.findall(r"lib([\w+]+)\S* => (\S+)", listing) if not path.startswith(sys.prefix)}
    assert "libstarpu" in listing and outside <= {"c", "dl", "gcc_s", "m", "pthread", "rt", "stdc++", "z"}, listing


@test
def each_library_has_its_licence_and_none_is_under_the_gpl():
    bundled = set(re.findall(r"starcg\.libs/lib([a-z]+)", " ".join(FILES))) - {"starcg"}
    licences = " ".join(file for file in FILES if "extra_metadata/licenses/" in file)
    for name in bundled:
        assert ("licenses/libicu" if name.startswith("icu") else f"licenses/lib{name}") in licences, name
    assert "starpu" in bundled and not bundled & {"glpk", "gomp", "cholmod", "mpi"}


main()
