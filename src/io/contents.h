/* What the reader of a format is asked, and what it finds. */
#ifndef STARCG_IO_CONTENTS_H
#define STARCG_IO_CONTENTS_H

#include "io/entry_sink.h"
#include "solver/options.h"
#include "sparse/array.h"
#include "sparse/distribute.h"

enum { A_MATRIX = -1 };

struct request {
    const starcg_options *options;
    int64_t rows;            /* of the vectors that are wanted, or A_MATRIX */
    struct entry_sink *sink; /* for the entries of a text, or NULL */
    struct share share;      /* of the entries of a PETSc or SciPy file */
};

/* It starts zeroed, and is freed after a failure too. */
struct contents {
    struct triplets entries;
    starcg_array *dense; /* if set, in place of the entries */
    starcg_array *rhs;   /* stored with the matrix, or NULL */
    bool pattern;
};

void contents_free(struct contents *contents);

/* Empty rows and zeros cost memory too, so a file may claim only so many `elements` for the entries that it holds. */
starcg_status check_backed(const char *name, int64_t elements, int64_t entries);

/* Makes the values of `entries` the dense array, from either order. */
starcg_status contents_make_dense(struct contents *contents, bool by_rows);

/* Marks the contents as a pattern, and gives each entry the value 1. */
starcg_status contents_fill_pattern(struct contents *contents);

#endif
