/* The one table of options, behind the API, the command line and --help. */
#include "solver/options.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "krylov/method.h"
#include "precond/registry.h"
#include "solver/plugin.h"

enum option_kind {
    OPTION_REAL,
    OPTION_COUNT,
    OPTION_CHOICE,
    OPTION_NAME,
    OPTION_PRECOND,
    OPTION_PLUGIN,
    OPTION_SETTING
};

struct option {
    const char *name;
    const char *values; /* the words that it takes; a count's list ends with N */
    enum option_kind kind;
    size_t offset;
    int64_t least, most; /* of a count */
    const char *help;
};

#define METHOD_WORD(identifier, word) word "|"
#define PRECOND_WORD(name) "|" #name
#define AT(field) offsetof(struct starcg_options, field)
#define AMG_OPTION(name, values, kind, field, least, most, help)                                                       \
    {name, values, OPTION_##kind, AT(amg.field), least, most, help},

static const struct option table[] = {
    {"rtol", "X", OPTION_REAL, AT(rtol), 0, 0, "stop at |b - Ax| <= X |b| (1e-8; 1e-5 in single precision)"},
    {"atol", "X", OPTION_REAL, AT(atol), 0, 0, "or at |b - Ax| <= X (0)"},
    {"stopping", "error|scaled|residual", OPTION_CHOICE, AT(stopping), 0, 0,
     "test |b - Ax| alone, also the scaled residual, or also the error in x (error)"},
    {"max-iter", "auto|N", OPTION_COUNT, AT(max_iterations), 0, INT64_MAX,
     "give up after N iterations (auto: 10 n, and more if n is small)"},
    {"iterations", "off|N", OPTION_COUNT, AT(iterations), 0, INT64_MAX,
     "for timing: N iterations with no stopping test (off)"},
    {"method", KRYLOV_METHODS(METHOD_WORD) "auto", OPTION_CHOICE, AT(method), 0, 0,
     "Krylov method; auto picks one that suits the matrix (cg)"},
    {"precond", "auto" PRECONDITIONERS(PRECOND_WORD), OPTION_PRECOND, AT(precond), 0, 0,
     "preconditioner, or one from a plug-in (auto: by the matrix and the device)"},
    {"chebyshev-degree", "auto|N", OPTION_COUNT, AT(degree), 1, MAX_DEGREE,
     "for chebyshev: the steps of its polynomial (auto: 3, or 7 for a constant diagonal)"},
    {"dofs-per-node", "auto|N", OPTION_COUNT, AT(node_size), 1, MAX_NODE_SIZE,
     "for amg: the interleaved unknowns of a node (auto: by the coordinates, the file or the matrix)"},
    {"plugin", "FILE.so", OPTION_PLUGIN, 0, 0, 0, "load preconditioners and operators of your own"},
    {"plugin-option", "KEY=VALUE", OPTION_SETTING, 0, 0, 0, "a setting of a plug-in"},
    {"precision", "double|single", OPTION_CHOICE, AT(precision), 0, 0, "arithmetic (double)"},
    {"device", "auto|cpu|cuda|hybrid", OPTION_CHOICE, AT(device), 0, 0, "which workers run the solve (auto)"},
    {"blocks", "auto|N", OPTION_COUNT, AT(blocks), 1, MAX_BLOCKS, "row blocks (auto)"},
    {"batch", "auto|off|N", OPTION_COUNT, AT(batch), 1, MAX_BATCH,
     "iterations submitted at a time; off is a task per operation (auto)"},
    {"reorder", "auto|none|rcm|metis", OPTION_CHOICE, AT(reorder), 0, 0,
     "renumber the rows for the solve (auto: rcm, if they are scattered)"},
    {"reproducible", "off|on", OPTION_CHOICE, AT(reproducible), 0, 0,
     "make no choice that would change a bit of x from machine to machine"},
    {"format", "auto|triplets|sized-triplets|table|petsc-double|petsc-single|wrapped|abaqus", OPTION_CHOICE, AT(format),
     0, 0, "what a file is, where its content leaves that open (auto)"},
    {"triangle", "auto|lower|upper|full|lower-symmetric|upper-symmetric", OPTION_CHOICE, AT(triangle), 0, 0,
     "mirror this triangle of the matrix file, or take it as it stands (auto)"},
    {"index-base", "auto|0|1", OPTION_CHOICE, AT(index_base), 0, 0,
     "the first index in Matrix Market and triplets (auto)"},
    {"decimal", "auto|point|comma", OPTION_CHOICE, AT(decimal), 0, 0,
     "the decimal mark, where a file leaves that open (auto)"},
    {"variable", "NAME", OPTION_NAME, AT(variable), 0, 0, "the matrix, in a file of several variables"},
    {"rhs-variable", "NAME", OPTION_NAME, AT(rhs_variable), 0, 0, "the right-hand sides, in such a file"},
    {"guess-variable", "NAME", OPTION_NAME, AT(guess_variable), 0, 0, "the starting vector, in such a file"},
    {"expected-solves", "auto|N", OPTION_COUNT, AT(expected_solves), 1, INT64_MAX,
     "how many solves one setup will serve (auto: the number of right-hand sides)"},
    AMG_OPTIONS(AMG_OPTION)};

enum { OPTIONS = sizeof table / sizeof *table };

struct starcg_options options_or_defaults(const starcg_options *options)
{
    static const struct starcg_options defaults = {.rtol = -1,
                                                   .max_iterations = COUNT_AUTO,
                                                   .iterations = COUNT_AUTO,
                                                   .blocks = COUNT_AUTO,
                                                   .batch = COUNT_AUTO,
                                                   .node_size = COUNT_AUTO,
                                                   .degree = COUNT_AUTO,
                                                   .expected_solves = COUNT_AUTO,
                                                   .amg = AMG_DEFAULTS};
    return options != NULL ? *options : defaults;
}

static starcg_status set_real(const struct option *option, const char *text, double *field)
{
    double value = -1;
    const bool automatic = strcmp(text, "auto") == 0 && find_choice(option->values, text) >= 0;
    if (!automatic && (!parse_real(text, &value) || !isfinite(value) || value < 0))
        return FAIL(STARCG_INVALID, "%s takes a number that is 0 or more, not '%s'", option->name, text);
    *field = value;
    return STARCG_OK;
}

static starcg_status set_count(const struct option *option, const char *text, int64_t *field)
{
    const int32_t word = strcmp(text, "N") == 0 ? -1 : find_choice(option->values, text);
    int64_t value = -1 - word;
    if (word >= 0 || (parse_integer(text, &value) && value >= option->least && value <= option->most)) {
        *field = value;
        return STARCG_OK;
    }
    if (option->most == INT64_MAX)
        return FAIL(STARCG_INVALID, "%s takes %s with a whole N of %" PRId64 " or more, not '%s'", option->name,
                    option->values, option->least, text);
    return FAIL(STARCG_INVALID, "%s takes %s with N from %" PRId64 " to %" PRId64 ", not '%s'", option->name,
                option->values, option->least, option->most, text);
}

static starcg_status set_choice(const struct option *option, const char *text, int32_t *field)
{
    const int32_t word = find_choice(option->values, text);
    if (word < 0)
        return FAIL(STARCG_INVALID, "%s takes %s, not '%s'", option->name, option->values, text);
    *field = word;
    return STARCG_OK;
}

static starcg_status set_name(const struct option *option, const char *text, char *field)
{
    if (strlen(text) >= NAME_SIZE)
        return FAIL(STARCG_INVALID, "%s takes a name of up to %d bytes", option->name, NAME_SIZE - 1);
    snprintf(field, NAME_SIZE, "%s", text);
    return STARCG_OK;
}

/* A user's preconditioner hides a built-in one of its name, so that adding one here breaks no program. */
static starcg_status set_precond(struct option option, const char *text, starcg_options *options)
{
    char names[256 + MAX_PRECONDITIONERS * sizeof options->preconditioners->name];
    snprintf(names, sizeof names, "%s", option.values);
    for (int32_t i = 0; i < options->preconditioner_count; i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "|%s", options->preconditioners[i].name);
    option.values = names;
    TRY(set_choice(&option, text, &options->precond));
    for (int32_t i = 0; i < options->preconditioner_count; i++)
        if (strcmp(options->preconditioners[i].name, text) == 0)
            options->precond = PRECOND_USERS + i;
    options->precond_set = true;
    return STARCG_OK;
}

const struct operation *chosen_preconditioner(const starcg_options *options)
{
    return options->precond >= PRECOND_USERS ? &options->preconditioners[options->precond - PRECOND_USERS] : NULL;
}

bool option_keeps_setup(const char *name)
{
    return find_choice("rtol|atol|max-iter|iterations", name) >= 0;
}

starcg_status starcg_options_set(starcg_options *options, const char *name, const char *value)
{
    REQUIRE(options && name && value);
    char known[1024] = "";
    for (const struct option *option = table; option < table + OPTIONS; option++) {
        append_item(known, sizeof known, option->name);
        if (strcmp(option->name, name) != 0)
            continue;
        void *const field = (char *)options + option->offset;
        switch (option->kind) {
        case OPTION_REAL: return set_real(option, value, field);
        case OPTION_COUNT: return set_count(option, value, field);
        case OPTION_CHOICE: return set_choice(option, value, field);
        case OPTION_NAME: return set_name(option, value, field);
        case OPTION_PRECOND: return set_precond(*option, value, options);
        case OPTION_PLUGIN: return load_plugin(value, options);
        case OPTION_SETTING: return settings_assign(&options->settings, value);
        }
    }
    return FAIL(STARCG_INVALID, "no option is named '%s'; the options are %s", name, known);
}

starcg_status starcg_options_create(starcg_options **options)
{
    REQUIRE(options);
    *options = allocate(1, sizeof **options);
    if (*options == NULL)
        return STARCG_NO_MEMORY;
    **options = options_or_defaults(NULL);
    return STARCG_OK;
}

void starcg_options_free(starcg_options *options)
{
    free(options);
}

const char *starcg_option_describe(int32_t index, const char **values, const char **help)
{
    if (index < 0 || index >= OPTIONS)
        return NULL;
    if (values != NULL)
        *values = table[index].values;
    if (help != NULL)
        *help = table[index].help;
    return table[index].name;
}
