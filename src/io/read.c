/* The public readers: from a path or a generator's name to a matrix or vectors. */
#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "io/distribute.h"
#include "io/finish.h"
#include "io/generators/generator.h"
#include "io/recognise.h"
#include "solver/plugin.h"
#include "sparse/distribute_array.h"

static const char GENERATED[] = "gen:", GRID[] = "grid:", OPERATOR[] = "op:";

/* What follows the prefix, or NULL. */
static const char *after(const char *source, const char *prefix)
{
    return strncmp(source, prefix, strlen(prefix)) == 0 ? source + strlen(prefix) : NULL;
}

starcg_status starcg_matrix_read(const char *source, const starcg_options *options, starcg_matrix **matrix)
{
    REQUIRE(source && matrix);
    const starcg_options chosen = options_or_defaults(options);
    struct contents contents = {0};
    *matrix = NULL;
    if (after(source, GENERATED) != NULL)
        return generate(after(source, GENERATED), WHOLE, matrix);
    if (after(source, GRID) != NULL)
        return generate_grid(after(source, GRID), matrix);
    if (after(source, OPERATOR) != NULL)
        return make_plugin_matrix(&chosen, after(source, OPERATOR), matrix);
    starcg_status status =
        read_path(source, (struct request){.options = &chosen, .rows = A_MATRIX, .share = WHOLE}, &contents);
    if (status == STARCG_OK)
        status = finish_matrix(file_title(source), (enum triangle_choice)chosen.triangle, &contents, matrix);
    contents_free(&contents);
    return status;
}

static starcg_status read_rows(starcg_ranks *ranks, const char *source, const starcg_options *options,
                               starcg_matrix **matrix)
{
    const struct share share = {rank_of(ranks), rank_count(ranks), (int32_t)max64(options->node_size, 1)};
    const int64_t choices[] = {share.node_size, options->triangle, options->format};
    char specification[64] = "";
    if (after(source, GRID) != NULL || after(source, OPERATOR) != NULL)
        return FAIL(STARCG_INVALID, "%s is matrix-free, and cannot be spread over ranks", source);
    if (after(source, GENERATED) != NULL)
        snprintf(specification, sizeof specification, "%s", source);
    TRY(ranks_check_same(ranks, specification, sizeof specification, "the matrix to read"));
    TRY(ranks_check_same(ranks, choices, sizeof choices, "their options"));
    if (*specification == '\0')
        return distribute_file(ranks, source, options, share, matrix);
    TRY(generate(after(source, GENERATED), share, matrix));
    return distribute_rows(ranks, *matrix);
}

starcg_status starcg_matrix_read_rows(starcg_ranks *ranks, const char *source, const starcg_options *options,
                                      starcg_matrix **matrix)
{
    REQUIRE(ranks && source && matrix);
    const starcg_options chosen = options_or_defaults(options);
    *matrix = NULL;
    return conclude_matrix(ranks, read_rows(ranks, source, &chosen, matrix), matrix);
}

static starcg_status read_array(const char *path, struct request request, starcg_array **array)
{
    const starcg_options chosen = options_or_defaults(request.options);
    struct contents contents = {0};
    *array = NULL;
    if (request.rows < 0 || request.rows > INT32_MAX)
        return FAIL(STARCG_INVALID, "expected from 0 to %d rows, found %" PRId64, INT32_MAX, request.rows);
    request.options = &chosen;
    request.share = WHOLE;
    starcg_status status = read_path(path, request, &contents);
    if (status == STARCG_OK)
        status = finish_vectors(file_title(path), request.rows, &contents, array);
    contents_free(&contents);
    return status;
}

/* The request's rows and unknowns are the rank's own. Rank 0 reads the file. */
static starcg_status read_array_rows(starcg_ranks *ranks, const char *path, struct request request,
                                     starcg_array **array)
{
    starcg_array *whole = NULL, *unknowns = NULL;
    const int64_t rows = request.rows;
    *array = NULL;
    starcg_status status = rows >= 0 ? ranks_sum(ranks, &request.rows)
                                     : FAIL(STARCG_INVALID, "expected 0 or more rows, found %" PRId64, rows);
    if (status == STARCG_OK && request.unknowns != NULL)
        status = array_collect(ranks, request.unknowns, &unknowns);
    request.unknowns = unknowns;
    if (status == STARCG_OK && rank_of(ranks) == 0)
        status = read_array(path, request, &whole);
    if (status == STARCG_OK)
        status = array_distribute(ranks, whole, rows, array);
    starcg_array_free(whole);
    starcg_array_free(unknowns);
    if ((status = ranks_conclude(ranks, AFTER_CALL, status)) != STARCG_OK) {
        starcg_array_free(*array);
        *array = NULL;
    }
    return status;
}

starcg_status starcg_array_read(const char *path, const starcg_options *options, int64_t rows, starcg_array **array)
{
    REQUIRE(path && array);
    return read_array(path, (struct request){.options = options, .rows = rows}, array);
}

starcg_status starcg_array_read_rows(starcg_ranks *ranks, const char *path, const starcg_options *options, int64_t rows,
                                     starcg_array **array)
{
    REQUIRE(ranks && path && array);
    return read_array_rows(ranks, path, (struct request){.options = options, .rows = rows}, array);
}

starcg_status starcg_array_read_for(const starcg_matrix *matrix, const char *purpose, const char *path,
                                    const starcg_options *options, int64_t rows, starcg_array **array)
{
    REQUIRE(matrix && purpose && path && array);
    const int32_t choice = find_choice("rhs|guess|geometry|result", purpose);
    *array = NULL;
    if (choice < 0)
        return FAIL(STARCG_INVALID, "no purpose is named '%s'; the purposes are rhs, guess, geometry, result", purpose);
    const struct request request = {.options = options,
                                    .rows = rows,
                                    .purpose = (enum purpose)choice,
                                    .unknowns = choice != FOR_GEOMETRY ? matrix->attachments.unknowns : NULL};
    return matrix->distribution.collective ? read_array_rows(map_of(matrix)->ranks, path, request, array)
                                           : read_array(path, request, array);
}
