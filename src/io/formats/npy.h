/* NumPy's arrays: a file of their own, or the members of an .npz. */
#ifndef STARCG_IO_FORMATS_NPY_H
#define STARCG_IO_FORMATS_NPY_H

#include "io/contents.h"
#include "io/formats/binary.h"
#include "io/input.h"

struct npy {
    struct binary numbers; /* a string has one unsigned number for each character */
    int64_t rows, cols;    /* 1 for an axis that the array lacks */
    int64_t depth;         /* the length of a third axis, which `cols` includes as a factor */
    bool by_rows, is_text;
};

/* Reads the whole input. The numbers point into the input's buffer. */
starcg_status parse_npy(struct input *input, struct npy *array);

/* The same, but keeps only a share of the rows or columns, in *kept, which the caller frees after a failure too. `rows`
 * and `cols` remain those of the whole array. */
starcg_status parse_npy_share(struct input *input, struct share share, bool of_columns, struct npy *array, char **kept);

/* The range that parse_npy_share keeps of an axis of this length. */
struct range npy_share(struct share share, int64_t length);

starcg_status npy_to_dense(const char *name, struct npy array, struct contents *contents);

enum { NPY_HEADER_SIZE = 128 };

/* Writes the header for a type such as "f8", in this machine's byte order, and a shape such as "3, 2", in column-major
 * order. */
void make_npy_header(char header[NPY_HEADER_SIZE], const char *type, const char *shape);

#endif
