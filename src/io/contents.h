/* The request that a format's reader gets, and the contents that it returns. */
#ifndef STARCG_IO_CONTENTS_H
#define STARCG_IO_CONTENTS_H

#include "io/entry_sink.h"
#include "solver/options.h"
#include "sparse/array.h"
#include "sparse/distribute.h"

enum { A_MATRIX = -1 };

struct request {
    const starcg_options *options;
    int64_t rows;            /* the length of the wanted vectors, or A_MATRIX */
    struct entry_sink *sink; /* takes a text file's entries as they are read; or NULL */
    struct share share;      /* the part to read of a PETSc or SciPy file */
};

/* Start from a zeroed struct, and free it after a failure too. */
struct contents {
    struct triplets entries;
    starcg_array *dense; /* if set, in place of the entries */
    starcg_array *rhs;   /* stored with the matrix, or NULL */
    bool pattern;
};

void contents_free(struct contents *contents);

/* Refuses a file that declares far more rows or vector `elements` than it has entries. Empty rows and zeros cost memory
 * too, so a tiny file could otherwise exhaust it. */
starcg_status check_backed(const char *name, int64_t elements, int64_t entries);

/* Moves the values of `entries` into the dense array. They are row-major if `by_rows`, else column-major. */
starcg_status contents_make_dense(struct contents *contents, bool by_rows);

/* Marks the contents as a pattern, and gives each entry the value 1. */
starcg_status contents_fill_pattern(struct contents *contents);

#endif
