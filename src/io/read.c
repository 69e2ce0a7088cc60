/* From the name of a source to a matrix or to vectors. */
#include <inttypes.h>

#include "base/error.h"
#include "io/finish.h"
#include "io/generators/generator.h"
#include "io/recognise.h"

struct reading {
    struct request request;
    struct contents contents;
};

static starcg_status read_input(struct input *input, void *context)
{
    struct reading *const reading = context;
    return read_contents(input, reading->request, &reading->contents);
}

starcg_status starcg_matrix_read(const char *source, const starcg_options *options, starcg_matrix **matrix)
{
    static const char prefix[] = "gen:", grid_prefix[] = "grid:";
    REQUIRE(source && matrix);
    const starcg_options chosen = options_or_defaults(options);
    struct reading reading = {.request = {&chosen, A_MATRIX}};
    *matrix = NULL;
    if (strncmp(source, prefix, strlen(prefix)) == 0)
        return generate(source + strlen(prefix), matrix);
    if (strncmp(source, grid_prefix, strlen(grid_prefix)) == 0)
        return generate_grid(source + strlen(grid_prefix), matrix);
    starcg_status status = with_file(source, read_input, &reading);
    if (status == STARCG_OK)
        status = finish_matrix(file_title(source), (enum triangle_choice)chosen.triangle, &reading.contents, matrix);
    contents_free(&reading.contents);
    return status;
}

starcg_status starcg_array_read(const char *path, const starcg_options *options, int64_t rows, starcg_array **array)
{
    REQUIRE(path && array);
    const starcg_options chosen = options_or_defaults(options);
    struct reading reading = {.request = {&chosen, rows}};
    *array = NULL;
    if (rows < 0 || rows > INT32_MAX)
        return FAIL(STARCG_INVALID, "expected from 0 to %d rows, found %" PRId64, INT32_MAX, rows);
    starcg_status status = with_file(path, read_input, &reading);
    if (status == STARCG_OK)
        status = finish_vectors(file_title(path), rows, &reading.contents, array);
    contents_free(&reading.contents);
    return status;
}
