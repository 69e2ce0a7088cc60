/* Abaqus's loads: below *CLOAD, lines of node, degree of freedom and value; or, in the format COORDINATE, of equation
 * and value. Each *LOAD CASE is a right-hand side. */
#include <inttypes.h>

#include "base/error.h"
#include "base/memory.h"
#include "io/formats/abaqus_labels.h"
#include "io/formats/formats.h"
#include "io/text/record.h"
#include "io/text/tokens.h"

struct reader {
    struct input *input;
    struct request request;
    struct labels labels; /* the matrix's; or, with no matrix, one for each load as they come */
    struct triplets *loads;
    bool has_part[2]; /* the load case has had its real or its imaginary part */
    bool imaginary;
};

static bool begins_loads(struct span line)
{
    return take_words(&line, "*cload") || take_words(&line, "*load case");
}

/* With two bare integers, so that a table of three vectors is not taken for loads. */
static bool is_labelled_load(struct span line)
{
    const char *const start = line.at;
    int64_t label = 0;
    return take_whole(&line, -INT32_MAX, INT32_MAX, &label) && take_whole(&line, 1, MAX_DOF, &label) &&
           !span_holds((struct span){start, line.at}, '.') && count_fields(line_content(line), BY_ANY) == 1;
}

bool is_abaqus_loads(const struct input *input, struct span head, struct request request)
{
    struct span rest = head, line;
    (void)input;
    return find_below_title(&rest, begins_loads, &line) ||
           (request.unknowns != NULL && request.options->format != FORMAT_TABLE &&
            find_below_title(&head, is_labelled_load, &line));
}

static starcg_status read_keyword(struct reader *reader, struct span line)
{
    if (take_words(&line, "*end"))
        return STARCG_OK;
    if (take_words(&line, "*load case")) {
        reader->loads->cols += reader->has_part[0] || reader->has_part[1] || reader->loads->count > 0;
        reader->has_part[0] = reader->has_part[1] = reader->imaginary = false;
        return reader->loads->cols <= INT32_MAX ? STARCG_OK : expected(reader->input, "fewer load cases", line);
    }
    if (!take_words(&line, "*cload"))
        return expected_token(reader->input, "*CLOAD or *LOAD CASE", line);
    reader->imaginary = !take_words(&line, "real") && take_words(&line, "imaginary");
    if (!at_line_end(line))
        return expected_token(reader->input, "REAL, IMAGINARY or the end of the line", line);
    if (reader->has_part[reader->imaginary])
        return FAIL(STARCG_INVALID,
                    "%s:%" PRId64 ": expected one *CLOAD, found another; delete this line to add them up, or put "
                    "*LOAD CASE above it for a second right-hand side",
                    reader->input->name, reader->input->lines);
    reader->has_part[reader->imaginary] = true;
    return STARCG_OK;
}

static starcg_status take_row(struct reader *reader, struct span *line, int64_t *row)
{
    const struct request request = reader->request;
    const struct span whole = *line;
    const bool labelled = request.unknowns != NULL || reader->labels.count > 0 ||
                          (reader->loads->count == 0 && count_fields(line_content(*line), BY_ANY) > 2);
    int64_t node = 0, dof = 0;
    if (!labelled) {
        if (!take_whole(line, 1, request.rows != A_MATRIX ? request.rows : INT32_MAX, row))
            return expected_token(reader->input, "the number of one of the matrix's rows", *line);
        --*row;
        return STARCG_OK;
    }
    if (request.unknowns == NULL && request.rows != A_MATRIX)
        return FAIL(STARCG_INVALID,
                    "%s:%" PRId64
                    ": these loads name nodes, so they need the matrix as Abaqus wrote it, with FORMAT=MATRIX INPUT",
                    reader->input->name, reader->input->lines);
    if (!take_whole(line, -INT32_MAX, INT32_MAX, &node) || !take_whole(line, 1, MAX_DOF, &dof))
        return expected(reader->input, "a node, a degree of freedom and a load", whole);
    const int64_t key = label_key((double)node, (double)dof);
    *row = request.unknowns != NULL ? labels_find(&reader->labels, key) : 0;
    if (*row < 0)
        return expected(reader->input, "a node and a degree of freedom that the matrix has", whole);
    return request.unknowns != NULL ? STARCG_OK : labels_add(&reader->labels, key);
}

static starcg_status read_load(struct reader *reader, struct span line)
{
    starcg_scalar value;
    bool is_complex = reader->imaginary;
    int64_t row = 0;
    TRY(take_row(reader, &line, &row));
    if (!take_value(&line, &value, &is_complex))
        return expected_token(reader->input, "a finite number", line);
    if (!at_line_end(line))
        return expected_token(reader->input, "the end of the line", line);
    reader->loads->rows = max64(reader->loads->rows, row + 1);
    note_data(reader->input, 2);
    return append_entry(reader->loads, row, reader->loads->cols - 1,
                        reader->imaginary ? (starcg_scalar){-value.im, value.re} : value, is_complex);
}

/* With no matrix, the rows are the unknowns that have a load. */
static starcg_status number_loads(struct reader *reader, struct attachments *attached)
{
    struct labels sorted = {0};
    starcg_status status = STARCG_OK;
    for (int64_t i = 0; status == STARCG_OK && i < reader->labels.count; i++)
        status = labels_add(&sorted, reader->labels.keys[i]);
    labels_sort(&sorted);
    for (int64_t i = 0; i < reader->labels.count; i++)
        reader->loads->positions[i].row = (int32_t)labels_find(&sorted, reader->labels.keys[i]);
    reader->loads->rows = sorted.count;
    if (status == STARCG_OK)
        status = labels_attach(&sorted, attached);
    free(sorted.keys);
    return status;
}

static bool begins_data(struct span line)
{
    return begins_loads(line) || is_labelled_load(line);
}

/* A comment begins with two stars. */
static bool matters(struct span line)
{
    struct span token;
    return has_content(line) && next_token(&line, &token) && !STARTS_WITH(token, "**");
}

static starcg_status read_lines(struct reader *reader, struct contents *contents)
{
    const starcg_array *const unknowns = reader->request.unknowns;
    struct span line, token;
    for (int64_t row = 0; unknowns != NULL && row < unknowns->rows; row++)
        TRY(labels_add(&reader->labels, label_key(unknowns->values[row], unknowns->values[unknowns->rows + row])));
    reader->labels.sorted = reader->labels.count;
    TRY(next_line_that(reader->input, begins_data, &line));
    while (line.at != NULL) {
        struct span rest = line;
        next_token(&rest, &token);
        TRY(*token.at == '*' ? read_keyword(reader, line) : read_load(reader, line));
        TRY(next_line_that(reader->input, matters, &line));
    }
    return unknowns == NULL && reader->labels.count > 0 ? number_loads(reader, &contents->attached) : STARCG_OK;
}

starcg_status read_abaqus_loads(struct input *input, struct request request, struct contents *contents)
{
    struct reader reader = {.input = input, .request = request, .loads = &contents->entries};
    contents->entries = (struct triplets){.rows = max64(request.rows, 0), .cols = 1, .parts = 1};
    const starcg_status status = read_lines(&reader, contents);
    free(reader.labels.keys);
    return status;
}
