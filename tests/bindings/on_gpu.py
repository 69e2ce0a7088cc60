"""CuPy's and PyTorch's arrays on a GPU."""
import atexit
import ctypes
import functools
import importlib
import importlib.util
import re

from support.harness import Skip, add_test, main, need_gpu, read, test
from support.package import need, raises

need()

import numpy as np
import scipy.sparse

import starcg
from support.systems import dominant, error_of, numbers


def library(name):
    need_gpu()
    if importlib.util.find_spec(name) is None:
        raise Skip(f"this Python has no {name}")
    return importlib.import_module(name)


def to_cupy(value):
    cupy = library("cupy")
    return importlib.import_module("cupyx.scipy.sparse").csr_matrix(value.tocsr()) if scipy.sparse.issparse(value) else cupy.asarray(value)


def to_torch(value):
    torch = library("torch")
    if not scipy.sparse.issparse(value):
        return torch.from_numpy(value).cuda()
    A = value.tocsr()
    return torch.sparse_csr_tensor(A.indptr, A.indices, A.data, A.shape, device="cuda")


def to_host(x):
    return x.get() if hasattr(x, "get") else x.cpu().numpy()


def grid(side):
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
    return scipy.sparse.csr_matrix(scipy.sparse.kronsum(scipy.sparse.kronsum(line, line), line))


def every_form_solves(move):
    rng = np.random.default_rng(0)
    for dtype in "fdFD":
        A, b = dominant(rng, 40, dtype), numbers(rng, (40, 3), dtype)
        csr, rhs, rtol = move(A), move(b), 1e-5 if dtype in "fF" else 1e-11
        forms = (csr.tocoo(), csr.tocsc(), csr.toarray()) if move is to_cupy else (csr.to_sparse_coo(), csr.to_sparse_csc(), csr.to_dense())
        for matrix in (A, csr, *forms):
            x = starcg.solve(matrix, rhs, rtol=rtol)
            assert type(x) is type(rhs) and x.dtype == rhs.dtype and error_of(to_host(x), A, b) < 100 * rtol
        x, info = starcg.cg(csr, rhs[:, 1], rhs[:, 0], rtol=rtol)
        assert info == 0 and type(x) is type(rhs) and error_of(to_host(x), A, b[:, 1]) < 100 * rtol
        assert error_of(starcg.solve(csr, b, rtol=rtol), A, b) < 100 * rtol and np.array_equal(to_host(rhs), b)


def updates_and_callbacks(move):
    A, b, iterates = grid(12), np.ones(12**3), []
    with starcg.Solver(move(A), precond="amg", rtol=1e-10) as solver:
        x = solver.solve(move(b), callback=iterates.append)
        assert len(iterates) == solver.report.iterations and np.allclose(to_host(iterates[-1]), to_host(x)) and solver.report.device == "cuda"
        assert not np.allclose(to_host(iterates[0]), to_host(x))
        solver.update(move(3 * A), keep="aggregates")
        assert np.allclose(3 * to_host(solver.solve(move(b))), to_host(x), rtol=1e-8)


def bad_arguments_are_named(move):
    A, b = grid(3), np.ones(27)
    with raises(ValueError, "b[4] is nan"):
        starcg.solve(move(A), move(np.where(np.arange(27) == 4, np.nan, b)))
    with raises(ValueError, "x0[0] is inf"):
        starcg.solve(move(A), move(b), move(b * np.inf))
    with raises(TypeError, "x0 must be on the device of b"):
        starcg.solve(move(A), move(b), b)
    with raises(ValueError, "b must have the shape"):
        starcg.solve(move(A), move(b[:5]))
    spoiled = move(A)
    (spoiled.indices if move is to_cupy else spoiled.col_indices())[3] = 10**6
    with raises(ValueError, "A: the column"):
        starcg.solve(spoiled, move(b))


class Copy(ctypes.Structure):
    """How CUPTI's record of a copy begins."""

    _fields_ = (("record", ctypes.c_uint32), ("direction", ctypes.c_uint8), ("bytes", ctypes.c_uint64))


