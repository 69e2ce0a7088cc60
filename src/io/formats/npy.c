#include "io/formats/npy.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/output.h"
#include "io/formats/formats.h"

/* After the signature and the version comes the header's length, and then the header: a Python dictionary. */
enum { VERSION_AT = 6, LENGTH_AT = 8, LONGEST_HEADER = 1024 };

bool is_npy(struct span head)
{
    return STARTS_WITH(head, "\223NUMPY");
}

/* What follows the key and its colon, or "". */
static char *value_of(char *header, const char *key)
{
    char *const found = strstr(header, key);
    return found != NULL ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : strchr(header, '\0');
}

static starcg_status parse_type(const char *name, char *type, struct npy *array)
{
    char *end = type;
    const char kind = (char)(type[0] != '\0' && strchr("<>|=", type[0]) != NULL ? type[1] : '\0');
    const int64_t size = kind != '\0' ? strtol(type + 2, &end, 10) : 0;
    const int64_t width = kind == 'c' ? size / 2 : kind == 'S' ? 1 : kind == 'U' ? 4 : size;
    const bool floating = kind == 'f' || kind == 'c', whole = kind == 'i' || kind == 'u' || kind == 'b';
    array->is_text = (kind == 'S' || kind == 'U') && size >= 0 && size <= LONGEST_HEADER;
    if (!array->is_text && !((floating || whole) && (width == 4 || width == 8)) &&
        !(whole && (width == 1 || width == 2)))
        return FAIL(STARCG_INVALID,
                    "%s: expected an array of integers, or of real or complex floats or doubles, found "
                    "the type '%.*s'",
                    name, (int)strspn(type, "<>|=[abcfiumMOSUV0123456789"), type);
    array->numbers =
        (struct binary){NULL, floating || kind == 'i' ? (enum binary_kind)kind : BINARY_UNSIGNED, (int32_t)width,
                        type[0] == '>' || (type[0] == '=' && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)};
    array->rows = array->is_text ? size : 1;
    array->cols = array->depth = 1;
    return STARCG_OK;
}

static starcg_status refuse_shape(const char *name)
{
    return FAIL(STARCG_INVALID, "%s: expected an array of one or two axes, found another shape", name);
}

static starcg_status parse_shape(const char *name, char *shape, struct npy *array)
{
    int32_t axes = array->is_text;
    bool good = *shape == '(';
    for (char *at = shape + good; good && *(at += strspn(at, ", L")) != ')'; axes++) {
        const char *const digits = at;
        const int64_t length = strtoll(digits, &at, 10);
        good = at > digits && length >= 0 && (length <= INT32_MAX || axes == 0) && (axes < 3 || length == 1);
        if (good && axes < 3)
            *(axes == 0 ? &array->rows : axes == 1 ? &array->cols : &array->depth) = length;
    }
    array->cols *= array->depth;
    return good && array->cols <= INT32_MAX ? STARCG_OK : refuse_shape(name);
}

/* Consumes the header, and leaves the input at the data. */
static starcg_status parse_header(struct input *input, struct npy *array)
{
    struct span file;
    char header[LONGEST_HEADER] = "";
    TRY(input_peek(input, LENGTH_AT + 4, &file));
    const int32_t width = span_has_at(file, VERSION_AT, "\1", 1) ? 2 : 4;
    const int64_t length = is_npy(file) && span_length(file) >= LENGTH_AT + width
                               ? binary_integer((struct binary){file.at + LENGTH_AT, BINARY_UNSIGNED, width, false}, 0)
                               : INT64_MAX;
    if (length < INT64_MAX)
        TRY(input_peek(input, LENGTH_AT + width + length, &file));
    if (length > span_length(file) - LENGTH_AT - width)
        return FAIL(STARCG_INVALID, "%s: expected the header of a NumPy array, found it damaged or cut short",
                    input->name);
    memcpy(header, file.at + LENGTH_AT + width, (size_t)min64(length, LONGEST_HEADER - 1));
    input_skip(input, LENGTH_AT + width + length);
    TRY(parse_type(input->name, value_of(header, "descr"), array));
    TRY(parse_shape(input->name, value_of(header, "shape"), array));
    array->by_rows = *value_of(header, "fortran_order") != 'T';
    return STARCG_OK;
}

