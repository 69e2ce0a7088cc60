/* The copy of a matrix on a GPU, from which the checks, the packing and multigrid's setup all work there. So the matrix
 * crosses the bus once. A copy is only ever a gain: where none can be had, the cores do that work. */
#ifndef STARCG_SOLVER_GPU_COPY_H
#define STARCG_SOLVER_GPU_COPY_H

#include "solver/solver.h"
#include "sparse/gpu_rows.h"

/* Before the checks: a reference to the matrix's own rows on a GPU, or an upload if StarPU already runs with one GPU
 * that the solver may take. Else NULL. While other solves keep that GPU busy, the cores check the matrix, since they
 * may get it. */
struct gpu_rows *gpu_copy_for_checks(starcg_solver *solver, const starcg_matrix *matrix);

/* Once the blocks are placed: a reference to the rows on the first block's GPU, or NULL. The solver keeps a copy of its
 * own matrix. */
struct gpu_rows *gpu_copy_for_setup(starcg_solver *solver, const starcg_matrix *matrix);

/* Frees the solver's copy, unless the matrix was given on the GPU. A solver that has taken new values keeps the pattern
 * there, for the next ones. */
void gpu_copy_drop(starcg_solver *solver);

#endif
