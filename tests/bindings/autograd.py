"""PyTorch's tensors, and the gradients of starcg.torch.solve."""
from support.harness import add_test, main, test
from support.package import need, raises, run_manual

need("torch")

import numpy as np
import torch

import starcg
import starcg.torch
from support.systems import dominant, error_of, numbers


@test
def the_manual_runs():
    assert run_manual(with_torch=True) == 1


@test
def tensors_come_back_as_tensors():
    rng = np.random.default_rng(0)
    A, b = dominant(rng, 20, "d"), numbers(rng, 20, "d")
    dense = torch.from_numpy(A.toarray())
    for matrix in (A, dense, dense.to_sparse(), dense.to_sparse_csr()):
        for x in (starcg.solve(matrix, torch.from_numpy(b), rtol=1e-11), starcg.cg(matrix, torch.from_numpy(b), rtol=1e-11)[0]):
            assert isinstance(x, torch.Tensor) and error_of(x.numpy(), A, b) < 1e-9
    with raises(TypeError, "b requires a gradient"):
        starcg.solve(A, torch.ones(20, requires_grad=True))
    with raises(TypeError, "b must be in host memory"):
        starcg.torch.solve(dense, torch.ones(20, device="meta"))


def gradients_match_differences(dtype, kind, columns):
    rng = np.random.default_rng(1)
    A = dominant(rng, 7, dtype, kind).tocoo()
    places = torch.from_numpy(np.array([A.row, A.col], np.int64))

    def solve(values, b):
        matrix = torch.zeros(7, 7, dtype=values.dtype).index_put(tuple(places), values)
        matrix = matrix if kind == "general" else (matrix + matrix.conj().T) / 2
        return starcg.torch.solve(matrix, b, rtol=1e-14, method="auto", stopping="residual")

    inputs = [torch.from_numpy(array).requires_grad_() for array in (A.data, numbers(rng, (7, *columns), dtype))]
    assert torch.autograd.gradcheck(solve, inputs) and torch.autograd.gradgradcheck(solve, inputs)


for case in (("d", "definite", ()), ("d", "general", (2,)), ("D", "definite", (2,)), ("D", "general", ())):
    add_test(f"gradcheck of {case}", gradients_match_differences, *case)


@test
def a_sparse_matrix_gets_the_gradient_of_a_dense_solve_with_one_setup():
    rng, made = np.random.default_rng(2), []
    A, b = dominant(rng, 15, "d").tocoo(), torch.from_numpy(numbers(rng, 15, "d"))
    dense = torch.from_numpy(A.toarray()).requires_grad_()
    torch.linalg.solve(dense, b).square().sum().backward()
    values = torch.from_numpy(A.data).requires_grad_()
    starcg.torch.Solver = lambda *arguments, **options: made.append(0) or starcg.Solver(*arguments, **options)
    starcg.torch.solve(torch.sparse_coo_tensor(np.array([A.row, A.col]), values, A.shape), b, rtol=1e-13).square().sum().backward()
    assert np.allclose(values.grad, dense.grad.numpy()[A.row, A.col], rtol=1e-9, atol=0) and len(made) == 1


main()
