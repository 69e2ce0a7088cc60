/* libFuzzer targets, one for each parser; STARCG_FUZZ names it. An input is a byte of options, and then a file, which
 * is read as a matrix and as vectors. */
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "io/finish.h"
#include "io/formats/npz.h"
#include "io/recognise.h"

/* In small pieces, as from a pipe. */
static starcg_status pull_bytes(void *source, char *to, int64_t room, int64_t *got)
{
    struct span *const left = source;
    *got = min64(min64(room, 100), span_length(*left));
    memcpy(to, left->at, (size_t)*got);
    left->at += *got;
    return STARCG_OK;
}

static struct input input_on(struct span *bytes)
{
    return (struct input){.name = "fuzz", .pull = pull_bytes, .source = bytes, .size = span_length(*bytes)};
}

/* With no zip around the members, since its checksums would turn most mutations away. */
static starcg_status read_bare_npz(struct input *input, struct request request, struct contents *contents)
{
    struct npz npz = {.share = request.share};
    struct span file;
    starcg_status status = input_peek(input, INT64_MAX, &file);
    for (const char *end; status == STARCG_OK && STARTS_WITH(file, "@@"); file.at = end) {
        const char *const name = file.at + 2, *const name_end = memchr(name, 0, (size_t)(file.end - name));
        if (name_end == NULL)
            break;
        end = memmem(name_end, (size_t)(file.end - name_end), "@@", 2);
        struct span bytes = {name_end + 1, end = end != NULL ? end : file.end};
        struct input member = input_on(&bytes);
        bool taken = false;
        status = npz_offer(&npz, &member, name, &taken);
        free(member.buffer);
    }
    if (status == STARCG_OK)
        status = npz_finish(input->name, &npz, contents);
    npz_free(&npz);
    return status;
}

static void check_matrix(const struct csr *matrix)
{
    for (int64_t row = 0; row < matrix->rows; row++)
        for (int64_t at = matrix->starts[row], previous = -1; at < matrix->starts[row + 1];
             previous = matrix->columns[at++])
            if (matrix->columns[at] <= previous || matrix->columns[at] >= matrix->cols)
                abort();
}

static void read_once(struct span file, struct request request)
{
    static format_reader *const readers[] = {read_matrix_market, read_harwell_boeing, read_petsc,   read_npy,
                                             read_bare_npz,      read_plain,          read_contents};
    static bool (*const tests[])(struct span) = {
        is_matrix_market, is_harwell_boeing, is_petsc, is_npy, NULL, NULL, NULL};
    const char *const name = getenv("STARCG_FUZZ");
    const int32_t target =
        name != NULL ? find_choice("matrix_market|harwell_boeing|petsc|npy|npz|plain|packed", name) : -1;
    if (target < 0)
        abort();
    if (tests[target] != NULL && !tests[target](file))
        return;
    struct input input = input_on(&file);
    struct contents contents = {0};
    starcg_matrix *matrix = NULL;
    starcg_array *array = NULL;
    set_error("none");
    starcg_status status = readers[target](&input, request, &contents);
    if (status == STARCG_OK)
        status = request.rows == A_MATRIX
                     ? finish_matrix(input.name, (enum triangle_choice)request.options->triangle, &contents, &matrix)
                     : finish_vectors(input.name, request.rows, &contents, &array);
    if (status != STARCG_OK && (status != STARCG_INVALID || strncmp(starcg_last_error(), "fuzz", 4) != 0))
        abort();
    if (matrix != NULL)
        check_matrix(&matrix->csr);
    if (array != NULL && (array->rows != request.rows || array->columns < 1))
        abort();
    starcg_matrix_free(matrix);
    starcg_array_free(array);
    contents_free(&contents);
    free(input.buffer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    const struct span file = {(const char *)data + 1, (const char *)data + size};
    const starcg_options options = {
        .format = *data % 6, .triangle = *data / 6 % 4, .index_base = *data / 24 % 3, .decimal = *data / 72 % 3};
    read_once(file, (struct request){&options, A_MATRIX, NULL, WHOLE});
    read_once(file, (struct request){&options, A_MATRIX, NULL, {1, 3, 1}});
    read_once(file, (struct request){&options, 4, NULL, WHOLE});
    return 0;
}
