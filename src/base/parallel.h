/* Loops on all cores, for the work around the iteration. While StarPU runs with CPU workers, those take part in them.
 * Otherwise a loop makes threads of its own, which end with it. */
#ifndef STARCG_BASE_PARALLEL_H
#define STARCG_BASE_PARALLEL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The fewest rows that are worth handing to another thread. */
enum { ROW_GRAIN = 16384 };

typedef void range_function(void *context, int64_t begin, int64_t end);

/* Calls `function` on each of the ranges [k grain, (k + 1) grain) of [0, count), in any order, on any thread. */
void parallel_for(int64_t count, int64_t grain, range_function *function, void *context);

/* The threads that a loop would have now, with the calling one. */
int32_t parallel_threads(void);

/* Lowers *least to `value`, if that is less. Parallel loops use it to find the first index that fails a check. */
void atomic_lower(_Atomic int64_t *least, int64_t value);

/* Raises *most to `value`, if that is more. */
void atomic_raise(_Atomic double *most, double value);

/* ---- For the runtime, which lies above this layer ---- */

struct loop;

/* Runs ranges until none is left, and says whether it got any. */
bool loop_take_part(struct loop *loop);

struct loop_workers {
    int32_t (*count)(void); /* that are free for a loop; 0 if it has to make threads instead */

    /* Has the calling thread and up to so many workers take part, and returns once they are done. It returns false,
     * with nothing done, if the workers have gone. */
    bool (*run)(struct loop *loop, int32_t helpers);
};

void parallel_use_workers(const struct loop_workers *given);

#endif
