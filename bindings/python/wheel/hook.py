"""Tells Hatchling where the installed files go in the wheel."""
from __future__ import annotations

import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from starcg_bundle import PREFIX, libraries


def folder_for(licence: Path, soname: str) -> str:
    return "common-licenses" if licence.parent.name == "common-licenses" else soname.partition(".so")[0]


class InstalledFiles(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        package = [file for file in (PREFIX / "lib/starcg/python/starcg").iterdir() if file.is_file() and file.suffix != ".la"]
        files = {str(file): f"starcg/{file.name}" for file in [*package, PREFIX / "libexec/starcg/calibrator"]}
        licences = {str(file): f"licenses/{folder_for(file, library.soname)}/{file.name}" for library in libraries() for file in library.licences}
        platform = sysconfig.get_platform().replace("-", "_")
        # cffi loads the library as it is, so one wheel serves every version of Python.
        build_data.update(pure_python=False, tag=f"py3-none-{platform}", force_include=files, extra_metadata=licences,
                          shared_scripts={str(PREFIX / "bin/starcg"): "starcg"})
