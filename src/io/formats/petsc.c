/* PETSc's binary files: big-endian objects, each led by its class id. A Mat holds its rows, columns, entries, row
 * lengths, column indices and values; a Vec, its length and values. The file does not record the scalar type, so that
 * is inferred from where the objects end. */
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/output.h"
#include "io/formats/binary.h"
#include "io/formats/formats.h"

enum { VEC_CLASS = 1211214, MAT_CLASS = 1211216, FIRST_CLASS = 1211200, LAST_CLASS = 1211299, DENSE_MAT = -1 };

struct object {
    int64_t class, rows, cols;
    int64_t count; /* of values */
    bool dense;
    struct binary lengths, columns, values;
    const char *end;
};

/* The integer and scalar types of the PETSc build that wrote the file. */
struct build {
    int32_t integer_width, real_width;
    bool is_complex;
};

static struct binary integers_at(const char *at, struct build build)
{
    return (struct binary){at, BINARY_SIGNED, build.integer_width, true};
}

static int64_t class_at(struct span file, struct build build)
{
    return span_length(file) >= build.integer_width ? binary_integer(integers_at(file.at, build), 0) : 0;
}

static int32_t integer_width(struct span head)
{
    for (struct build build = {4, 0, false}; build.integer_width <= 8; build.integer_width *= 2)
        if (class_at(head, build) == MAT_CLASS || class_at(head, build) == VEC_CLASS)
            return build.integer_width;
    return 0;
}

bool is_petsc(struct span head)
{
    return integer_width(head) != 0;
}

/* PETSc 3.20 to 3.22 cap the count of entries in the header at the largest 32-bit integer. The row lengths still add up
 * to the true one. Gives -1 if they cannot. */
static int64_t count_entries(struct binary lengths, int64_t rows, int64_t bytes)
{
    int64_t count = rows * lengths.width <= bytes ? 0 : -1;
    for (int64_t row = 0; row < rows && count >= 0; row++) {
        const int64_t length = binary_integer(lengths, row);
        count = length >= 0 && length <= bytes - count ? count + length : -1;
    }
    return count;
}

/* Whether a whole Mat or Vec begins the bytes. */
static bool find_object(struct span file, struct build build, struct object *object)
{
    const struct binary header = integers_at(file.at, build);
    const int64_t width = build.integer_width, size = span_length(file), class = class_at(file, build);
    const bool is_matrix = class == MAT_CLASS;
    int64_t integers = is_matrix ? 4 : 2;
    if ((!is_matrix && class != VEC_CLASS) || size < integers * width)
        return false;
    *object = (struct object){.class = class,
                              .rows = binary_integer(header, 1),
                              .cols = is_matrix ? binary_integer(header, 2) : 1,
                              .count = is_matrix ? binary_integer(header, 3) : DENSE_MAT};
    if (object->rows < 0 || object->rows > INT32_MAX || object->cols < 0 || object->cols > INT32_MAX)
        return false;
    object->dense = object->count == DENSE_MAT;
    if (object->count == INT32_MAX)
        object->count = count_entries(binary_from(header, integers), object->rows, size - integers * width);
    object->count = object->dense ? object->rows * object->cols : object->count;
    if (object->count < 0 || object->count > size)
        return false;
    const int64_t lengths = integers;
    integers += object->dense ? 0 : object->rows + object->count;
    const int64_t bytes = integers * width + object->count * build.real_width * (build.is_complex ? 2 : 1);
    if (bytes > size)
        return false;
    object->lengths = integers_at(file.at + lengths * width, build);
    object->columns = integers_at(file.at + (object->dense ? lengths : lengths + object->rows) * width, build);
    object->values = (struct binary){file.at + integers * width, build.is_complex ? BINARY_COMPLEX : BINARY_REAL,
                                     build.real_width, true};
    object->end = file.at + bytes;
    return true;
}

/* Whether Mats and Vecs fill the file, or lead up to an object of another class. */
static bool fits(struct span file, struct build build)
{
    struct object object;
    while (find_object(file, build, &object))
        file.at = object.end;
    const int64_t class = class_at(file, build);
    return file.at == file.end ||
           (class >= FIRST_CLASS && class <= LAST_CLASS && class != MAT_CLASS && class != VEC_CLASS);
}

/* Whether the values are floats rather than doubles, judged by every second 4-byte word, which is either a float or the
 * low half of a double. A low half looks like a float of plausible magnitude about one time in eight, and seldom ends
 * in zero bits. The low half of a widened float is no evidence. In a large file, a rank looks only near its own
 * share. */
