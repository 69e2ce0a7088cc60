"""Loads the C library, and turns its failures into exceptions. cffi releases the GIL for every call."""
from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cffi

_HERE = Path(__file__).parent

# A wheel carries its own copy of this helper; an installed library knows where its is.
if (_HERE / "calibrator").exists():
    os.environ.setdefault("STARCG_CALIBRATOR", str(_HERE / "calibrator"))

ffi: Any = cffi.FFI()
ffi.cdef((_HERE / "declarations.h").read_text())
lib: Any = ffi.dlopen(str(_HERE / "libstarcg_python.so"), ffi.RTLD_NODELETE)

_EXCEPTIONS: dict[int, type[Exception]] = {lib.STARCG_INVALID: ValueError, lib.STARCG_NO_MEMORY: MemoryError, lib.STARCG_IO_ERROR: OSError}


def text_of(pointer: Any) -> str:
    return os.fsdecode(ffi.string(pointer))


def c_text(text: str | os.PathLike[str], argument: str) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{argument} holds a null character")
    return encoded


def check(status: int, argument: str | None = None) -> None:
    """Raises for a failure. `argument` names what the caller passed to the call that failed."""
    if status != lib.STARCG_OK:
        message = text_of(lib.starcg_last_error())
        raise _EXCEPTIONS.get(status, RuntimeError)(f"{argument}: {message}" if argument else message)


def version() -> str:
    return text_of(lib.starcg_version())


@contextmanager
def runtime(cores: int | None = None, gpus: int | None = None) -> Iterator[None]:
    """Keeps StarPU running with so many cores and GPUs; by default, all.

    Without it, StarPU has the workers that the first solve needed, until no solver is left.
    """
    check(lib.starcg_init(-1 if cores is None else cores, -1 if gpus is None else gpus))
    try:
        yield
    finally:
        check(lib.starcg_finalize())
