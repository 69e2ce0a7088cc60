/* Random matrices, and a plain product to compare with. */
#ifndef STARCG_TESTS_MATRICES_H
#define STARCG_TESTS_MATRICES_H

#include "sparse/matrix.h"
#include "tests/support/trial.h"

/* Stretches of banded rows with holes, of scattered rows, and of rows that are empty or very long. The values are exact
 * in the type. */
starcg_matrix *random_matrix(int64_t rows, int64_t cols, starcg_type type);

/* Sparse, Hermitian and diagonally dominant, with a few dense rows. */
starcg_matrix *random_definite_matrix(int64_t rows, bool is_complex);

/* Row `row` of A x; `scale` gets the sum of its terms' magnitudes. */
wide row_reference(const struct csr *matrix, int64_t row, const wide *x, long double *scale);

#endif
