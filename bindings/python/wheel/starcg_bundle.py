"""Which libraries a wheel carries, and where their licences are."""
from __future__ import annotations

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

SOURCE = Path(__file__).resolve().parents[3]
BUILD_DIR = Path(os.environ.get("STARCG_BUILD_DIR", SOURCE / "build")).resolve() / "wheel"
PREFIX = BUILD_DIR / "prefix"

# Those whose licences are known to allow it: none is under the GPL alone. Any other stays the system's.
BUNDLED = re.compile(r"lib(acl|archive|b2|bz2|cudart|hwloc|icudata|icuuc|lz4|lzma|metis|nettle|starpu-1\.\d|udev|xml2|zstd)\.so\b")

# For what no package manager installed: patterns below the folder that holds the library's `lib`.
UNPACKAGED = {
    "libstarpu": ("share/doc/starpu/*",),
    "libcudart": ("EULA.txt", "../../EULA.txt", "dist-info/nvidia_cuda_runtime-*/licenses/*", "../../dist-info/nvidia_cuda_runtime-*/licenses/*"),
}


class Library(NamedTuple):
    soname: str
    licences: list[Path]  # none if it is not to be bundled


def output_of(*command: str | Path) -> str:
    """Empty if the program is absent or fails."""
    done = subprocess.run(command, capture_output=True, text=True, check=False) if shutil.which(command[0]) else None
    return done.stdout if done is not None and done.returncode == 0 else ""


def debian_licences(path: Path) -> list[Path]:
    """dpkg may know a file in /usr/lib by its name in /lib. A copyright file cites the common licences instead of quoting them."""
    owner = output_of("dpkg-query", "--search", path) or output_of("dpkg-query", "--search", str(path).removeprefix("/usr"))
    notice = Path("/usr/share/doc", owner.partition(":")[0], "copyright")
    if not owner or not notice.is_file():
        return []
    cited = {Path(name) for name in re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text(errors="replace"))}
    return [notice, *sorted(cited)]


def licences_of(soname: str, path: Path) -> list[Path]:
    patterns = UNPACKAGED.get(re.split(r"[-.]", soname)[0], ())
    found = (debian_licences(path) or [Path(line) for line in output_of("rpm", "--query", "--licensefiles", "--file", path).splitlines()]
             or [file for pattern in patterns for file in path.parents[1].glob(pattern)])
    return [file for file in found if file.is_file()]


def libraries() -> list[Library]:
    """All that the installed libstarcg loads."""
    listing = subprocess.run(["ldd", PREFIX / "lib/libstarcg.so"], capture_output=True, text=True, check=True).stdout
    return [Library(soname, licences_of(soname, Path(path).resolve()) if BUNDLED.match(soname) else [])
            for soname, path in re.findall(r"^\s*(\S+) => (/\S+)", listing, re.MULTILINE)]
