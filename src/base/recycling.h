/* Keeps the arrays of a freed matrix for the next one. The kernel takes several times as long to supply fresh pages as
 * it takes to fill them, and a sequence of systems would pay that at every step. The kernel may reclaim what is kept,
 * and other large allocations displace it. */
#ifndef STARCG_BASE_RECYCLING_H
#define STARCG_BASE_RECYCLING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Says whether arrays may be kept. With false, those that were are freed. */
void recycling_allow(bool allowed);

/* Like allocate(), but the pages may have been touched before. */
void *allocate_recycled(int64_t count, size_t size);

/* Like free(). */
void recycle(void *memory);

/* Makes way for a large allocation of fresh memory. */
void recycling_make_way(size_t bytes);

#endif
