/* The b and x of `starcg solve`. */
#ifndef STARCG_CLI_VECTORS_H
#define STARCG_CLI_VECTORS_H

#include "cli/cli.h"

struct vectors {
    const char *rhs; /* a path, "stored", "ones" or "manufactured" */
    starcg_type type;
    int64_t first_row, rows, columns; /* the rank's own rows */
    starcg_array *b, *x, *guess;      /* of one type and size; the guess may be NULL */
};

/* Whether, without -b, the right-hand sides are to come from the matrix's file. */
bool expects_stored_rhs(const struct arguments *arguments, const starcg_matrix *matrix);

/* Writes the node and the degree of freedom of each row. */
enum exit_code write_unknowns(const starcg_matrix *matrix, const char *path);

/* Free them after a failure too. */
enum exit_code vectors_load(const struct arguments *arguments, const starcg_matrix *matrix, starcg_solver *solver,
                            struct vectors *vectors);

/* Solves from the guess, or from zero. */
starcg_status vectors_solve(const struct vectors *vectors, starcg_solver *solver);

/* |x - x*| / |x*| for a manufactured b, else NaN. */
enum exit_code vectors_error(const struct vectors *vectors, double *error);

void vectors_free(struct vectors *vectors);

#endif
