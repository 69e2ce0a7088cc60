/* The file formats. Each `is_` function looks at the first HEAD_BYTES of an input. */
#ifndef STARCG_IO_FORMATS_FORMATS_H
#define STARCG_IO_FORMATS_FORMATS_H

#include "io/contents.h"
#include "io/input.h"

enum { HEAD_BYTES = 1 << 16 };

static inline starcg_status peek_head(struct input *input, struct span *head)
{
    const starcg_status status = input_peek(input, HEAD_BYTES, head);
    if (status == STARCG_OK)
        head->end = head->at + min64(span_length(*head), HEAD_BYTES);
    return status;
}

typedef starcg_status format_reader(struct input *input, struct request request, struct contents *contents);

/* For a format that names itself. */
typedef bool signature_test(struct span head);

/* For one that is known by the shape of its lines, where the file's name and what is asked for matter too. */
typedef bool shape_test(const struct input *input, struct span head, struct request request);

signature_test is_amgx_binary, is_freefem, is_harwell_boeing, is_mat, is_matrix_market, is_mfem_rows, is_mfem_triplets,
    is_npy, is_octave, is_petsc, is_petsc_text;
shape_test is_abaqus, is_abaqus_loads, is_dealii, is_hypre;

format_reader read_abaqus, read_abaqus_loads, read_amgx_binary, read_dealii, read_freefem, read_harwell_boeing,
    read_hypre, read_mat, read_matrix_market, read_mfem_rows, read_mfem_triplets, read_npy, read_octave, read_petsc,
    read_petsc_text;

/* Reads text with no format header: triplets, or a dense table. */
format_reader read_plain;

/* Each fills `entries` if a real table is the arrays of a sparse matrix in that program's layout, and else leaves them.
 */
starcg_status unpack_mfem_csr(const starcg_array *table, struct triplets *entries);
starcg_status unpack_dealii_arrays(const starcg_array *table, struct triplets *entries);

typedef starcg_status array_writer(const char *path, const starcg_array *array);
typedef starcg_status matrix_writer(const char *path, const struct csr *matrix, const struct attachments *attachments);

/* The arguments of a matrix_writer, as the one pointer that write_output passes on. */
struct matrix_output {
    const struct csr *matrix;
    const struct attachments *attachments;
};

array_writer write_market_array, write_text_table, write_csv_table, write_mat_array, write_npy, write_petsc_vectors;
matrix_writer write_market_matrix, write_mat_matrix, write_petsc_matrix, write_npz;

#endif
