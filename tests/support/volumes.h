/* Random localised functions, and their plain definition. */
#ifndef STARCG_TESTS_VOLUMES_H
#define STARCG_TESTS_VOLUMES_H

#include "tests/support/trial.h"

enum { K_POINTS = 2, COEFFICIENTS = 41, MOST_VOLUMES = 7 };

struct random_volumes {
    int64_t points, count;
    starcg_volume each[MOST_VOLUMES];
};

/* Supports overlap each other and themselves, some share coefficients, and some are empty. */
struct random_volumes random_volumes(struct trial *trial, int64_t points, starcg_type type);

/* c += P^H a or, if `adding`, a += P c, on one grid. */
void volumes_reference(const struct random_volumes *volumes, int64_t q, bool adding, wide *a, wide *c);

#endif
