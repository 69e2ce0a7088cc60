#include "sparse/assemble.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "sparse/sort_rows.h"

starcg_status triplets_add(struct triplets *triplets, int64_t row, int64_t column, starcg_scalar value)
{
    const int64_t at = triplets->count;
    if (!reserve(&triplets->positions, &triplets->position_capacity, at + 1, sizeof *triplets->positions) ||
        !reserve(&triplets->values, &triplets->value_capacity, (at + 1) * triplets->parts, sizeof(double)))
        return STARCG_NO_MEMORY;
    triplets->positions[at] = (struct position){(int32_t)row, (int32_t)column};
    set_vector_element(double_type(triplets->parts), triplets->values, at, value);
    triplets->count++;
    return STARCG_OK;
}

void triplets_free(struct triplets *triplets)
{
    free(triplets->positions);
    free(triplets->values);
}

static bool is_mirrored(enum mirror mirror, struct position at)
{
    return mirror != MIRROR_NONE && at.row != at.column && at.row != NO_ROW;
}

/* Each thread takes a range of rows, and scans all triplets in order for those of its rows. A first pass finds the row
 * range of each stretch of triplets, so that a thread can skip the stretches that miss its rows. */
enum { STRETCH = 1 << 10, LOOK_AHEAD = 24, STRETCH_GRAIN = 64 };

/* A huge page of doubles, so that one thread touches each. */
enum { VALUE_GRAIN = 1 << 18 };

struct stretch {
    int32_t first_row, last_row;
};

struct assembly {
    const struct triplets *triplets;
    struct csr *matrix;
    struct stretch *stretches;
    _Atomic bool unordered;
};

static void survey_stretches(void *context, int64_t begin, int64_t end)
{
    struct assembly *const assembly = context;
    const struct triplets triplets = *assembly->triplets;
    for (int64_t s = begin; s < end; s++) {
        int64_t first = INT32_MAX, last = 0;
        bool ordered = triplets.mirror == MIRROR_NONE;
        for (int64_t i = s * STRETCH; i < min64((s + 1) * STRETCH, triplets.count); i++) {
            const struct position at = triplets.positions[i],
                                  before = i > 0 ? triplets.positions[i - 1] : (struct position){0, -1};
            const int32_t other = triplets.mirror != MIRROR_NONE ? at.column : at.row;
            first = min64(first, min64(at.row, other));
            last = max64(last, max64(at.row, other));
            ordered &= (before.row < at.row) | ((before.row == at.row) & (before.column < at.column));
        }
        assembly->stretches[s] = (struct stretch){(int32_t)first, (int32_t)last};
        if (!ordered)
            assembly->unordered = true;
    }
}

struct pick {
    int32_t row, column;
    int32_t entry; /* within the stretch */
    bool mirrored;
};

/* Selects a stretch's entries and mirror images in the rows from `begin` to `end`. It is branch-free, because shuffled
 * triplets would defeat prediction. */
static int32_t pick_entries(const struct triplets *triplets, int64_t first, int64_t begin, int64_t end,
                            struct pick *picks)
{
    const struct position *const positions = triplets->positions + first;
    const int32_t length = (int32_t)min64(STRETCH, triplets->count - first);
    const bool mirrors = triplets->mirror != MIRROR_NONE;
    int32_t count = 0;
    for (int32_t i = 0; i < length; i++) {
        const struct position at = positions[i];
        picks[count] = (struct pick){at.row, at.column, i, false};
        count += (at.row >= begin) & (at.row < end);
        if (mirrors) {
            picks[count] = (struct pick){at.column, at.row, i, true};
            count += (at.row != at.column) & (at.row != NO_ROW) & (at.column >= begin) & (at.column < end);
        }
    }
    return count;
}

/* Runs twice: it counts the row lengths while `columns` is NULL, and then stores the entries. Afterwards, starts[i] is
 * the end of row i. */
static void scatter_entries(void *context, int64_t begin, int64_t end)
{
    const struct assembly *const assembly = context;
    const struct triplets triplets = *assembly->triplets;
    struct csr matrix = *assembly->matrix;
    int64_t *const next = matrix.starts + (matrix.columns == NULL), places[2 * STRETCH];
    struct pick picks[2 * STRETCH];
    for (int64_t s = 0; s * STRETCH < triplets.count; s++) {
        const bool wanted = assembly->stretches[s].last_row >= begin && assembly->stretches[s].first_row < end;
        const int32_t count = wanted ? pick_entries(&triplets, s * STRETCH, begin, end, picks) : 0;
        for (int32_t i = 0; i < count; i++) {
            __builtin_prefetch(&next[picks[min64(i + LOOK_AHEAD, count - 1)].row], 1);
            places[i] = next[picks[i].row]++;
        }
        for (int32_t i = 0; matrix.columns != NULL && i < count; i++) {
            const int64_t ahead = places[min64(i + LOOK_AHEAD, count - 1)];
            const starcg_scalar value =
                vector_element(double_type(triplets.parts), triplets.values, s * STRETCH + picks[i].entry);
            __builtin_prefetch(&matrix.columns[ahead], 1);
            __builtin_prefetch(&matrix.values[ahead * matrix.parts], 1);
            csr_put(&matrix, places[i], picks[i].column, picks[i].mirrored ? mirrored(triplets.mirror, value) : value);
        }
    }
}

