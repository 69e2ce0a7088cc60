/* Recognises a symmetric matrix whose rows have been scaled, as when a finite-volume code divides by cell volumes. */
#ifndef STARCG_SPARSE_ROW_SCALING_H
#define STARCG_SPARSE_ROW_SCALING_H

#include "sparse/matrix.h"

/* Whether positive weights on the rows would make the matrix symmetric, as far as a few thousand of the rank's own rows
 * around this local one show. */
bool has_scaled_rows(const starcg_matrix *matrix, int64_t around);

#endif
