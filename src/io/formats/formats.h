/* The file formats. Each `is_` function looks at the first HEAD_BYTES of an input. */
#ifndef STARCG_IO_FORMATS_FORMATS_H
#define STARCG_IO_FORMATS_FORMATS_H

#include "io/contents.h"
#include "io/input.h"

enum { HEAD_BYTES = 1 << 16 };

typedef starcg_status format_reader(struct input *input, struct request request, struct contents *contents);

bool is_matrix_market(struct span head);
bool is_harwell_boeing(struct span head);
bool is_petsc(struct span head);
bool is_npy(struct span head);

format_reader read_matrix_market, read_harwell_boeing, read_petsc, read_npy;

/* Reads text with no format header: triplets, or a dense table. */
format_reader read_plain;

typedef starcg_status array_writer(const char *path, const starcg_array *array);
typedef starcg_status matrix_writer(const char *path, const struct csr *matrix, const struct attachments *attachments);

/* The arguments of a matrix_writer, as the one pointer that write_output passes on. */
struct matrix_output {
    const struct csr *matrix;
    const struct attachments *attachments;
};

array_writer write_market_array, write_text_table, write_csv_table, write_npy, write_petsc_vectors;
matrix_writer write_market_matrix, write_petsc_matrix, write_npz;

#endif