static starcg_status fill_rows(struct assembly *assembly)
{
    struct csr *const matrix = assembly->matrix;
    const int64_t stretches = divide_up(assembly->triplets->count, STRETCH);
    const int64_t share = max64(1, matrix->rows / (stretches > STRETCH_GRAIN ? parallel_threads() : 1));
    assembly->stretches = allocate(stretches, sizeof *assembly->stretches);
    if (assembly->stretches == NULL)
        return STARCG_NO_MEMORY;
    parallel_for(stretches, STRETCH_GRAIN, survey_stretches, assembly);
    parallel_for(matrix->rows, share, scatter_entries, assembly);
    TRY(csr_allocate_entries(matrix));
    parallel_for(matrix->rows, share, scatter_entries, assembly);
    memmove(matrix->starts + 1, matrix->starts, (size_t)matrix->rows * sizeof *matrix->starts);
    matrix->starts[0] = 0;
    return assembly->unordered ? sort_rows(matrix) : STARCG_OK;
}

static starcg_status run_assembly(struct assembly *assembly)
{
    const struct triplets *const triplets = assembly->triplets;
    starcg_status status = csr_create(triplets->rows, triplets->cols, triplets->parts, assembly->matrix);
    if (status == STARCG_OK)
        status = fill_rows(assembly);
    free(assembly->stretches);
    if (status != STARCG_OK)
        csr_free(assembly->matrix);
    return status;
}

starcg_status assemble_csr(const struct triplets *triplets, struct csr *matrix)
{
    return run_assembly(&(struct assembly){.triplets = triplets, .matrix = matrix});
}

starcg_status assemble(struct triplets *triplets, starcg_matrix **matrix)
{
    struct csr csr = {0};
    struct assembly assembly = {.triplets = triplets, .matrix = &csr};
    *matrix = NULL;
    TRY(run_assembly(&assembly));
    TRY(matrix_create(csr, matrix));
    if (assembly.unordered) {
        (*matrix)->assembly = (struct assembly_record){triplets->positions, triplets->count, triplets->mirror, false};
        triplets->positions = NULL;
    }
    return STARCG_OK;
}

static void add_to(struct csr *matrix, int64_t at, starcg_scalar value)
{
    const starcg_scalar sum = csr_value(matrix, at);
    set_vector_element(double_type(matrix->parts), matrix->values, at,
                       (starcg_scalar){sum.re + value.re, sum.im + value.im});
}

static void put_by_columns(struct csr *matrix, starcg_type type, const void *values)
{
    for (int64_t column = 0; column < matrix->rows; column++)
        for (int64_t at = matrix->starts[column]; at < matrix->starts[column + 1]; at++)
            add_to(matrix, csr_find(matrix, matrix->columns[at], column), vector_element(type, values, at));
}

struct value_copy {
    starcg_type type;
    const void *from;
    const struct csr *to;
};

static void copy_values(void *context, int64_t begin, int64_t end)
{
    const struct value_copy copy = *(const struct value_copy *)context;
    const int32_t parts = copy.to->parts;
    if (!type_is_single(copy.type))
        memcpy(copy.to->values + begin * parts, (const double *)copy.from + begin * parts,
               (size_t)(end - begin) * type_size(copy.type));
    for (int64_t i = begin * parts; type_is_single(copy.type) && i < end * parts; i++)
        copy.to->values[i] = ((const float *)copy.from)[i];
}

void csr_copy_values(const struct csr *matrix, starcg_type type, const void *values)
{
    parallel_for(matrix->starts[matrix->rows], VALUE_GRAIN, copy_values, &(struct value_copy){type, values, matrix});
}

starcg_status reassemble(starcg_matrix *matrix, starcg_type type, int64_t count, const void *values,
                         starcg_matrix **renewed)
{
    TRY(matrix_check_stored(matrix));
    TRY(matrix_fetch(matrix));
    const struct assembly_record record = matrix->assembly;
    const int32_t parts = matrix->csr.parts;
    const int64_t wanted = record.origins != NULL ? record.count : matrix->csr.starts[matrix->csr.rows];
    if ((uint32_t)type >= TYPE_COUNT || type_parts(type) != parts)
        return FAIL(STARCG_INVALID, "the values must be %s, as the matrix is", parts == 2 ? "complex" : "real");
    int64_t needed = wanted;
    while (record.origins != NULL && needed > 0 && record.origins[needed - 1].row == NO_ROW)
        needed--;
    if (count < needed || count > wanted)
        return FAIL(STARCG_INVALID, "expected %" PRId64 " values, one for each original entry, found %" PRId64, wanted,
                    count);
    TRY(matrix_share_pattern(matrix, renewed));
    struct csr *const made = &(*renewed)->csr;
    if (record.origins == NULL && !record.by_columns) {
        csr_copy_values(made, type, values);
        return STARCG_OK;
    }
    memset(made->values, 0, (size_t)(made->starts[made->rows] * parts) * sizeof *made->values);
    if (record.by_columns)
        put_by_columns(made, type, values);
    for (int64_t i = 0; record.origins != NULL && i < count; i++) {
        const struct position at = record.origins[i];
        const starcg_scalar value = vector_element(type, values, i);
        if (at.row != NO_ROW)
            add_to(made, csr_find(made, at.row, at.column), value);
        if (is_mirrored(record.mirror, at))
            add_to(made, csr_find(made, at.column, at.row), mirrored(record.mirror, value));
    }
    return STARCG_OK;
}
