/* libFuzzer targets, which between them reach every parser; STARCG_FUZZ names one. An input is a byte of options, and
 * then a file, which is read as a matrix and as vectors. */
#include <stdlib.h>

#include "base/error.h"
#include "io/finish.h"
#include "io/formats/npz.h"
#include "io/recognise.h"
#include "sparse/gpu_rows.h"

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

/* A target takes the inputs that are recognised for one of its readers; "packed" takes all. */
static const struct target {
    const char *name;
    format_reader *readers[4];
} targets[] = {
    {"abaqus", {read_abaqus, read_abaqus_loads}},
    {"harwell_boeing", {read_harwell_boeing}},
    {"hypre", {read_hypre}},
    {"mat", {read_mat}},
    {"matrix_market", {read_matrix_market, read_amgx_binary}},
    {"numpy", {read_npy, read_bare_npz}},
    {"octave", {read_octave}},
    {"packed", {read_contents}},
    {"petsc", {read_petsc}},
    {"petsc_text", {read_petsc_text}},
    {"plain", {read_plain}},
    {"printed", {read_freefem, read_mfem_rows, read_mfem_triplets, read_dealii}},
};

static format_reader *choose_reader(const struct input *input, struct span file, struct request request)
{
    const char *const name = getenv("STARCG_FUZZ");
    format_reader *const found = STARTS_WITH(file, "@@") ? read_bare_npz : reader_of(input, file, request);
    for (const struct target *target = targets; name != NULL && target < targets + sizeof targets / sizeof *targets;
         target++) {
        if (strcmp(target->name, name) != 0)
            continue;
        for (int32_t i = 0; i < 4; i++)
            if (target->readers[i] == found || target->readers[i] == read_contents)
                return target->readers[i];
        return NULL;
    }
    abort();
}

static void read_once(struct span file, struct request request)
{
    struct input input = input_on(&file);
    format_reader *const reader = choose_reader(&input, file, request);
    struct contents contents = {0};
    starcg_matrix *matrix = NULL;
    starcg_array *array = NULL;
    if (reader == NULL)
        return;
    set_error("none");
    starcg_status status = reader(&input, request, &contents);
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
    static starcg_options options;
    static double labels[] = {-1, 1, 1, 7, 1, 1, 2, 6};
    const starcg_array unknowns = {STARCG_DOUBLE, 4, 2, labels};
    options.format = *data % 8;
    options.triangle = *data / 8 % 6;
    options.index_base = *data / 48 % 3;
    options.decimal = *data / 86;
    strcpy(options.variable, *data == 1 ? "K" : "");
    strcpy(options.rhs_variable, *data == 1 ? "f" : "");
    read_once(file, (struct request){.options = &options, .rows = A_MATRIX, .share = WHOLE});
    if (is_petsc(file) || STARTS_WITH(file, "@@"))
        read_once(file, (struct request){.options = &options, .rows = A_MATRIX, .share = {1, 3, 1}});
    read_once(file, (struct request){&options, 4, NULL, WHOLE, (enum purpose)(size % 3), size % 2 ? &unknowns : NULL});
    return 0;
}

/* A matrix that was read is never on a GPU, so these two spare the fuzzer StarPU and CUDA. */
void gpu_rows_release(struct gpu_rows *rows)
{
    if (rows != NULL)
        abort();
}

starcg_status gpu_rows_download(const struct gpu_rows *rows, int32_t *columns, double *values)
{
    (void)rows, (void)columns, (void)values;
    abort();
}
