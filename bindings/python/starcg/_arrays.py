"""Dense arguments: their checks, their types, and their way into C."""
from __future__ import annotations

import sys
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray

from starcg._gpu import GpuArray, gpu_array, is_on_gpu, is_tensor
from starcg._library import check, ffi, lib

Array = NDArray[Any]
Dense = Union[Array, GpuArray]

# In the order of starcg_type.
DTYPES: tuple[np.dtype[Any], ...] = (np.dtype("f"), np.dtype("d"), np.dtype("F"), np.dtype("D"))
TYPE_CODES = {dtype: code for code, dtype in enumerate(DTYPES)}

_DLPACK_HOST_DEVICES = (1, 3)  # ordinary and pinned memory


def check_on_host(value: Any, name: str) -> None:
    if is_tensor(value):
        on_host = value.device.type == "cpu"
    else:
        on_host = not hasattr(value, "__dlpack_device__") or value.__dlpack_device__()[0] in _DLPACK_HOST_DEVICES
    if not on_host:
        raise TypeError(f"{name} must be in host memory here; A, b and x0 may also be CuPy's or PyTorch's on a CUDA GPU")


def floating_type(dtype: np.dtype[Any], name: str) -> np.dtype[Any]:
    """The type that such numbers are solved in. As in SciPy, it is double unless they are single."""
    if dtype.kind not in "biufc":
        raise TypeError(f"{name} must hold numbers, not {dtype}")
    return np.dtype(dtype.char if dtype.char in "fF" else "D" if dtype.kind == "c" else "d")


def host_array(value: Any, name: str) -> Array:
    """The argument as an array of a type that starcg has. An array that has one already is not copied."""
    if type(value) is not np.ndarray:
        check_on_host(value, name)
        if is_tensor(value) and value.requires_grad:
            raise TypeError(f"{name} requires a gradient; use starcg.torch.solve")
        if np.ma.is_masked(value):
            raise ValueError(f"{name} has masked elements")
        try:
            value = np.asarray(value.resolve_conj() if is_tensor(value) else value)
        except (TypeError, ValueError) as error:
            raise TypeError(f"{name} is not a dense array: {error}") from error
    array: Array = value if value.dtype in TYPE_CODES else value.astype(floating_type(value.dtype, name))
    return array


def dense(value: Any, name: str) -> Dense:
    """The argument where it lies."""
    return host_array(value, name) if type(value) is np.ndarray or not is_on_gpu(value) else gpu_array(value, name)


def vectors(value: Any, rows: int, name: str) -> Dense:
    """One vector of so many rows, or a column for each of several."""
    array = dense(value, name)
    if array.ndim not in (1, 2) or array.shape[0] != rows:
        raise ValueError(f"{name} must have the shape ({rows},) or ({rows}, k), not {array.shape}")
    return array


def on_host(array: Dense) -> Array:
    return array.to_host() if isinstance(array, GpuArray) else array


def check_finite(values: Dense, name: str) -> None:
    array = on_host(values)
    bad = np.argwhere(~np.isfinite(array))
    if len(bad) > 0:
        raise ValueError(f"{name}{bad[0].tolist()} is {array[tuple(bad[0])]}, but must be finite")


def by_columns(array: Dense, dtype: np.dtype[Any], copy: bool = False) -> Dense:
    """In the layout that C takes. Without `copy`, it is copied only if need be."""
    if isinstance(array, GpuArray):
        return array.by_columns(dtype, copy)
    converted = np.array(array, dtype, order="F") if copy else np.asfortranarray(array, dtype)
    return converted if converted.flags.aligned else converted.copy(order="F")


def address(array: Dense) -> Any:
    """Of a vector or an array by columns. The result keeps an array in host memory alive."""
    return array.address() if isinstance(array, GpuArray) else ffi.from_buffer(array.T)


def same_kind(result: Dense, model: object) -> Any:
    """An array of the model's library."""
    if isinstance(result, GpuArray):
        return result.native
    return sys.modules["torch"].from_numpy(result) if is_tensor(model) else result


def c_array(value: Any, name: str) -> Any:
    """A starcg_array with a copy of the columns."""
    array: Dense = host_array(on_host(dense(value, name)), name)
    if array.ndim not in (1, 2) or array.size == 0:
        raise ValueError(f"{name} must be a vector or a matrix, not of the shape {array.shape}")
    check_finite(array, name)
    array = by_columns(array, np.result_type(array.dtype, np.float64))
    made = ffi.new("starcg_array **")
    check(lib.starcg_array_create(TYPE_CODES[array.dtype], len(array), array.size // len(array), made), name)
    ffi.memmove(lib.starcg_array_data(made[0], ffi.NULL, ffi.NULL, ffi.NULL), address(array), array.size * array.itemsize)
    return ffi.gc(made[0], lib.starcg_array_free)
