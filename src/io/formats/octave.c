/* Octave's text files. Each variable has comment lines with its name, type and sizes, and then its values. The fields
 * of a struct follow it in the same form. Strings, cells, logical arrays and the like are skipped. */
#include <math.h>
#include <stdio.h>

#include "base/error.h"
#include "io/formats/formats.h"
#include "io/text/section.h"
#include "io/text/tokens.h"
#include "io/variables.h"

enum { DEEPEST_STRUCT = 16 };

static bool take_key(struct span *line, const char *phrase)
{
    return take_comment_mark(line) && take_words(line, phrase);
}

static bool is_name_line(struct span line)
{
    return take_key(&line, "name :");
}

bool is_octave(struct span head)
{
    struct span line;
    return find_below_title(&head, is_name_line, &line) && find_below_title(&head, has_token, &line) &&
           take_key(&line, "type :");
}

static starcg_status read_size(struct input *input, const char *phrase, int64_t most, int64_t *size)
{
    struct span line;
    TRY(next_line_that(input, has_token, &line));
    struct span rest = line;
    return take_key(&rest, phrase) && take_whole(&rest, 0, most, size) && at_line_end(rest)
               ? STARCG_OK
               : expected(input, "the next of '# nnz:', '# rows:' and '# columns:', with a count", line);
}

/* A full array has either "rows" and "columns", and its values by rows; or "ndims", a line of sizes, and its values by
 * columns. Arrays of more than two axes are not `usable`. */
static starcg_status read_shape(struct input *input, struct variable *variable, bool *by_rows, bool *usable)
{
    struct span line;
    TRY(next_line_that(input, has_token, &line));
    struct span rest = line;
    *by_rows = take_key(&rest, "rows :");
    if (*by_rows && take_whole(&rest, 0, INT32_MAX, &variable->rows) && at_line_end(rest))
        return read_size(input, "columns :", INT32_MAX, &variable->cols);
    if (!take_words(&rest, "ndims :"))
        return expected(input, "'# rows:' or '# ndims:', with a count", line);
    TRY(next_line_that(input, has_token, &line));
    if (!take_whole(&line, 0, INT32_MAX, &variable->rows) || !take_whole(&line, 0, INT32_MAX, &variable->cols))
        return expected_token(input, "the sizes of the array", line);
    *usable = at_line_end(line);
    return STARCG_OK;
}

static starcg_status read_values(struct input *input, struct layout layout, struct variable *variable)
{
    variable->entries.rows = variable->rows;
    variable->entries.cols = variable->cols;
    return read_section(input, (struct section){.layout = layout, .is_next = is_name_line}, &variable->entries);
}

static starcg_status read_sparse(struct input *input, const starcg_options *options, struct variable *variable)
{
    int64_t count = 0;
    TRY(read_size(input, "nnz :", INT64_MAX, &count));
    TRY(read_size(input, "rows :", INT32_MAX, &variable->rows));
    TRY(read_size(input, "columns :", INT32_MAX, &variable->cols));
    return read_values(input, triplet_layout(options, 1, variable->rows, variable->cols, count), variable);
}

static starcg_status read_diagonal(struct input *input, const starcg_options *options, struct variable *variable)
{
    TRY(read_values(input, wrapped_layout(options, min64(variable->rows, variable->cols)), variable));
    struct triplets values = variable->entries;
    starcg_status status = STARCG_OK;
    variable->entries = (struct triplets){.rows = values.rows, .cols = values.cols, .parts = values.parts};
    for (int64_t i = 0; status == STARCG_OK && i < values.count; i++)
        status = triplets_add(&variable->entries, i, i, vector_element(double_type(values.parts), values.values, i));
    triplets_free(&values);
    return status;
}

/* A range such as 1:4 is stored as its base, limit and increment. Only its length is found here. */
static starcg_status read_range(struct input *input, const starcg_options *options, struct variable *variable)
{
    TRY(read_values(input, wrapped_layout(options, 3), variable));
    const double *const range = variable->entries.values, steps = (range[1] - range[0]) / range[2];
    variable->rows = 1;
    variable->cols = steps >= 0 && steps < INT32_MAX - 1 ? (int64_t)floor(steps * (1 + 0x1p-50)) + 1 : 0;
    return FAIL(STARCG_INVALID, "%s: expected the values of '%s', found a range; save %s(:)", input->name,
                variable->name, variable->name);
}

