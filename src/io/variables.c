#include "io/variables.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "base/memory.h"
#include "io/finish.h"

enum { MAX_VARIABLES = 1 << 14, LIST_SIZE = 256 };

void variable_rename(struct variable *variable, struct span name)
{
    const int64_t length = min64(span_length(name), NAME_SIZE - 1);
    for (int64_t i = 0; i < length; i++)
        variable->name[i] = (char)(name.at[i] >= ' ' && name.at[i] <= '~' ? name.at[i] : '?');
    variable->name[length] = '\0';
}

starcg_status variables_add(struct variables *variables, struct span name, struct variable **variable)
{
    if (variables->count == MAX_VARIABLES)
        return FAIL(STARCG_INVALID, "%s: expected up to %d variables, found more", variables->file, MAX_VARIABLES);
    if (!reserve(&variables->each, &variables->capacity, variables->count + 1, sizeof *variables->each))
        return STARCG_NO_MEMORY;
    *variable = &variables->each[variables->count++];
    **variable = (struct variable){.entries.parts = 1};
    variable_rename(*variable, name);
    return STARCG_OK;
}

void variables_free(struct variables *variables)
{
    for (int64_t i = 0; i < variables->count; i++) {
        triplets_free(&variables->each[i].entries);
        starcg_array_free(variables->each[i].dense);
        free(variables->each[i].failure);
    }
    free(variables->each);
}

enum outline { ANY_SHAPE, NOT_SCALAR, SQUARE, VECTORS };

/* Variables that fit have this name or, if it is empty, this shape. */
struct search {
    const char *name;
    enum outline shape;
    int64_t rows; /* of the vectors */
    const struct variable *taken;
};

static bool fits(const struct variable *variable, struct search search)
{
    const int64_t rows = variable->rows, cols = variable->cols;
    if (*search.name != '\0')
        return strcmp(variable->name, search.name) == 0;
    switch (search.shape) {
    case NOT_SCALAR: return rows * cols > 1;
    case SQUARE: return rows == cols && rows > 1;
    case VECTORS:
        return variable != search.taken &&
               ((rows == search.rows && cols > 0 && cols != rows) || (rows == 1 && cols == search.rows));
    default: return true;
    }
}

/* Counts the variables that fit, and gives the last. */
static int64_t find(const struct variables *variables, struct search search, struct variable **found)
{
    int64_t count = 0;
    for (int64_t i = 0; i < variables->count; i++)
        if (fits(&variables->each[i], search)) {
            *found = &variables->each[i];
            count++;
        }
    return count;
}

static void list(const struct variables *variables, struct search search, char text[LIST_SIZE])
{
    size_t used = 0;
    snprintf(text, LIST_SIZE, "no numeric array");
    for (int64_t i = 0; i < variables->count && used < LIST_SIZE; i++) {
        const struct variable *const variable = &variables->each[i];
        if (fits(variable, search))
            used += (size_t)snprintf(text + used, LIST_SIZE - used, "%s%s (%" PRId64 " x %" PRId64 ")",
                                     used > 0 ? ", " : "", variable->name, variable->rows, variable->cols);
    }
    if (used >= LIST_SIZE)
        memcpy(text + LIST_SIZE - sizeof "...", "...", sizeof "...");
}

static starcg_status refuse(const struct variables *variables, struct search search, const char *remedy)
{
    char wanted[NAME_SIZE + 32], names[LIST_SIZE];
    struct variable *found = NULL;
    const bool none = find(variables, search, &found) == 0;
    const struct search all = {.name = "", .shape = ANY_SHAPE};
    list(variables, none ? all : search, names);
    if (*search.name != '\0')
        snprintf(wanted, sizeof wanted, "one variable named '%s'", search.name);
    else
        snprintf(wanted, sizeof wanted, search.shape == VECTORS ? "one vector of %" PRId64 " rows" : "one matrix",
                 search.rows);
    const bool helps = !none && *search.name == '\0';
    return FAIL(STARCG_INVALID, "%s: expected %s, found %s%s%s", variables->file, wanted, names, helps ? "; " : "",
                helps ? remedy : "");
}

static starcg_status load(const struct variables *variables, struct variable *variable, struct contents *contents)
{
    if (variables->load != NULL)
        TRY(variables->load(variables->context, variable));
    if (variable->failure != NULL)
        return FAIL(STARCG_INVALID, "%s", variable->failure);
    contents->entries = variable->entries;
    contents->dense = variable->dense;
    variable->entries = (struct triplets){.parts = 1};
    variable->dense = NULL;
    return STARCG_OK;
}

/* Unless it is named, a right-hand side is taken only if it is a single vector and nothing else could be one. */
static starcg_status take_rhs(const struct variables *variables, struct search search, starcg_array **rhs)
{
    struct variable *found = NULL;
    struct contents contents = {0};
    const int64_t count = find(variables, search, &found);
    const bool named = *search.name != '\0';
    if (count == 0 && !named)
        return STARCG_OK;
    if (count != 1 || (!named && found->rows > 1 && found->cols > 1))
        return refuse(variables, search, "name the right-hand side with --rhs-variable, or give -b");
    if (found == search.taken)
        return FAIL(STARCG_INVALID, "%s: '%s' is the matrix, and not its right-hand side", variables->file,
                    found->name);
    starcg_status status = load(variables, found, &contents);
    if (status == STARCG_OK)
        status = finish_vectors(variables->file, search.rows, &contents, rhs);
    contents_free(&contents);
    return status;
}

static starcg_status take_matrix(const struct variables *variables, const starcg_options *options,
                                 struct contents *contents)
{
    struct search search = {.name = options->variable, .shape = SQUARE};
    struct variable *matrix = NULL;
    while (find(variables, search, &matrix) == 0 && search.shape != ANY_SHAPE)
        search.shape--;
    if (find(variables, search, &matrix) != 1)
        return refuse(variables, search, "name one with --variable");
    TRY(load(variables, matrix, contents));
    if (matrix->rows != matrix->cols)
        return STARCG_OK;
    if (contents->dense == NULL)
        TRY(check_backed(variables->file, matrix->rows, contents->entries.count));
    /* The right-hand side may yet come from another file, so trouble with this one is only noted. */
    search = (struct search){options->rhs_variable, VECTORS, matrix->rows, matrix};
    const starcg_status status = take_rhs(variables, search, &contents->attached.rhs);
    if (status == STARCG_INVALID)
        snprintf(contents->attached.rhs_problem, sizeof contents->attached.rhs_problem, "%s", starcg_last_error());
    return status == STARCG_INVALID ? STARCG_OK : status;
}

starcg_status variables_take(struct variables *variables, struct request request, struct contents *contents)
{
    const char *const names[] = {request.options->rhs_variable, request.options->guess_variable, ""};
    static const char *const remedies[] = {"name one with --rhs-variable", "name one with --guess-variable",
                                           "save the right one to a file of its own"};
    if (request.rows == A_MATRIX)
        return take_matrix(variables, request.options, contents);
    const enum purpose purpose = request.purpose == FOR_RESULT ? FOR_GUESS : request.purpose;
    if (request.purpose == FOR_RESULT && variables->count > 1)
        return FAIL(STARCG_INVALID,
                    "%s: it holds other variables, which writing x there would lose; give -o another file",
                    variables->file);
    const struct search search = {names[purpose], variables->count == 1 ? ANY_SHAPE : VECTORS, request.rows, NULL};
    struct variable *found = NULL;
    return find(variables, search, &found) == 1 ? load(variables, found, contents)
                                                : refuse(variables, search, remedies[purpose]);
}
