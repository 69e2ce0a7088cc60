#include "io/finish.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/parallel.h"

struct sides {
    const struct triplets *entries;
    _Atomic bool below, above;
};

static void find_sides(void *context, int64_t begin, int64_t end)
{
    struct sides *const sides = context;
    bool below = false, above = false;
    for (const struct position *at = sides->entries->positions + begin; begin++ < end; at++) {
        below |= at->row > at->column;
        above |= at->row < at->column;
    }
    if (below)
        sides->below = true;
    if (above)
        sides->above = true;
}

starcg_status find_pair(const struct triplets *entries, int64_t *index)
{
    struct triplets as_stored = *entries;
    struct sides sides = {entries, false, false};
    struct csr matrix;
    *index = -1;
    parallel_for(entries->count, 1 << 20, find_sides, &sides);
    if (!sides.below || !sides.above)
        return STARCG_OK;
    as_stored.mirror = MIRROR_NONE;
    TRY(assemble_csr(&as_stored, &matrix));
    for (int64_t i = 0; *index < 0 && i < entries->count; i++) {
        const struct position at = entries->positions[i];
        *index = at.row != at.column && csr_find(&matrix, at.column, at.row) >= 0 ? i : -1;
    }
    csr_free(&matrix);
    return STARCG_OK;
}

/* A symmetric file may have entries in both triangles. But if it stores both (i, j) and (j, i), it is unclear whether
 * they are to be summed, so it is refused. */
static starcg_status check_pairs(const char *name, const struct index_map *map, const struct triplets *entries)
{
    int64_t index = -1;
    TRY(find_pair(entries, &index));
    if (index < 0)
        return STARCG_OK;
    const struct position at = entries->positions[index];
    const int64_t row = global_index(map, at.row) + 1, column = global_index(map, at.column) + 1;
    return FAIL(STARCG_INVALID,
                "%s: expected one triangle of a symmetric matrix, found both (%" PRId64 ", %" PRId64 ") and (%" PRId64
                ", %" PRId64 "); give "
                "--triangle full if all of it is stored, or --triangle lower or upper to use only that one",
                name, row, column, column, row);
}

starcg_status settle_triangle(const char *name, enum triangle_choice triangle, const struct index_map *map,
                              struct triplets *entries)
{
    struct sides sides = {entries, false, false};
    const bool lower = triangle == TRIANGLE_LOWER || triangle == TRIANGLE_LOWER_SYMMETRIC,
               chosen = triangle != TRIANGLE_AUTO && triangle != TRIANGLE_FULL;
    if (triangle == TRIANGLE_FULL)
        entries->mirror = MIRROR_NONE;
    if (!chosen && entries->mirror == MIRROR_NONE)
        return STARCG_OK;
    parallel_for(entries->count, 1 << 20, find_sides, &sides);
    bool below = sides.below, above = sides.above;
    TRY(ranks_any(map->ranks, &below));
    TRY(ranks_any(map->ranks, &above));
    if (!chosen)
        return below && above ? check_pairs(name, map, entries) : STARCG_OK;
    if (entries->rows != entries->cols)
        return FAIL(STARCG_INVALID, "%s: --triangle needs a square matrix, found %" PRId64 " x %" PRId64, name,
                    entries->rows, entries->cols);
    if (below != above && below != lower)
        return FAIL(STARCG_INVALID, "%s: --triangle is %s, but only the %s triangle is stored", name,
                    lower ? "lower" : "upper", lower ? "upper" : "lower");
    if (entries->mirror == MIRROR_NONE)
        entries->mirror = triangle == TRIANGLE_LOWER || triangle == TRIANGLE_UPPER ? MIRROR_CONJUGATE : MIRROR_SAME;
    for (int64_t i = 0; below && above && i < entries->count; i++) {
        struct position *const at = &entries->positions[i];
        at->row = (lower ? at->row < at->column : at->row > at->column) ? NO_ROW : at->row;
    }
    return STARCG_OK;
}

static starcg_status settle_triangle_alone(const char *name, enum triangle_choice triangle, struct triplets *entries)
{
    struct index_map map;
    starcg_status status = index_map_identity(entries->rows, &map);
    if (status == STARCG_OK)
        status = settle_triangle(name, triangle, &map, entries);
    index_map_free(&map);
    return status;
}

starcg_status finish_matrix(const char *name, enum triangle_choice triangle, struct contents *contents,
                            starcg_matrix **matrix)
{
    struct triplets *const entries = &contents->entries;
    if (contents->dense != NULL)
        TRY(array_to_entries(contents->dense, entries));
    TRY(check_backed(name, entries->rows, contents->dense != NULL ? entries->rows * entries->cols : entries->count));
    TRY(settle_triangle_alone(name, triangle, entries));
    TRY(assemble(entries, matrix));
    (*matrix)->attachments = contents->attached;
    (*matrix)->attachments.dense = contents->dense != NULL;
    contents->attached = (struct attachments){0};
    return STARCG_OK;
}

static starcg_status check_length(const char *name, int64_t wanted, int64_t rows, int64_t cols)
{
    if ((rows == wanted && cols > 0) || (rows == 1 && cols == wanted))
        return STARCG_OK;
    return FAIL(STARCG_INVALID, "%s: expected vectors of %" PRId64 " rows, found %" PRId64 " x %" PRId64 "%s", name,
                wanted, rows, cols, cols == wanted ? "; each must be a column" : "");
}

static starcg_status densify_entries(const char *name, int64_t rows, struct contents *contents)
{
    struct triplets *const entries = &contents->entries;
    struct csr matrix;
    if (contents->attached.pattern)
        return FAIL(STARCG_INVALID, "%s: expected vectors, found only a pattern", name);
    TRY(check_length(name, rows, entries->rows, entries->cols));
    TRY(check_backed(name, entries->rows * entries->cols - rows, entries->count + rows));
    TRY(settle_triangle_alone(name, TRIANGLE_AUTO, entries));
    TRY(assemble_csr(entries, &matrix));
    const starcg_status status = csr_to_array(&matrix, &contents->dense);
    csr_free(&matrix);
    return status;
}

starcg_status finish_vectors(const char *name, int64_t rows, struct contents *contents, starcg_array **array)
{
    starcg_array **const found = contents->attached.rhs != NULL ? &contents->attached.rhs : &contents->dense;
    if (*found == NULL)
        TRY(densify_entries(name, rows, contents));
    TRY(check_length(name, rows, (*found)->rows, (*found)->columns));
    if ((*found)->rows != rows)
        **found = (starcg_array){(*found)->type, rows, 1, (*found)->values};
    *array = *found;
    *found = NULL;
    return STARCG_OK;
}
