/* The order of every sum over rows, for all devices.
 *
 * 1. Each row gives a term, rounded to double.
 * 2. A chunk is 256 rows, aligned in the global numbering. Lane l starts at +0 and adds the terms l, l + 32, ... in
 * that order. Then lane l adds lane l + 16, then l + 8, 4, 2 and 1; lane 0 holds the chunk's sum.
 * 3. Chunk sums are the leaves of one perfect binary tree over the global chunk index, padded with zeros.
 *
 * No sum is ever -0, so the padding changes nothing. A block starts at a multiple of 2^height chunks and exports the
 * tree's nodes at that height, its roots; how the rows are cut therefore has no effect on the bits. */
#ifndef STARCG_KERNEL_SUMS_H
#define STARCG_KERNEL_SUMS_H

#include "kernel/scalars.h"

enum {
    LANES = 32,
    CHUNK = 256,
    CHUNK_SLICES = CHUNK / LANES,
    MAX_ROOTS = 65536, /* over all blocks */
    KERNEL_SUMS = 3,   /* that one kernel makes, at most */
    BARRIER_SLOTS = 256,
    BARRIER_SUMS = 1 + KERNEL_SUMS,
};

enum { SLOT_KEPT = -1, SLOT_CLEARED = -2 };

/* Several kernels may fill the slots of the same roots before one reduction takes them all. */
struct sum_route {
    int8_t sources[SUM_SLOTS];   /* for each slot: which of the kernel's sums it gets, SLOT_KEPT or SLOT_CLEARED */
    recurrence_list recurrences; /* unless 0, the only root is the total, and these are run on it */
};

/* Where a kernel's sums go. */
struct sum_target {
    struct scalars *scalars; /* if given, columns that have stopped are skipped */
    double *roots;           /* indexed by root_index */
    double *work;            /* for CUDA: sum_work_size doubles, zero before their first use */
    int32_t height;
    struct sum_route route;
};

SHARED_FUNCTION int64_t chunk_count(int64_t rows)
{
    return divide_up(rows, CHUNK);
}

SHARED_FUNCTION int64_t root_count(int64_t rows, int32_t height)
{
    return divide_up(chunk_count(rows), (int64_t)1 << height);
}

/* The first of a root's SUM_SLOTS sums. Blocks' roots laid end to end keep this form. */
SHARED_FUNCTION int64_t root_index(int64_t root, int32_t column, int32_t columns)
{
    return (root * columns + column) * SUM_SLOTS;
}

/* Room for the tree's nodes on the levels that a CUDA kernel stores. */
SHARED_FUNCTION int64_t sum_work_span(int64_t rows)
{
    return chunk_count(rows) + chunk_count(rows) / 128 + 8;
}

/* The most thread blocks of a cooperative kernel, and the doubles of their grid barrier. */
SHARED_FUNCTION int32_t barrier_slots(int64_t rows)
{
    return (int32_t)min64(BARRIER_SLOTS, CHUNK_SLICES * chunk_count(rows));
}

SHARED_FUNCTION int64_t barrier_size(int64_t rows)
{
    return (int64_t)barrier_slots(rows) * (2 * BARRIER_SUMS + 1);
}

/* A span for each sum and one for the arrival counters, for each column; and then the grid barrier. */
SHARED_FUNCTION int64_t sum_work_size(struct shape shape)
{
    return sum_work_span(shape.rows) * (KERNEL_SUMS + 1) * shape.columns + barrier_size(shape.rows);
}

SHARED_FUNCTION double *barrier_memory(const struct sum_target *target, struct shape shape)
{
    return target->work + sum_work_size(shape) - barrier_size(shape.rows);
}

/* Puts a kernel's `count` sums into the slots of a root. */
SHARED_FUNCTION void route_sums(struct sum_route route, const double *sums, int32_t count, double *slots)
{
    for (int32_t slot = 0; slot < SUM_SLOTS; slot++) {
        double value = 0;
        for (int32_t s = 0; s < count; s++)
            value = route.sources[slot] == s ? sums[s] : value;
        if (route.sources[slot] != SLOT_KEPT)
            slots[slot] = value;
    }
}

#endif
