/* The order of kernel/sums.h on a CPU core. */
#ifndef STARCG_CPU_SUMS_H
#define STARCG_CPU_SUMS_H

#include "cpu/recurrences.h"
#include "cpu/scalar.h"

/* The binary tree, fed leaf by leaf: pending[h] is a finished subtree of height h while bit h of `leaves` is set. */
struct tree {
    uint64_t leaves;
    double pending[48];
};

ALWAYS_INLINE void tree_add(struct tree *tree, double leaf)
{
    int32_t height = 0;
    for (; tree->leaves >> height & 1; height++)
        leaf = tree->pending[height] + leaf;
    tree->pending[height] = leaf;
    tree->leaves++;
}

/* The total, leaving the tree empty. */
ALWAYS_INLINE double tree_take(struct tree *tree)
{
    double total = 0;
    for (int32_t height = 0; tree->leaves != 0; height++, tree->leaves >>= 1)
        if (tree->leaves & 1)
            total = tree->pending[height] + total;
    return total;
}

ALWAYS_INLINE double chunk_sum(const double *terms)
{
    double lanes[LANES];
#pragma omp simd
    for (int32_t l = 0; l < LANES; l++) {
        double sum = 0;
#pragma GCC unroll 8
        for (int32_t s = 0; s < CHUNK_SLICES; s++)
            sum += terms[s * LANES + l];
        lanes[l] = sum;
    }
#pragma GCC unroll 5
    for (int32_t level = 1; level <= 5; level++)
        for (int32_t l = 0; l < LANES >> level; l++)
            lanes[l] += lanes[l + (LANES >> level)];
    return lanes[0];
}

ALWAYS_INLINE void deliver_root(const struct sum_target *target, int64_t root, int32_t column, int32_t columns,
                                const double *sums, int32_t count)
{
    double *const slots = target->roots + root_index(root, column, columns);
    route_sums(target->route, sums, count, slots);
    if (target->route.recurrences != 0)
        advance_scalars(target->route.recurrences, slots, target->scalars, column, columns);
}

/* Works on `rows` rows of a column from `first` on, and gives each row's term of each sum. */
typedef void chunk_function(const void *call, int32_t column, int64_t first, int32_t rows, double (*terms)[CHUNK]);

/* Runs `work` on each chunk of each running column, and delivers the first `count` sums. Columns take turns on a chunk,
 * so what they share is read from memory once. */
ALWAYS_INLINE void sum_chunks(const void *call, chunk_function *work, struct shape shape,
                              const struct sum_target *target, int32_t count)
{
    _Alignas(64) double terms[KERNEL_SUMS][CHUNK];
    struct tree trees[MAX_COLUMNS][KERNEL_SUMS];
    int32_t running[MAX_COLUMNS], active = 0;
    for (int32_t column = 0; column < shape.columns; column++) {
        for (int32_t s = 0; s < count; s++)
            trees[column][s].leaves = 0;
        if (!has_stopped(target->scalars, column))
            running[active++] = column;
    }
    const int64_t chunks = active ? chunk_count(shape.rows) : 0, last_of_root = ((int64_t)1 << target->height) - 1;
    for (int64_t chunk = 0; chunk < chunks; chunk++) {
        const int32_t rows = (int32_t)min64(CHUNK, shape.rows - chunk * CHUNK);
        for (int32_t a = 0; a < active; a++) {
            const int32_t column = running[a];
            work(call, column, chunk * CHUNK, rows, terms);
            for (int32_t s = 0; s < count; s++) {
                for (int32_t i = rows; i < CHUNK; i++)
                    terms[s][i] = 0;
                tree_add(&trees[column][s], chunk_sum(terms[s]));
            }
            if (count > 0 && ((chunk & last_of_root) == last_of_root || chunk == chunks - 1)) {
                double sums[KERNEL_SUMS] = {0};
                for (int32_t s = 0; s < count; s++)
                    sums[s] = tree_take(&trees[column][s]);
                deliver_root(target, chunk >> target->height, column, shape.columns, sums, count);
            }
        }
    }
}

#endif
