/* The command line. It reaches the library through the public headers alone. */
#ifndef STARCG_CLI_CLI_H
#define STARCG_CLI_CLI_H

#include <stdbool.h>
#include <stddef.h>

#include "starcg.h"

enum exit_code {
    EXIT_SOLVED = 0,
    EXIT_UNSOLVED = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_MACHINE = 3,
    EXIT_SIGNAL = 128 /* plus its number */
};

/* The options that the command line handles itself. */
enum flag {
    FLAG_RHS,
    FLAG_GUESS,
    FLAG_OUTPUT,
    FLAG_UNKNOWNS,
    FLAG_HISTORY,
    FLAG_PLOT,
    FLAG_TRACE,
    FLAG_GRAPH,
    FLAG_PATTERN,
    FLAG_COORDINATES,
    FLAG_NULLSPACE,
    FLAG_PRECONDITIONING,
    FLAG_REPEAT,
    FLAG_BUDGET,
    FLAG_RHS_OUTPUT,
    FLAG_COORDINATES_OUTPUT,
    FLAG_JSON,
    FLAG_QUIET,
    FLAG_VERBOSE,
    FLAG_MPI,
    FLAG_HELP,
    FLAGS
};

enum { MAX_GIVEN = 64 };

struct arguments {
    const char *matrix, *output; /* the operands */
    const char *flags[FLAGS];    /* each one's value; "" if it takes none; NULL if it was not given */
    const char *precond;         /* set last, since a plug-in further on may bring the name */
    starcg_options *options;
    struct given {
        const char *name, *value; /* NULL if it takes none */
    } given[MAX_GIVEN];           /* the options that shape a solve, to repeat them */
    int32_t given_count;
};

struct command {
    const char *name, *summary, *examples;
    const char *operands[2];   /* their names, or NULL */
    bool takes_solver_options; /* beside those about files, which go with any operand */
    uint32_t flags;            /* a bit for each that it takes */
    enum exit_code (*run)(const struct arguments *arguments);
};

/* Reads a command's words; argv[0] is its name. */
enum exit_code parse_arguments(const struct command *command, int argc, char **argv, struct arguments *arguments);

/* The last one given to an option of the library; else NULL. */
const char *given_value(const struct arguments *arguments, const char *name);

void print_command_help(const struct command *command);

/* Gives the solver the matrix of --preconditioning-matrix. */
enum exit_code load_preconditioning_matrix(const struct arguments *arguments, starcg_solver *solver);

/* Gives the solver the files of --coordinates and --near-nullspace. */
enum exit_code load_geometry(const struct arguments *arguments, const starcg_matrix *matrix, starcg_solver *solver);

enum exit_code run_solve(const struct arguments *arguments);
enum exit_code run_info(const struct arguments *arguments);
enum exit_code run_convert(const struct arguments *arguments);
enum exit_code run_tune(const struct arguments *arguments);
enum exit_code run_machine(const struct arguments *arguments);

/* Whether errors also go to standard output, as JSON. */
void report_errors_as_json(bool json);

/* From now on, an error goes to the buffer instead, unless that is NULL. */
void keep_errors_in(char *buffer, size_t size);

/* Prints the error, and gives the code back. */
enum exit_code complain(enum exit_code code, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* EXIT_SOLVED for STARCG_OK; else prints the library's message. */
enum exit_code check(starcg_status status);

/* Returns from the calling function unless the code is EXIT_SOLVED. */
#define STEP(call)                                                                                                     \
    do {                                                                                                               \
        const enum exit_code stepped = (call);                                                                         \
        if (stepped != EXIT_SOLVED)                                                                                    \
            return stepped;                                                                                            \
    } while (0)

/* One that can redraw a line. */
bool is_terminal(int descriptor);

enum colour { PLAIN, GOOD, BAD };

/* What switches to it; "" unless the stream is a terminal and NO_COLOR is unset. */
const char *colour_code(int descriptor, enum colour colour);

/* Answers to queries whose names are known to be good; NaN or "" otherwise. */
double matrix_number(const starcg_matrix *matrix, const char *name);
double solver_number(const starcg_solver *solver, const char *name, int64_t index);
double machine_number(const char *name);
const char *machine_text(const char *name, int32_t index);

#endif
