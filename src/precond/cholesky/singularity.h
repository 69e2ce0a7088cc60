/* Whether a matrix is singular to rounding. Its last pivot is then noise, which is as likely positive as not. */
#ifndef STARCG_PRECOND_CHOLESKY_SINGULARITY_H
#define STARCG_PRECOND_CHOLESKY_SINGULARITY_H

#include "kernel/supernodal.h"
#include "sparse/csr.h"

/* The usual case, which needs no factor: a Laplacian with no grounded node. */
bool rows_sum_to_zero(const struct csr *matrix);

/* For the factor of a matrix with a unit diagonal. */
starcg_status factor_is_singular(const struct supernodal_factor *factor, int64_t rows, bool *singular);

#endif
