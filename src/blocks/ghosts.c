#include "blocks/ghosts.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/parallel.h"

struct marking {
    const struct csr *matrix;
    int64_t first_row;
    struct ghosts *ghosts;
};

static void mark(struct ghosts *ghosts, int64_t column)
{
    const uint64_t bit = (uint64_t)1 << column % 64;
    if (!(atomic_load_explicit(&ghosts->marks[column / 64], memory_order_relaxed) & bit))
        atomic_fetch_or_explicit(&ghosts->marks[column / 64], bit, memory_order_relaxed);
}

/* Columns ascend, so a row's ghosts are at its two ends. */
static void mark_rows(void *context, int64_t begin, int64_t end)
{
    const struct marking *const marking = context;
    const int32_t *const columns = marking->matrix->columns;
    const struct range own = marking->ghosts->own;
    for (int64_t row = marking->first_row + begin; row < marking->first_row + end; row++) {
        int64_t low = marking->matrix->starts[row], high = marking->matrix->starts[row + 1];
        while (low < high && columns[low] < own.begin)
            mark(marking->ghosts, columns[low++]);
        while (low < high && columns[high - 1] >= own.end)
            mark(marking->ghosts, columns[--high]);
    }
}

starcg_status ghosts_find(const struct csr *matrix, struct range rows, struct range own, struct ghosts *ghosts)
{
    const int64_t words = matrix->cols / 64 + 1;
    *ghosts = (struct ghosts){own, 0, allocate_zeroed(words, sizeof(uint64_t)), allocate(words, sizeof(int32_t))};
    if (ghosts->marks == NULL || ghosts->before == NULL)
        return STARCG_NO_MEMORY;
    if (own.end - own.begin < matrix->cols)
        parallel_for(rows.end - rows.begin, ROW_GRAIN, mark_rows, &(struct marking){matrix, rows.begin, ghosts});
    for (int64_t word = 0; word < words; word++) {
        const uint64_t marks = atomic_load_explicit(&ghosts->marks[word], memory_order_relaxed);
        ghosts->before[word] = (int32_t)ghosts->count;
        ghosts->count += marks != 0 ? __builtin_popcountll(marks) : 0;
    }
    return STARCG_OK;
}

void ghosts_free(struct ghosts *ghosts)
{
    free((void *)ghosts->marks);
    free(ghosts->before);
}

void ghosts_list(const struct ghosts *ghosts, int32_t *list)
{
    for (int64_t word = 0, listed = 0; listed < ghosts->count; word++)
        for (uint64_t marks = ghosts->marks[word]; marks != 0; marks &= marks - 1)
            list[listed++] = (int32_t)(word * 64 + __builtin_ctzll(marks));
}
