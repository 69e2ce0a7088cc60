#include "tests/support/matrices.h"

#include <math.h>

#include "sparse/assemble.h"

static starcg_scalar random_entry(starcg_type type)
{
    const double re = random_real(), im = type_is_complex(type) ? random_real() : 0;
    return type_is_single(type) ? (starcg_scalar){(float)re, (float)im} : (starcg_scalar){re, im};
}

static starcg_matrix *finish(struct triplets *triplets)
{
    starcg_matrix *matrix = NULL;
    MUST(assemble(triplets, &matrix));
    triplets_free(triplets);
    return matrix;
}

/* Distinct columns: one from each of `length` equal ranges. */
static void add_scattered(struct triplets *triplets, int64_t row, int64_t length, starcg_type type)
{
    length = min64(length, triplets->cols);
    for (int64_t j = 0; j < length; j++) {
        const int64_t column = j * (triplets->cols / length) + random_below(triplets->cols / length);
        MUST(triplets_add(triplets, row, column, random_entry(type)));
    }
}

starcg_matrix *random_matrix(int64_t rows, int64_t cols, starcg_type type)
{
    static const int64_t offsets[] = {-700, -40, -1, 0, 1, 2, 33, 300, 701};
    static const int64_t lengths[] = {0, 0, 0, 0, 1, 3, 9, 17, LONG_ROW, LONG_ROW + 1, 257, 2100};
    struct triplets triplets = {.rows = rows, .cols = cols, .parts = type_parts(type)};
    int64_t kind = 0;
    for (int64_t row = 0; row < rows; row++) {
        kind = row % 80 == 0 ? random_below(rows > 10000 ? 3 : 4) : kind;
        for (size_t j = 0; kind < 2 && j < sizeof offsets / sizeof *offsets; j++)
            if (row + offsets[j] >= 0 && row + offsets[j] < cols && (kind == 0 || random_below(10) > 0))
                MUST(triplets_add(&triplets, row, row + offsets[j], random_entry(type)));
        if (kind >= 2)
            add_scattered(&triplets, row,
                          kind == 2 ? random_below(12) : lengths[random_below(sizeof lengths / sizeof *lengths)], type);
    }
    return finish(&triplets);
}

starcg_matrix *random_definite_matrix(int64_t rows, bool is_complex)
{
    struct triplets triplets = {.rows = rows, .cols = rows, .parts = 1 + is_complex, .mirror = MIRROR_CONJUGATE};
    for (int64_t row = 0; row < rows; row++) {
        MUST(triplets_add(&triplets, row, row, (starcg_scalar){0.5, 0}));
        for (int64_t j = 0; row > 0 && j < (row % 700 == 699 ? 300 : 3); j++) {
            const int64_t column = j == 0 ? row - 1 : random_below(row);
            const starcg_scalar value = random_entry(type_of(false, is_complex)), size = {hypot(value.re, value.im), 0};
            MUST(triplets_add(&triplets, row, column, value));
            MUST(triplets_add(&triplets, row, row, size));
            MUST(triplets_add(&triplets, column, column, size));
        }
    }
    return finish(&triplets);
}

wide row_reference(const struct csr *matrix, int64_t row, const wide *x, long double *scale)
{
    wide sum = 0;
    *scale = 0;
    for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
        const wide a =
            matrix->parts == 2 ? matrix->values[2 * at] + matrix->values[2 * at + 1] * I : matrix->values[at];
        const wide term = a * x[matrix->columns[at]];
        sum += term;
        *scale += fabsl(creall(term)) + fabsl(cimagl(term));
    }
    return sum;
}
