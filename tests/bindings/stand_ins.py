"""starcg.cg, minres and bicgstab take what SciPy's do."""
from support.harness import add_test, main, test
from support.package import need, raises

need()

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import starcg
from support.systems import dominant, error_of, numbers, poisson

KINDS = {"cg": "definite", "minres": "indefinite", "bicgstab": "general"}


def wide_indices(A):
    A = A.copy()
    A.indices, A.indptr = A.indices.astype(np.int64), A.indptr.astype(np.int64)
    return A


def shuffled_halves(A):
    A = A.tocoo()
    order = np.random.default_rng(0).permutation(2 * A.nnz) // 2
    return sp.coo_matrix((A.data[order] / 2, (A.row[order], A.col[order])), A.shape)


FORMS = [sp.csr_matrix, sp.csc_matrix, sp.coo_matrix, sp.dia_matrix, sp.lil_matrix, sp.dok_matrix, sp.csr_array, sp.csc_array, wide_indices,
         shuffled_halves, lambda A: A.tobsr((2, 2)), lambda A: A.toarray(), lambda A: np.asfortranarray(A.toarray()), aslinearoperator]


def solves_every_form(method, dtype):
    rng = np.random.default_rng(1)
    A, b, rtol = dominant(rng, 30, dtype, KINDS[method]), numbers(rng, 30, dtype), 1e-5 if dtype in "fF" else 1e-10
    for number, form in enumerate(FORMS):
        x, info = getattr(starcg, method)(form(A), b, rtol=rtol)
        assert info == 0 and x.dtype == dtype and error_of(x, A, b) < 100 * rtol, number


for name in KINDS:
    for code in "fdFD":
        add_test(f"{name} solves every form in {np.dtype(code)}", solves_every_form, name, code)


@test
def types_are_promoted():
    A = poisson(4)
    for matrix, b, dtype in ((A.astype(int), [1] * 16, "d"), (A, np.full(16, 1j), "D"), (A.astype("f"), np.ones(16), "d"), (A, np.ones(32, ">f8")[::2], "d")):
        x, info = starcg.cg(matrix, b, rtol=1e-10)
        assert info == 0 and x.dtype == dtype and error_of(x, A, b) < 1e-8


@test
def the_callback_sees_the_iterates_of_plain_cg():
    A, b, seen = poisson(6), np.arange(36.0), []
    starcg.cg(A, b, callback=seen.append, precond="none")
    x, r, p = 0 * b, b, b
    for iterate in seen:
        alpha = (r @ r) / (p @ A @ p)
        x, old, r = x + alpha * p, r, r - alpha * (A @ p)
        p = r + (r @ r) / (old @ old) * p
        assert np.allclose(iterate, x, rtol=1e-9)
    assert len(seen) > 10


@test
def an_exact_M_takes_one_iteration():
    A, b = poisson(6), np.arange(36.0)
    inverse = np.linalg.inv(A.toarray())
    for method in KINDS:
        for M in (inverse, sp.csr_matrix(inverse), aslinearoperator(inverse)):
            seen = []
            x, info = getattr(starcg, method)(A, b, M=M, callback=seen.append)
            assert info == 0 and len(seen) <= 2 and error_of(x, A, b) < 1e-10, (method, len(seen))


@test
def info_tells_of_failure():
    assert starcg.cg(poisson(20), np.ones(400), maxiter=3, precond="none")[1] == 3
    assert starcg.cg(poisson(20) - sp.identity(400), np.ones(400), precond="none")[1] < 0


@test
def minres_shifts():
    A, b = poisson(5), np.arange(25.0)
    for given in (A, A.toarray(), aslinearoperator(A)):
        x, info = starcg.minres(given, b, shift=1.3, rtol=1e-10, check=True)
        assert info == 0 and error_of(x, A - 1.3 * sp.identity(25), b) < 1e-8


@test
def exceptions_reach_the_caller():
    class Mine(Exception):
        pass

    def fail(_):
        raise Mine("here")

    A, b, failing = poisson(6), np.arange(36.0), LinearOperator((36, 36), fail, dtype=float)
    for matrix, more in ((A, {"callback": fail}), (A, {"M": failing}), (failing, {})):
        with raises(Mine, "here"):
            starcg.cg(matrix, b, **more)
    assert starcg.cg(A, b)[1] == 0


class OnGpu:
    def __dlpack_device__(self):
        return 2, 0


def spoiled(A, array, value):
    A = A.copy()
    getattr(A, array)[3] = value
    return A


@test
def bad_arguments_are_named():
    A, b = poisson(3), np.ones(9)
    for kind, words, arguments in (
            (ValueError, "A must be a square", {"A": A[:5]}), (ValueError, "b must have", {"b": b[:5]}), (ValueError, "b must have", {"b": np.ones((9, 2))}),
            (TypeError, "b must hold numbers", {"b": ["x"] * 9}), (TypeError, "b must be in host memory", {"b": OnGpu()}), (TypeError, "A must", {"A": None}),
            (ValueError, "b[2] is nan", {"b": np.where(np.arange(9) == 2, np.nan, 1)}), (ValueError, "x0[0] is inf", {"x0": b * np.inf}),
            (ValueError, "x0 must", {"x0": b[:3]}), (ValueError, "A: entry", {"A": spoiled(A, "data", np.nan)}),
            (ValueError, "A: the column", {"A": spoiled(A, "indices", 9)}), (ValueError, "A: the row", {"A": spoiled(A.tocsc(), "indices", -1)}),
            (ValueError, "A: row", {"A": spoiled(A, "indptr", 10**6)}), (ValueError, "A: the row", {"A": spoiled(A.tocoo(), "row", 10**6)}),
            (ValueError, "A: ", {"A": spoiled(A.tobsr((3, 3)), "indices", 10**6)}), (ValueError, "M: ", {"M": spoiled(A, "indices", 10**6)}),
            (ValueError, "M must have", {"M": np.eye(4)}), (ValueError, "bicgstab", {"A": spoiled(A, "data", 7)}), (ValueError, "rtol", {"rtol": -1}),
            (ValueError, "maxiter", {"maxiter": 1.5}), (TypeError, "'tol'", {"tol": 1e-3}), (ValueError, "precond", {"precond": "best"}),
            (TypeError, "callback", {"callback": 3})):
        with raises(kind, words):
            starcg.cg(**{"A": A, "b": b, **arguments})


@test
def the_callers_arrays_are_not_changed():
    rng = np.random.default_rng(2)
    A, b, x0 = dominant(rng, 40, "d"), numbers(rng, 40, "d"), numbers(rng, 40, "d")
    unsorted = A[:, ::-1].tocsr()
    unsorted = sp.csr_matrix((unsorted.data, 39 - unsorted.indices, unsorted.indptr))
    for matrix in (A, unsorted):
        arrays = [matrix.data, matrix.indices, matrix.indptr, b, x0]
        copies = [array.copy() for array in arrays]
        for array in arrays:
            array.flags.writeable = False
        assert error_of(starcg.cg(matrix, b, x0, rtol=1e-10, reorder="rcm")[0], A, b) < 1e-8
        assert all(map(np.array_equal, arrays, copies))


main()
