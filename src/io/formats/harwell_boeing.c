/* Reads Harwell-Boeing and Rutherford-Boeing files: compressed columns, or finite elements, and right-hand sides. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "io/formats/formats.h"
#include "io/text/fields.h"
#include "io/text/fortran.h"
#include "io/text/lines.h"

enum section { POINTERS, INDICES, VALUES, RIGHT_HAND_SIDES, SECTIONS };

/* A limit on the entries that an elemental pattern may expand to, for each of its indices. */
enum { MAX_ELEMENT_FILL = 256 };

/* Compressed columns. For elements, a column is an element and its indices are its unknowns. */
struct columns {
    int64_t rows, count, indices, values;
    double *numbers[RIGHT_HAND_SIDES];
};

struct reader {
    struct input *input;
    struct fortran_format formats[SECTIONS];
    bool pattern, elemental, has_rhs, rhs_is_full;
    int32_t parts;
    enum mirror mirror;
    struct columns matrix, rhs;
};

/* The index of a letter among these capitals, ignoring case; or -1. */
static int32_t letter_place(char letter, const char *capitals)
{
    for (int32_t place = 0; capitals[place] != '\0'; place++)
        if ((letter & ~' ') == capitals[place])
            return place;
    return -1;
}

/* Takes a type such as RSA off the line. */
static bool take_type(struct span *line, struct reader *reader)
{
    static const enum mirror mirrors[] = {MIRROR_NONE, MIRROR_NONE, MIRROR_SAME, MIRROR_CONJUGATE, MIRROR_NEGATED};
    struct span type;
    if (!next_field(line, BY_BLANKS, &type) || span_length(type) != 3)
        return false;
    const int32_t field = letter_place(type.at[0], "RICPQ"), symmetry = letter_place(type.at[1], "URSHZ"),
                  storage = letter_place(type.at[2], "AE");
    reader->parts = field == 2 ? 2 : 1;
    reader->pattern = field > 2;
    reader->mirror = mirrors[max64(symmetry, 0)];
    reader->elemental = storage == 1;
    return field >= 0 && symmetry >= 0 && storage >= 0;
}

/* The number of lines above the type line: the title, the line counts and perhaps more. 0 if there is no type line. */
static int32_t lines_above_type(struct span head)
{
    struct reader reader = {0};
    struct fortran_format format;
    for (int32_t above = 0; head.at < head.end; above++) {
        struct span line = split_line(&head), rest = head, next = rest.at < rest.end ? split_line(&rest) : rest;
        if (above > 0 && take_type(&line, &reader) && take_fortran_format(&next, &format))
            return above;
    }
    return 0;
}

bool is_harwell_boeing(struct span head)
{
    return lines_above_type(head) > 0;
}

/* Reads a count from a header line. A missing one is zero. */
static starcg_status read_count(const struct input *input, struct span *line, const char *what, int64_t most,
                                int64_t *count)
{
    struct span field;
    *count = 0;
    if (next_field(line, BY_BLANKS, &field) && !field_whole(field, 0, most, count))
        return expected(input, what, field);
    return STARCG_OK;
}

static starcg_status read_sizes(struct reader *reader)
{
    struct input *const input = reader->input;
    struct columns *const matrix = &reader->matrix;
    struct span line;
    int64_t lines = 0;
    TRY(next_line(input, &line));
    for (int32_t i = 0; i <= SECTIONS; i++)
        TRY(read_count(input, &line, "a number of lines", INT64_MAX, &lines));
    reader->has_rhs = lines > 0;
    TRY(next_line(input, &line));
    const struct span sizes = line;
    take_type(&line, reader);
    TRY(read_count(input, &line, "a number of rows up to 2147483647", INT32_MAX, &matrix->rows));
    TRY(read_count(input, &line, "a number of columns up to 2147483647", INT32_MAX, &matrix->count));
    TRY(read_count(input, &line, "a number of entries", INT64_MAX / 4, &matrix->indices));
    TRY(read_count(input, &line, "a number of element values", INT64_MAX / 4, &matrix->values));
    matrix->values = reader->elemental ? matrix->values : matrix->indices;
    if (reader->mirror != MIRROR_NONE && !reader->elemental && matrix->rows != matrix->count)
        return expected(input, "as many columns as rows, since a symmetric matrix is square", sizes);
    return STARCG_OK;
}

