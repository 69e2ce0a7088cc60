/* starcg convert */
#include <stdio.h>
#include <string.h>

#include "cli/json.h"
#include "cli/launch.h"
#include "cli/outputs.h"
#include "cli/progress.h"
#include "cli/vectors.h"

/* Writes the array of this name that came with the matrix, if there is a path for it. */
static enum exit_code write_companion(const starcg_matrix *matrix, const char *name, const char *path)
{
    starcg_array *array = NULL;
    if (path == NULL)
        return EXIT_SOLVED;
    STEP(check(starcg_matrix_array(matrix, name, &array)));
    const enum exit_code code = check(starcg_array_write(array, path));
    starcg_array_free(array);
    return code;
}

static enum exit_code write_all(const struct arguments *arguments, const starcg_matrix *matrix)
{
    const char *const rhs = arguments->flags[FLAG_RHS_OUTPUT], *const coordinates =
                                                                   arguments->flags[FLAG_COORDINATES_OUTPUT];
    const double stored = matrix_number(matrix, "rhs_columns");
    if (rhs != NULL && matrix_number(matrix, "rhs_unclear") != 0)
        return write_companion(matrix, "rhs", rhs); /* which fails with the reason */
    if ((rhs != NULL && stored == 0) || (coordinates != NULL && matrix_number(matrix, "coordinate_columns") == 0))
        return complain(EXIT_BAD_INPUT, "%s comes with no %s", arguments->matrix,
                        rhs != NULL && stored == 0 ? "right-hand side" : "coordinates");
    progress_writing(arguments);
    if (arguments->flags[FLAG_UNKNOWNS] != NULL)
        STEP(write_unknowns(matrix, arguments->flags[FLAG_UNKNOWNS]));
    STEP(check(starcg_matrix_write(matrix, arguments->output)));
    STEP(write_companion(matrix, "rhs", rhs));
    STEP(write_companion(matrix, "coordinates", coordinates));
    progress_end();
    if (rhs == NULL && stored > 0 && strcasestr(arguments->output, ".petsc") == NULL &&
        strcasestr(arguments->output, ".mat") == NULL)
        fprintf(stderr, "starcg: warning: %s also holds %.0f right-hand side%s; --rhs FILE writes %s\n",
                arguments->matrix, stored, stored > 1 ? "s" : "", stored > 1 ? "them" : "it");
    if (arguments->flags[FLAG_JSON] != NULL) {
        struct json json = json_start();
        json_text(&json, "status", "written");
        json_number(&json, "rows", matrix_number(matrix, "rows"));
        json_number(&json, "cols", matrix_number(matrix, "cols"));
        json_number(&json, "nonzeros", matrix_number(matrix, "nonzeros"));
        json_finish(&json);
    }
    return EXIT_SOLVED;
}

enum exit_code run_convert(const struct arguments *arguments)
{
    starcg_matrix *matrix = NULL;
    STEP(check_outputs(arguments));
    STEP(check(read_matrix(arguments, &matrix)));
    const enum exit_code code = write_all(arguments, matrix);
    starcg_matrix_free(matrix);
    return code;
}
