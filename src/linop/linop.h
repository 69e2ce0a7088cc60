/* The one interface to a linear operator. The stored matrix, a user's operation, the grid operator, every
 * preconditioner and each level of multigrid have it. */
#ifndef STARCG_LINOP_LINOP_H
#define STARCG_LINOP_LINOP_H

#include "base/settings.h"
#include "blocks/halo.h"
#include "blocks/reduction.h"
#include "linop/operation.h"
#include "sparse/survey.h"

/* What multigrid is told about the problem, in the caller's numbering. */
struct geometry {
    int32_t node_size;                                /* unknowns to a node */
    const starcg_array *coordinates, *near_nullspace; /* or NULL */

    /* geometry_check finds the rest. */
    int32_t dimensions;  /* of the coordinates, without a last column of zeros in a plane model */
    int32_t padded_size; /* the unknowns of a whole node, if nodes are not `node_size` consecutive rows; else 0 */
    bool by_unknown;     /* with that: all first unknowns come first, and so on; else single unknowns were removed */
    bool detected;       /* the sizes come from the matrix, and not from the caller */
};

struct amg_options;
struct linop;

/* What an operator is set up from. The pointers last until its next setup, except for `matrix` and `on_gpu`. */
struct linop_source {
    starcg_matrix *matrix;           /* in the solver's numbering */
    const struct gpu_rows *on_gpu;   /* its rows on the first block's GPU, or NULL */
    const struct diagonal *diagonal; /* in the caller's */
    double scale;                    /* the solver works with the matrix times this */
    struct vector_layout layout;
    const struct operation *operation; /* for a user's operator or preconditioner */
    const struct settings *settings;
    bool consumed; /* nothing reads the matrix's entries after this setup */

    /* The rest is for a preconditioner. */
    struct linop *product;         /* by the scaled matrix; NULL if it comes later, through bind */
    block_vector inverse_diagonal; /* of the scaled matrix, if the solver has made it; else NULL */
    struct geometry geometry;
    const struct amg_options *amg;
    int32_t degree;     /* of a polynomial; 0 to choose one */
    int32_t gpu_worker; /* whose GPU may do the setup; negative for none */
    double gpu_room;    /* in bytes */
};

/* The worker that makes the operator's data from `on_gpu`, or negative if the host has to. */
static inline int32_t packing_worker(const struct linop_source *source)
{
    return source->on_gpu != NULL && source->layout.partition->blocks == 1
               ? builder_gpu_worker(source->layout.builder, 0)
               : -1;
}

/* Of out = op(in). */
struct operands {
    block_vector in, out;
    starpu_data_handle_t scalars; /* their stop mask says which columns may be skipped; NULL for none */
    bool improve;                 /* for a level of multigrid: out holds a guess */

    /* These are only for an operator with a `stored` matrix. */
    block_vector ghosts;      /* of `in`, if the caller keeps them; else the operator exchanges the halo */
    struct partial_sums sums; /* get Re in'out */
};

/* Setup and reserve are called with the builder waited for, and on all ranks. A null function has nothing to do. */
struct linop_functions {
    size_t size; /* of the struct that begins with the linop; it starts zeroed */

    /* Builds whatever the operator lacks. */
    starcg_status (*setup)(struct linop *op, const struct linop_source *source);

    /* Makes work vectors in op->vectors, for op->layout. */
    starcg_status (*reserve)(struct linop *op);

    /* Adds steps, and waits for nothing. A failure goes to the builder. */
    void (*apply)(struct linop *op, const struct operands *operands);

    /* Prepares for a setup with new values: frees all that `keep` does not name, so that the old and the new are never
     * held together. With STARCG_KEEP_NOTHING it frees all, also after a setup that failed. */
    void (*update)(struct linop *op, starcg_keep keep);

    /* Follows each setup of a built-in preconditioner, once the stored matrix that it inverts is set up too. */
    starcg_status (*bind)(struct linop *op, const struct linop *product);
};

enum { MAX_LEVELS = 20 };

/* What its setup has found, for the solver and the report. */
struct linop_facts {
    bool pointwise; /* it is diagonal, and so costs less than a reduction */
    bool weighted;  /* and not the identity */
    bool singular;  /* the matrix is */
    double
        factor; /* times this, a preconditioner approximates the inverse of the caller's matrix, or of its negative */
    int32_t level_count;
    struct {
        int64_t rows, entries; /* of all ranks */
    } levels[MAX_LEVELS];
    const double *block_bytes; /* of each block's packed data, if they can far exceed the estimate; else NULL */
    char note[200];            /* a few words on how it was built */
};

struct stored_operator;

struct linop {
    const struct linop_functions *does;
    struct vector_layout layout; /* of its result */
    struct pool vectors;
    struct linop_facts facts;
    struct stored_operator *stored; /* itself, if it is a stored matrix; else NULL */
};

/* Makes *op if it is NULL, and sets it up. Free it after a failure too. */
starcg_status linop_setup(const struct linop_functions *does, const struct linop_source *source, struct linop **op);

starcg_status linop_bind(struct linop *op, const struct linop *product);

/* Makes its work vectors anew, for so many columns. NULL is allowed, here and below. */
starcg_status linop_reserve(struct linop *op, int32_t columns);

/* The builder must have forgotten its batches. */
void linop_update(struct linop *op, starcg_keep keep);

/* Likewise. It sets *op to NULL. */
void linop_free(struct linop **op);

static inline void linop_apply(struct linop *op, const struct operands *operands)
{
    op->does->apply(op, operands);
}

#endif
