/* Random grid operators, and the plain definition of their local part. */
#ifndef STARCG_TESTS_GRIDS_H
#define STARCG_TESTS_GRIDS_H

#include "tests/support/solving.h"

enum { MOST_ON_AXIS = 9, MOST_POINTS = MOST_ON_AXIS * MOST_ON_AXIS * MOST_ON_AXIS };

/* Of any order and with any wraps, and often with fewer points on an axis than the radius. It has no V and no P. */
starcg_grid random_grid(bool may_be_complex);

int64_t points_of(const starcg_grid *grid);

/* y = (-laplacian + V) x. */
void local_reference(const starcg_grid *grid, const wide *x, wide *y);

/* |b - (-laplacian + V) x| / |b| by that reference, for vectors of a double-precision type. */
double local_residual(const starcg_grid *grid, starcg_type type, const void *b, const void *x);

starcg_solver *grid_solver_with(const starcg_grid *grid, const char *const *settings);

#define GRID_SOLVER(grid, ...) grid_solver_with(grid, (const char *const[]){__VA_ARGS__, NULL})

/* Starts StarPU for a device of on_each_device, until starcg_finalize. */
void start_workers(const char *device);

void fill_randomly(double *values, int64_t count);

bool same_bytes(const void *first, const void *second, size_t size);

#endif
