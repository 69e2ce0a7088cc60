#include "cli/outputs.h"

#include <sys/stat.h>

#include "base/output_paths.h"
#include "cli/interrupt.h"
#include "cli/launch.h"

/* A path on the command line, and the argument that gave it. */
struct use {
    const char *role, *path;
};

enum { OUTPUTS = 10, SOLUTION = 0, PART_DIGITS = 5 };

struct outputs {
    struct use uses[OUTPUTS];
};

/* An absent output has a null path. */
static struct outputs list_outputs(const struct arguments *arguments)
{
    const char *const *const flags = arguments->flags;
    return (struct outputs){{[SOLUTION] = {"-o", flags[FLAG_OUTPUT]},
                             {"--unknowns", flags[FLAG_UNKNOWNS]},
                             {"--history", flags[FLAG_HISTORY]},
                             {"--plot", flags[FLAG_PLOT]},
                             {"--trace", flags[FLAG_TRACE]},
                             {"--graph", flags[FLAG_GRAPH]},
                             {"--plot", flags[FLAG_PATTERN]},
                             {"OUT", arguments->output},
                             {"--rhs", flags[FLAG_RHS_OUTPUT]},
                             {"--coordinates", flags[FLAG_COORDINATES_OUTPUT]}}};
}

/* What two paths to one file have in common: its inode or, if it does not exist yet, its folder's and its name. */
struct identity {
    bool known;
    struct stat inode;
    char name[PATH_MAX];
};

/* `stream` is the descriptor that "-" stands for. */
static void identify(const char *path, int stream, struct identity *identity)
{
    char target[PATH_MAX];
    identity->name[0] = '\0';
    identity->known = (is_standard_stream(path) ? fstat(stream, &identity->inode) : stat(path, &identity->inode)) == 0;
    if (identity->known || stream == STDIN_FILENO || !output_target(path, target))
        return;
    snprintf(identity->name, sizeof identity->name, "%s", target + folder_length(target));
    target[folder_length(target)] = '\0';
    identity->known = stat(*target != '\0' ? target : ".", &identity->inode) == 0;
}

/* A terminal or /dev/null may serve any number of uses, and a socket may be both read and written. */
static bool is_same_file(const char *output, const char *other, int others_stream)
{
    struct identity a, b;
    identify(output, STDOUT_FILENO, &a);
    identify(other, others_stream, &b);
    return a.known && b.known && a.inode.st_dev == b.inode.st_dev && a.inode.st_ino == b.inode.st_ino &&
           strcmp(a.name, b.name) == 0 && !S_ISCHR(a.inode.st_mode) &&
           !(S_ISSOCK(a.inode.st_mode) && others_stream == STDIN_FILENO);
}

static bool takes_standard_output(const char *output)
{
    return is_standard_stream(output) || is_same_file(output, "-", STDOUT_FILENO);
}

/* Whether the output is one of the files NAME.00000, NAME.00001, ... of an input given as NAME or as one of them. */
static bool is_part_of(const char *output, const char *input)
{
    const char *const dot = strrchr(input, '.');
    const bool numbered = dot != NULL && strlen(dot + 1) == PART_DIGITS && strspn(dot + 1, "0123456789") == PART_DIGITS;
    char part[PATH_MAX];
    for (int32_t i = 0;
         snprintf(part, sizeof part, "%.*s.%0*d", (int)(numbered ? (size_t)(dot - input) : strlen(input)), input,
                  PART_DIGITS, i) < (int)sizeof part &&
         access(part, F_OK) == 0;
         i++)
        if (is_same_file(output, part, STDIN_FILENO))
            return true;
    return false;
}

static enum exit_code check_against_input(struct use output, struct use input)
{
    if (input.path == NULL ||
        !(is_same_file(output.path, input.path, STDIN_FILENO) || is_part_of(output.path, input.path)))
        return EXIT_SOLVED;
    return complain(EXIT_BAD_INPUT, "%s %s would overwrite the input %s %s; give it another file", output.role,
                    output.path, input.role, input.path);
}

static bool names_a_file(const char *rhs)
{
    return rhs != NULL && strcmp(rhs, "ones") != 0 && strcmp(rhs, "manufactured") != 0;
}

static enum exit_code check_against_inputs(const struct arguments *arguments, struct use output, bool is_solution)
{
    const char *const *const flags = arguments->flags, *const second = flags[FLAG_PRECONDITIONING];
    const struct use inputs[] = {
        {"MATRIX", is_file_source(arguments->matrix) ? arguments->matrix : NULL},
        {"-b", names_a_file(flags[FLAG_RHS]) ? flags[FLAG_RHS] : NULL},
        {"-x", is_solution ? NULL : flags[FLAG_GUESS]},
        {"--coordinates", flags[FLAG_COORDINATES]},
        {"--near-nullspace", flags[FLAG_NULLSPACE]},
        {"--preconditioning-matrix", second != NULL && is_file_source(second) ? second : NULL}};
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++)
        STEP(check_against_input(output, inputs[i]));
    for (const struct given *given = arguments->given; given < arguments->given + arguments->given_count; given++)
        if (strcmp(given->name, "plugin") == 0)
            STEP(check_against_input(output, (struct use){"--plugin", given->value}));
    return EXIT_SOLVED;
}

static enum exit_code check_pair(struct use first, struct use second)
{
    if (first.path == NULL || !(is_same_file(first.path, second.path, STDOUT_FILENO) ||
                                (is_standard_stream(first.path) && is_standard_stream(second.path))))
        return EXIT_SOLVED;
    return complain(EXIT_BAD_INPUT, "%s %s and %s %s are the same file; give each output its own", first.role,
                    first.path, second.role, second.path);
}

enum exit_code check_outputs(const struct arguments *arguments)
{
    const struct outputs outputs = list_outputs(arguments);
    for (int32_t i = 0; i < OUTPUTS && is_first_rank(); i++) {
        const struct use output = outputs.uses[i];
        if (output.path == NULL)
            continue;
        if (arguments->flags[FLAG_JSON] != NULL && takes_standard_output(output.path))
            return complain(EXIT_BAD_INPUT, "%s %s and --json both need standard output; give %s another file",
                            output.role, output.path, output.role);
        STEP(check_against_inputs(arguments, output, i == SOLUTION));
        for (int32_t earlier = 0; earlier < i; earlier++)
            STEP(check_pair(outputs.uses[earlier], output));
        clean_up_on_signals(output.path);
        STEP(check(starcg_check_output(output.path)));
    }
    return EXIT_SOLVED;
}

bool replaces_guess(const struct arguments *arguments)
{
    const char *const output = arguments->flags[FLAG_OUTPUT], *const guess = arguments->flags[FLAG_GUESS];
    return output != NULL && guess != NULL && is_same_file(output, guess, STDIN_FILENO);
}

void make_way_for_report(const struct arguments *arguments)
{
    const struct outputs outputs = list_outputs(arguments);
    for (int32_t i = 0; i < OUTPUTS; i++)
        if (outputs.uses[i].path != NULL && takes_standard_output(outputs.uses[i].path))
            dup2(STDERR_FILENO, STDOUT_FILENO);
}
