/* Host loops on all cores, for the work that is not done in tasks. The threads end with the loop, so none is left
 * to compete with StarPU's workers. */
#ifndef STARCG_BASE_PARALLEL_H
#define STARCG_BASE_PARALLEL_H

#include <stdatomic.h>
#include <stdint.h>

/* The fewest rows that are worth handing to another thread. */
enum { ROW_GRAIN = 16384 };

typedef void range_function(void *context, int64_t begin, int64_t end);

/* Calls `function` on each of the ranges [k grain, (k + 1) grain) of [0, count), in any order, on any thread. */
void parallel_for(int64_t count, int64_t grain, range_function *function, void *context);

/* Lowers *least to `value`, if that is less. Parallel loops use it to find the first index that fails a check. */
void atomic_lower(_Atomic int64_t *least, int64_t value);

/* Raises *most to `value`, if that is more. */
void atomic_raise(_Atomic double *most, double value);

#endif
