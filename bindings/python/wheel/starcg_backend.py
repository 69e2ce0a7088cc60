"""pip's entry point: setup.sh builds and installs, Hatchling packs, and auditwheel adds the libraries."""
from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import hatchling.build
from hatchling.build import build_sdist, get_requires_for_build_sdist, get_requires_for_build_wheel
from starcg_bundle import BUILD_DIR, PREFIX, SOURCE, libraries

__all__ = ["build_sdist", "build_wheel", "get_requires_for_build_sdist", "get_requires_for_build_wheel"]

# These keep StarPU from linking GLPK and libgomp, which are under the GPL.
STARPU_FLAGS = "--disable-glpk --disable-parallel-worker"


def install(options: list[str]) -> None:
    environment = {"STARPU_CONFIGURE_FLAGS": STARPU_FLAGS, **os.environ, "STARCG_BUILD_DIR": str(BUILD_DIR),
                   "STARCG_CONFIGURE_FLAGS": "--without-petsc " + os.environ.get("STARCG_CONFIGURE_FLAGS", "")}
    shutil.rmtree(PREFIX / "lib/starcg", ignore_errors=True)  # an earlier version's modules
    subprocess.run([SOURCE / "setup.sh", "install", "--without-mpi", *options, PREFIX], env=environment, check=True)


def repair(wheel: Path, folder: Path) -> Path:
    left_out = [library.soname for library in libraries() if not library.licences]
    print("starcg: the wheel takes these libraries from the system:", *left_out, file=sys.stderr)
    exclusions = [f"--exclude={soname}" for soname in left_out]
    subprocess.run([sys.executable, "-m", "auditwheel", "repair", "--strip", *exclusions, "--wheel-dir", folder, wheel], check=True)
    return next(folder.glob("*.whl"))


def build_wheel(wheel_directory: str, config_settings: Mapping[str, str | list[str]] | None = None, metadata_directory: str | None = None) -> str:
    """Each setting `setup-option` is an option of setup.sh."""
    options = (config_settings or {}).get("setup-option", [])
    install([options] if isinstance(options, str) else options)
    with tempfile.TemporaryDirectory() as folder:
        wheel = repair(Path(folder, hatchling.build.build_wheel(folder)), Path(folder, "repaired"))
        shutil.copy(wheel, wheel_directory)
        return wheel.name
