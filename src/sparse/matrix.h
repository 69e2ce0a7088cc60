/* The public starcg_matrix: a reference-counted handle on a CSR matrix and what goes with it. */
#ifndef STARCG_SPARSE_MATRIX_H
#define STARCG_SPARSE_MATRIX_H

#include <stdatomic.h>

#include "comm/index_map.h"
#include "sparse/assembly_record.h"
#include "sparse/attachments.h"
#include "sparse/csr.h"

/* How the rows are distributed over the ranks. Rows and columns of the CSR matrix are the map's local indices, and the
 * ghost rows are empty. In a process alone, the map is the identity on the rows. */
struct distribution {
    struct index_map map;  /* holds a reference to its ranks */
    int64_t total_entries; /* over all ranks */
    bool collective;       /* made through starcg/ranks.h, on any number of ranks */
};

struct gpu_rows;
struct matrix_free;

struct starcg_matrix {
    _Atomic int32_t holders;
    struct csr csr; /* only the sizes, if the matrix is matrix-free */

    /* A matrix that was given on a GPU stays there. Its csr has the row starts, and no entries until matrix_fetch. */
    struct gpu_rows *on_gpu; /* or NULL */
    atomic_bool is_only_on_gpu;

    struct distribution distribution;
    struct assembly_record assembly;
    struct attachments attachments;

    struct matrix_free *matrix_free; /* or NULL */
    void (*free_matrix_free)(struct matrix_free *own);

    /* If set, this matrix owns only its values: starts, columns, distribution and assembly record are that one's. */
    starcg_matrix *pattern_owner;
    bool has_own_entries; /* it owns starts and columns too, and the assembly record does not apply */
};

/* A handle on a matrix of this process alone. It takes the arrays over, even on failure. */
starcg_status matrix_create(struct csr csr, starcg_matrix **matrix);

/* A handle that shares all but the values, which are not yet set, and the attachments, which it lacks. */
starcg_status matrix_share_pattern(starcg_matrix *matrix, starcg_matrix **copy);

/* The same with other entries in the same rows and columns. It takes the arrays over, even on failure. */
starcg_status matrix_with_entries(starcg_matrix *matrix, struct csr csr, starcg_matrix **copy);

/* Takes a reference, which starcg_matrix_free drops. */
starcg_matrix *matrix_hold(starcg_matrix *matrix);

/* Lets the host read the columns and the values. Call it before that, wherever a matrix may have been given on a GPU.
 */
starcg_status matrix_fetch(const starcg_matrix *matrix);

/* Refuses a matrix-free one. */
starcg_status matrix_check_stored(const starcg_matrix *matrix);

/* Also refuses one from starcg/ranks.h. It does so on one rank too, so that a program behaves alike on any number. It
 * fetches the entries. */
starcg_status matrix_check_whole(const starcg_matrix *matrix);

static inline const struct index_map *map_of(const starcg_matrix *matrix)
{
    return &matrix->distribution.map;
}

/* The local indices of the owned rows. */
static inline struct range own_range(const starcg_matrix *matrix)
{
    return (struct range){map_of(matrix)->below, map_of(matrix)->below + map_of(matrix)->own};
}

static inline int64_t own_rows(const starcg_matrix *matrix)
{
    return map_of(matrix)->own;
}

static inline int64_t total_rows(const starcg_matrix *matrix)
{
    return global_size(map_of(matrix));
}

#endif