@functools.cache
def watch_copies():
    """Gives CUPTI, which PyTorch brings, and the list that it fills. Its buffers and callbacks must last."""
    library("torch")
    cupti, buffers, found = ctypes.CDLL(re.search(r"/\S*libcupti\S*", read("/proc/self/maps").decode())[0]), [], []
    memcpy_records, to_the_host, size = 1, 2, ctypes.c_size_t

    @ctypes.CFUNCTYPE(None, ctypes.POINTER(size), ctypes.POINTER(size), ctypes.POINTER(size))
    def give_buffer(address, length, most):
        buffers.append(np.zeros(1 << 20, np.uint64))
        address[0], length[0], most[0] = buffers[-1].ctypes.data, buffers[-1].nbytes, 0

    @ctypes.CFUNCTYPE(None, size, ctypes.c_uint32, size, size, size)
    def take_buffer(_context, _stream, address, _length, filled):
        copy = ctypes.POINTER(Copy)()
        while cupti.cuptiActivityGetNextRecord(size(address), size(filled), ctypes.byref(copy)) == 0:
            found.extend([copy[0].bytes] * (copy[0].record == memcpy_records and copy[0].direction == to_the_host))

    assert cupti.cuptiActivityRegisterCallbacks(give_buffer, take_buffer) == 0 and cupti.cuptiActivityEnable(memcpy_records) == 0
    atexit.register(lambda: (cupti.cuptiActivityDisable(memcpy_records), cupti.cuptiActivityFlushAll(1), give_buffer, take_buffer))
    return cupti, found


def copies_to_host(work):
    """The bytes of each copy from the GPU in the whole process."""
    cupti, found = watch_copies()
    cupti.cuptiActivityFlushAll(1)
    before = len(found)
    work()
    cupti.cuptiActivityFlushAll(1)
    return found[before:]


def no_vector_visits_the_host(move):
    A = grid(64)
    matrix, b, vector = move(A), move(np.ones(64**3)), 8 * 64**3
    assert max(copies_to_host(lambda: to_host(b))) == vector
    for precond in ("jacobi", "amg"):
        with starcg.Solver(matrix, precond=precond) as solver:
            first = copies_to_host(lambda solver=solver: solver.solve(b))
            assert 0 < sum(copies_to_host(lambda solver=solver: solver.solve(b))) < vector / 4
            assert sum(first) < vector, first  # multigrid reads the number of each aggregate
            assert np.linalg.norm(A @ to_host(solver.solve(b)) - 1) < 1.01e-8 * 64**1.5


for each in (to_cupy, to_torch):
    for check in (every_form_solves, updates_and_callbacks, bad_arguments_are_named, no_vector_visits_the_host):
        add_test(f"{check.__name__.replace('_', ' ')}: {each.__name__[3:]}", check, each)


@test
def work_on_another_stream_comes_first():
    torch = library("torch")
    with starcg.Solver(to_torch(grid(8))) as solver, torch.cuda.stream(torch.cuda.Stream()):
        b = torch.zeros(512, dtype=torch.float64, device="cuda")
        solver.solve(b + 1)
        torch.cuda._sleep(10**9)
        x = solver.solve(b.add_(2))
        assert error_of(to_host(x), grid(8), np.full(512, 2.0)) < 1e-7


def gradients_match_differences(dtype, kind, layout):
    torch, rng = library("torch"), np.random.default_rng(1)
    importlib.import_module("starcg.torch")
    A = dominant(rng, 6, dtype, kind).tocoo()
    places = to_torch(np.array([A.row, A.col], np.int64))

    def solve(values, b):
        matrix = torch.zeros(6, 6, dtype=values.dtype, device="cuda").index_put(tuple(places), values)
        matrix = matrix if kind == "general" else (matrix + matrix.conj().T) / 2
        matrix = torch.sparse_coo_tensor(places, matrix[tuple(places)], (6, 6)) if layout == "coo" else matrix
        x = starcg.torch.solve(matrix, b, rtol=1e-14, method="auto", stopping="residual")
        assert x.is_cuda
        return x

    assert torch.autograd.gradcheck(solve, (to_torch(A.data).requires_grad_(), to_torch(numbers(rng, 6, dtype)).requires_grad_()), nondet_tol=1e-12)


for arguments in (("d", "definite", "coo"), ("D", "definite", "dense"), ("D", "general", "coo")):
    add_test(f"gradients match differences: {', '.join(arguments)}", gradients_match_differences, *arguments)

main()
