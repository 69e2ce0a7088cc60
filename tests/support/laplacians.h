/* Matrices that multigrid has something to do on. */
#ifndef STARCG_TESTS_LAPLACIANS_H
#define STARCG_TESTS_LAPLACIANS_H

#include "tests/support/matrices.h"

/* A square grid with random weights, a few far edges and one hub, grounded along a side. A complex one has small
 * phases. */
starcg_matrix *random_laplacian(int64_t side, bool is_complex);

starcg_matrix *generated_matrix(const char *name);

#endif
