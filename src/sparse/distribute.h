/* A matrix whose rows are spread over ranks. */
#ifndef STARCG_SPARSE_DISTRIBUTE_H
#define STARCG_SPARSE_DISTRIBUTE_H

#include "sparse/matrix.h"

/* A rank's turn when rows are dealt out evenly. */
struct share {
    int32_t index, count;
    int32_t node_size; /* the rows that belong together, or 1 */
};

static const struct share WHOLE = {0, 1, 1};

/* It begins where a subtree of the sums does, and where a node of any usual size does. */
struct range share_of_rows(struct share share, int64_t rows);

/* Makes a matrix of the rank's own rows, whose columns are numbered over all ranks, the rank's part of the whole. */
starcg_status distribute_rows(starcg_ranks *ranks, starcg_matrix *matrix);

/* The same for one whose columns are the window's places. If it has a row for each of those too, it loses the ghosts'
 * entries. It takes the window over, and holds its ranks. */
starcg_status distribute_with_map(struct index_map *map, starcg_matrix *matrix);

/* A vector with an element for each column, from the ranks' own parts. Unless it is `own` itself, free it. */
starcg_status ghosted_vector(const struct index_map *map, starcg_type type, const void *own, void **whole);

/* The rank's own rows and columns as a matrix by itself, or another hold on a whole one. */
starcg_status own_square(starcg_matrix *matrix, starcg_matrix **square);

/* Ends a public call that makes a matrix, which is freed unless all ranks have succeeded. */
starcg_status conclude_matrix(const starcg_ranks *ranks, starcg_status status, starcg_matrix **matrix);

#endif
