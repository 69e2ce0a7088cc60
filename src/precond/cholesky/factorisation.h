/* The Cholesky factor of a solver's matrix: its symbolic analysis, which new values keep, and its numbers. */
#ifndef STARCG_PRECOND_CHOLESKY_FACTORISATION_H
#define STARCG_PRECOND_CHOLESKY_FACTORISATION_H

#include "linop/linop.h"
#include "precond/cholesky/elimination_order.h"

/* It starts zeroed. */
struct factorisation {
    const struct cholesky_module *module;
    struct module_factor *analysis; /* NULL until there is one */
    enum fill_ordering method;
    struct fill fill;
    double bytes;    /* that factoring has yet to allocate */
    int32_t threads; /* of the BLAS */
    int32_t count;   /* of the matrices that were factored with this analysis */

    double *weights;
    struct supernodal_factor factor;
    double shift;  /* that was added to the diagonal, as a share of it */
    bool singular; /* the least shift was needed, and was enough */
};

/* Factors the source's matrix, which must have the pattern of any before it. `order` is in the caller's numbering, and
 * may be empty. A matrix that is not definite is shifted until it is. A factor that will not fit is refused with its
 * size. StarPU's workers should be resting. */
starcg_status factorise(const struct linop_source *source, const struct elimination_order *order,
                        struct factorisation *factorisation);

void factorisation_free(struct factorisation *factorisation);

#endif