static bool holds_floats(const struct object *object, struct share share)
{
    enum { CONVINCING = 15, DISTINCT_BITS = 3, ROUND_BITS = 12, LEAST_SEEN = 1 << 22 };
    const int64_t all = (object->end - object->values.bytes) / 4,
                  count = min64(all, max64(LEAST_SEEN, divide_up(all, share.count) + 2)),
                  first = min64(all * share.index / share.count, all - count) / 2 * 2;
    const struct binary floats = {object->values.bytes + 4 * first, BINARY_REAL, 4, true};
    uint64_t seen[CONVINCING / DISTINCT_BITS];
    int32_t evidence = 0, distinct = 0;
    double largest = 0;
    for (int64_t i = 0; i < count; i += 2) {
        const double size = fabs(binary_real(floats, i));
        largest = size > largest ? size : largest; /* fmax here crashes GCC 12's vectoriser for AArch64 */
    }
    for (int64_t i = 1; i < count; i += 2) {
        const uint64_t bits = binary_bits(floats, i) & INT32_MAX;
        const double size = fabs(binary_real(floats, i));
        bool known = bits % (1U << 29) == 0 || evidence >= CONVINCING;
        if (bits != 0 && !(size <= 0x1p10 * largest))
            return false;
        for (int32_t j = 0; j < distinct; j++)
            known = known || seen[j] == bits;
        if (known)
            continue;
        if (size < 0x1p-24 * largest)
            return false;
        seen[distinct++] = bits;
        evidence += DISTINCT_BITS + (bits % (1U << ROUND_BITS) == 0 ? ROUND_BITS : 0);
    }
    return evidence >= CONVINCING;
}

static starcg_status find_build(const char *name, struct span file, struct request request, struct build *build)
{
    const int32_t format = request.options->format;
    const bool single = format == FORMAT_PETSC_SINGLE, chosen = single || format == FORMAT_PETSC_DOUBLE;
    struct object first = {0};
    *build = (struct build){integer_width(file), single ? 4 : 8, false};
    if (fits(file, *build) && find_object(file, *build, &first))
        return chosen || !holds_floats(&first, request.share)
                   ? STARCG_OK
                   : FAIL(STARCG_INVALID,
                          "%s: the values may be complex floats (--format petsc-single) or real doubles (--format "
                          "petsc-double), and PETSc's files do not say",
                          name);
    build->is_complex = true;
    if (fits(file, *build))
        return STARCG_OK;
    *build = (struct build){build->integer_width, 4, false};
    const bool as_floats = !chosen && fits(file, *build) && find_object(file, *build, &first);
    if (as_floats && holds_floats(&first, request.share))
        return STARCG_OK;
    return FAIL(STARCG_INVALID,
                "%s: expected whole PETSc objects, found %" PRId64
                " bytes, which their sizes do not account for; it may be "
                "cut short or damaged%s",
                name, span_length(file), as_floats ? ", or in single precision (--format petsc-single)" : "");
}

/* The entries of a range of rows. */
static starcg_status find_entries(const char *name, const struct object *matrix, struct range rows,
                                  struct range *entries)
{
    int64_t at = 0;
    *entries = (struct range){0, 0};
    for (int64_t row = 0; row < matrix->rows && at >= 0; row++) {
        const int64_t length = binary_integer(matrix->lengths, row);
        at = length >= 0 && length <= matrix->count - at ? at + length : -1;
        *entries = (struct range){row < rows.begin ? at : entries->begin, row < rows.end ? at : entries->end};
    }
    return at == matrix->count
               ? STARCG_OK
               : FAIL(STARCG_INVALID, "%s: expected row lengths that add up to the %" PRId64 " entries, found others",
                      name, matrix->count);
}

static starcg_status read_matrix(const char *name, const struct object *matrix, struct share share,
                                 struct contents *contents)
{
    struct triplets *const entries = &contents->entries;
    const struct range rows = share_of_rows(share, matrix->rows);
    struct range own = {0, share.index == 0 ? matrix->count : 0};
    *entries = (struct triplets){.rows = matrix->rows, .cols = matrix->cols};
    if (!matrix->dense)
        TRY(find_entries(name, matrix, rows, &own));
    TRY(binary_to_entries(binary_from(matrix->values, own.begin), own.end - own.begin, !matrix->dense, entries));
    if (matrix->dense)
        return share.index == 0 ? contents_make_dense(contents, true) : STARCG_OK;
    for (int64_t row = rows.begin, at = own.begin; row < rows.end; row++)
        for (const int64_t end = at + binary_integer(matrix->lengths, row); at < end; at++)
            TRY(place_entry(name, entries, own.begin, at, row, binary_integer(matrix->columns, at)));
    return STARCG_OK;
}

