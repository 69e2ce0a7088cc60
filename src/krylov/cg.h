/* Conjugate gradients as steps on data handles: the one implementation, for any devices, blocks and ranks. */
#ifndef STARCG_KRYLOV_CG_H
#define STARCG_KRYLOV_CG_H

#include "blocks/halo.h"
#include "blocks/reduction.h"
#include "krylov/history.h"
#include "linop/context.h"
#include "precond/precond.h"

struct cg {
    struct vector_layout layout;
    const struct block_matrix *matrix;
    starcg_context *multiplier; /* in place of the matrix, if that is NULL */
    starcg_context *users;      /* a preconditioner, or NULL */
    struct precond *built_in;   /* likewise */
    block_vector
        inverse_diagonal; /* the inverse diagonal, for Jacobi and the scaled residual; NULL if neither needs it */
    bool jacobi;
    enum method_choice method; /* the vectors serve the classic one too */
    int32_t batch;             /* iterations submitted at a time */
    bool in_step;              /* with a monitor, nothing is submitted ahead */

    struct pool pool;
    block_vector b, x, r, p, q, z; /* unless it is stored, r stands for z */
    block_vector w;                /* A z, for a single reduction */
    block_vector start;            /* x before the run, if it was not zero */
    block_vector guess;            /* x before the solve, for a built-in preconditioner that may fail */
    struct halo halo;
    block_vector p_ghosts;
    struct reduction reduction;
    starpu_data_handle_t snapshots[2]; /* copies of the state, for the host to read while the next batch runs */
};

static inline bool cg_stores_z(const struct cg *cg)
{
    return cg->users != NULL || cg->built_in != NULL;
}

/* Makes the vectors, given the members above them. Free it after a failure too. */
starcg_status cg_create(struct cg *cg);

/* Waits for all of its tasks. */
void cg_free(struct cg *cg);

/* How often an iteration reads or writes a vector other than the weights. */
int32_t cg_passes(enum method_choice method, bool jacobi);

/* The bytes that an iteration reads and writes, counting each array once for each kernel that uses it;
 * NaN with a user's operation, or a preconditioner other than Jacobi. */
double cg_traffic(const struct cg *cg);

/* q = A x. */
starcg_status cg_multiply(const struct cg *cg);

/* Sets r = b - A x, or r = b unless `with_x`, and gives each column's sums of it. */
starcg_status cg_measure(const struct cg *cg, bool with_x, double (*sums)[SUM_SLOTS]);

/* Each column's v'v. */
starcg_status cg_square(const struct cg *cg, block_vector v, double (*sums)[SUM_SLOTS]);

/* Keeps x in one of the vectors above. */
void cg_mark(const struct cg *cg, block_vector mark);

/* Sets a column of x back to the mark or, for NULL, to zero. */
void cg_rewind(const struct cg *cg, int32_t column, block_vector mark);

/* One column's part in a run of iterations. */
struct cg_run {
    bool active;
    struct cg_goal goal;
    double sums[SUM_SLOTS]; /* of r, from cg_measure */
    int64_t iterations, max_iterations;
    double flatness, top; /* as in cg_state */
    enum cg_stop stop;
    struct history *history; /* gets a record for each iteration */
};

/* The caller's monitor during a solve. */
struct monitor {
    starcg_monitor *function; /* or NULL */
    void *data;
    int64_t first_column;
    bool stopped;
    int64_t patience; /* unless 0, the iterations in which each residual must halve */
    bool stalled;     /* one has not, which ends the run */
};

/* Tells the monitor of the column's last iteration, unless it has asked to stop. */
void monitor_report(struct monitor *monitor, int32_t column, const struct history *history);

/* Iterates from x and r, with fresh directions, until every active column has stopped, or the watch. */
starcg_status cg_iterate(const struct cg *cg, enum method_choice method, struct cg_run *runs, struct monitor *monitor);

#endif
