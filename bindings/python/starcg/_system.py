"""Makes a C solver from Python's objects, and keeps those alive."""
from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse.linalg import aslinearoperator

from starcg._arrays import Dense, by_columns, c_array, floating_type, vectors
from starcg._callbacks import Callbacks, made_positive
from starcg._library import c_text, check, ffi, lib
from starcg._matrix import Entries, Matrix, SparseMatrix, as_matrix, entries_of, is_operator, matrix_of, operator_type, order_of
from starcg._options import c_options

# The most that the option dofs-per-node takes.
_MAX_NODE_SIZE = 12


def as_operator(M: Any, name: str) -> Any:
    if is_operator(M):
        return M
    matrix = as_matrix(M, name)
    SparseMatrix(entries_of(matrix, name), name)  # refuses indices that would crash SciPy's product
    return aslinearoperator(matrix)


class Preconditioning(NamedTuple):
    """All that the preconditioner is given, apart from options. It serves each matrix of a solver."""

    M: Any
    matrix: Matrix | None
    arrays: dict[str, Any]

    @staticmethod
    def of(M: Any, matrix: Any, coordinates: Any, near_nullspace: Any) -> Preconditioning:
        arrays = {"coordinates": coordinates, "near_nullspace": near_nullspace}
        return Preconditioning(None if M is None else as_operator(M, "M"),
                               None if matrix is None else SparseMatrix(entries_of(matrix, "preconditioning_matrix"), "preconditioning_matrix"),
                               {name: c_array(array, name) for name, array in arrays.items() if array is not None})


def _implied_options(A: Any, preconditioning: Preconditioning) -> dict[str, Any]:
    """The blocks of a BSR matrix are taken for nodes."""
    height, width = A.blocksize if getattr(A, "format", None) == "bsr" else (1, 1)
    return {"dofs_per_node": height} if 1 < height == width <= _MAX_NODE_SIZE and "coordinates" not in preconditioning.arrays else {}


class System:
    def __init__(self, A: Any, preconditioning: Preconditioning, options: Mapping[str, Any]) -> None:
        method, handle = str(options.get("method") or "cg"), c_options({**_implied_options(A, preconditioning), **options})
        self.callbacks, self._preconditioning = Callbacks(), preconditioning
        self.matrix = matrix_of(A, "A", handle, method, self.callbacks)
        self._is_complex = self.matrix.dtype.kind == "c"
        if preconditioning.M is not None:
            if options.get("precond") is not None:
                raise ValueError("give M or precond, not both")
            self._add_preconditioner(preconditioning.M, method, handle)
        made = ffi.new("starcg_solver **")
        check(lib.starcg_solver_create(self.matrix.handle, handle, made), "A")
        self.handle = ffi.gc(made[0], lib.starcg_solver_free)
        for name, array in preconditioning.arrays.items():
            check(lib.starcg_solver_set_array(self.handle, name.replace("_", "-").encode(), array), name)
        if preconditioning.matrix is not None:
            check(lib.starcg_solver_set_preconditioning_matrix(self.handle, preconditioning.matrix.handle), "preconditioning_matrix")

    def _add_preconditioner(self, M: Any, method: str, options: Any) -> None:
        rows = self.matrix.rows
        if order_of(M, "M") != rows:
            raise ValueError(f"M must have the shape of A, {(rows, rows)}, not {tuple(M.shape)}")
        is_complex = operator_type(M, "M").kind == "c"
        self._is_complex |= is_complex
        self._function = self.callbacks.linear_map(M.matvec if method in ("bicgstab", "cocg", "auto") else made_positive(M.matvec), rows, "M")
        check(lib.glue_add_preconditioner(self._function, is_complex, c_text(method, "method"), options), "M")

    def vectors(self, value: Any, name: str) -> Dense:
        """In the type that the solve will have, and the layout that C takes."""
        array = vectors(value, self.matrix.rows, name)
        dtype = array.dtype if array.dtype is self.matrix.dtype else np.promote_types(floating_type(array.dtype, name), self.matrix.dtype)
        return by_columns(array, np.promote_types(dtype, np.complex64) if self._is_complex else dtype)

    def can_take(self, entries: Entries) -> bool:
        return isinstance(self.matrix, SparseMatrix) and (entries.rows, entries.values.dtype) == (self.matrix.rows, self.matrix.dtype)

    def replace_matrix(self, entries: Entries, keep: int) -> None:
        matrix = SparseMatrix(entries, "A")
        check(lib.starcg_solver_update_matrix(self.handle, matrix.handle, keep), "A")
        self.matrix = matrix

    def drop_setup(self, options: Mapping[str, Any]) -> None:
        """Setting this option does that, even to the value that it has."""
        check(lib.starcg_solver_set(self.handle, b"device", c_text(options.get("device") or "auto", "device")))

    def free(self) -> None:
        ffi.release(self.handle)
