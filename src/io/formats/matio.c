/* Reads .mat files through matio. It is loaded on first use, because it brings HDF5 and some thirty more libraries,
 * which would slow every start and could clash with a host program's own HDF5. */
#include <dlfcn.h>
#include <matio.h>
#include <pthread.h>
#include <stdio.h>

#include "base/error.h"
#include "io/formats/binary.h"
#include "io/formats/mat.h"
#include "io/variables.h"

#define MATIO_FUNCTIONS(each)                                                                                          \
    each(Mat_Close) each(Mat_LogInitFunc) each(Mat_Open) each(Mat_VarFree) each(Mat_VarGetNumberOfFields)              \
        each(Mat_VarGetStructFieldByIndex) each(Mat_VarGetStructFieldByName) each(Mat_VarRead)                         \
            each(Mat_VarReadNextInfo)

#define DECLARE(name) __typeof__(&name) name; /* NOLINT(bugprone-macro-parentheses) */
#define LOOK_UP(name) found = (*(void **)&matio.name = dlsym(library, #name)) != NULL && found;

/* Neither matio nor HDF5 is thread-safe, so the lock guards every call, as well as these. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    MATIO_FUNCTIONS(DECLARE)
    bool loaded;
    char complaint[256]; /* the first error that it logged */
} matio;

enum { DEEPEST_STRUCT = 3 };

struct reader {
    const struct input *input;
    mat_t *file;
    struct variables variables;
};

static void note_complaint(int level, char *message) /* NOLINT(readability-non-const-parameter) */
{
    if ((level & (MATIO_LOG_LEVEL_ERROR | MATIO_LOG_LEVEL_CRITICAL)) != 0 && matio.complaint[0] == '\0')
        snprintf(matio.complaint, sizeof matio.complaint, "%.*s", (int)strcspn(message, "\n"), message);
}

