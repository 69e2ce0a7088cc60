"""Small systems as SciPy's matrices, and their solutions by LAPACK."""
import numpy as np
import scipy.sparse as sp


def poisson(side):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side))
    return sp.csr_matrix(sp.kronsum(line, line))


def numbers(rng, shape, dtype):
    values = rng.standard_normal(shape)
    return (values + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else values).astype(dtype)


def dominant(rng, n, dtype, kind="definite"):
    """Well conditioned: Hermitian and "definite" or "indefinite", or "general"."""
    dense = numbers(rng, (n, n), dtype) * (rng.random((n, n)) < 0.15)
    dense = dense if kind == "general" else dense + dense.conj().T
    np.fill_diagonal(dense, (abs(dense).sum(1) + 1) * (np.resize([1, -1], n) if kind == "indefinite" else 1))
    return sp.csr_matrix(dense)


def error_of(x, A, b):
    wanted = np.linalg.solve(A.toarray().astype(complex), b)
    assert x.shape == wanted.shape
    return np.linalg.norm(x - wanted) / np.linalg.norm(wanted)
