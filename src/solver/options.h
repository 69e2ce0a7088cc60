/* The options, as the library reads them. */
#ifndef STARCG_SOLVER_OPTIONS_H
#define STARCG_SOLVER_OPTIONS_H

#include <stdbool.h>

#include "base/settings.h"
#include "linop/operation.h"
#include "precond/amg/options.h"

/* The option precond holds 1 + a place in the registry, or PRECOND_USERS + one among the user's own. */
enum { PRECOND_AUTO, PRECOND_USERS = 64 };

/* Each enum follows the order of its option's words in options.c. */
enum stopping_choice { STOPPING_ERROR, STOPPING_SCALED, STOPPING_RESIDUAL };
enum precision_choice { PRECISION_DOUBLE, PRECISION_SINGLE };
enum format_choice {
    FORMAT_AUTO,
    FORMAT_TRIPLETS,
    FORMAT_SIZED_TRIPLETS,
    FORMAT_TABLE,
    FORMAT_PETSC_DOUBLE,
    FORMAT_PETSC_SINGLE,
    FORMAT_WRAPPED,
    FORMAT_ABAQUS
};
enum triangle_choice {
    TRIANGLE_AUTO,
    TRIANGLE_LOWER,
    TRIANGLE_UPPER,
    TRIANGLE_FULL,
    TRIANGLE_LOWER_SYMMETRIC,
    TRIANGLE_UPPER_SYMMETRIC
};
enum base_choice { BASE_AUTO, BASE_ZERO, BASE_ONE };
enum decimal_choice { DECIMAL_AUTO, DECIMAL_POINT, DECIMAL_COMMA };

/* A count option that was given a word instead holds -1 - (the word's place). */
enum { COUNT_AUTO = -1, BATCH_OFF = -2 };

enum { MAX_BATCH = 1024, MAX_DEGREE = 64, MAX_PRECONDITIONERS = 8, MAX_OPERATORS = 8, NAME_SIZE = 128 };

struct starcg_options {
    double rtol; /* negative until set, because the default depends on the precision */
    double atol;
    int64_t max_iterations, iterations, blocks, batch, node_size, degree, expected_solves;
    struct amg_options amg;
    int32_t method; /* a place among the Krylov methods, or the one after the last for auto */
    int32_t stopping, precond, precision, device, reorder, reproducible;
    int32_t format, triangle, index_base, decimal;
    char variable[NAME_SIZE], rhs_variable[NAME_SIZE], guess_variable[NAME_SIZE]; /* or empty */
    bool precond_set;
    int32_t preconditioner_count;
    struct operation preconditioners[MAX_PRECONDITIONERS];
    int32_t operator_count;
    struct matrix_maker {
        char name[48];
        starcg_matrix_maker *make;
        void *data;
    } operators[MAX_OPERATORS];
    struct settings settings;
};

/* A copy of the options, or the defaults for NULL. */
struct starcg_options options_or_defaults(const starcg_options *options);

/* Whether a solver's setup outlasts a change of this option. */
bool option_keeps_setup(const char *name);

/* The user's preconditioner that is selected, or NULL. */
const struct operation *chosen_preconditioner(const starcg_options *options);

#endif
