/* The direct solve on a coarsest level. */
#ifndef STARCG_PRECOND_AMG_DIRECT_H
#define STARCG_PRECOND_AMG_DIRECT_H

#include "sparse/engine/engine.h"

/* Computes on the host the inverse G of the Cholesky factor of scale A, so that A's inverse is applied as G^H G. Unlike
 * an explicit inverse, that product stays positive definite when G is rounded.
 *
 * Rows whose diagonal is at most `dead` are left out. A pivot of at most `least` times its diagonal is replaced by that
 * diagonal, so A may be semidefinite. *singular is set if the pivots drop abruptly to that size. */
struct rows inverse_factor(struct engine *host, const struct csr *matrix, double scale, double dead, double least,
                           bool *singular);

#endif
