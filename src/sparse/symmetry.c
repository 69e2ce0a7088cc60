#include "sparse/symmetry.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "kernel/setup/checks.h"

/* As csr_find, but it looks first at the place `guess`. */
static inline int64_t find_near(const struct csr *matrix, int64_t row, int64_t column, int64_t guess)
{
    if (guess >= matrix->starts[row] && guess < matrix->starts[row + 1] && matrix->columns[guess] == column)
        return guess;
    return csr_find(matrix, row, column);
}

struct reading {
    const struct csr *matrix;
    double *diagonal;
};

static void read_diagonal(void *context, int64_t begin, int64_t end)
{
    const struct reading *const reading = context;
    const struct csr *const matrix = reading->matrix;
    for (int64_t row = begin; row < end; row++) {
        const int64_t at = find_near(matrix, row, row, (matrix->starts[row] + matrix->starts[row + 1]) / 2);
        reading->diagonal[row] = at >= 0 ? csr_value(matrix, at).re : 0;
    }
}

double *diagonal_of(const struct csr *matrix)
{
    const int64_t count = min64(matrix->rows, matrix->cols);
    struct reading reading = {matrix, allocate(count, sizeof(double))};
    if (reading.diagonal != NULL)
        parallel_for(count, count > 256 * (int64_t)ROW_GRAIN ? 16 * ROW_GRAIN : ROW_GRAIN, read_diagonal, &reading);
    return reading.diagonal;
}

struct search {
    const struct csr *matrix;
    const struct index_map *map;
    struct mirror_test test;
    _Atomic int64_t fault; /* the first entry found, or INT64_MAX */
};

/* An entry's row or its column. */
struct end {
    double diagonal;
    bool dirichlet;
};

static struct end end_at(const struct search *search, int64_t row)
{
    return (struct end){search->test.diagonal[row], search->test.dirichlet != NULL && search->test.dirichlet[row]};
}

/* False for what is not finite, whose difference from anything is never small. */
static inline bool matches(const struct search *search, starcg_scalar value, starcg_scalar image, struct end row,
                           struct end column, bool on_diagonal)
{
    const starcg_scalar gap = gap_to_image(value, image, search->test.conjugate);
    return is_negligible(gap, row.diagonal, column.diagonal) ||
           (!on_diagonal && isfinite(gap.re) && isfinite(gap.im) && (row.dirichlet || column.dirichlet));
}

static void find_asymmetry(void *context, int64_t begin, int64_t end)
{
    struct search *const search = context;
    const struct csr *const matrix = search->matrix;
    const struct range own = {search->map->below, search->map->below + search->map->own};
    for (int64_t row = begin; row < end && matrix->starts[row] < search->fault; row++)
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
            const int64_t column = matrix->columns[at];
            if (column >= own.begin && column < own.end &&
                !matches(search, csr_value(matrix, at), csr_entry(matrix, column, row), end_at(search, row),
                         end_at(search, column), row == column)) {
                atomic_lower(&search->fault, at);
                return;
            }
        }
}

struct asymmetry first_asymmetry(const struct csr *matrix, const struct index_map *map, struct mirror_test test)
{
    struct search search = {matrix, map, test, INT64_MAX};
    int64_t row = 0;
    parallel_for(matrix->rows, ROW_GRAIN / 4, find_asymmetry, &search);
    if (search.fault == INT64_MAX)
        return (struct asymmetry){.found = false};
    while (matrix->starts[row + 1] <= search.fault)
        row++;
    const int64_t column = matrix->columns[search.fault];
    return (struct asymmetry){true, global_index(map, row), global_index(map, column), csr_value(matrix, search.fault),
                              csr_entry(matrix, column, row)};
}

struct border_entry {
    int64_t row, column;
    starcg_scalar value;
    struct end of_row;
};

static void put_border(const void *context, const struct parcels *parcels)
{
    const struct search *const search = context;
    const struct csr *const matrix = search->matrix;
    const struct index_map *const map = search->map;
    for (int64_t row = 0; index_map_has_ghosts(map) && row < matrix->rows; row++)
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++)
            if (!index_map_owns(map, matrix->columns[at])) {
                const struct border_entry entry = {global_index(map, row), global_index(map, matrix->columns[at]),
                                                   csr_value(matrix, at), end_at(search, row)};
                parcels_put(parcels, owner_of(map->ranks, map->cuts, entry.column), &entry, sizeof entry);
            }
}

starcg_status find_border_asymmetry(const struct csr *matrix, const struct index_map *map, struct mirror_test test,
                                    struct asymmetry *asymmetry)
{
    const struct search search = {matrix, map, test, 0};
    struct parcels border;
    const starcg_status status = ranks_deliver(map->ranks, put_border, &search, sizeof(struct border_entry), &border);
    for (int64_t i = 0; status == STARCG_OK && !asymmetry->found && i < border.starts[rank_count(map->ranks)]; i++) {
        const struct border_entry entry = ((const struct border_entry *)border.items)[i];
        const int64_t own = local_index(map, entry.column);
        const starcg_scalar image = csr_entry(matrix, own, local_index(map, entry.row));
        *asymmetry =
            (struct asymmetry){!matches(&search, entry.value, image, entry.of_row, end_at(&search, own), false),
                               entry.row, entry.column, entry.value, image};
    }
    parcels_free(&border);
    return status;
}