static starcg_status load_library(const char *name)
{
    if (matio.loaded)
        return STARCG_OK;
    void *const library = dlopen(MATIO_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    bool found = library != NULL;
    if (found) {
        MATIO_FUNCTIONS(LOOK_UP)
    }
    if (!found)
        return FAIL(STARCG_INVALID,
                    "%s: MATLAB's files need matio, which cannot be loaded (%s); install it (Debian: libmatio-dev)",
                    name, dlerror());
    matio.Mat_LogInitFunc("starcg", note_complaint);
    matio.loaded = true;
    return STARCG_OK;
}

static starcg_status refuse(const struct reader *reader)
{
    return FAIL(STARCG_INVALID, "%s: expected the variables of a MATLAB file, found it damaged or cut short%s%s",
                reader->input->name, matio.complaint[0] != '\0' ? "; matio says: " : "", matio.complaint);
}

/* Lists a numeric matrix, or those in a struct as "Problem.A". */
static starcg_status list_variable(struct reader *reader, matvar_t *found, const char *prefix, int32_t depth)
{
    struct variable *variable = NULL;
    char name[NAME_SIZE];
    if (found == NULL || found->name == NULL || found->rank != 2 || found->dims == NULL || found->dims[0] > INT32_MAX ||
        found->dims[1] > INT32_MAX)
        return STARCG_OK;
    const int length = snprintf(name, sizeof name, "%s%s%s", prefix, depth > 0 ? "." : "", found->name);
    if (length >= NAME_SIZE || *found->name == '\0')
        return STARCG_OK;
    if (found->class_type == MAT_C_STRUCT && found->dims[0] * found->dims[1] == 1 && found->data != NULL &&
        depth < DEEPEST_STRUCT)
        for (size_t field = 0; field < matio.Mat_VarGetNumberOfFields(found); field++)
            TRY(list_variable(reader, matio.Mat_VarGetStructFieldByIndex(found, field, 0), name, depth + 1));
    if (found->class_type < MAT_C_SPARSE || found->class_type > MAT_C_UINT64 || found->isLogical)
        return STARCG_OK;
    TRY(variables_add(&reader->variables, (struct span){name, name + length}, &variable));
    variable->rows = (int64_t)found->dims[0];
    variable->cols = (int64_t)found->dims[1];
    variable->is_full = found->class_type != MAT_C_SPARSE;
    return STARCG_OK;
}

static struct binary numbers_of(const matvar_t *variable, const void *bytes)
{
    static const struct binary types[] = {
        [MAT_T_INT8] = {.kind = BINARY_SIGNED, .width = 1},  [MAT_T_UINT8] = {.kind = BINARY_UNSIGNED, .width = 1},
        [MAT_T_INT16] = {.kind = BINARY_SIGNED, .width = 2}, [MAT_T_UINT16] = {.kind = BINARY_UNSIGNED, .width = 2},
        [MAT_T_INT32] = {.kind = BINARY_SIGNED, .width = 4}, [MAT_T_UINT32] = {.kind = BINARY_UNSIGNED, .width = 4},
        [MAT_T_INT64] = {.kind = BINARY_SIGNED, .width = 8}, [MAT_T_UINT64] = {.kind = BINARY_UNSIGNED, .width = 8},
        [MAT_T_SINGLE] = {.kind = BINARY_REAL, .width = 4},  [MAT_T_DOUBLE] = {.kind = BINARY_REAL, .width = 8}};
    struct binary numbers = types[variable->data_type <= MAT_T_UINT64 ? variable->data_type : MAT_T_UNKNOWN];
    numbers.bytes = numbers.width > 0 ? bytes : NULL;
    numbers.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    return numbers;
}

/* matio keeps the real and the imaginary parts apart. */
static starcg_status take_values(const struct reader *reader, const matvar_t *source, const void *data, int64_t count,
                                 bool with_positions, struct triplets *entries)
{
    const mat_complex_split_t *const split = source->isComplex ? data : NULL;
    const struct binary real = numbers_of(source, split != NULL ? split->Re : data),
                        imaginary = numbers_of(source, split != NULL ? split->Im : data);
    if (count > 0 && (real.bytes == NULL || imaginary.bytes == NULL))
        return refuse(reader);
    if (split == NULL)
        return binary_to_entries(real, count, with_positions, entries);
    TRY(reserve_entries(2, count, with_positions, entries));
    for (int64_t i = 0; i < count; i++)
        set_vector_element(STARCG_COMPLEX_DOUBLE, entries->values, i,
                           (starcg_scalar){binary_real(real, i), binary_real(imaginary, i)});
    return STARCG_OK;
}

static starcg_status take_sparse(const struct reader *reader, const matvar_t *source, struct triplets *entries)
{
    const mat_sparse_t *const sparse = source->data;
    if (sparse == NULL || sparse->jc == NULL || (int64_t)sparse->njc != entries->cols + 1)
        return refuse(reader);
    const int64_t count = sparse->jc[entries->cols];
    const struct binary starts = {(const char *)sparse->jc, BINARY_UNSIGNED, sizeof *sparse->jc,
                                  __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
    if (count < 0 || count > (int64_t)sparse->nir || count > (int64_t)sparse->ndata ||
        (count > 0 && sparse->ir == NULL))
        return refuse(reader);
    TRY(check_starts(reader->input->name, starts, entries->cols, count));
    TRY(take_values(reader, source, sparse->data, count, true, entries));
    for (int64_t column = 0, at = 0; column < entries->cols; column++)
        for (; at < (int64_t)sparse->jc[column + 1]; at++)
            TRY(place_entry(reader->input->name, entries, 0, at, sparse->ir[at], column));
    return STARCG_OK;
}

static starcg_status take_variable(const struct reader *reader, const matvar_t *source, struct variable *variable)
{
    struct triplets *const entries = &variable->entries;
    const int64_t count = variable->rows * variable->cols;
    if (source == NULL || matio.complaint[0] != '\0' || source->rank != 2 || source->dims == NULL ||
        (int64_t)source->dims[0] != variable->rows || (int64_t)source->dims[1] != variable->cols ||
        source->class_type < MAT_C_SPARSE || source->class_type > MAT_C_UINT64)
        return refuse(reader);
    entries->rows = variable->rows;
    entries->cols = variable->cols;
    if (source->class_type == MAT_C_SPARSE)
        return take_sparse(reader, source, entries);
    if ((double)source->nbytes < (double)count * numbers_of(source, NULL).width)
        return refuse(reader);
    TRY(take_values(reader, source, source->data, count, false, entries));
    return make_dense(entries, false, &variable->dense);
}

static starcg_status load_variable(void *context, struct variable *variable)
{
    const struct reader *const reader = context;
    char path[NAME_SIZE], *rest = NULL;
    if (variable->is_full)
        TRY(check_unpacked(reader->input, variable->rows * variable->cols));
    memcpy(path, variable->name, sizeof path);
    const char *const top = strtok_r(path, ".", &rest);
    matvar_t *const outermost = top != NULL ? matio.Mat_VarRead(reader->file, top) : NULL, *source = outermost;
    for (const char *field; source != NULL && (field = strtok_r(NULL, ".", &rest)) != NULL;)
        source = source->class_type == MAT_C_STRUCT && source->data != NULL
                     ? matio.Mat_VarGetStructFieldByName(source, field, 0)
                     : NULL;
    const starcg_status status = take_variable(reader, source, variable);
    matio.Mat_VarFree(outermost);
    return status;
}

static starcg_status read_open_file(struct reader *reader, struct request request, struct contents *contents)
{
    for (matvar_t *found; (found = matio.Mat_VarReadNextInfo(reader->file)) != NULL;) {
        const starcg_status status = list_variable(reader, found, "", 0);
        matio.Mat_VarFree(found);
        TRY(status);
    }
    return matio.complaint[0] == '\0' ? variables_take(&reader->variables, request, contents) : refuse(reader);
}

starcg_status read_with_matio(const struct input *input, const char *path, struct request request,
                              struct contents *contents)
{
    struct reader reader = {input, NULL, {.file = input->name, .load = load_variable, .context = &reader}};
    pthread_mutex_lock(&lock);
    starcg_status status = load_library(input->name);
    matio.complaint[0] = '\0';
    if (status == STARCG_OK && (reader.file = matio.Mat_Open(path, MAT_ACC_RDONLY)) == NULL)
        status = refuse(&reader);
    if (reader.file != NULL) {
        status = read_open_file(&reader, request, contents);
        matio.Mat_Close(reader.file);
    }
    pthread_mutex_unlock(&lock);
    variables_free(&reader.variables);
    return status;
}
