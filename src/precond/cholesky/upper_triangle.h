/* A matrix in the form that CHOLMOD takes. Column i of the upper triangle is row i of the lower one, conjugated, so the
 * entries above the diagonal are never read. */
#ifndef STARCG_PRECOND_CHOLESKY_UPPER_TRIANGLE_H
#define STARCG_PRECOND_CHOLESKY_UPPER_TRIANGLE_H

#include "linop/linop.h"
#include "precond/cholesky/module.h"

/* The pattern alone. Free it after a failure too. */
starcg_status upper_triangle_create(const struct csr *matrix, struct upper_triangle *triangle);

/* Gives it the values of W A W for the source's scaled matrix A, and sets the weights W so that the diagonal is 1. The
 * columns of Dirichlet rows become zero. */
starcg_status upper_triangle_load(const struct linop_source *source, double *weights, struct upper_triangle *triangle);

void upper_triangle_free(struct upper_triangle *triangle);

#endif
