/* A block's ghosts: the columns outside its own range in which its rows have entries. They are numbered in ascending
 * order, through a bitmap with prefix counts. */
#ifndef STARCG_BLOCKS_GHOSTS_H
#define STARCG_BLOCKS_GHOSTS_H

#include <stdatomic.h>

#include "sparse/csr.h"

struct ghosts {
    struct range own;
    int64_t count;
    _Atomic uint64_t *marks; /* a bit for each column of the matrix */
    int32_t *before;         /* for each word of marks, the bits set in all earlier words */
};

starcg_status ghosts_find(const struct csr *matrix, struct range rows, struct range own, struct ghosts *ghosts);

void ghosts_free(struct ghosts *ghosts);

/* The number of ghosts below `column`, which may be one past the last column. */
static inline int64_t ghosts_before(const struct ghosts *ghosts, int64_t column)
{
    const uint64_t word = atomic_load_explicit(&ghosts->marks[column / 64], memory_order_relaxed);
    return ghosts->before[column / 64] + __builtin_popcountll(word & (((uint64_t)1 << column % 64) - 1));
}

/* The block-local index of a column, called its code in kernel/sell.h: own columns first, then ghosts. */
static inline int32_t column_code(const struct ghosts *ghosts, int64_t column)
{
    const bool own = column >= ghosts->own.begin && column < ghosts->own.end;
    return (int32_t)(own ? column - ghosts->own.begin
                         : ghosts->own.end - ghosts->own.begin + ghosts_before(ghosts, column));
}

/* Lists the ghosts' columns in ascending order. */
void ghosts_list(const struct ghosts *ghosts, int32_t *list);

#endif
