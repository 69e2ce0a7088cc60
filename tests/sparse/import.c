/* Matrices from arrays, and new values for them. */
#include "tests/support/solving.h"

enum { N = 9, MOST = 200, WIDTH = 30, PITCH = N + 2 };

enum format { COO, CSR, ELL, ELL_WITH_LENGTHS, FORMATS };

/* The same entries in each format; an index array is there in both sizes. */
struct entries {
    int64_t count;
    int64_t rows[MOST], columns[WIDTH * PITCH], starts[N + 1], lengths[N];
    double complex values[WIDTH * PITCH], dense[N][N];
};

static void add(struct entries *e, enum format format, uint32_t flags, int64_t row, int64_t column,
                double complex value)
{
    const int64_t base = flags & STARCG_ONE_BASED, at = format >= ELL ? row + e->lengths[row]++ * PITCH : e->count;
    e->rows[e->count++] = row + base;
    e->columns[at] = column + base;
    e->values[at] = value;
    e->dense[row][column] += value;
    if (flags & STARCG_ONE_TRIANGLE && row != column)
        e->dense[column][row] += conj(value);
}

/* A Hermitian band in random order, each entry in two parts. `factor` scales it. */
static void draw(struct entries *e, enum format format, uint32_t flags, double complex off, double factor, bool tidy)
{
    const int64_t base = flags & STARCG_ONE_BASED, side = flags & STARCG_INDEX_64 ? 1 : -1;
    *e = (struct entries){0};
    for (int64_t i = 0; i < (int64_t)WIDTH * PITCH; i++)
        e->columns[i] = format == ELL ? base - 1 : 99;
    for (int64_t row = 0; row < N; row++) {
        e->starts[row] = e->count + base;
        for (int64_t k = 0; k < (tidy ? 5 : 10); k++) {
            const int64_t step = (tidy ? k : (3 * k + row) % 5) - 2, column = row + step;
            const double complex value = step == 0 ? 9 + (double)row : step > 0 ? off : conj(off);
            if (column >= 0 && column < N && (!(flags & STARCG_ONE_TRIANGLE) || step * side >= 0))
                add(e, format, flags, row, column, factor * value * (tidy ? 1 : k < 5 ? 0.25 : 0.75));
        }
    }
    e->starts[N] = e->count + base;
    e->count = format >= ELL ? (WIDTH - 1) * PITCH + N : e->count;
}

static const void *indices(const int64_t *from, int64_t count, uint32_t flags, int32_t *narrow)
{
    for (int64_t i = 0; i < count; i++)
        narrow[i] = (int32_t)from[i];
    return flags & STARCG_INDEX_64 ? (const void *)from : narrow;
}

static const void *values_of(const struct entries *e, starcg_type type)
{
    static double values[2 * WIDTH * PITCH];
    for (int64_t i = 0; i < e->count; i++)
        set_vector_element(type, values, i, (starcg_scalar){creal(e->values[i]), cimag(e->values[i])});
    return values;
}

static starcg_status import(const struct entries *e, enum format format, starcg_type type, uint32_t flags,
                            starcg_matrix **matrix)
{
    int32_t first[MOST], second[WIDTH * PITCH];
    const void *const columns = indices(e->columns, e->count, flags, second), *const values = values_of(e, type);
    if (format == COO)
        return starcg_matrix_from_coo(N, N, e->count, indices(e->rows, e->count, flags, first), columns, type, values,
                                      flags, matrix);
    if (format == CSR)
        return starcg_matrix_from_csr(N, N, indices(e->starts, N + 1, flags, first), columns, type, values, flags,
                                      matrix);
    return starcg_matrix_from_ell(N, N, WIDTH, PITCH, columns,
                                  format == ELL ? NULL : indices(e->lengths, N, flags, first), type, values, flags,
                                  matrix);
}

