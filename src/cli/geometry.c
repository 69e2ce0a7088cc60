/* Reads what the preconditioner is told about the problem. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/launch.h"

/* Without --dofs-per-node, the file's length tells. */
static enum exit_code read_coordinates(const struct arguments *arguments, const starcg_matrix *matrix,
                                       starcg_array **array)
{
    static const int64_t usual[] = {3, 2, 6};
    const char *const path = arguments->flags[FLAG_COORDINATES];
    const char *const given = given_value(arguments, "dofs-per-node");
    const int64_t size = given != NULL ? strtoll(given, NULL, 10) : 0, rows = (int64_t)matrix_number(matrix, "rows"),
                  own = (int64_t)matrix_number(matrix, "own_rows");
    char first_error[512] = "";
    if (size > 0 && rows % size != 0)
        return complain(EXIT_BAD_INPUT, "--dofs-per-node is %" PRId64 ", which does not divide the %" PRId64 " rows",
                        size, rows);
    if (size > 0)
        return check(starcg_array_read_for(matrix, "geometry", path, arguments->options, own / size, array));
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++) {
        if (rows % usual[i] != 0)
            continue;
        const starcg_status status =
            starcg_array_read_for(matrix, "geometry", path, arguments->options, own / usual[i], array);
        if (status != STARCG_INVALID)
            return check(status);
        if (*first_error == '\0')
            snprintf(first_error, sizeof first_error, "%s; ", starcg_last_error());
    }
    return complain(EXIT_BAD_INPUT,
                    "%s--coordinates needs a row for each node, of 2, 3 or 6 of the %" PRId64 " unknowns. If single "
                    "unknowns were removed, leave it out, or give --near-nullspace",
                    first_error, rows);
}

static enum exit_code hand_over(starcg_solver *solver, const char *name, const char *path, starcg_array *array)
{
    const starcg_status status = starcg_solver_set_array(solver, name, array);
    starcg_array_free(array);
    return status == STARCG_INVALID ? complain(EXIT_BAD_INPUT, "%s: %s", path, starcg_last_error()) : check(status);
}

enum exit_code load_geometry(const struct arguments *arguments, const starcg_matrix *matrix, starcg_solver *solver)
{
    const char *const coordinates = arguments->flags[FLAG_COORDINATES], *const modes = arguments->flags[FLAG_NULLSPACE];
    starcg_array *array = NULL;
    if (coordinates != NULL && modes != NULL)
        return complain(EXIT_BAD_INPUT, "give --coordinates or --near-nullspace, not both");
    if (coordinates != NULL) {
        STEP(read_coordinates(arguments, matrix, &array));
        return hand_over(solver, "coordinates", coordinates, array);
    }
    if (modes == NULL)
        return EXIT_SOLVED;
    STEP(check(starcg_array_read_for(matrix, "geometry", modes, arguments->options,
                                     (int64_t)matrix_number(matrix, "own_rows"), &array)));
    return hand_over(solver, "near-nullspace", modes, array);
}

enum exit_code load_preconditioning_matrix(const struct arguments *arguments, starcg_solver *solver)
{
    const char *const source = arguments->flags[FLAG_PRECONDITIONING];
    starcg_matrix *matrix = NULL;
    if (source == NULL)
        return EXIT_SOLVED;
    const char *const variable = given_value(arguments, "variable"); /* which names A, not this matrix */
    STEP(check(starcg_options_set(arguments->options, "variable", "")));
    STEP(check(read_source(source, arguments, &matrix)));
    starcg_options_set(arguments->options, "variable", variable != NULL ? variable : "");
    const starcg_status status = starcg_solver_set_preconditioning_matrix(solver, matrix);
    starcg_matrix_free(matrix);
    return status == STARCG_INVALID ? complain(EXIT_BAD_INPUT, "%s: %s", source, starcg_last_error()) : check(status);
}
