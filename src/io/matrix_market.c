/* Reads Matrix Market files. */
#include "io/matrix_market.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "base/text.h"
#include "io/lines.h"
#include "matrix/assemble.h"

/* Rows cost memory even when empty. A file may claim this many, and 64 more for each entry that it holds. */
enum { FREE_ROWS = 1 << 26, ROWS_PER_ENTRY = 64 };

enum field { FIELD_REAL, FIELD_DOUBLE, FIELD_INTEGER, FIELD_COMPLEX, FIELD_PATTERN };

struct reader {
    struct lines lines;
    struct triplets triplets;
    bool is_array;
    enum field field;
    int64_t entries;
    int64_t below, above; /* the first line with an entry on that side of the diagonal, or 0 */
};

static starcg_status next_data_line(struct lines *lines)
{
    do
        TRY(lines_next(lines));
    while (lines->count > 0 && lines->words[0][0] == '%');
    return STARCG_OK;
}

static starcg_status read_keyword(struct lines *lines, int32_t word, const char *choices, int32_t *choice)
{
    char *const text = lines->words[word];
    for (char *c = text; c != NULL && *c != '\0'; c++)
        *c = (char)(*c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c);
    *choice = text != NULL ? find_choice(choices, text) : -1;
    return *choice >= 0 ? STARCG_OK : lines_expected(lines, choices, text);
}

static starcg_status read_banner(struct reader *reader)
{
    struct lines *const lines = &reader->lines;
    int32_t object = 0, format = 0, field = 0, mirror = 0;
    TRY(lines_next(lines));
    if (lines->count == 0)
        return FAIL(STARCG_INVALID, "%s: the file is empty", lines->name);
    if (lines->words[0][0] != '%' || strcasecmp(lines->words[0] + strspn(lines->words[0], "%"), "MatrixMarket") != 0)
        return lines_expected(lines, "the header %%MatrixMarket", lines->words[0]);
    TRY(read_keyword(lines, 1, "matrix", &object));
    TRY(read_keyword(lines, 2, "coordinate|array", &format));
    TRY(read_keyword(lines, 3, format == 0 ? "real|double|integer|complex|pattern" : "real|double|integer|complex",
                     &field));
    TRY(read_keyword(lines, 4, "general|symmetric|hermitian|skew-symmetric", &mirror));
    reader->is_array = format == 1;
    reader->field = (enum field)field;
    reader->triplets.parts = field == FIELD_COMPLEX ? 2 : 1;
    reader->triplets.mirror = (enum mirror)mirror;
    return STARCG_OK;
}

static starcg_status read_integer(const struct lines *lines, int32_t word, const char *what, int64_t least,
                                  int64_t most, int64_t *value)
{
    const char *const text = lines->words[word];
    char expected[128];
    if (text != NULL && parse_integer(text, value) && *value >= least && *value <= most)
        return STARCG_OK;
    snprintf(expected, sizeof expected, "%s from %" PRId64 " to %" PRId64 "%s", what, least, most,
             least == 1 && text != NULL && strcmp(text, "0") == 0 ? " (indices are 1-based)" : "");
    return lines_expected(lines, expected, text);
}

static starcg_status expect_line_end(const struct lines *lines, int32_t word)
{
    return lines->words[word] == NULL ? STARCG_OK : lines_expected(lines, "the end of the line", lines->words[word]);
}

static starcg_status read_sizes(struct reader *reader)
{
    struct lines *const lines = &reader->lines;
    struct triplets *const triplets = &reader->triplets;
    TRY(next_data_line(lines));
    TRY(read_integer(lines, 0, "a number of rows", 0, INT32_MAX, &triplets->rows));
    TRY(read_integer(lines, 1, "a number of columns", 0, INT32_MAX, &triplets->cols));
    if (triplets->mirror != MIRROR_NONE && triplets->rows != triplets->cols)
        return lines_expected(lines, "as many columns as rows, since a symmetric matrix is square", lines->words[1]);
    if (!reader->is_array)
        TRY(read_integer(lines, 2, "a number of entries", 0, INT64_MAX, &reader->entries));
    else if (triplets->mirror == MIRROR_NONE)
        reader->entries = triplets->rows * triplets->cols;
    else
        reader->entries = triplets->rows * (triplets->rows + (triplets->mirror == MIRROR_NEGATED ? -1 : 1)) / 2;
    if (triplets->rows > FREE_ROWS && (triplets->rows - FREE_ROWS) / ROWS_PER_ENTRY > reader->entries)
        return FAIL(STARCG_INVALID, "%s:%" PRId64 ": %" PRId64 " rows are too many for %" PRId64 " entries",
                    lines->name, lines->number, triplets->rows, reader->entries);
    return expect_line_end(lines, reader->is_array ? 2 : 3);
}

