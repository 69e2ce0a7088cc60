/* StarPU aborts if it cannot make a thread, so its threads are tried out first. */
#ifndef STARCG_BASE_THREADS_H
#define STARCG_BASE_THREADS_H

#include "starcg.h"

/* Tries to have `wanted` more threads at once, with some memory to spare, and ends them again. Gives how many it had,
 * and fails if they were fewer than `least`. If the address space has no room for an arena of malloc for each, it tells
 * malloc to make no more. */
starcg_status try_threads(int32_t least, int32_t wanted, int32_t *made);

#endif
