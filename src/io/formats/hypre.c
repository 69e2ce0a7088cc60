/* hypre's text files, of which each rank writes one: NAME.00000, NAME.00001 and so on. A part begins with the first and
 * last of its rows and, in a matrix, of its columns. HYPRE_ParVectorPrint, which MFEM uses, instead writes the values
 * alone to NAME.0, NAME.1 and so on, beside NAME.INFO.0. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/error.h"
#include "io/formats/formats.h"
#include "io/recognise.h"
#include "io/text/heading.h"
#include "io/text/section.h"
#include "io/text/tokens.h"

/* In release 2.26, hypre_ParVectorPrintIJ puts the whole length above a range that excludes its end. */
enum kind { NOT_HYPRE, MATRIX, VECTOR, OLD_VECTOR, VALUES };

enum { RANK_DIGITS = 5 };

static bool is_data(struct span line)
{
    return holds_numbers(line_content(line));
}

/* Gives how many there are if the line is up to four bare integers, and else 0. */
static int32_t take_integers(struct span line, int64_t integers[4])
{
    const struct span whole = line;
    int32_t count = 0;
    while (count < 4 && take_whole(&line, -1, INT32_MAX, &integers[count]))
        count++;
    return at_line_end(line) && has_fields(whole, count) ? count : 0;
}

/* Splits a file's name at its rank, which has this many digits and may be followed by an extension such as .gz. */
static const char *find_rank(const char *path, size_t digits)
{
    const char *end = path != NULL ? strchr(path, '\0') : NULL;
    for (int32_t tried = 0; path != NULL && tried < 2; tried++) {
        const char *const dot = memrchr(path, '.', (size_t)(end - path));
        if (dot == NULL || strchr(dot, '/') != NULL)
            break;
        if ((size_t)(end - dot - 1) == digits && strspn(dot + 1, "0123456789") == digits)
            return dot + 1;
        end = dot;
    }
    return NULL;
}

/* The name of another rank's file; false if there can be none. */
static bool name_part(const char *path, enum kind kind, const char *infix, int32_t rank, char name[PATH_MAX])
{
    const int digits = kind == VALUES ? 1 : RANK_DIGITS;
    const char *const own = find_rank(path, (size_t)digits);
    return own != NULL && snprintf(name, PATH_MAX, "%.*s%s%0*d%s", (int)(own - path), path, infix, digits, rank,
                                   own + digits) < PATH_MAX;
}

/* The indices below a vector's range count up from its start. A tiny table could do so by chance, so it takes either
 * hypre's way to write values, or a number of lines that a table would not have. */
static bool counts_from(struct span head, const int64_t range[2], int64_t rows)
{
    struct span line, value;
    int64_t lines = 0, index = 0;
    bool exponents = true;
    for (; lines < SAMPLE_LINES && find_below_title(&head, has_content, &line); lines++) {
        double number = 0;
        if (field_real(line_content(line), &number) || !has_fields(line, 2) ||
            !take_whole(&line, range[0] + lines, min64(range[0] + lines, range[1]), &index) ||
            !next_token(&line, &value))
            return exponents && lines > 0;
        exponents = exponents && (span_holds(value, 'e') || span_holds(value, 'E')) && at_line_end(line);
    }
    return lines > 0 && (exponents || (lines > 2 && lines + 1 != rows));
}

static enum kind kind_of(const struct input *input, struct span head, struct request request)
{
    struct span line;
    int64_t header[4];
    char info[PATH_MAX];
    const bool ranked = find_rank(input->path, RANK_DIGITS) != NULL;
    head.end = span_length(head) > HEAD_BYTES - 1 ? end_of_lines(head) : head.end;
    if (!find_below_title(&head, is_data, &line) || span_holds(line_content(line), '.'))
        return NOT_HYPRE;
    const int32_t count = take_integers(line, header);
    if (count == 1 && name_part(input->path, VALUES, "INFO.", 0, info) && file_stamp(info) != 0)
        return VALUES;
    if (count == 1)
        return find_below_title(&head, has_content, &line) && !span_holds(line, '.') &&
                       take_integers(line, header) == 2 && header[0] <= header[1] &&
                       (ranked || counts_from(head, header, 0))
                   ? OLD_VECTOR
                   : NOT_HYPRE;
    if (count == 0 || count == 3 || header[1] < header[0] - 1)
        return NOT_HYPRE;
    if (count == 2)
        return ranked || counts_from(head, header, request.rows) ? VECTOR : NOT_HYPRE;
    return ranked || (find_below_title(&head, has_content, &line) && count_fields(line_content(line), BY_ANY) == 3)
               ? MATRIX
               : NOT_HYPRE;
}

bool is_hypre(const struct input *input, struct span head, struct request request)
{
    return kind_of(input, head, request) != NOT_HYPRE;
}

struct reader {
    const starcg_options *options;
    enum kind kind;
    struct triplets *entries; /* of the parts so far */
    int32_t rank;
    int64_t first_row, first_column;
};