/* Reads up to `most` consecutive Vecs as the columns of an array. Leaves no array if there is no Vec. */
static starcg_status read_vectors(const char *name, struct span file, struct build build, int64_t most,
                                  starcg_array **array)
{
    struct object vector;
    int64_t count = 0, rows = 0;
    for (struct span rest = file; count < most && find_object(rest, build, &vector) && vector.class == VEC_CLASS;
         rest.at = vector.end, rows = vector.rows)
        if (count++ > 0 && vector.rows != rows)
            return FAIL(STARCG_INVALID, "%s: expected vectors of one length, found %" PRId64 " and %" PRId64, name,
                        rows, vector.rows);
    if (count > 0)
        TRY(starcg_array_create(type_of(false, build.is_complex), rows, count, array));
    for (int64_t at = 0; count-- > 0 && find_object(file, build, &vector); file.at = vector.end)
        for (int64_t i = 0; i < rows * binary_parts(vector.values); i++)
            (*array)->values[at++] = binary_real(vector.values, i);
    return STARCG_OK;
}

/* Only the first Vec after a Mat is a right-hand side; by convention a second is an initial guess. Dense data are read
 * by the first share alone. */
starcg_status read_petsc(struct input *input, struct request request, struct contents *contents)
{
    struct span file;
    struct build build;
    struct object first = {0};
    TRY(input_peek(input, INT64_MAX, &file));
    TRY(find_build(input->name, file, request, &build));
    if (!find_object(file, build, &first) || first.class == VEC_CLASS)
        return read_vectors(input->name, file, build, request.share.index == 0 ? INT64_MAX : 0, &contents->dense);
    TRY(read_matrix(input->name, &first, request.share, contents));
    TRY(read_vectors(input->name, (struct span){first.end, file.end}, build, request.share.index == 0,
                     &contents->attached.rhs));
    if (request.rows == A_MATRIX && first.rows == first.cols && contents->attached.rhs != NULL &&
        contents->attached.rhs->rows != first.rows)
        return FAIL(STARCG_INVALID, "%s: expected a Vec of %" PRId64 " rows after the Mat, found one of %" PRId64,
                    input->name, first.rows, contents->attached.rhs->rows);
    return STARCG_OK;
}

/* ---- Writing ---- */

static void put_bits(FILE *file, uint64_t bits, int32_t width)
{
    while (width-- > 0)
        putc_unlocked((int)(bits >> 8 * width & 255), file);
}

static void put_values(FILE *file, const double *values, int64_t count, int32_t parts, bool as_complex)
{
    for (int64_t i = 0; i < count * parts; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &values[i], sizeof bits);
        put_bits(file, bits, sizeof bits);
        if (as_complex && parts == 1)
            put_bits(file, 0, sizeof bits);
    }
}

static void put_vectors(FILE *file, const starcg_array *array, int32_t width, bool as_complex)
{
    const int32_t parts = type_parts(array->type);
    for (int64_t column = 0; column < array->columns; column++) {
        put_bits(file, VEC_CLASS, width);
        put_bits(file, (uint64_t)array->rows, width);
        put_values(file, array->values + column * array->rows * parts, array->rows, parts, as_complex);
    }
}

static int put_array(FILE *file, const void *array)
{
    put_vectors(file, array, 4, false);
    return 0;
}

/* With 32-bit integers, as PETSc is usually built, unless the entries are too many for those. */
static int put_matrix(FILE *file, const void *content)
{
    const struct matrix_output *const output = content;
    const struct csr *const matrix = output->matrix;
    const starcg_array *const rhs = output->attachments->rhs;
    const int64_t count = matrix->starts[matrix->rows], header[] = {MAT_CLASS, matrix->rows, matrix->cols, count};
    const int32_t width = count > INT32_MAX ? 8 : 4;
    const bool as_complex = matrix->parts == 2 || (rhs != NULL && type_is_complex(rhs->type));
    for (int32_t i = 0; i < 4; i++)
        put_bits(file, (uint64_t)header[i], width);
    for (int64_t row = 0; row < matrix->rows; row++)
        put_bits(file, (uint64_t)(matrix->starts[row + 1] - matrix->starts[row]), width);
    for (int64_t at = 0; at < count; at++)
        put_bits(file, (uint64_t)matrix->columns[at], width);
    put_values(file, matrix->values, count, matrix->parts, as_complex);
    if (rhs != NULL)
        put_vectors(file, rhs, width, as_complex);
    return 0;
}

starcg_status write_petsc_vectors(const char *path, const starcg_array *array)
{
    return write_output(path, put_array, array);
}

starcg_status write_petsc_matrix(const char *path, const struct csr *matrix, const struct attachments *attachments)
{
    return write_output(path, put_matrix, &(struct matrix_output){matrix, attachments});
}
