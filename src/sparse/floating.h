#ifndef STARCG_SPARSE_FLOATING_H
#define STARCG_SPARSE_FLOATING_H

#include "sparse/csr.h"

/* Whether every row of some connected part sums to zero, as with pure Neumann conditions. The matrix is then singular.
 */
starcg_status find_floating_part(const starcg_matrix *matrix, bool *found);

#endif