static starcg_status read_formats(struct reader *reader)
{
    struct input *const input = reader->input;
    struct span line, type;
    TRY(next_line(input, &line));
    for (enum section section = 0; section < SECTIONS; section++) {
        const struct span rest = line;
        if ((section != VALUES || !reader->pattern) && (section != RIGHT_HAND_SIDES || reader->has_rhs) &&
            !take_fortran_format(&line, &reader->formats[section]))
            return expected(input, "a Fortran format such as (16I5) or (4E20.12)", rest);
    }
    if (!reader->has_rhs)
        return STARCG_OK;
    TRY(next_line(input, &line));
    if (!next_field(&line, BY_BLANKS, &type) || letter_place(*type.at, "FM") < 0)
        return expected(input, "the type of the right-hand sides, F or M", type);
    reader->rhs_is_full = letter_place(*type.at, "F") == 0;
    reader->rhs.rows = reader->matrix.rows;
    TRY(read_count(input, &line, "a number of right-hand sides", INT32_MAX / 4, &reader->rhs.count));
    TRY(read_count(input, &line, "a number of entries", INT64_MAX / 4, &reader->rhs.indices));
    reader->rhs.values = reader->rhs_is_full ? reader->rhs.rows * reader->rhs.count : reader->rhs.indices;
    return STARCG_OK;
}

static starcg_status read_structure(const struct reader *reader, struct columns *columns)
{
    struct input *const input = reader->input;
    TRY(read_fortran_block(
        input, (struct fortran_block){reader->formats[POINTERS], "a pointer", columns->count + 1, columns->indices + 1},
        &columns->numbers[POINTERS]));
    const double *const pointers = columns->numbers[POINTERS];
    bool ordered = pointers[0] == 1 && pointers[columns->count] == (double)(columns->indices + 1);
    for (int64_t column = 0; column < columns->count; column++)
        ordered = ordered && pointers[column] <= pointers[column + 1];
    if (!ordered || (columns->rows == 0 && columns->indices > 0))
        return FAIL(STARCG_INVALID, "%s:%" PRId64 ": expected pointers that rise from 1 to %" PRId64 ", found others",
                    input->name, input->lines, columns->indices + 1);
    return read_fortran_block(
        input, (struct fortran_block){reader->formats[INDICES], "a row", columns->indices, columns->rows},
        &columns->numbers[INDICES]);
}

static starcg_status read_values(const struct reader *reader, enum section section, struct columns *columns)
{
    return read_fortran_block(
        reader->input,
        (struct fortran_block){reader->formats[section], "a finite number", columns->values * reader->parts, 0},
        &columns->numbers[VALUES]);
}

static starcg_scalar value_at(const struct reader *reader, const struct columns *columns, int64_t at)
{
    const double *const values = columns->numbers[VALUES];
    return values != NULL ? vector_element(double_type(reader->parts), values, at) : (starcg_scalar){1, 0};
}

static int64_t index_at(const struct columns *columns, enum section section, int64_t at)
{
    return (int64_t)columns->numbers[section][at] - 1;
}

static starcg_status add_columns(const struct reader *reader, const struct columns *columns, struct triplets *entries)
{
    for (int64_t column = 0, at = 0; column < columns->count; column++)
        for (; at < index_at(columns, POINTERS, column + 1); at++)
            TRY(triplets_add(entries, index_at(columns, INDICES, at), column, value_at(reader, columns, at)));
    return STARCG_OK;
}

