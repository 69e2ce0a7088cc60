"""Checks that every #include runs down the layers of the source tree.

usage: check_layers.py [ROOT]

Prints a line for each violation, and exits with 1 if there is one.
"""
from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# Each layer's folders, from the top. A file may include headers of its own layer and of those below it.
LAYERS = {
    "cli": ["src/cli"],
    "io": ["src/io"],
    "solver": ["src/solver"],
    "krylov": ["src/krylov"],
    "precond": ["src/precond"],
    "precond/amg": ["src/precond/amg"],
    "linop": ["src/linop"],
    "blocks": ["src/blocks"],
    "sparse": ["src/sparse"],
    "codelets": ["codelets"],
    "runtime/batch": ["src/runtime/batch"],
    "runtime/sched": ["src/runtime/sched"],
    "runtime/data": ["src/runtime/data"],
    "runtime/machine": ["src/runtime/machine"],
    "runtime/starpu": ["src/runtime/starpu"],
    "cpu and cuda": ["cpu", "cuda"],
    "comm": ["src/comm"],
    "kernel": ["src/kernel"],
    "base": ["src/base"],
    "include": ["include"],
}
DEPTH = {layer: depth for depth, layer in enumerate(LAYERS)}
FOLDER_LAYER = {Path(folder): layer for layer, folders in LAYERS.items() for folder in folders}
TOP_FOLDERS = {folder.parts[0] for folder in FOLDER_LAYER}

# The build's -I options.
INCLUDE_PATH = [Path("."), Path("src"), Path("include")]
COMPILED_SUFFIXES = {".c", ".cpp", ".cu"}
SOURCE_SUFFIXES = COMPILED_SUFFIXES | {".h", ".hpp", ".cuh"}

# The Krylov methods' scalar recurrences are compiled into kernels, although they stand beside their methods.
RECURRENCES = Path("src/krylov/recurrences.h")

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')


class Include(NamedTuple):
    line: int
    name: str  # as written
    header: Path | None  # from the root; None for a header from outside the tree

    @property
    def is_starpu(self) -> bool:
        return self.header is None and Path(self.name).name.startswith("starpu")


class Tree:
    """The library's and the command's source files, with the includes of each."""

    def __init__(self, root: Path) -> None:
        self.root = root
        files = sorted(path.relative_to(root) for folder in TOP_FOLDERS for path in (root / folder).rglob("*")
                       if path.suffix in SOURCE_SUFFIXES and path.is_file())
        self.includes = {file: list(self.read_includes(file)) for file in files}
        self.recurrence_headers = {header for header in self.closure(RECURRENCES) if RECURRENCES.parent in header.parents}

    def read_includes(self, file: Path) -> Iterator[Include]:
        for line, text in enumerate((self.root / file).read_text(encoding="utf-8", errors="replace").split("\n"), 1):
            if match := INCLUDE.match(text):
                bracket, name = match.groups()
                folders = [file.parent, *INCLUDE_PATH] if bracket == '"' else INCLUDE_PATH
                candidates = (Path(os.path.normpath(folder / name)) for folder in folders)
                yield Include(line, name, next((path for path in candidates if (self.root / path).is_file()), None))

    def closure(self, file: Path) -> set[Path]:
        """The file and all headers of the tree that it includes, directly or not."""
        found, pending = {file}, [file]
        while pending:
            headers = {include.header for include in self.includes.get(pending.pop(), []) if include.header}
            pending += headers - found
            found |= headers
        return found

    def layer(self, file: Path) -> str | None:
        if file in self.recurrence_headers:
            return "kernel"
        return next((FOLDER_LAYER[folder] for folder in file.parents if folder in FOLDER_LAYER), None)

    def is_header_only(self, header: Path) -> bool:
        """Whether the header can be used without linking to the library's private functions."""
        return not any(each.with_suffix(suffix) in self.includes for each in self.closure(header) for suffix in COMPILED_SUFFIXES)

    def brings_in_starpu(self, include: Include) -> bool:
        headers = self.closure(include.header) if include.header else set()
        return include.is_starpu or any(each.is_starpu for header in headers for each in self.includes.get(header, []))


def broken_rule(tree: Tree, file: Path, layer: str, include: Include) -> str | None:
    """The rule that an include breaks, if any."""
    header = include.header
    if header is not None:
        header_layer = tree.layer(header)
        if header_layer is None:
            return "a layer may include only layers"
        if DEPTH[header_layer] < DEPTH[layer]:
            return "includes must run down the layers"
        if layer == "cli" and header_layer not in ("cli", "include") and not (header_layer == "base" and tree.is_header_only(header)):
            return "the command may include only the public headers and the header-only helpers of base"
        if header in tree.recurrence_headers and RECURRENCES.parent not in file.parents:
            named_for_a_method = any(file.name.startswith(f"{method.stem}_") for method in tree.recurrence_headers)
            if header == RECURRENCES and file.stem != header.stem and not named_for_a_method:
                return f"outside krylov, only {header.stem}.* or a file named for a method may include all the recurrences"
            if header != RECURRENCES and not file.name.startswith(f"{header.stem}_"):
                return f"outside krylov, only a file named {header.stem}_* may include this method's recurrences"
    if layer == "cpu and cuda" and tree.brings_in_starpu(include):
        return "kernels may not include StarPU, directly or not"
    return None


def violations(tree: Tree) -> Iterator[str]:
    for file, includes in tree.includes.items():
        layer = tree.layer(file)
        if layer is None:
            yield f"{file}:1: belongs to no layer"
            continue
        for include in includes:
            if rule := broken_rule(tree, file, layer, include):
                other = (tree.layer(include.header) or "no layer") if include.header else "StarPU"
                yield f"{file}:{include.line}: {layer} includes {include.name} ({other}): {rule}"


def main() -> int:
    tree = Tree(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent)
    if len(sys.argv) > 2 or not tree.includes:
        print("usage: check_layers.py [ROOT], where ROOT is the top of the source tree", file=sys.stderr)
        return 2
    found = list(violations(tree))
    for violation in found:
        print(violation)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
