/* Small random systems of the kinds on which a small residual misleads, and their solutions in quadruple precision. */
#ifndef STARCG_TESTS_HARD_SYSTEMS_H
#define STARCG_TESTS_HARD_SYSTEMS_H

#include <stdbool.h>

#include "starcg.h"

enum { MOST_ROWS = 900, HALF_BAND = 48, MOST_NULL_VECTORS = 3 };

enum family { PENALTIES, CONTRASTS, SLENDER, FLOATING, MIXED_UNITS, ROUNDED, FAMILIES };

struct hard_system {
    char name[160];
    int32_t rows;
    double band[MOST_ROWS][2 * HALF_BAND + 1];
    double b[MOST_ROWS];
    double contrast; /* that it was built with */

    /* A singular one has orthonormal null vectors, and b is in its range unless it is inconsistent. */
    int32_t nullity;
    double null_vectors[MOST_NULL_VECTORS][MOST_ROWS];
    bool inconsistent;

    double x[MOST_ROWS]; /* a solution */
    bool indefinite;     /* as rounding has left it */
};

#define AT(array, row, column) (array)[row][(column) - (row) + HALF_BAND]
#define EACH_IN_BAND(s, row, column)                                                                                   \
    for (int32_t column = (row) > HALF_BAND ? (row)-HALF_BAND : 0; column <= (row) + HALF_BAND && column < (s)->rows;  \
         column++)

const char *family_name(enum family family);

/* From the state of tap.h's random numbers. */
void make_hard_system(enum family family, struct hard_system *system);

double hard_dot(const struct hard_system *system, const double *u, const double *v);

/* Orthonormalises the next row of `null_vectors`, and counts it. */
void adopt_null_vector(struct hard_system *system);

/* b = A x. */
void multiply_into_b(struct hard_system *system);

/* Sets x and `indefinite`. */
void solve_exactly(struct hard_system *system);

starcg_matrix *matrix_of(const struct hard_system *system);

/* |x - the solution| / |x|, with or without the part along the null vectors. */
double true_error(const struct hard_system *system, const double *x, bool whole);

/* |b - Ax| / |b|. */
double true_residual(const struct hard_system *system, const double *x);

/* The same for the residual that rounding the solution may leave; the larger of that and its form scaled by the
 * diagonal. */
double residual_floor(const struct hard_system *system, double epsilon);

#endif
