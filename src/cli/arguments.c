/* Parses a command's options, and prints its help, from the same tables. */
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"

enum { MAX_OPTIONS = 64, FIRST_CODE = 256 };

struct known {
    const char *name;
    const char *values; /* NULL if it takes none */
    const char *help;
    enum flag flag; /* FLAGS for one of the library's */
    char letter;
};

static const struct known own_options[FLAGS] = {
    {"rhs", "FILE|ones|manufactured", "right-hand sides (those in MATRIX, else manufactured from a known x)", FLAG_RHS,
     'b'},
    {"guess", "FILE", "starting vector (zero)", FLAG_GUESS, 'x'},
    {"output", "FILE", "the solution: Matrix Market, or .txt, .csv, .npy, .mat or .petsc", FLAG_OUTPUT, 'o'},
    {"unknowns", "FILE", "for Abaqus: write the node and the degree of freedom of each row", FLAG_UNKNOWNS, 0},
    {"history", "FILE.csv", "the residual of each iteration", FLAG_HISTORY, 0},
    {"plot", "FILE.svg", "draw those residuals", FLAG_PLOT, 0},
    {"trace", "FILE.json", "who ran which task and when, for Perfetto", FLAG_TRACE, 0},
    {"graph", "FILE.dot", "one iteration's tasks and their dependencies, for Graphviz", FLAG_GRAPH, 0},
    {"plot", "FILE.svg", "draw where the entries are", FLAG_PATTERN, 0},
    {"coordinates", "FILE", "for amg: a row for each node, from which it makes the rigid-body modes", FLAG_COORDINATES,
     0},
    {"near-nullspace", "FILE", "for amg: columns that the matrix nearly annuls", FLAG_NULLSPACE, 0},
    {"preconditioning-matrix", "MATRIX", "build the preconditioner from this definite matrix instead",
     FLAG_PRECONDITIONING, 0},
    {"repeat", "K", "solve K times on one setup (1)", FLAG_REPEAT, 0},
    {"budget", "SECONDS", "for all trials, once the matrix is read (30)", FLAG_BUDGET, 0},
    {"rhs", "FILE", "also write the right-hand sides that MATRIX holds", FLAG_RHS_OUTPUT, 0},
    {"coordinates", "FILE", "also write the coordinates of gen:elasticity's nodes", FLAG_COORDINATES_OUTPUT, 0},
    {"json", NULL, "report as JSON", FLAG_JSON, 0},
    {"quiet", NULL, "report only failure", FLAG_QUIET, 0},
    {"verbose", NULL, "also show the reasons, the levels, the workers and StarPU's messages", FLAG_VERBOSE, 0},
    {"mpi", "auto|on|off", "work as one of several ranks (auto: under mpirun or srun)", FLAG_MPI, 0},
    {"help", NULL, "show this", FLAG_HELP, 'h'},
};

struct table {
    struct known options[MAX_OPTIONS];
    int32_t count;
};

static bool is_about_files(const char *option)
{
    return strcmp(option, "format") == 0 || strcmp(option, "triangle") == 0 || strcmp(option, "index-base") == 0 ||
           strcmp(option, "decimal") == 0 || strcmp(option, "variable") == 0 || strcmp(option, "rhs-variable") == 0;
}

static void list_options(const struct command *command, struct table *table)
{
    table->count = 0;
    for (enum flag flag = 0; flag < FLAGS; flag++) {
        struct known library = {.flag = FLAGS};
        for (int32_t i = 0; flag == FLAG_JSON && command->operands[0] != NULL &&
                            (library.name = starcg_option_describe(i, &library.values, &library.help)) != NULL;
             i++) {
            library.values = strcmp(library.values, "off|on") == 0 ? NULL : library.values;
            if (command->takes_solver_options || is_about_files(library.name))
                table->options[table->count++] = library;
        }
        if (command->flags >> flag & 1)
            table->options[table->count++] = own_options[flag];
    }
}

void print_command_help(const struct command *command)
{
    struct table table;
    list_options(command, &table);
    printf("usage: starcg %s", command->name);
    for (int32_t i = 0; i < 2 && command->operands[i] != NULL; i++)
        printf(" %s", command->operands[i]);
    printf(" [options]\n\n%s.\n\n", command->summary);
    if (command->operands[0] != NULL)
        puts("MATRIX is a file (Matrix Market, Harwell-Boeing, triplets, a table, or what MATLAB, Octave, SciPy,\n"
             "PETSc, hypre, AmgX, Abaqus, FreeFEM, MFEM or deal.II export, also compressed),\n"
             "- for standard input, or gen:NAME:N with one of poisson5, poisson7, poisson27, diffusion7, elasticity\n"
             "and mesh; solve also takes the matrix-free grid:N, and a plug-in's op:NAME.\n");
    for (const struct known *option = table.options; option < table.options + table.count; option++) {
        char form[96];
        snprintf(form, sizeof form, "%c%c%c --%s %s", option->letter ? '-' : ' ', option->letter ? option->letter : ' ',
                 option->letter ? ',' : ' ', option->name, option->values ? option->values : "");
        printf(strlen(form) > 34 ? "  %s\n%37s%s\n" : "  %-34s %s%s\n", form, "", option->help);
    }
    printf("\nexamples:\n%s", command->examples);
}

