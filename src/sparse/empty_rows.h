/* Rows without a nonzero, as for an isolated pore or a node that no element uses. Such a row says 0 = b_i, and leaves
 * its unknown free. With b_i = 0, a diagonal entry there changes no other unknown, and makes that one zero. */
#ifndef STARCG_SPARSE_EMPTY_ROWS_H
#define STARCG_SPARSE_EMPTY_ROWS_H

#include "sparse/matrix.h"

/* Collective. Makes a copy with such entries. *filled is NULL if no rank has an empty row, or the diagonal is zero. */
starcg_status fill_empty_rows(starcg_matrix *matrix, starcg_matrix **filled);

/* Refuses a b that is not zero in each of the rank's empty rows. `column` counts from 0. */
starcg_status check_empty_rows(const starcg_matrix *matrix, starcg_type type, const void *b, int64_t column);

#endif
