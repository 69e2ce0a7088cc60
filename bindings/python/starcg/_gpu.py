"""CuPy's and PyTorch's arrays on a GPU. They reach C through DLPack, and their own library does any conversion."""
from __future__ import annotations

import ctypes
import sys
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from starcg._library import ffi

# DLPack's number for CUDA's legacy default stream. The array's library makes that wait for its own, and C waits for that.
_LEGACY_STREAM = 1


class _DLTensor(ctypes.Structure):
    _fields_ = (("data", ctypes.c_size_t), ("device", ctypes.c_int32 * 2), ("ndim", ctypes.c_int32), ("dtype", ctypes.c_uint32),
                ("shape", ctypes.c_void_p), ("strides", ctypes.c_void_p), ("byte_offset", ctypes.c_uint64))


_open_capsule = ctypes.PYFUNCTYPE(ctypes.POINTER(_DLTensor), ctypes.py_object, ctypes.c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


def is_tensor(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


class GpuArray(ABC):
    """A dense array, with as much of NumPy's interface as the checks need."""

    def __init__(self, native: Any, dtype: np.dtype[Any]) -> None:
        self.native, self.dtype = native, dtype
        self.shape: tuple[int, ...] = tuple(native.shape)
        self.ndim, self.size, self.itemsize = len(self.shape), int(np.prod(self.shape)), dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        return type(self)(self.native[index], self.dtype)

    def reshape(self, shape: int | tuple[int, ...]) -> GpuArray:
        return type(self)(self.native.reshape(shape), self.dtype)

    def address(self) -> Any:
        """Valid while the array lives. The work that is queued on it comes before that of the next call of C."""
        with self.on_its_gpu():
            capsule = self.native.__dlpack__(stream=_LEGACY_STREAM)
        tensor = _open_capsule(capsule, b"dltensor").contents
        return ffi.cast("void *", tensor.data + tensor.byte_offset)

    def finished(self) -> Any:
        """The library's own array, once the work that is queued on it is done."""
        self[:1].to_host()
        return self.native

    @abstractmethod
    def on_its_gpu(self) -> Any:
        """A context in which that is the current one."""

    @abstractmethod
    def by_columns(self, dtype: np.dtype[Any], copy: bool = False) -> GpuArray: ...

    @abstractmethod
    def to_host(self) -> NDArray[Any]: ...


class _CuPyArray(GpuArray):
    def on_its_gpu(self) -> Any:
        return self.native.device

    def by_columns(self, dtype: np.dtype[Any], copy: bool = False) -> GpuArray:
        with self.on_its_gpu():
            return _CuPyArray(self.native.astype(dtype, order="F", copy=copy), dtype)

    def to_host(self) -> NDArray[Any]:
        return np.asarray(self.native.get())


class _Tensor(GpuArray):
    def on_its_gpu(self) -> Any:
        return sys.modules["torch"].cuda.device(self.native.device)

    def by_columns(self, dtype: np.dtype[Any], copy: bool = False) -> GpuArray:
        converted = self.native.t().to(getattr(sys.modules["torch"], dtype.name), copy=copy)
        return _Tensor(converted.contiguous().t(), dtype)

    def to_host(self) -> NDArray[Any]:
        return np.asarray(self.native.cpu())


def is_on_gpu(value: Any) -> bool:
    """Whether it is a dense or sparse array of either library there."""
    return bool(value.is_cuda) if is_tensor(value) else type(value).__module__.partition(".")[0] in ("cupy", "cupyx") and not hasattr(value, "matvec")


def gpu_array(value: Any, name: str) -> GpuArray:
    """For a value that is on a GPU."""
    if hasattr(value, "nnz") or str(getattr(value, "layout", "torch.strided")) != "torch.strided":
        raise TypeError(f"{name} is not a dense array")
    if not is_tensor(value):
        return _CuPyArray(value, value.dtype)
    if value.requires_grad:
        raise TypeError(f"{name} requires a gradient; use starcg.torch.solve")
    try:
        dtype = np.dtype(str(value.dtype).removeprefix("torch."))
    except TypeError as error:
        raise TypeError(f"{name} must hold numbers of a type that NumPy has, not {value.dtype}") from error
    return _Tensor(value.resolve_conj().resolve_neg(), dtype)


def _check_range(indices: Any, rows: int, name: str) -> None:
    if len(indices) > 0 and not 0 <= int(indices.min()) <= int(indices.max()) < rows:
        raise ValueError(f"{name} has indices from {int(indices.min())} to {int(indices.max())}, but {rows} rows and columns")


def _compressed_tensor(A: Any, name: str) -> tuple[str, Any, Any, Any]:
    if A.requires_grad:
        raise TypeError(f"{name} requires a gradient; use starcg.torch.solve")
    if str(A.layout) == "torch.sparse_csc":
        return "csc", A.ccol_indices(), A.row_indices(), A.values()
    if str(A.layout) == "torch.sparse_coo":
        _check_range(A._indices().reshape(-1), A.shape[0], name)
        A = A.coalesce()
    elif str(A.layout) not in ("torch.sparse_csr", "torch.strided"):
        raise TypeError(f"{name} must be dense, sparse CSR, CSC or COO on a GPU, not {A.layout}")
    A = A.resolve_conj().to_sparse_csr()
    return "csr", A.crow_indices(), A.col_indices(), A.values()


def compressed_arrays(A: Any, name: str) -> tuple[str, Any, Any, Any]:
    """The layout, starts, indices and values of a square matrix on a GPU. Conversions trust the indices, so these are checked first."""
    if is_tensor(A):
        return _compressed_tensor(A, name)
    if getattr(A, "format", None) == "coo":
        _check_range(A.row, A.shape[0], name)
        _check_range(A.col, A.shape[0], name)
    if getattr(A, "format", None) not in ("csr", "csc"):
        from cupyx.scipy.sparse import csr_matrix

        A = csr_matrix(A if A.dtype.kind in "fc" and A.dtype.char != "e" else A.astype("d"))
    return A.format, A.indptr, A.indices, A.data