static starcg_status read_value(const struct reader *reader, int32_t word, struct entry *value)
{
    const struct lines *const lines = &reader->lines;
    const int32_t parts = reader->field == FIELD_PATTERN ? 0 : reader->triplets.parts;
    double numbers[2] = {1, 0};
    for (int32_t part = 0; part < parts; part++) {
        const char *const text = lines->words[word + part];
        if (text == NULL || !parse_real(text, &numbers[part]))
            return lines_expected(lines, part == 0 ? "a number" : "an imaginary part", text);
        if (!isfinite(numbers[part]))
            return lines_expected(lines, "a finite number", text);
    }
    *value = (struct entry){numbers[0], numbers[1]};
    return expect_line_end(lines, word + parts);
}

/* A symmetric file stores either triangle. With both, an entry might be meant once or twice. */
static starcg_status note_triangle(struct reader *reader, int64_t row, int64_t column)
{
    if (reader->triplets.mirror == MIRROR_NONE || row == column)
        return STARCG_OK;
    int64_t *const side = row > column ? &reader->below : &reader->above;
    *side = *side != 0 ? *side : reader->lines.number;
    if (reader->below == 0 || reader->above == 0)
        return STARCG_OK;
    return FAIL(STARCG_INVALID,
                "%s:%" PRId64 ": expected one triangle of a symmetric matrix, found entries below (line %" PRId64
                ") and above (line %" PRId64 ") the diagonal; if both are stored, the header should say general",
                reader->lines.name, reader->lines.number, reader->below, reader->above);
}

static starcg_status read_coordinate_entry(struct reader *reader)
{
    int64_t row = 0, column = 0;
    struct entry value = {0, 0};
    TRY(read_integer(&reader->lines, 0, "a row", 1, reader->triplets.rows, &row));
    TRY(read_integer(&reader->lines, 1, "a column", 1, reader->triplets.cols, &column));
    TRY(read_value(reader, 2, &value));
    TRY(note_triangle(reader, row, column));
    return triplets_add(&reader->triplets, row - 1, column - 1, value);
}

/* An array goes down each column, from the diagonal if it is symmetric. */
static starcg_status read_array_entry(struct reader *reader, struct position *next)
{
    const enum mirror mirror = reader->triplets.mirror;
    struct entry value = {0, 0};
    TRY(read_value(reader, 0, &value));
    if (value.re != 0 || value.im != 0)
        TRY(triplets_add(&reader->triplets, next->row, next->column, value));
    if (++next->row == reader->triplets.rows) {
        next->column++;
        next->row = mirror == MIRROR_NONE ? 0 : next->column + (mirror == MIRROR_NEGATED);
    }
    return STARCG_OK;
}

static starcg_status read_entries(struct reader *reader)
{
    struct lines *const lines = &reader->lines;
    struct position next = {reader->triplets.mirror == MIRROR_NEGATED, 0};
    for (int64_t read = 0; read <= reader->entries; read++) {
        TRY(next_data_line(lines));
        if ((lines->count == 0) != (read == reader->entries))
            return FAIL(STARCG_INVALID, "%s:%" PRId64 ": expected %" PRId64 " entries, found %s %" PRId64, lines->name,
                        lines->number, reader->entries, lines->count == 0 ? "only" : "more than", read);
        if (lines->count > 0)
            TRY(reader->is_array ? read_array_entry(reader, &next) : read_coordinate_entry(reader));
    }
    return STARCG_OK;
}

static starcg_status read_file(const char *path, struct reader *reader, starcg_matrix **matrix)
{
    TRY(lines_open(path, &reader->lines));
    TRY(read_banner(reader));
    TRY(read_sizes(reader));
    TRY(read_entries(reader));
    TRY(assemble(&reader->triplets, matrix));
    (*matrix)->pattern = reader->field == FIELD_PATTERN;
    return STARCG_OK;
}

starcg_status read_matrix_market(const char *path, starcg_matrix **matrix)
{
    struct reader reader = {0};
    const starcg_status status = read_file(path, &reader, matrix);
    lines_close(&reader.lines);
    triplets_free(&reader.triplets);
    return status;
}
