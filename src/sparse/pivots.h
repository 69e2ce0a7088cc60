/* What Jacobi divides by where the diagonal will not do, because it has zeros, both signs or complex entries. */
#ifndef STARCG_SPARSE_PIVOTS_H
#define STARCG_SPARSE_PIVOTS_H

#include "sparse/survey.h"

/* Replaces the values, apart from those of Dirichlet rows, and measures them anew. None is zero afterwards.
 *
 * A pivot is |a_ii| with the sign of most rows or, with `own_signs`, of its own. A row without a diagonal, and a real
 * one that has the other sign and loses it, is taken for a constraint of a saddle-point system [K B'; B -C]. It gets
 * the diagonal of the Schur complement C + B diag(K)^-1 B' (Benzi, Golub and Liesen, 2005, section 10.1). */
starcg_status set_pivots(const starcg_matrix *matrix, bool own_signs, struct diagonal *diagonal);

#endif
