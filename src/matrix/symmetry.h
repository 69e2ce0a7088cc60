/* Whether a matrix is its own conjugate transpose. */
#ifndef STARCG_MATRIX_SYMMETRY_H
#define STARCG_MATRIX_SYMMETRY_H

#include "matrix/csr.h"

/* The real parts, for the caller to free; NULL if memory ran out. */
double *diagonal_of(const starcg_matrix *matrix);

/* The first stored entry that is not finite, or differs from its mirror image by more than rounding; or INT64_MAX. The
 * rows and columns that `dirichlet` marks, unless it is NULL, may differ. */
int64_t first_asymmetry(const starcg_matrix *matrix, double *diagonal, const bool *dirichlet);

/* In its values and in which entries are stored, and finite. */
bool is_exactly_hermitian(const starcg_matrix *matrix);

#endif
