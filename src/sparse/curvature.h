/* How a Hermitian matrix curves along a vector p, and how much of that its entries' rounding could explain. */
#ifndef STARCG_SPARSE_CURVATURE_H
#define STARCG_SPARSE_CURVATURE_H

#include "sparse/survey.h"

/* Both are free of the rows' units, and are those of -A if the diagonal is negative. */
struct curvature {
    double share; /* p'Ap / |p|'|A||p| */
    double slope; /* |D^-1/2 A p| / |D^1/2 p| */
};

/* Collective, like the next. p has the rank's own rows. */
starcg_status measure_curvature(const starcg_matrix *matrix, const struct diagonal *diagonal, starcg_type type,
                                const void *p, struct curvature *curvature);

/* The relative error of entries that were printed with four to twelve digits, or stored as floats; else 0. Entries with
 * fewer digits are taken to be exact. */
starcg_status find_rounding_of_entries(const starcg_matrix *matrix, double *rounding);

#endif