/* Gives the part's ranges, which must go on from those before. */
static starcg_status read_ranges(struct input *input, struct reader *reader, int64_t range[4])
{
    const struct triplets *const entries = reader->entries;
    struct span line;
    char what[128];
    TRY(next_line_that(input, is_data, &line));
    if (reader->kind == OLD_VECTOR)
        TRY(next_line_that(input, has_content, &line));
    if (take_integers(line, range) != (reader->kind == MATRIX ? 4 : reader->kind == VALUES ? 1 : 2))
        return expected(
            input, reader->kind == VALUES ? "the number of values" : "the ranges of this rank, as in the first file",
            line);
    range[1] = reader->kind == VALUES ? entries->rows + range[0] - 1 : range[1] - (reader->kind == OLD_VECTOR);
    range[0] = reader->kind == VALUES ? entries->rows : range[0];
    if (reader->rank == 0) {
        reader->first_row = max64(range[0], 0);
        reader->first_column = max64(range[2], 0);
    }
    if (range[0] == reader->first_row + entries->rows && range[1] >= range[0] - 1 && range[1] < INT32_MAX &&
        (reader->kind != MATRIX ||
         (range[2] == reader->first_column + entries->cols && range[3] >= range[2] - 1 && range[3] < INT32_MAX)))
        return STARCG_OK;
    snprintf(what, sizeof what, "ranges that go on from row %" PRId64 " (is this file from another run?)",
             reader->first_row + entries->rows);
    return expected(input, what, line);
}

static starcg_status append_part(const struct input *input, const struct reader *reader, const struct triplets *part)
{
    struct triplets *const entries = reader->entries;
    for (int64_t i = 0; i < part->count; i++) {
        const struct position at = reader->kind == VALUES ? (struct position){(int32_t)i, 0} : part->positions[i];
        if (reader->kind != MATRIX && at.row != i)
            return FAIL(STARCG_INVALID,
                        "%s: expected the rows of a vector in order, found row %" PRId64 " in place of %" PRId64,
                        input->name, reader->first_row + entries->rows + at.row, reader->first_row + entries->rows + i);
        TRY(append_entry(entries, entries->rows + at.row, at.column,
                         vector_element(double_type(part->parts), part->values, i), part->parts == 2));
    }
    return STARCG_OK;
}

static starcg_status read_part(struct input *input, void *context)
{
    struct reader *const reader = context;
    struct triplets part = {0}, *const entries = reader->entries;
    int64_t range[4] = {0, 0, 0, 0};
    TRY(read_ranges(input, reader, range));
    const int64_t rows = range[1] + 1 - range[0];
    struct layout layout = triplet_layout(reader->options, range[0], rows, INT32_MAX, ANY_COUNT);
    layout.column_shift = reader->first_column - range[0];
    if (reader->kind != MATRIX) {
        layout.fields = reader->kind == VALUES ? 1 : 2;
        layout.roles[layout.fields - 1] = ROLE_NUMBER;
        layout.count = rows;
    }
    const bool direct = reader->kind == MATRIX && reader->rank == 0;
    starcg_status status = read_section(input, (struct section){.layout = layout}, direct ? entries : &part);
    if (status == STARCG_OK)
        status = append_part(input, reader, &part);
    triplets_free(&part);
    entries->rows += rows;
    entries->cols = reader->kind == MATRIX ? range[3] + 1 - reader->first_column : 1;
    return status;
}

static starcg_status read_packed_part(struct input *input, void *context)
{
    return with_decoded(input, read_part, context);
}

starcg_status read_hypre(struct input *input, struct request request, struct contents *contents)
{
    struct triplets *const entries = &contents->entries;
    struct span head;
    char next[PATH_MAX] = "";
    TRY(peek_head(input, &head));
    struct reader reader = {.options = request.options, .kind = kind_of(input, head, request), .entries = entries};
    if (name_part(input->path, reader.kind, "", 0, next) && strcmp(next, input->path) != 0)
        return FAIL(STARCG_INVALID, "%s: expected the first of hypre's files, %s, from which the others are found",
                    input->name, next);
    entries->parts = 1;
    TRY(read_part(input, &reader));
    while (name_part(input->path, reader.kind, "", ++reader.rank, next) && file_stamp(next) != 0)
        TRY(with_file(next, read_packed_part, &reader));
    const bool incomplete = reader.kind == MATRIX ? extent_of(NO_EXTENT, entries, 0, true).last_column >=
                                                        max64(entries->cols, entries->count == 0)
                                                  : entries->rows < request.rows;
    if (incomplete)
        return FAIL(STARCG_INVALID, "%s: expected more than %" PRId64 " rows, found no %s", input->name, entries->rows,
                    *next != '\0' ? next : "files of further ranks, whose names would end in .00001 and so on");
    return reader.kind == MATRIX ? STARCG_OK : contents_make_dense(contents, false);
}
