#include "sparse/floating.h"

#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "sparse/components.h"

struct search {
    const struct csr *matrix;
    double rounding;
    struct components components;
};

/* Nonzero entries join rows, and a row with a nonzero sum is joined to the ground. */
static void join_rows(void *context, int64_t begin, int64_t end)
{
    const struct search *const search = context;
    const struct csr *const matrix = search->matrix;
    for (int32_t row = (int32_t)begin; row < end; row++) {
        starcg_scalar sum = {0, 0};
        double size = 0;
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
            const starcg_scalar value = csr_value(matrix, at);
            sum = (starcg_scalar){sum.re + value.re, sum.im + value.im};
            size += fabs(value.re) + fabs(value.im);
            if (!is_zero(value))
                components_join(&search->components, row, matrix->columns[at]);
        }
        if (hypot(sum.re, sum.im) > search->rounding * size)
            components_join(&search->components, row, search->components.ground);
    }
}

static starcg_status add_up_load(const struct components *components, const struct index_map *map, starcg_type type,
                                 const void *b, struct floating_part *part)
{
    enum { ROWS, RE, IM, SQUARE, SUMS };
    double sums[SUMS] = {0}, largest = 0;
    for (int64_t row = 0; row < map->own; row++)
        largest = fmax(largest, fmax(fabs(vector_element(type, b, row).re), fabs(vector_element(type, b, row).im)));
    TRY(ranks_combine(map->ranks, &largest, 1, COMBINE_MAX));
    for (int64_t row = 0; row < map->own; row++) {
        const double floats = root_of(components, (int32_t)(map->below + row)) != components->ground,
                     re = largest > 0 ? vector_element(type, b, row).re / largest : 0,
                     im = largest > 0 ? vector_element(type, b, row).im / largest : 0;
        sums[ROWS] += floats;
        sums[RE] += floats * re;
        sums[IM] += floats * im;
        sums[SQUARE] += re * re + im * im;
    }
    TRY(ranks_combine(map->ranks, sums, SUMS, COMBINE_SUM));
    const double most = sqrt(sums[ROWS] * sums[SQUARE]);
    *part = (struct floating_part){(int64_t)sums[ROWS], most > 0 ? hypot(sums[RE], sums[IM]) / most : 0};
    return STARCG_OK;
}

starcg_status find_floating_part(const starcg_matrix *matrix, double rounding, starcg_type type, const void *b,
                                 struct floating_part *part)
{
    const struct index_map *const map = map_of(matrix);
    TRY(matrix_fetch(matrix));
    struct search search = {&matrix->csr,
                            fmax(rounding, ROW_SUM_ROUNDING),
                            {allocate_zeroed(map->count + 1, sizeof(int32_t)), (int32_t)map->count}};
    if (search.components.above == NULL)
        return STARCG_NO_MEMORY;
    parallel_for(matrix->csr.rows, ROW_GRAIN, join_rows, &search);
    starcg_status status = components_spread_ground(&search.components, map);
    if (status == STARCG_OK)
        status = add_up_load(&search.components, map, type, b, part);
    free(search.components.above);
    return status;
}
