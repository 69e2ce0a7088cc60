/* Tells half of a symmetric matrix from an unsymmetric one. */
#ifndef STARCG_SPARSE_ONE_TRIANGLE_H
#define STARCG_SPARSE_ONE_TRIANGLE_H

#include "sparse/matrix.h"

/* Collective. Whether the nonzeros lie on one side of the diagonal only. As in PETSc's SBAIJ, a matrix of full blocks
 * may also have all of its diagonal blocks, if those are symmetric or Hermitian. */
starcg_status find_one_triangle(const starcg_matrix *matrix, bool *one_triangle);

#endif
