/* What MatView and VecView print, in the default, index, dense and MATLAB formats. A file may hold several objects. */
#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "io/formats/formats.h"
#include "io/text/row_lists.h"
#include "io/text/section.h"
#include "io/text/tokens.h"
#include "io/variables.h"

static const char MAT_HEADER[] = "mat|matrix object :", VEC_HEADER[] = "vec|vector object :";

/* The object that is being read. */
struct object {
    struct variable *variable; /* NULL before the first */
    bool is_vector;
    bool is_upper;             /* of the type SBAIJ */
    bool is_sparse, is_open;   /* the latter within MATLAB's brackets */
    int64_t size[2], zeros[2]; /* MATLAB's "Size =" and "zeros(...)", or 0 */
};

struct reader {
    struct input *input;
    const starcg_options *options;
    struct variables variables;
    struct object object;
};

/* Old releases print no header. */
static bool begins_object(struct span line)
{
    const bool comment = take_comment_mark(&line);
    return take_words(&line, MAT_HEADER) || take_words(&line, VEC_HEADER) ||
           take_words(&line, comment ? "size =" : "row 0 : (");
}

bool is_petsc_text(struct span head)
{
    struct span line;
    if (!find_below_title(&head, begins_object, &line))
        return false;
    return !take_comment_mark(&line) || !take_words(&line, "size =") ||
           (find_below_title(&head, has_content, &line) && take_words(&line, "zzz ="));
}

/* SBAIJ holds the upper triangle, and all of its diagonal blocks. A complex one may be symmetric or Hermitian, so that
 * is left to --triangle. */
static void mirror_upper(struct triplets *entries)
{
    int64_t kept = 0;
    for (int64_t i = 0; i < entries->count; i++)
        if (entries->positions[i].row <= entries->positions[i].column) {
            entries->positions[kept] = entries->positions[i];
            entries->values[kept++] = entries->values[i];
        }
    entries->count = kept;
    entries->mirror = MIRROR_SAME;
}

static starcg_status finish_object(const struct reader *reader)
{
    const struct object *const object = &reader->object;
    struct variable *const variable = object->variable;
    if (variable == NULL)
        return STARCG_OK;
    struct triplets *const entries = &variable->entries;
    if (object->is_open || entries->rows == 0)
        return FAIL(STARCG_INVALID, "%s:%" PRId64 ": expected %s of %s, found none; the file may be cut short",
                    reader->input->name, reader->input->lines, object->is_open ? "the closing ']'" : "the values",
                    variable->name);
    if (object->size[0] > 0 && (entries->rows != object->size[0] || entries->cols != object->size[1]))
        return FAIL(STARCG_INVALID,
                    "%s:%" PRId64 ": expected %s to be %" PRId64 " x %" PRId64 ", found %" PRId64 " x %" PRId64,
                    reader->input->name, reader->input->lines, variable->name, object->size[0], object->size[1],
                    entries->rows, entries->cols);
    if (object->is_sparse && object->size[0] == 0)
        entries->cols = max64(entries->cols, entries->rows);
    if (object->is_sparse && object->is_upper && entries->rows == entries->cols && entries->parts == 1 &&
        reader->options->triangle == TRIANGLE_AUTO)
        mirror_upper(entries);
    variable->rows = entries->rows;
    variable->cols = entries->cols;
    return object->is_sparse ? STARCG_OK : make_dense(entries, true, &variable->dense);
}

/* `line` has the name, if any, before "2 MPI processes". A header straight below another belongs to the same object. */
static starcg_status begin_object(struct reader *reader, bool is_vector, struct span line)
{
    struct object *const object = &reader->object;
    struct span name;
    char numbered[32];
    if (object->variable != NULL && object->variable->entries.rows == 0 && !object->is_open &&
        object->is_vector == is_vector)
        return STARCG_OK;
    TRY(finish_object(reader));
    *object = (struct object){.is_vector = is_vector};
    if (!next_token(&line, &name) || !begins_like_label(name)) {
        const int length =
            snprintf(numbered, sizeof numbered, "%s%" PRId64, is_vector ? "Vec" : "Mat", reader->variables.count + 1);
        name = (struct span){numbered, numbered + length};
    }
    return variables_add(&reader->variables, name, &object->variable);
}

static starcg_status take_two(const struct input *input, struct span line, int64_t most, int64_t numbers[2])
{
    return take_whole(&line, 0, most, &numbers[0]) && take_whole(&line, 0, INT32_MAX, &numbers[1])
               ? STARCG_OK
               : expected_token(input, "a size", line);
}

static bool closes(struct span line)
{
    return take_words(&line, "]");
}

