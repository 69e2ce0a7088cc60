/* The solver object, shared by the files that set it up, run it and report on it. */
#ifndef STARCG_SOLVER_SOLVER_H
#define STARCG_SOLVER_SOLVER_H

#include "matrix/survey.h"
#include "runtime/placement.h"
#include "solver/cg.h"

struct column_result {
    starcg_outcome outcome;
    double relative_residual;
    struct history history;
};

struct worker_result {
    char name[96];
    bool is_gpu;
    int64_t tasks;
};

/* What the first solve builds, for one element type. */
struct setup {
    bool ready, holds_runtime;
    starcg_type type;
    struct placement placement;
    struct partition partition;
    struct plan *plan;
    struct block_matrix matrix;
    struct pool constants;
    block_vector weights;
    struct cg cg;
    const char *policy;
};

struct starcg_solver {
    starcg_matrix *matrix;
    struct starcg_options options;
    struct diagonal diagonal;
    int32_t exponent; /* the solver's matrix is +-2^-exponent A, with a positive diagonal around 1 */
    struct setup setup;

    struct column_result *results; /* of the last solve */
    int64_t columns;
    struct worker_result workers[STARPU_NMAXWORKERS];
    int32_t worker_count;
    double starpu_seconds, setup_seconds, solve_seconds;
};

/* Makes the setup fit vectors of this arithmetic and number, and enters the runtime. On failure it does not enter. */
starcg_status solver_prepare(starcg_solver *solver, starcg_type type, int64_t columns);

/* Frees the setup. The runtime must not be entered. */
void solver_unprepare(starcg_solver *solver);

void solver_clear_results(starcg_solver *solver);

/* Whether the diagonal spans so much that a small residual alone says too little. */
bool solver_tests_scaled(const starcg_solver *solver);

double solver_rtol(const starcg_solver *solver);

/* The factor from A to the solver's matrix. */
double solver_scale(const starcg_solver *solver);

#endif