static bool multiplies_as(starcg_solver *solver, const struct entries *e)
{
    for (int64_t column = 0; column < N; column++) {
        double complex x[N] = {0}, y[N];
        x[column] = 1;
        MUST(starcg_solver_multiply(solver, STARCG_COMPLEX_DOUBLE, x, y));
        for (int64_t row = 0; row < N; row++)
            EXPECT(y[row] == e->dense[row][column]);
    }
    return true;
}

static bool imports_and_updates(enum format format)
{
    static struct entries e;
    bool passed = true;
    for (uint32_t form = 0; form < 64 && passed; form++) {
        const uint32_t flags = form % 8;
        const starcg_type type = form / 8 % TYPE_COUNT;
        const double complex off = type_is_complex(type) ? -1 + 0.5 * I : -1;
        starcg_matrix *matrix = NULL;
        double nonzeros = 0;
        draw(&e, format, flags, off, 1, form >= 32);
        MUST(import(&e, format, type, flags, &matrix));
        MUST(starcg_matrix_number(matrix, "nonzeros", &nonzeros));
        starcg_solver *const solver = SOLVER(matrix, "atol", "0");
        starcg_matrix_free(matrix);
        passed = nonzeros == 5 * N - 6 && multiplies_as(solver, &e);
        for (int32_t update = 2; update <= 3; update++) {
            draw(&e, format, flags, off / 2, update, form >= 32);
            MUST(starcg_solver_update_values(solver, type,
                                             format >= ELL && update == 3 ? (int64_t)WIDTH * PITCH : e.count,
                                             values_of(&e, type), STARCG_KEEP_NOTHING));
            passed = passed && multiplies_as(solver, &e);
        }
        starcg_solver_free(solver);
    }
    return passed;
}

static bool refuses_bad_arrays(void)
{
    const double values[] = {1, 1, 1};
    const starcg_type type = STARCG_DOUBLE;
    starcg_matrix *matrix = NULL;
    EXPECT(refused(starcg_matrix_from_csr(2, 2, (int32_t[]){1, 2, 3}, (int32_t[]){1, 2}, type, values, 0, &matrix),
                   "STARCG_ONE_BASED"));
    EXPECT(refused(starcg_matrix_from_csr(2, 2, (int32_t[]){0, 2, 1}, (int32_t[]){0, 1}, type, values, 0, &matrix),
                   "row 2"));
    EXPECT(refused(starcg_matrix_from_csr(2, 2, (int32_t[]){0, 1, 2}, (int32_t[]){1, 2}, type, values, 0, &matrix),
                   "column of entry 2"));
    EXPECT(refused(
        starcg_matrix_from_coo(2, 2, 1, (int32_t[]){0}, (int32_t[]){1}, type, values, STARCG_ONE_BASED, &matrix),
        "row of entry 1"));
    EXPECT(refused(starcg_matrix_from_coo(2, 2, 2, (int32_t[]){0, 1}, (int32_t[]){1, 0}, type, values,
                                          STARCG_ONE_TRIANGLE, &matrix),
                   "other triangle"));
    EXPECT(refused(starcg_matrix_from_coo(2, 3, 0, NULL, NULL, type, NULL, STARCG_ONE_TRIANGLE, &matrix), "square"));
    EXPECT(refused(starcg_matrix_from_coo(2, 2, 1, NULL, NULL, type, values, 0, &matrix), "NULL"));
    EXPECT(refused(starcg_matrix_from_ell(2, 2, 1, 1, (int32_t[]){0, 1}, NULL, type, values, 0, &matrix), "pitch"));
    EXPECT(refused(starcg_matrix_from_ell(2, 2, 1, 2, (int32_t[]){0, 1}, (int32_t[]){1, 2}, type, values, 0, &matrix),
                   "length of row 2"));
    return matrix == NULL;
}

int main(void)
{
    static const char *const names[] = {"COO", "CSR", "ELL with padding", "ELL with lengths"};
    for (enum format format = 0; format < FORMATS; format++)
        tap_result(imports_and_updates(format), "%s in every type, base, index size and triangle", names[format]);
    tap_result(refuses_bad_arrays(), "bad arrays are refused with the place");
    return tap_done();
}
