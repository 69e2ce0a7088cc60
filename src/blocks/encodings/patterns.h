/* A thread-safe hash table of index lists, so that slices with equal lists store only one. */
#ifndef STARCG_BLOCKS_ENCODINGS_PATTERNS_H
#define STARCG_BLOCKS_ENCODINGS_PATTERNS_H

#include <stddef.h>
#include <stdint.h>

struct patterns;

/* The capacity grows with the block's `entries`, up to a limit. Gives NULL if memory ran out. */
struct patterns *patterns_create(int64_t entries);

/* Finds or inserts a list of whole INDEX_UNITs, and gives its offset in those units. Gives -1 if it does not fit, and
 * then does so on every later call too, so both packing passes agree. */
int64_t patterns_find(struct patterns *patterns, const void *bytes, size_t size);

/* The size of all lists, in INDEX_UNITs. */
int64_t patterns_size(const struct patterns *patterns);

const void *patterns_data(const struct patterns *patterns);

/* NULL is allowed. */
void patterns_free(struct patterns *patterns);

#endif
