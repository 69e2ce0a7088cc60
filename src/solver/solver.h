/* The solver object, shared by the files that set it up, run it and report on it. */
#ifndef STARCG_SOLVER_SOLVER_H
#define STARCG_SOLVER_SOLVER_H

#include "krylov/krylov.h"
#include "precond/registry.h"
#include "runtime/sched/placement.h"
#include "runtime/starpu/caller.h"
#include "solver/auto/state.h"
#include "solver/convergence_test.h"
#include "solver/options.h"
#include "solver/phases.h"
#include "sparse/holds.h"
#include "sparse/ordering.h"

struct column_result {
    starcg_outcome outcome;
    enum stopping_test deciding;
    double relative_residual, error_estimate;
    struct history history;
};

/* What the first solve builds, for one element type. */
struct setup {
    bool holds_runtime;
    starcg_type type;
    struct ordering ordering;
    struct placement placement;
    struct partition partition;
    struct task_builder *builder;
    const char *policy;

    struct linop *a, *m;
    struct linop *source;   /* the preconditioning matrix, if there is one and m needs its products; else NULL */
    struct linop *fallback; /* Jacobi, once it has had to take over from m; else NULL */
    struct pool constants;
    block_vector inverse_diagonal; /* of A, if the stopping test needs it */
    block_vector hold_weights;     /* likewise, once a solve has asked for them */

    struct geometry geometry;
    const struct precond_type *precond; /* auto sets it once the blocks are placed, and may change it in a solve */
    bool has_old_pattern;               /* m was built before the pattern last changed */
    bool chosen_for_timing;             /* by auto, because the option iterations was set */
    struct auto_state automatic;
    char description[720], warning[400];

    struct krylov krylov;
    block_vector start, guess, best;    /* copies of x: before a run, before the solve, and the best so far */
    block_vector iterate;               /* for STARCG_UPDATE_X */
    const struct krylov_method *method; /* that the last solve ended with */
    char method_warning[200];
};

struct starcg_solver {
    starcg_matrix *matrix, *unfilled; /* as in examine.h */
    struct diagonal diagonal;
    struct gpu_rows *on_gpu;      /* the matrix's rows on a GPU, as in gpu_copy.h; or NULL */
    struct gpu_rows *gpu_pattern; /* the same without values, between solves; or NULL */
    bool takes_new_values;
    struct holds holds;             /* of the matrix, once a solve has needed them */
    starcg_matrix *preconditioning; /* the matrix to build the preconditioner from, or NULL for the one above */
    struct diagonal preconditioning_diagonal;
    bool has_default_source; /* the preconditioning matrix is not the user's, but that of default_source.h */
    struct starcg_options options;
    starcg_array *coordinates, *near_nullspace; /* or NULL */
    starcg_monitor *monitor;
    void *monitor_data;
    struct setup setup;
    struct caller caller; /* until solver_leave */

    struct column_result *results; /* of the last solve */
    int64_t columns;
    struct activity activity;
    double starpu_seconds, setup_seconds, solve_seconds;
    struct phase_clock phases;
};

static inline starcg_ranks *ranks_of(const starcg_solver *solver)
{
    return map_of(solver->matrix)->ranks;
}

static inline bool on_several_ranks(const starcg_solver *solver)
{
    return rank_count(ranks_of(solver)) > 1;
}

static inline starcg_matrix *callers_matrix(const starcg_solver *solver)
{
    return solver->unfilled != NULL ? solver->unfilled : solver->matrix;
}

/* The diagonal of the rank's own rows. */
static inline const double *own_diagonal(const starcg_solver *solver)
{
    return solver->diagonal.values + map_of(solver->matrix)->below;
}

/* What the preconditioner is built from. */
static inline starcg_matrix *source_matrix(const starcg_solver *solver)
{
    return solver->preconditioning != NULL ? solver->preconditioning : solver->matrix;
}

static inline const struct diagonal *source_diagonal(const starcg_solver *solver)
{
    return solver->preconditioning != NULL ? &solver->preconditioning_diagonal : &solver->diagonal;
}

/* Whether Jacobi has taken over in the last solve. */
static inline bool has_fallen_back(const struct setup *setup)
{
    return setup->fallback != NULL && setup->krylov.m == setup->fallback;
}

/* Finds the holds, unless they are known or the matrix has none to find. The runtime must be entered. */
starcg_status know_holds(starcg_solver *solver);

/* Makes the setup fit so many of the caller's vectors, and enters the runtime. On failure it does not enter. */
starcg_status solver_prepare(starcg_solver *solver, starcg_type type, int64_t columns);

/* Leaves the runtime, and passes the status on. After a failure on any rank, the setup is dropped. */
starcg_status solver_leave(starcg_solver *solver, starcg_status status);

/* Whether there is a setup to bring up to date. If so, the update must end with solver_leave. */
bool solver_keeps_setup(starcg_solver *solver);

/* Brings a setup up to date with a new matrix. The runtime must not be entered, here and below. */
starcg_status solver_refresh(starcg_solver *solver, bool new_pattern, starcg_keep keep);

void solver_unprepare(starcg_solver *solver);

void solver_clear_results(starcg_solver *solver);

/* The name of the preconditioner that the last solve ended with. */
const char *solver_preconditioner_name(const starcg_solver *solver);

/* The caller's columns: in an array, or in a handle. */
struct columns {
    void *elements;
    starpu_data_handle_t handle;
    int64_t stride;
};

struct system {
    starcg_type type;
    int64_t columns;
    struct columns b, x;
    bool guessed;
    bool updated; /* x, at each iteration */
    bool on_gpu;  /* both arrays are */
    int32_t gpu;  /* the CUDA device */
};

/* For checked arguments, and a solver with no results. */
starcg_status solve_system(starcg_solver *solver, const struct system *system);

/* Likewise x = M b. */
starcg_status precondition_system(starcg_solver *solver, const struct system *system);

#endif
