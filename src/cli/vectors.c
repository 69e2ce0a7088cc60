#include "cli/vectors.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/launch.h"
#include "cli/outputs.h"

static double manufactured(int64_t i)
{
    return 1 + (double)(7919 * i % 1009) / 1009;
}

static int64_t parts_of(starcg_type type)
{
    return type == STARCG_COMPLEX_DOUBLE ? 2 : 1;
}

static double *elements(starcg_array *array)
{
    return starcg_array_data(array, NULL, NULL, NULL);
}

/* Makes the array complex, or repeats its only column, where that is needed to match the vectors. */
static starcg_status widen(const struct vectors *vectors, starcg_array **array)
{
    starcg_type type = STARCG_DOUBLE;
    int64_t columns = 0;
    const double *const from = starcg_array_data(*array, &type, NULL, &columns);
    starcg_array *wide = NULL;
    if (from == NULL || (type == vectors->type && columns == vectors->columns))
        return STARCG_OK;
    const starcg_status status = starcg_array_create(vectors->type, vectors->rows, vectors->columns, &wide);
    double *const to = elements(wide);
    for (int64_t i = 0; to != NULL && i < vectors->rows * vectors->columns; i++)
        for (int64_t part = 0; part < parts_of(type); part++)
            to[i * parts_of(vectors->type) + part] = from[i % (vectors->rows * columns) * parts_of(type) + part];
    starcg_array_free(*array);
    *array = wide;
    return status;
}

/* From the path or, without one, from the matrix. `columns` gets their number. Complex ones make the system complex. */
static starcg_status read_vectors(const char *purpose, const char *path, const struct arguments *arguments,
                                  const starcg_matrix *matrix, struct vectors *vectors, starcg_array **array,
                                  int64_t *columns)
{
    starcg_type type = STARCG_DOUBLE;
    const starcg_status status =
        path != NULL ? starcg_array_read_for(matrix, purpose, path, arguments->options, vectors->rows, array)
                     : starcg_matrix_array(matrix, "rhs", array);
    starcg_array_data(*array, &type, NULL, columns);
    vectors->type = type == STARCG_COMPLEX_DOUBLE ? type : vectors->type;
    return status;
}

static enum exit_code make_b(starcg_solver *solver, struct vectors *vectors)
{
    const bool ones = strcmp(vectors->rhs, "ones") == 0;
    STEP(check(starcg_array_create(vectors->type, vectors->rows, 1, &vectors->b)));
    double *const filled = elements(ones ? vectors->b : vectors->x);
    for (int64_t i = 0; i < vectors->rows; i++)
        filled[i * parts_of(vectors->type)] = ones ? 1 : manufactured(vectors->first_row + i);
    return ones ? EXIT_SOLVED : check(starcg_solver_multiply(solver, vectors->type, filled, elements(vectors->b)));
}

bool expects_stored_rhs(const struct arguments *arguments, const starcg_matrix *matrix)
{
    return matrix_number(matrix, "rhs_columns") > 0 || matrix_number(matrix, "rhs_unclear") != 0 ||
           given_value(arguments, "rhs-variable") != NULL;
}

enum exit_code write_unknowns(const starcg_matrix *matrix, const char *path)
{
    starcg_array *unknowns = NULL;
    if (starcg_matrix_array(matrix, "unknowns", &unknowns) == STARCG_INVALID)
        return complain(EXIT_BAD_INPUT, "--unknowns needs a matrix that names its nodes, as one from Abaqus does");
    const enum exit_code code = check(unknowns != NULL ? write_array(unknowns, path) : STARCG_NO_MEMORY);
    starcg_array_free(unknowns);
    return code;
}

enum exit_code vectors_load(const struct arguments *arguments, const starcg_matrix *matrix, starcg_solver *solver,
                            struct vectors *vectors)
{
    const char *const rhs = arguments->flags[FLAG_RHS], *const guess = arguments->flags[FLAG_GUESS];
    int64_t guesses = 1;
    *vectors = (struct vectors){.rhs = rhs != NULL                             ? rhs
                                       : expects_stored_rhs(arguments, matrix) ? "stored"
                                                                               : "manufactured",
                                .type = matrix_number(matrix, "complex") != 0 ? STARCG_COMPLEX_DOUBLE : STARCG_DOUBLE,
                                .first_row = (int64_t)matrix_number(matrix, "first_row"),
                                .rows = (int64_t)matrix_number(matrix, "own_rows"),
                                .columns = 1};
    const bool from_file = strcmp(vectors->rhs, "ones") != 0 && strcmp(vectors->rhs, "manufactured") != 0;
    if (from_file)
        STEP(check(read_vectors("rhs", rhs, arguments, matrix, vectors, &vectors->b, &vectors->columns)));
    if (guess != NULL)
        STEP(check(read_vectors(replaces_guess(arguments) ? "result" : "guess", guess, arguments, matrix, vectors,
                                &vectors->guess, &guesses)));
    if (guesses != 1 && guesses != vectors->columns)
        return complain(EXIT_BAD_INPUT,
                        "%s: expected one guess, or one for each of the %" PRId64 " right-hand sides, found %" PRId64,
                        guess, vectors->columns, guesses);
    STEP(check(widen(vectors, &vectors->guess)));
    STEP(check(starcg_array_create(vectors->type, vectors->rows, vectors->columns, &vectors->x)));
    return from_file ? check(widen(vectors, &vectors->b)) : make_b(solver, vectors);
}

starcg_status vectors_solve(const struct vectors *vectors, starcg_solver *solver)
{
    if (vectors->guess != NULL)
        memcpy(elements(vectors->x), elements(vectors->guess),
               (size_t)(vectors->rows * vectors->columns * parts_of(vectors->type)) * sizeof(double));
    return starcg_solve(solver, vectors->type, vectors->columns, elements(vectors->b), vectors->rows,
                        elements(vectors->x), vectors->rows, vectors->guess != NULL ? STARCG_USE_GUESS : 0);
}

enum exit_code vectors_error(const struct vectors *vectors, double *error)
{
    const double *x = elements(vectors->x);
    double squares[2] = {0, 0};
    *error = NAN;
    if (strcmp(vectors->rhs, "manufactured") != 0)
        return EXIT_SOLVED;
    for (int64_t i = 0; i < vectors->rows; i++) {
        const double exact = manufactured(vectors->first_row + i), re = *x++ - exact,
                     im = parts_of(vectors->type) == 2 ? *x++ : 0;
        squares[0] += re * re + im * im;
        squares[1] += exact * exact;
    }
    STEP(sum_over_ranks(squares, 2));
    *error = sqrt(squares[0] / squares[1]);
    return EXIT_SOLVED;
}

void vectors_free(struct vectors *vectors)
{
    starcg_array_free(vectors->b);
    starcg_array_free(vectors->x);
    starcg_array_free(vectors->guess);
}
