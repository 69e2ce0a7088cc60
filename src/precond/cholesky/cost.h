/* The predicted seconds of the stages of a Cholesky factorisation, from their counted work. They are those of a 2 GHz
 * Xeon, like the host's in solver/auto/costs.c. */
#ifndef STARCG_PRECOND_CHOLESKY_COST_H
#define STARCG_PRECOND_CHOLESKY_COST_H

#include "precond/cholesky/module.h"
#include "sparse/csr.h"

/* All that the costs depend on beside the graph and the fill. */
struct factoring_work {
    double rows, entries; /* of the matrix */
    int32_t parts;
    int32_t threads;
    bool fast_blas;
};

/* For the matrix, and the cores that a running StarPU has or, if it has none, that the process has. */
struct factoring_work factoring_work_of(const struct csr *matrix, bool fast_blas);

/* Of loading the module and its libraries. */
static const double SECONDS_TO_LOAD = 8e-3;

struct graph_size {
    double vertices, edges; /* an edge counts at both ends */
};

static inline struct graph_size graph_size_of(const struct csr *pattern)
{
    return (struct graph_size){(double)pattern->rows, (double)pattern->starts[pattern->rows]};
}

double seconds_to_order(struct graph_size graph, enum fill_ordering method);

/* Of the symbolic analysis. */
double seconds_to_analyse(const struct factoring_work *work);

double seconds_to_factor(const struct factoring_work *work, struct fill fill);

/* Of the two triangular solves, for so many real columns. */
double seconds_to_substitute(const struct factoring_work *work, struct fill fill, int32_t columns);

/* The BLAS threads that pay on this factor. */
int32_t factoring_threads(const struct factoring_work *work, struct fill fill);

/* About the fill of nested dissection, from that of minimum degree. */
struct fill fill_after_dissection(struct fill fill);

#endif
