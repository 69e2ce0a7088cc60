"""Times a sequence of systems under each choice of what an update keeps: sequence.py [DEVICE]

The conductivity of a cube drifts over 40 steps, slowly or fast. Each time is that of all updates and solves."""
import sys
import time
from typing import Any

import numpy as np
from scipy import sparse

import starcg

SIDE, STEPS = 64, 40


def matrices(drift: float) -> list[Any]:
    """G' K G for the differences G along each axis, with u = 0 around the cube."""
    one, line = sparse.identity(SIDE), sparse.diags([-1.0, 1.0], [-1, 0], shape=(SIDE + 1, SIDE))
    gradient = sparse.vstack([sparse.kron(sparse.kron(*axes[:2]), axes[2]) for axes in ((line, one, one), (one, line, one), (one, one, line))]).tocsr()
    gradient.eliminate_zeros()
    x, y, z = (abs(gradient) @ (np.indices((SIDE,) * 3).reshape(3, -1).T / SIDE)).T * 5
    conductivities = (np.exp(3 * np.sin(x + drift * step) * np.cos(y) * np.sin(z - drift * step / 2)) for step in range(STEPS + 1))
    return [(gradient.T @ sparse.diags(each) @ gradient).tocsr().sorted_indices() for each in conductivities]


def seconds(sequence: list[Any], keep: Any, device: str) -> float:
    b = np.ones(SIDE**3)
    with starcg.Solver(sequence[0], precond="amg", device=device) as solver:
        solver.solve(b)
        start = time.perf_counter()
        for matrix in sequence[1:]:
            solver.update(matrix, keep)
            solver.solve(b)
        return time.perf_counter() - start


def main() -> None:
    device = sys.argv[1] if len(sys.argv) > 1 else "auto"
    print("| drift a step | always rebuilt | never rebuilt | auto | against the better |")
    with starcg.runtime():
        for drift in (0.003, 0.02):
            sequence = matrices(drift)
            always, never, auto = (seconds(sequence, keep, device) for keep in ("nothing", "preconditioner", "auto"))
            print(f"| {drift} | {always:.2f} | {never:.2f} | {auto:.2f} | {auto / min(always, never):.2f}× |", flush=True)


main()