const char *given_value(const struct arguments *arguments, const char *name)
{
    const char *value = NULL;
    for (const struct given *given = arguments->given; given < arguments->given + arguments->given_count; given++)
        value = strcmp(given->name, name) == 0 ? given->value : value;
    return value;
}

static enum exit_code refuse_option(const struct command *command, const struct table *table, const char *word)
{
    char names[1024] = "";
    for (int32_t i = 0; i < table->count; i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s--%s", i > 0 ? ", " : "",
                 table->options[i].name);
    return complain(EXIT_BAD_INPUT, "%s has no option '%s'; its options are %s", command->name, word, names);
}

/* The option that `word` spells in full, or NULL. getopt_long would also take an abbreviation, which a later option
 * could make ambiguous. */
static const struct known *spelt_by(const struct table *table, const char *word, int letter)
{
    const bool is_long = strncmp(word, "--", 2) == 0;
    for (const struct known *option = table->options; option < table->options + table->count; option++)
        if (is_long ? strlen(option->name) == strcspn(word + 2, "=") &&
                          strncmp(word + 2, option->name, strlen(option->name)) == 0
                    : option->letter != 0 && option->letter == letter)
            return option;
    return NULL;
}

static enum exit_code take_operand(const struct command *command, const char *word, struct arguments *arguments)
{
    if (arguments->output != NULL || command->operands[arguments->matrix != NULL] == NULL)
        return complain(EXIT_BAD_INPUT, "%s does not expect '%s'%s", command->name, word,
                        command->flags >> FLAG_RHS & 1 ? "; a right-hand side is given with -b" : "");
    *(arguments->matrix == NULL ? &arguments->matrix : &arguments->output) = word;
    return EXIT_SOLVED;
}

static enum exit_code set_option(starcg_options *options, const char *name, const char *value)
{
    return starcg_options_set(options, name, value) == STARCG_OK
               ? EXIT_SOLVED
               : complain(EXIT_BAD_INPUT, "--%s", starcg_last_error());
}

static enum exit_code take_option(const struct known *option, int code, struct arguments *arguments)
{
    if (code == ':' || code == '?')
        return complain(EXIT_BAD_INPUT, "--%s takes %s", option->name, option->values ? option->values : "no value");
    if (option->flag == FLAG_MPI && strcmp(optarg, "auto") != 0 && strcmp(optarg, "on") != 0 &&
        strcmp(optarg, "off") != 0)
        return complain(EXIT_BAD_INPUT, "--mpi takes %s, not '%s'", option->values, optarg);
    if (option->flag == FLAGS || option->flag == FLAG_RHS || option->flag == FLAG_COORDINATES ||
        option->flag == FLAG_NULLSPACE || option->flag == FLAG_PRECONDITIONING) {
        if (arguments->given_count == MAX_GIVEN)
            return complain(EXIT_BAD_INPUT, "expected up to %d options, found more", MAX_GIVEN);
        arguments->given[arguments->given_count++] = (struct given){option->name, option->values ? optarg : NULL};
    }
    if (option->flag != FLAGS)
        arguments->flags[option->flag] = option->values ? optarg : "";
    else if (strcmp(option->name, "precond") == 0)
        arguments->precond = optarg;
    else if (strcmp(option->name, "plugin-option") != 0)
        return set_option(arguments->options, option->name, option->values ? optarg : "on");
    return EXIT_SOLVED;
}

/* These come last, since a plug-in further on may bring their names. */
static enum exit_code set_plugin_choices(const struct arguments *arguments)
{
    for (const struct given *given = arguments->given; given < arguments->given + arguments->given_count; given++)
        if (strcmp(given->name, "plugin-option") == 0 &&
            starcg_options_set(arguments->options, given->name, given->value) != STARCG_OK)
            return complain(EXIT_BAD_INPUT, "--plugin-option: %s", starcg_last_error());
    return arguments->precond != NULL ? set_option(arguments->options, "precond", arguments->precond) : EXIT_SOLVED;
}

enum exit_code parse_arguments(const struct command *command, int argc, char **argv, struct arguments *arguments)
{
    struct table table;
    struct option longs[MAX_OPTIONS + 1] = {{0}};
    char letters[2 * FLAGS + 3] = "-:"; /* operands in place, and no messages */
    list_options(command, &table);
    for (int32_t i = 0; i < table.count; i++) {
        const struct known *const option = &table.options[i];
        longs[i] =
            (struct option){option->name, option->values ? required_argument : no_argument, NULL, FIRST_CODE + i};
        if (option->letter != 0)
            snprintf(letters + strlen(letters), 3, "%c%s", option->letter, option->values ? ":" : "");
    }
    for (int at = 1, code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1; at = optind) {
        const struct known *const option = spelt_by(&table, argv[at], code == ':' || code == '?' ? optopt : code);
        if (code == 1)
            STEP(take_operand(command, optarg, arguments));
        else
            STEP(option != NULL ? take_option(option, code, arguments) : refuse_option(command, &table, argv[at]));
    }
    for (; optind < argc; optind++)
        STEP(take_operand(command, argv[optind], arguments));
    STEP(set_plugin_choices(arguments));
    const char *const missing = arguments->output == NULL ? command->operands[arguments->matrix != NULL] : NULL;
    if (missing != NULL && arguments->flags[FLAG_HELP] == NULL)
        return complain(EXIT_BAD_INPUT, "%s needs %s; see starcg %s --help", command->name, missing, command->name);
    return EXIT_SOLVED;
}
