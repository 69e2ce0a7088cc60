"""starcg.solve and starcg.Solver, and the package as a guest in threads and processes."""
import multiprocessing
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from support.harness import main, report, run, test
from support.package import need, raises, run_manual

need()

import numpy as np
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg

import starcg
from starcg._library import ffi, lib
from support.systems import dominant, error_of, numbers, poisson


@test
def the_manual_runs():
    assert run_manual(with_torch=False) >= 6


@test
def random_systems_with_several_right_hand_sides():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        n, dtype, kind = int(rng.integers(1, 60)), rng.choice(["d", "D"]), rng.choice(["definite", "indefinite", "general"])
        A, b = dominant(rng, n, dtype, kind), numbers(rng, (n, int(rng.integers(1, 6))), dtype)
        x = starcg.solve(A.asformat(rng.choice(["csr", "csc", "coo"])), b, method="bicgstab" if kind == "general" else "auto", rtol=1e-11)
        assert error_of(x, A, b) < 1e-9, seed


@test
def the_report_and_x_are_the_commands():
    A, b = poisson(30), np.arange(900.0)
    sp.save_npz("A.npz", A)
    np.save("b.npy", b)
    theirs = report("solve", "A.npz", "-b", "b.npy", "-o", "x.npy", "--precond", "amg", "--device", "cpu")
    for given in (A, "A.npz"):
        with starcg.Solver(given, precond="amg", device="cpu") as solver:
            assert solver.report is None and np.array_equal(solver.solve(b), np.load("x.npy").ravel())
        assert set(solver.report) <= set(theirs) and len(solver.history) == theirs["iterations"] + 1 and solver.history[0] == 1
        for key in ("status", "iterations", "relative_residual", "error_estimate", "levels", "preconditioner", "nonzeros"):
            assert solver.report[key] == theirs[key], key
    with raises(ValueError, "closed"):
        solver.solve(b)


@test
def a_failure_carries_x_and_the_report():
    A, b = poisson(20), np.ones(400)
    try:
        starcg.solve(A, b, max_iter=20, precond="none")
    except starcg.ConvergenceError as error:
        copy = pickle.loads(pickle.dumps(error))
    assert copy.report.status == "max_iterations" and np.isclose(np.linalg.norm(b - A @ copy.x) / 20, copy.report.relative_residual)


@test
def coordinates_reach_multigrid():
    assert run("convert", "gen:elasticity:10", "K.mtx", "--coordinates", "nodes.npy").returncode == 0
    K, counts = scipy.io.mmread("K.mtx").tocsr(), []
    for more in ({"dofs_per_node": 1}, {"coordinates": np.load("nodes.npy")}):
        with starcg.Solver(K, precond="amg", **more) as solver:
            solver.solve(np.ones(K.shape[0]))
            counts.append(solver.report.iterations)
    assert counts[1] < 0.8 * counts[0], counts
    with raises(ValueError, "coordinates"):
        starcg.Solver(K, coordinates=np.ones((7, 3)))


@test
def updates_follow_values_and_patterns():
    A, b = poisson(12), np.arange(144.0)
    with starcg.Solver(A, precond="amg", rtol=1e-11) as solver:
        solver.solve(b)
        for new, keep in ((A + sp.identity(144), "nothing"), (3 * A, "aggregates"), (2 * A, "preconditioner"), (A @ A, "nothing"), (A.tocoo(), "nothing")):
            solver.update(new, keep)
            assert error_of(solver.solve(b), new, b) < 1e-8
        with raises(ValueError, "A: "):
            solver.update(np.nan * A.tocoo())
        assert error_of(solver.solve(b), A, b) < 1e-8


@test
def a_matrix_that_was_changed_in_place_is_followed():
    A, b = poisson(12), np.arange(144.0)
    with starcg.Solver(A, rtol=1e-11) as solver:
        solver.solve(b)
        A.data[A.data > 0] += 1
        solver.update(A)
        assert error_of(solver.solve(b), A, b) < 1e-8


@test
def the_preconditioner_serves_scipy():
    A, b, seen = poisson(40), np.ones(1600), []
    with starcg.Solver(A, precond="amg") as solver:
        x, info = scipy.sparse.linalg.cg(A, b, M=solver.aspreconditioner(), atol=0.0, callback=seen.append)
    assert info == 0 and len(seen) < 15 and error_of(x, A, b) < 1e-4


@test
def csr_and_csc_arrays_are_not_copied():
    for A in (poisson(5), poisson(5).tocsc()):
        with starcg.Solver(A) as solver:
            columns, values = ffi.new("int32_t **"), ffi.new("double **")
            lib.starcg_matrix_row(solver._system.matrix.handle, 0, ffi.new("int64_t *"), columns, values)
            assert [int(ffi.cast("uintptr_t", found[0])) for found in (columns, values)] == [A.indices.ctypes.data, A.data.ctypes.data]


def solve_seeded(seed):
    rng = np.random.default_rng(seed)
    A, b = dominant(rng, 80, "d"), numbers(rng, 80, "d")
    return error_of(starcg.solve(A, b, rtol=1e-11), A, b)


@test
def threads_solve_apart_and_share_a_solver():
    A, columns = poisson(10), numbers(np.random.default_rng(3), (12, 100), "d")
    with ThreadPoolExecutor(4) as pool, starcg.Solver(A, rtol=1e-11) as solver:
        assert max(pool.map(solve_seeded, range(12))) < 1e-9
        assert max(error_of(x, A, b) for x, b in zip(pool.map(solver.solve, columns), columns)) < 1e-9


@test
def processes_solve_while_the_parent_has_a_solver():
    A, b = poisson(10), np.ones(100)
    with starcg.Solver(A, rtol=1e-11) as solver:
        solver.solve(b)
        for method in ("fork", "spawn"):
            with multiprocessing.get_context(method).Pool(2) as pool:
                assert max(pool.map_async(solve_seeded, range(4)).get(120)) < 1e-9
        assert solver.report.status == "converged" and error_of(solver.solve(b), A, b) < 1e-9


@test
def another_thread_runs_during_a_solve_and_ctrl_c_ends_it():
    def interrupt():
        time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    chain = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (10**6, 10**6), "csr")  # half a million iterations
    with starcg.Solver(chain, precond="none", device="cpu") as solver:
        with raises(KeyboardInterrupt):
            threading.Thread(target=interrupt).start()
            solver.solve(np.ones(10**6))
        assert not solver.solve(np.zeros(10**6)).any()


@test
def a_callback_cannot_reenter_its_solver():
    with starcg.Solver(poisson(5)) as solver, raises(RuntimeError, "another call"):
        solver.solve(np.ones(25), callback=solver.solve)


if __name__ == "__main__":
    main()