/* NAME = zeros(...), NAME = [ or NAME = spconvert(zzz), where zzz holds the triplets of a sparse matrix. */
static starcg_status read_assignment(struct reader *reader, struct span name, struct span line)
{
    struct object *const object = &reader->object;
    struct triplets *const entries = &object->variable->entries;
    const bool triplets = field_choice(name, "zzz") == 0;
    if (!triplets)
        variable_rename(object->variable, name);
    if (field_choice(name, "rows|length") >= 0 && !span_holds(line, '[') && !span_holds(line, '('))
        return expected(reader->input, "the values, which the format ascii_info leaves out", name);
    if (take_words(&line, "zeros ("))
        return take_two(reader->input, line, INT64_MAX, object->zeros);
    if (object->is_sparse && take_words(&line, "spconvert"))
        return STARCG_OK;
    if (entries->rows > 0 || !take_words(&line, "[") || !at_line_end(line))
        return expected_token(reader->input, "a new object, or an assignment as PETSc writes it", line);
    object->is_open = true;
    if (!triplets)
        return STARCG_OK;
    struct section section = {triplet_layout(reader->options, 1, object->size[0], object->size[1], object->zeros[0]),
                              .is_next = closes};
    if (object->zeros[1] == 4)
        section.layout.roles[section.layout.fields++] = ROLE_IMAGINARY;
    *entries = (struct triplets){.rows = object->size[0], .cols = object->size[1]};
    object->is_sparse = true;
    object->is_upper = false;
    return read_section(reader->input, section, entries);
}

/* An element of a vector, perhaps after its index, or a row of a dense matrix. */
static starcg_status read_values(struct reader *reader, struct span line, bool indexed)
{
    struct triplets *const entries = &reader->object.variable->entries;
    const int64_t width = reader->object.is_vector ? 1 : entries->cols;
    int64_t column = 0;
    if (reader->object.is_sparse || entries->rows == INT32_MAX)
        return expected_token(reader->input, "a row or a new object", line);
    if (indexed) {
        TRY(begin_row(reader->input, &line, entries));
        take_words(&line, ":");
    } else {
        entries->rows++;
    }
    TRY(extend_row(reader->input, line, &column, entries));
    return column > 0 && (width == 0 || column == width)
               ? STARCG_OK
               : expected(reader->input, width <= 1 ? "one number" : "as many numbers as in the rows above", line);
}

static starcg_status read_line(struct reader *reader, struct span line)
{
    struct object *const object = &reader->object;
    struct span rest = line, word;
    const bool comment = !has_content(line);
    if (comment)
        take_comment_mark(&rest);
    if (take_words(&rest, VEC_HEADER))
        return begin_object(reader, true, rest);
    if (take_words(&rest, MAT_HEADER))
        return begin_object(reader, false, rest);
    if (comment && take_words(&rest, "size =")) {
        TRY(begin_object(reader, false, rest));
        return take_two(reader->input, rest, INT32_MAX, object->size);
    }
    if (object->variable == NULL)
        TRY(begin_object(reader, false, (struct span){NULL, NULL}));
    if (take_words(&rest, "type :")) {
        object->is_upper = take_words(&rest, "sbaij|seqsbaij|mpisbaij");
        return STARCG_OK;
    }
    if (comment || (object->is_vector && take_words(&rest, "process [")))
        return STARCG_OK;
    if (object->is_open && take_words(&rest, "]")) {
        object->is_open = false;
        return at_line_end(rest) ? STARCG_OK : expected_token(reader->input, "the end of the line", rest);
    }
    if (!object->is_vector && (object->is_sparse || object->variable->entries.rows == 0) && take_words(&rest, "row")) {
        object->is_sparse = true;
        TRY(begin_row(reader->input, &rest, &object->variable->entries));
        return take_words(&rest, ":") ? extend_row(reader->input, rest, NULL, &object->variable->entries)
                                      : expected_token(reader->input, "':'", rest);
    }
    next_token(&rest, &word);
    return take_words(&rest, "=") ? read_assignment(reader, word, rest)
                                  : read_values(reader, line, take_words(&rest, ":"));
}

static bool matters(struct span line)
{
    return is_digit(*line.at) || has_content(line) || begins_object(line) ||
           (take_comment_mark(&line) && take_words(&line, "type :"));
}

static starcg_status read_objects(struct reader *reader)
{
    struct span line;
    TRY(next_line_that(reader->input, begins_object, &line));
    while (line.at != NULL) {
        TRY(read_line(reader, line));
        TRY(next_line_that(reader->input, matters, &line));
    }
    return finish_object(reader);
}

starcg_status read_petsc_text(struct input *input, struct request request, struct contents *contents)
{
    struct reader reader = {.input = input, .options = request.options, .variables.file = input->name};
    starcg_status status = read_objects(&reader);
    if (status == STARCG_OK)
        status = variables_take(&reader.variables, request, contents);
    variables_free(&reader.variables);
    return status;
}
