/* Lists of indices that many slices have in common, each kept once. Any thread may look one up. */
#ifndef STARCG_BLOCKS_ENCODINGS_PATTERNS_H
#define STARCG_BLOCKS_ENCODINGS_PATTERNS_H

#include <stddef.h>
#include <stdint.h>

struct patterns;

/* With room in line with a block of so many entries. NULL if memory ran out. */
struct patterns *patterns_create(int64_t entries);

/* The place of these whole INDEX_UNITs, which are added if they are new. Negative if they do not fit, now or later. */
int64_t patterns_find(struct patterns *patterns, const void *bytes, size_t size);

/* In INDEX_UNITs. */
int64_t patterns_size(const struct patterns *patterns);

const void *patterns_data(const struct patterns *patterns);

/* NULL is allowed. */
void patterns_free(struct patterns *patterns);

#endif