static starcg_status check_bytes(const struct input *input, const struct npy *array, int64_t found)
{
    const double bytes =
        (double)array->rows * (double)array->cols * array->numbers.width * binary_parts(array->numbers);
    if (bytes == (double)found)
        return STARCG_OK;
    return FAIL(STARCG_INVALID, "%s: expected %.0f bytes for an array of %" PRId64 " x %" PRId64 ", found %" PRId64,
                input->name, bytes, array->rows, array->cols, found);
}

starcg_status parse_npy(struct input *input, struct npy *array)
{
    struct span numbers;
    TRY(parse_header(input, array));
    TRY(input_peek(input, INT64_MAX, &numbers));
    array->numbers.bytes = numbers.at;
    return check_bytes(input, array, span_length(numbers));
}

struct range npy_share(struct share share, int64_t length)
{
    return (struct range){length / share.count * share.index + min64(length % share.count, share.index),
                          length / share.count * (share.index + 1) + min64(length % share.count, share.index + 1)};
}

starcg_status parse_npy_share(struct input *input, struct share share, bool of_columns, struct npy *array, char **kept)
{
    struct span ahead;
    int64_t passed = 0, used = 0, capacity = 0;
    TRY(parse_header(input, array));
    const int64_t length = of_columns ? array->cols : array->rows, others = of_columns ? array->rows : array->cols,
                  unit = (int64_t)array->numbers.width * binary_parts(array->numbers) *
                         (array->by_rows == of_columns ? 1 : others);
    const struct range own = npy_share(share, length);
    if ((double)length * (double)unit > 0x1p62)
        return check_bytes(input, array, 0);
    do {
        TRY(input_peek(input, 1, &ahead));
        const int64_t at = passed % max64(length * unit, 1);
        const bool inside = at >= own.begin * unit && at < own.end * unit;
        const int64_t next = unit * (inside                  ? own.end
                                     : at < own.begin * unit ? own.begin
                                                             : length),
                      count = next > at ? min64(span_length(ahead), next - at) : span_length(ahead);
        if (!reserve(kept, &capacity, used + (inside ? count : 0) + 1, 1))
            return STARCG_NO_MEMORY;
        if (inside)
            memcpy(*kept + used, ahead.at, (size_t)count);
        used += inside ? count : 0;
        passed += count;
        input_skip(input, count);
    } while (span_length(ahead) > 0);
    array->numbers.bytes = *kept;
    return check_bytes(input, array, passed);
}

starcg_status npy_to_dense(const char *name, struct npy array, struct contents *contents)
{
    if (array.is_text)
        return FAIL(STARCG_INVALID, "%s: expected an array of numbers, found text", name);
    if (array.depth != 1)
        return refuse_shape(name);
    contents->entries = (struct triplets){.rows = array.rows, .cols = array.cols};
    TRY(binary_to_entries(array.numbers, array.rows * array.cols, false, &contents->entries));
    return contents_make_dense(contents, array.by_rows);
}

starcg_status read_npy(struct input *input, struct request request, struct contents *contents)
{
    struct npy array;
    (void)request;
    TRY(parse_npy(input, &array));
    return npy_to_dense(input->name, array, contents);
}

void make_npy_header(char header[NPY_HEADER_SIZE], const char *type, const char *shape)
{
    enum { PREAMBLE = LENGTH_AT + 2 };
    const char *const comma = strchr(shape, ',');
    const int length =
        snprintf(header, NPY_HEADER_SIZE, "\223NUMPY%c%c%c%c{'descr': '%c%s', 'fortran_order': %s, 'shape': (%s), }", 1,
                 0, NPY_HEADER_SIZE - PREAMBLE, 0,
                 *type == 'S'                             ? '|'
                 : __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>'
                                                          : '<',
                 type, comma != NULL && comma[1] != '\0' ? "True" : "False", shape);
    memset(header + length, ' ', (size_t)(NPY_HEADER_SIZE - length));
    header[NPY_HEADER_SIZE - 1] = '\n';
}

static int put_array(FILE *file, const void *content)
{
    const starcg_array *const array = content;
    char header[NPY_HEADER_SIZE], shape[48];
    snprintf(shape, sizeof shape, array->columns == 1 ? "%" PRId64 "," : "%" PRId64 ", %" PRId64, array->rows,
             array->columns);
    make_npy_header(header, type_is_complex(array->type) ? "c16" : "f8", shape);
    fwrite(header, 1, sizeof header, file);
    fwrite(array->values, type_size(array->type), (size_t)(array->rows * array->columns), file);
    return 0;
}

starcg_status write_npy(const char *path, const starcg_array *array)
{
    return write_output(path, put_array, array);
}
