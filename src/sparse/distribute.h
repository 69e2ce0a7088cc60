/* The distribution of a matrix's rows over ranks. */
#ifndef STARCG_SPARSE_DISTRIBUTE_H
#define STARCG_SPARSE_DISTRIBUTE_H

#include "sparse/matrix.h"

/* Part `index` of `count` in an even distribution of rows. */
struct share {
    int32_t index, count;
    int32_t node_size; /* rows of a mesh node, which stay together; or 1 */
};

static const struct share WHOLE = {0, 1, 1};

/* The rows of a share. They begin at a subtree of the summation tree (kernel/sums.h), so that sums are reproducible,
 * and at a node of `node_size` rows. They also begin at a multiple of 3 if that divides `rows`. */
struct range share_of_rows(struct share share, int64_t rows);

/* Collective. `matrix` holds this rank's rows with global column indices, and becomes its part of the distributed
 * matrix. */
starcg_status distribute_rows(starcg_ranks *ranks, starcg_matrix *matrix);

/* The same for a matrix whose columns are already the map's local indices. If it has ghost rows, they are emptied. The
 * matrix takes the map over, and a reference to its ranks. */
starcg_status distribute_with_map(struct index_map *map, starcg_matrix *matrix);

/* Collective. Extends the owned elements of a vector by its ghosts. Free *whole unless it is `own` itself. */
starcg_status ghosted_vector(const struct index_map *map, starcg_type type, const void *own, void **whole);

/* The diagonal block, of the owned rows and columns, as a local matrix. A matrix that is already local only gets
 * another reference. */
starcg_status own_square(starcg_matrix *matrix, starcg_matrix **square);

/* Ends a collective public call that makes a matrix. The matrix is freed unless all ranks have succeeded. */
starcg_status conclude_matrix(const starcg_ranks *ranks, starcg_status status, starcg_matrix **matrix);

#endif
