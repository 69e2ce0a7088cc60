"""A solve that PyTorch can differentiate."""
from __future__ import annotations

import copy
from typing import Any

import scipy.sparse
import torch

from starcg._arrays import check_on_host, host_array
from starcg._matrix import order_of
from starcg._solver import Solver

__all__ = ["solve"]


def _matrix_of(order: int, rows: torch.Tensor, columns: torch.Tensor, values: torch.Tensor) -> Any:
    if values.is_cuda:
        return torch.sparse_coo_tensor(torch.stack((rows, columns)), values.resolve_conj(), (order, order), check_invariants=False)
    return scipy.sparse.coo_matrix((host_array(values, "A"), (rows.numpy(), columns.numpy())), (order, order))


class _System:
    """A matrix as triplets, and a solver for it."""

    def __init__(self, order: int, rows: torch.Tensor, columns: torch.Tensor, values: torch.Tensor, options: dict[str, Any]) -> None:
        self.rows, self.columns = rows, columns
        self._order, self._options = order, options
        self.solver = Solver(_matrix_of(order, rows, columns, values.detach()), **options)
        self._adjoint: _System | None = None

    def adjoint(self, values: torch.Tensor) -> tuple[_System, torch.Tensor]:
        """The conjugate transpose, and its values. A Hermitian matrix shares its solver, and so its setup."""
        if self._adjoint is None and self.solver._open().matrix.number("symmetric"):
            self._adjoint = copy.copy(self)
            self._adjoint.rows, self._adjoint.columns = self.columns, self.rows
        elif self._adjoint is None:
            self._adjoint = _System(self._order, self.columns, self.rows, values.conj(), self._options)
        return self._adjoint, values.conj()


class _Solve(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """With y = A^-H g for the gradient g of x, that of b is y, and that of the entry (i, j) is -y_i conj(x_j)."""

    @staticmethod
    def forward(context: Any, system: _System, values: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        x: torch.Tensor = system.solver.solve(b.detach())
        context.system = system
        context.save_for_backward(values, x)
        return x

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[None, torch.Tensor | None, torch.Tensor]:
        system, (values, x) = context.system, context.saved_tensors
        y = _Solve.apply(*system.adjoint(values), gradient)
        if not context.needs_input_grad[1]:
            return None, None, y
        products = y[system.rows] * x[system.columns].conj()
        return None, -products.reshape(len(values), -1).sum(1), y


def _triplets(A: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Every element of a dense matrix is an entry, since each has a gradient."""
    everything = torch.arange(A.shape[0], device=A.device)
    if A.layout == torch.strided:
        return everything.repeat_interleave(len(everything)), everything.repeat(len(everything)), A.reshape(-1)
    if A.layout == torch.sparse_csr:
        return everything.repeat_interleave(A.crow_indices().diff().long()), A.col_indices().long(), A.values()
    if A.layout != torch.sparse_coo:
        raise TypeError(f"A must be dense, sparse CSR or sparse COO, not {A.layout}")
    summed = A.coalesce()
    return summed.indices()[0], summed.indices()[1], summed.values()


def solve(A: torch.Tensor, b: torch.Tensor, **options: Any) -> torch.Tensor:
    """Returns the solution of A x = b, differentiable in b and in the values of A. The options are those of `starcg.Solver`.

    A is dense, sparse CSR or sparse COO. The backward pass is one more solve, on the same setup if A is Hermitian.
    """
    for name, value in (("A", A), ("b", b)):
        if not isinstance(value, torch.Tensor):
            raise TypeError(f"{name} must be a tensor, not {type(value).__name__}")
        if not value.is_cuda:
            check_on_host(value, name)
    if A.device != b.device:
        raise ValueError(f"b must be on the device of A, {A.device}, not on {b.device}")
    order, dtype = order_of(A, "A"), torch.promote_types(A.dtype, b.dtype)
    rows, columns, values = _triplets(A)
    values = values.to(dtype)
    x: torch.Tensor = _Solve.apply(_System(order, rows, columns, values, options), values, b.to(dtype))
    return x