/* `type` has lost the words that do not change the layout, such as "complex". */
static starcg_status read_variable(struct input *input, const starcg_options *options, struct span type,
                                   struct variable *variable, bool *usable)
{
    const bool diagonal = take_words(&type, "diagonal");
    bool by_rows = true;
    if (take_words(&type, "sparse"))
        return read_sparse(input, options, variable);
    if (take_words(&type, "range|double_range"))
        return read_range(input, options, variable);
    variable->rows = variable->cols = 1;
    if (diagonal || take_words(&type, "matrix"))
        TRY(read_shape(input, variable, &by_rows, usable));
    else
        *usable = take_words(&type, "scalar") && !has_token(type);
    if (!*usable || diagonal)
        return *usable ? read_diagonal(input, options, variable) : STARCG_OK;
    TRY(read_values(input, wrapped_layout(options, variable->rows * variable->cols), variable));
    return make_dense(&variable->entries, by_rows, &variable->dense);
}

/* The structs whose fields are still to come, outermost first. */
struct nesting {
    int32_t depth;
    struct {
        char prefix[NAME_SIZE]; /* such as "Problem."; it begins with '<' within a cell */
        int64_t fields;
    } levels[DEEPEST_STRUCT];
};

/* Gives the full name of the variable that comes next. The elements of a cell are all named <cell-element>. */
static void name_variable(struct nesting *nesting, struct span own, char name[NAME_SIZE])
{
    while (nesting->depth > 0 && nesting->levels[nesting->depth - 1].fields == 0)
        nesting->depth--;
    const bool is_field = nesting->depth > 0 && !STARTS_WITH(own, "<");
    if (snprintf(name, NAME_SIZE, "%s%.*s", is_field ? nesting->levels[nesting->depth - 1].prefix : "",
                 (int)span_length(own), own.at) >= NAME_SIZE - 1)
        name[0] = '<';
    if (is_field)
        nesting->levels[nesting->depth - 1].fields--;
}

static bool is_length_line(struct span line)
{
    return take_key(&line, "length :");
}

static starcg_status open_struct(struct input *input, const char *name, struct nesting *nesting)
{
    struct span line;
    TRY(next_line_that(input, is_length_line, &line));
    if (nesting->depth == DEEPEST_STRUCT || !take_key(&line, "length :") ||
        !take_whole(&line, 0, INT32_MAX, &nesting->levels[nesting->depth].fields))
        return expected(input, "the length of a struct, within fewer than 16 others", line);
    snprintf(nesting->levels[nesting->depth++].prefix, NAME_SIZE, "%.*s.", NAME_SIZE - 2, name);
    return STARCG_OK;
}

/* A variable with bad values fails only if it is chosen. */
static starcg_status add_variable(struct input *input, const starcg_options *options, const char *name,
                                  struct span type, struct variables *variables)
{
    struct variable *variable = NULL;
    bool usable = true;
    TRY(variables_add(variables, (struct span){name, name + strlen(name)}, &variable));
    const starcg_status status = read_variable(input, options, type, variable, &usable);
    variables->count -= !usable;
    if (status != STARCG_INVALID || variable->rows == 0)
        return status;
    variable->failure = strdup(starcg_last_error());
    return variable->failure != NULL ? STARCG_OK : status;
}

static starcg_status read_variables(struct input *input, const starcg_options *options, struct variables *variables)
{
    struct nesting nesting = {0};
    for (struct span line, own;;) {
        char name[NAME_SIZE];
        TRY(next_line_that(input, is_name_line, &line));
        if (line.at == NULL)
            return STARCG_OK;
        take_key(&line, "name :");
        next_token(&line, &own);
        name_variable(&nesting, own, name);
        TRY(next_line_that(input, has_token, &line));
        struct span type = line;
        if (!take_key(&type, "type :"))
            return expected(input, "'# type:' below the name", line);
        while (take_words(&type, "global|float|complex") ||
               take_words(&type, "int8|int16|int32|int64|uint8|uint16|uint32|uint64"))
            continue;
        if (take_words(&type, "scalar struct") || take_words(&type, "struct|class"))
            TRY(open_struct(input, name, &nesting));
        else if (*name != '<' && !take_words(&type, "sparse bool"))
            TRY(add_variable(input, options, name, type, variables));
    }
}

starcg_status read_octave(struct input *input, struct request request, struct contents *contents)
{
    struct variables variables = {.file = input->name};
    starcg_status status = read_variables(input, request.options, &variables);
    if (status == STARCG_OK)
        status = variables_take(&variables, request, contents);
    variables_free(&variables);
    return status;
}