/* Rows with fewer entries than this are quick to search, and need no record of their next image. */
enum { LONG_ROWS = 10, ROWS_AHEAD = 2 };

struct comparison {
    const struct csr *matrix;
    struct range own;
    const double *diagonal; /* NULL if only an exact match counts */
    int32_t *next_images;   /* for each row, the entries that are known to precede its next image; or NULL */
    _Atomic bool inexact, differs;
    _Atomic int64_t surplus; /* of entries below the diagonal over the images that were found */
};

/* A thread takes its rows in order, so it meets the images within a later row of its own in order too. Elsewhere, an
 * image is likely to lie as far from the start of its row as the entry does from the end of its own. */
static inline int64_t find_image(const struct csr *matrix, int32_t *next_images, int64_t end, int64_t row, int64_t at)
{
    const int64_t column = matrix->columns[at], start = matrix->starts[column];
    if (next_images == NULL || column >= end)
        return find_near(matrix, column, row, start + matrix->starts[row + 1] - 1 - at);
    const int64_t image = find_near(matrix, column, row, start + next_images[column]);
    next_images[column] = image >= 0 ? (int32_t)(image + 1 - start) : next_images[column];
    return image;
}

/* On an unstructured mesh, each image is a cache miss. GCC drops the call of a function that only prefetches. */
__attribute__((always_inline)) static inline void prefetch_images(const struct csr *matrix, const int32_t *next_images,
                                                                  int64_t end, int64_t row)
{
    for (int64_t at = matrix->starts[row + 1] - 1; at >= matrix->starts[row] && matrix->columns[at] > row; at--) {
        const int64_t column = matrix->columns[at],
                      image = matrix->starts[column] + (column < end ? next_images[column] : 0);
        __builtin_prefetch(matrix->columns + image);
        __builtin_prefetch(matrix->values + image * matrix->parts);
    }
}

/* Compares the entries from the diagonal on with their images. */
static void compare_mirrors(void *context, int64_t begin, int64_t end)
{
    struct comparison *const comparison = context;
    const struct csr matrix = *comparison->matrix;
    const struct range own = comparison->own;
    const double *const diagonal = comparison->diagonal;
    int64_t surplus = 0;
    bool inexact = false, differs = false;
    for (int64_t row = begin; row < end && !differs && !comparison->differs; row++) {
        int64_t first = matrix.starts[row], at = matrix.starts[row + 1] - 1;
        if (comparison->next_images != NULL && row + ROWS_AHEAD < end)
            prefetch_images(&matrix, comparison->next_images, end, row + ROWS_AHEAD);
        while (first <= at && matrix.columns[first] < own.begin)
            first++;
        while (at >= first && matrix.columns[at] >= own.end)
            at--;
        for (; at >= first && matrix.columns[at] >= row; at--) {
            const int64_t column = matrix.columns[at],
                          image = find_image(&matrix, comparison->next_images, end, row, at);
            const starcg_scalar value = csr_value(&matrix, at),
                                other = image >= 0 ? csr_value(&matrix, image) : (starcg_scalar){0, 0};
            const double gap = fabs(value.re - other.re) + fabs(value.im + other.im);
            inexact = inexact || gap != 0 || image < 0;
            if (inexact && (diagonal == NULL || !is_slight(gap, diagonal[row], diagonal[column])))
                differs = true;
            surplus -= column > row && image >= 0;
        }
        surplus += at + 1 - first;
    }
    comparison->surplus += surplus;
    if (inexact)
        comparison->inexact = true;
    if (differs)
        comparison->differs = true;
}

enum mirror_match match_mirror_images(const struct csr *matrix, struct range own, const double *diagonal)
{
    if (matrix->rows != matrix->cols)
        return MATCH_IN_DOUBT;
    const bool has_long_rows = matrix->starts[matrix->rows] >= LONG_ROWS * matrix->rows;
    struct comparison comparison = {.matrix = matrix,
                                    .own = own,
                                    .diagonal = diagonal,
                                    .next_images =
                                        has_long_rows ? allocate_zeroed(matrix->rows, sizeof(int32_t)) : NULL};
    parallel_for(matrix->rows, max64(ROW_GRAIN / 2, divide_up(matrix->rows, 2 * parallel_threads() - 1)),
                 compare_mirrors, &comparison);
    free(comparison.next_images);
    return comparison.differs || comparison.surplus != 0 ? MATCH_IN_DOUBT
           : comparison.inexact                          ? MATCH_CLOSE
                                                         : MATCH_EXACT;
}
