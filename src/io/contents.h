/* The request that a format's reader gets, and the contents that it returns. */
#ifndef STARCG_IO_CONTENTS_H
#define STARCG_IO_CONTENTS_H

#include "io/entry_sink.h"
#include "solver/options.h"
#include "sparse/array.h"
#include "sparse/distribute.h"

enum { A_MATRIX = -1 };

/* What vectors are for, which decides the variable that is taken from a file of several. */
enum purpose { FOR_RHS, FOR_GUESS, FOR_GEOMETRY, FOR_RESULT };

struct request {
    const starcg_options *options;
    int64_t rows;            /* the length of the wanted vectors, or A_MATRIX */
    struct entry_sink *sink; /* takes a text file's entries as they are read; or NULL */
    struct share share;      /* the part to read of a PETSc or SciPy file */
    enum purpose purpose;
    const starcg_array *unknowns; /* those of the matrix that the vectors go with, or NULL */
};

/* Start from a zeroed struct, and free it after a failure too. */
struct contents {
    struct triplets entries;
    starcg_array *dense; /* if set, in place of the entries */
    struct attachments attached;
};

void contents_free(struct contents *contents);

/* Refuses a file that declares far more rows or vector `elements` than it has entries. Empty rows and zeros cost memory
 * too, so a tiny file could otherwise exhaust it. */
starcg_status check_backed(const char *name, int64_t elements, int64_t entries);

/* Moves the values of `entries` into a dense array. They are row-major if `by_rows`, else column-major. */
starcg_status make_dense(struct triplets *entries, bool by_rows, starcg_array **dense);

static inline starcg_status contents_make_dense(struct contents *contents, bool by_rows)
{
    return make_dense(&contents->entries, by_rows, &contents->dense);
}

/* Appends an entry to triplets that start zeroed. They turn complex with the first entry that is. */
starcg_status append_entry(struct triplets *entries, int64_t row, int64_t column, starcg_scalar value, bool is_complex);

/* Marks the contents as a pattern, and gives each entry the value 1. */
starcg_status contents_fill_pattern(struct contents *contents);

#endif
