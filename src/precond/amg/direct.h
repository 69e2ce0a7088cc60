/* The direct solve on a coarsest level. */
#ifndef STARCG_PRECOND_AMG_DIRECT_H
#define STARCG_PRECOND_AMG_DIRECT_H

#include "precond/amg/engine.h"

/* The inverse G of the Cholesky factor of scale A, made on the cores. Unlike A's inverse, G'G stays positive definite
 * when it is rounded. Rows with a diagonal up to `dead` are left out. Pivots up to `least` times their diagonal count
 * as that diagonal, so A may be `singular`. */
struct rows inverse_factor(struct engine *host, const struct csr *matrix, double scale, double dead, double least,
                           bool *singular);

#endif