/* An element is dense, column by column, and only its lower triangle if it is symmetric. */
static starcg_status add_elements(const struct reader *reader, struct triplets *entries)
{
    const struct columns *const elements = &reader->matrix;
    const enum mirror mirror = reader->mirror;
    int64_t at = 0;
    for (int64_t element = 0; element < elements->count; element++) {
        const int64_t first = index_at(elements, POINTERS, element), end = index_at(elements, POINTERS, element + 1);
        for (int64_t j = first; j < end; j++)
            for (int64_t i = mirror == MIRROR_NONE ? first : j + (mirror == MIRROR_NEGATED); i < end; i++, at++) {
                const int64_t row = index_at(elements, INDICES, i), column = index_at(elements, INDICES, j);
                if (at == (reader->pattern ? MAX_ELEMENT_FILL * elements->indices : elements->values))
                    return FAIL(STARCG_INVALID, "%s: expected elements of %" PRId64 " values in all, found larger ones",
                                reader->input->name, at);
                TRY(triplets_add(entries, row, column, value_at(reader, elements, at)));
                if (mirror != MIRROR_NONE && i != j)
                    TRY(triplets_add(entries, column, row, mirrored(mirror, value_at(reader, elements, at))));
            }
    }
    if (!reader->pattern && at < elements->values)
        return FAIL(STARCG_INVALID, "%s: expected elements of %" PRId64 " values in all, found %" PRId64,
                    reader->input->name, elements->values, at);
    return STARCG_OK;
}

/* Reads the right-hand sides. Elemental ones, and the guesses and solutions that may follow, are not read. */
static starcg_status read_rhs(struct reader *reader, starcg_array **array)
{
    struct columns *const rhs = &reader->rhs;
    const starcg_type type = double_type(reader->parts);
    if (!reader->has_rhs || rhs->count == 0 || rhs->rows == 0 || (reader->elemental && !reader->rhs_is_full))
        return STARCG_OK;
    if (!reader->rhs_is_full)
        TRY(read_structure(reader, rhs));
    TRY(read_values(reader, RIGHT_HAND_SIDES, rhs));
    TRY(check_backed(reader->input->name, rhs->rows * rhs->count, rhs->values + reader->matrix.indices));
    TRY(starcg_array_create(type, rhs->rows, rhs->count, array));
    for (int64_t at = 0, column = 0; at < rhs->values; at++) {
        while (!reader->rhs_is_full && at >= index_at(rhs, POINTERS, column + 1))
            column++;
        const int64_t place = reader->rhs_is_full ? at : column * rhs->rows + index_at(rhs, INDICES, at);
        const starcg_scalar old = vector_element(type, (*array)->values, place), value = value_at(reader, rhs, at);
        set_vector_element(type, (*array)->values, place, (starcg_scalar){old.re + value.re, old.im + value.im});
    }
    return STARCG_OK;
}

static starcg_status read_file(struct reader *reader, struct contents *contents)
{
    struct columns *const matrix = &reader->matrix;
    struct span head, title;
    TRY(input_peek(reader->input, HEAD_BYTES, &head));
    for (int32_t above = lines_above_type(head); above > 1; above--)
        TRY(next_line(reader->input, &title));
    TRY(read_sizes(reader));
    TRY(read_formats(reader));
    TRY(read_structure(reader, matrix));
    if (!reader->pattern)
        TRY(read_values(reader, VALUES, matrix));
    TRY(read_rhs(reader, &contents->attached.rhs));
    contents->attached.pattern = reader->pattern;
    contents->entries = (struct triplets){.rows = matrix->rows,
                                          .cols = reader->elemental ? matrix->rows : matrix->count,
                                          .parts = reader->parts,
                                          .mirror = reader->elemental ? MIRROR_NONE : reader->mirror};
    return reader->elemental ? add_elements(reader, &contents->entries)
                             : add_columns(reader, matrix, &contents->entries);
}

starcg_status read_harwell_boeing(struct input *input, struct request request, struct contents *contents)
{
    struct reader reader = {.input = input};
    const starcg_status status = read_file(&reader, contents);
    (void)request;
    for (enum section section = 0; section < RIGHT_HAND_SIDES; section++) {
        free(reader.matrix.numbers[section]);
        free(reader.rhs.numbers[section]);
    }
    return status;
}
