#include "sparse/symmetry.h"

#include <math.h>

#include "base/memory.h"
#include "base/parallel.h"

/* Asymmetry is rounding up to the first of these times the geometric mean of the two diagonal entries. Up to the second
 * times the smaller of them, as assembly in single precision or printing leaves, it is too slight to hinder CG. */
static const double ROUNDING = 1e-12, SLIGHT = 1e-5;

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

/* Also false for what is not finite, whose difference from anything is never small. */
static inline bool matches(const struct search *search, starcg_scalar value, starcg_scalar image, struct end row,
                           struct end column, bool on_diagonal)
{
    const double re = value.re - image.re, im = value.im + (search->test.conjugate ? image.im : -image.im);
    return (re == 0 && im == 0) ||
           (!on_diagonal && isfinite(re) && isfinite(im) && (row.dirichlet || column.dirichlet)) ||
           hypot(re, im) <= fmax(ROUNDING * sqrt(fabs(row.diagonal)) * sqrt(fabs(column.diagonal)),
                                 SLIGHT * fmin(fabs(row.diagonal), fabs(column.diagonal)));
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

struct comparison {
    const struct csr *matrix;
    struct range own;
    _Atomic bool differs;
    _Atomic int64_t surplus; /* of entries below the diagonal over those above */
};

/* Compares the entries from the diagonal on with their images, each of which is likely to lie as far from the end of
 * its row as the entry does from the start of its own. */
static void compare_mirrors(void *context, int64_t begin, int64_t end)
{
    struct comparison *const comparison = context;
    const struct csr matrix = *comparison->matrix;
    const struct range own = comparison->own;
    int64_t surplus = 0;
    bool differs = comparison->differs;
    for (int64_t row = begin; row < end && !differs; row++) {
        int64_t first = matrix.starts[row], at = matrix.starts[row + 1] - 1;
        while (first <= at && matrix.columns[first] < own.begin)
            first++;
        while (at >= first && matrix.columns[at] >= own.end)
            at--;
        for (; at >= first && matrix.columns[at] >= row && !differs; at--) {
            const int64_t column = matrix.columns[at],
                          image =
                              find_near(&matrix, column, row, matrix.starts[column] + matrix.starts[row + 1] - 1 - at);
            differs = image < 0 || csr_value(&matrix, at).re - csr_value(&matrix, image).re != 0 ||
                      csr_value(&matrix, at).im + csr_value(&matrix, image).im != 0;
            surplus -= column > row;
        }
        surplus += at + 1 - first;
    }
    comparison->surplus += surplus;
    if (differs)
        comparison->differs = true;
}

bool is_exactly_hermitian_block(const struct csr *matrix, struct range own)
{
    struct comparison comparison = {matrix, own, matrix->rows != matrix->cols, 0};
    parallel_for(matrix->rows, ROW_GRAIN, compare_mirrors, &comparison);
    return !comparison.differs && comparison.surplus == 0;
}
