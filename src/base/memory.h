/* All of the library's allocations. A failure leaves a message and gives NULL; free() releases the result. */
#ifndef STARCG_BASE_MEMORY_H
#define STARCG_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum { LARGE_ALLOCATION = 4 << 20, HUGE_PAGE = 2 << 20 };

/* Uninitialised, and aligned for any SIMD load. From LARGE_ALLOCATION bytes up, the array gets huge pages of its own,
 * which go to the NUMA node that touches them first. */
void *allocate(int64_t count, size_t size);

void *allocate_zeroed(int64_t count, size_t size);

/* Whether `more` bytes would leave a few MiB under the limit on the address space, if there is one. StarPU needs them:
 * it aborts if an allocation of its own fails. */
bool has_headroom(size_t more);

/* Gives the whole pages within a part of an array back to the kernel. That part must not be read again. */
void discard_pages(void *memory, size_t bytes);

/* Makes the array that `*(void **)array` points to hold at least `count` items. On failure it is left as it was. */
bool reserve(void *array, int64_t *capacity, int64_t count, size_t size);

#endif
