"""Matrices in their many forms, as the C library's."""
from __future__ import annotations

import os
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from starcg._arrays import TYPE_CODES, Array, Dense, address, by_columns, check_finite, check_on_host, floating_type, host_array, on_host
from starcg._callbacks import Callbacks
from starcg._gpu import GpuArray, compressed_arrays, gpu_array, is_on_gpu, is_tensor
from starcg._library import c_text, check, ffi, lib


class Entries(NamedTuple):
    """A sparse matrix's arrays, checked so that C reads nothing past their ends."""

    layout: str  # "csr", "csc" or "coo"
    rows: int
    major: Dense  # the starts, or the rows of triplets
    minor: Dense
    values: Dense


def is_operator(A: object) -> bool:
    return hasattr(A, "matvec") and hasattr(A, "shape") and not scipy.sparse.issparse(A)


def order_of(A: Any, name: str) -> int:
    shape = tuple(A.shape)
    if len(shape) != 2:
        raise ValueError(f"{name} must be a square matrix: expected 2-D, found the shape {shape}")
    if shape[0] != shape[1] or shape[0] == 0:
        raise ValueError(f"{name} must be a square matrix with at least one row, not of the shape {shape}")
    return int(shape[0])


def operator_type(A: Any, name: str) -> np.dtype[Any]:
    dtype = getattr(A, "dtype", None)
    return floating_type(np.dtype(dtype), name) if dtype is not None else host_array(A.matvec(np.zeros(A.shape[0])), name).dtype


def _sparse_of_tensor(A: Any, name: str) -> Any:
    check_on_host(A, name)
    if str(A.layout) == "torch.strided":
        return A
    if str(A.layout) == "torch.sparse_csr":
        return scipy.sparse.csr_matrix((host_array(A.values(), name), A.col_indices().numpy(), A.crow_indices().numpy()), tuple(A.shape))
    triplets = (A if str(A.layout) == "torch.sparse_coo" else A.to_sparse_coo()).coalesce()
    return scipy.sparse.coo_matrix((host_array(triplets.values(), name), tuple(triplets.indices().numpy())), tuple(A.shape))


def as_matrix(A: Any, name: str) -> Any:
    """A square SciPy sparse matrix or NumPy array."""
    if is_tensor(A):
        order_of(A, name)
        A = _sparse_of_tensor(A, name)
    if not scipy.sparse.issparse(A):
        check_on_host(getattr(A, "data", None) if hasattr(A, "nnz") else A, name)
        A = host_array(A, name)
    order_of(A, name)
    return A


def _compressed(A: Any, name: str) -> Any:
    """SciPy's conversions trust their input, and may crash on an index out of range."""
    if not scipy.sparse.issparse(A):
        check_finite(A, name)
        return scipy.sparse.csr_matrix(A)
    if A.format == "bsr":
        try:
            A.copy().check_format()
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
    return A if A.format in ("csr", "csc", "coo") else A.tocsr()


def _checked_entries(given: Entries, name: str) -> Entries:
    layout, rows, major, minor, values = given
    if major.dtype.kind not in "iu" or minor.dtype.kind not in "iu" or not major.ndim == minor.ndim == values.ndim == 1:
        raise TypeError(f"{name} must have vectors of integers as its indices, and a vector as its data")
    if layout == "coo":
        count, fits = len(values), len(major) == len(minor) == len(values)
    else:
        count = int(on_host(major[-1:])[0]) if len(major) == rows + 1 else -1
        fits = 0 <= count <= min(len(minor), len(values))
    if not fits:
        raise ValueError(f"{name} has index and data arrays whose lengths do not agree")
    index_type = np.dtype(np.int32 if major.dtype == minor.dtype == np.int32 else np.int64)
    return Entries(layout, rows, by_columns(major, index_type), by_columns(minor[:count], index_type),
                   by_columns(values[:count], floating_type(values.dtype, name)))


def entries_of(A: Any, name: str) -> Entries:
    if is_on_gpu(A):
        rows = order_of(A, name)
        layout, *arrays = compressed_arrays(A, name)
        return _checked_entries(Entries(layout, rows, *(gpu_array(array, name) for array in arrays)), name)
    A = _compressed(as_matrix(A, name), name)
    major, minor = (A.row, A.col) if A.format == "coo" else (A.indptr, A.indices)
    return _checked_entries(Entries(A.format, A.shape[0], major, minor, host_array(A.data, name)), name)


class Matrix:
    """A starcg_matrix, and all that it points to."""

    def __init__(self, made: Any, dtype: np.dtype[Any] | None, keeps_alive: object = None) -> None:
        self.handle = ffi.gc(made[0], lib.starcg_matrix_free)
        self.rows = int(self.number("rows"))
        self.dtype = dtype if dtype is not None else np.dtype("D" if self.number("complex") else "d")
        self._keeps_alive = keeps_alive

    def number(self, name: str) -> float:
        value = ffi.new("double *")
        check(lib.starcg_matrix_number(self.handle, name.encode(), value))
        return float(value[0])

    def has_pattern_of(self, entries: Entries) -> bool:
        """Whether their values can replace this matrix's."""
        return False


class SparseMatrix(Matrix):
    """It borrows the arrays where C can use them in place."""

    def __init__(self, entries: Entries, name: str) -> None:
        layout, rows, major, minor, values = entries
        made = ffi.new("starcg_matrix **")
        flags = lib.STARCG_BORROW | (lib.STARCG_INDEX_64 if major.itemsize == 8 else 0) | (lib.STARCG_BY_COLUMNS if layout == "csc" else 0)
        flags |= lib.STARCG_ON_DEVICE if isinstance(major, GpuArray) else 0
        arguments = (address(major), address(minor), TYPE_CODES[values.dtype], address(values), flags, made)
        check(lib.starcg_matrix_from_coo(rows, rows, len(values), *arguments) if layout == "coo" else lib.starcg_matrix_from_csr(rows, rows, *arguments), name)
        super().__init__(made, values.dtype, entries)
        self._pattern: tuple[str, Array, Array] | None = None
        if isinstance(major, np.ndarray) and isinstance(minor, np.ndarray):
            # The caller may sort or prune arrays that were not borrowed, so the pattern is remembered in copies.
            self._pattern = (layout, major.copy(), minor if self._borrows(minor) else minor.copy())

    def _borrows(self, indices: Array) -> bool:
        columns = ffi.new("int32_t **")
        check(lib.starcg_matrix_row(self.handle, 0, ffi.new("int64_t *"), columns, ffi.new("double **")))
        return bool(columns[0] == ffi.cast("int32_t *", address(indices)))

    def has_pattern_of(self, entries: Entries) -> bool:
        if self._pattern is None or isinstance(entries.major, GpuArray) or isinstance(entries.minor, GpuArray):
            return False
        layout, major, minor = self._pattern
        return entries.layout == layout and entries.values.dtype == self.dtype and np.array_equal(entries.major, major) and np.array_equal(entries.minor, minor)


def matrix_of(A: Any, name: str, options: Any, method: str, callbacks: Callbacks) -> Matrix:
    made = ffi.new("starcg_matrix **")
    if isinstance(A, (str, os.PathLike)):
        check(lib.starcg_matrix_read(c_text(A, name), options, made), name)
        return Matrix(made, None)
    if not is_operator(A):
        return SparseMatrix(entries_of(A, name), name)
    rows = order_of(A, name)
    dtype, function = operator_type(A, name), callbacks.linear_map(A.matvec, rows, name)
    check(lib.glue_make_operator(function, dtype.kind == "c", c_text(method, "method"), rows, made), name)
    return Matrix(made, dtype, function)
