/* The data on which operations.c and operations_peer.c are timed, and how they are timed. */
#ifndef STARCG_BENCH_WORKLOADS_H
#define STARCG_BENCH_WORKLOADS_H

#include "bench/tools.h"
#include "starcg/grid.h"

/* Doubles throughout. The localised functions are 13 on each of 1000 overlapping spheres, on 32 grids of 160^3. */
enum {
    VECTOR_LENGTH = 1 << 28,
    GRID_POINTS = 160 * 160 * 160,
    GRIDS = 32,
    ATOMS = 1000,
    FUNCTIONS = 13,
    COEFFICIENTS = ATOMS * FUNCTIONS
};

#define ELL_MATRIX "gen:poisson7:256"

/* Reproducible numbers from 0 to 1. */
double *sample_vector(int64_t count);

/* ATOMS of them. */
starcg_volume *sample_volumes(void);

/* A sum that depends on where the elements are. */
double checksum(const double *values, int64_t count);

enum { ROUND_CALLS = 8 };

/* Starts call `index` of a round. */
typedef void call_function(void *context, int32_t index);

/* Seconds for each call: the median of five rounds after a warm-up, each ended by `wait`. */
double time_calls(call_function *call, void (*wait)(void), void *context);

/* A line of JSON. */
void print_result(const char *name, double seconds, double bytes, double answer);

#endif
