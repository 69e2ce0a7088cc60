/* The levels of algebraic multigrid. With one level and no direct solve, it is the Chebyshev preconditioner. */
#ifndef STARCG_PRECOND_AMG_HIERARCHY_H
#define STARCG_PRECOND_AMG_HIERARCHY_H

#include "linop/stored.h"
#include "precond/amg/coarsen.h"

struct level {
    int64_t rows, entries; /* of all ranks */
    struct partition partition;
    struct block_matrix a;
    struct block_matrix r, p;      /* to the next level and back; on a direct level, the inverse is p r */
    block_vector inverse_diagonal; /* the inverse diagonal; NULL if that is the same in all rows */
    double weight;                 /* what it is then; else 1 */
    double bound;                  /* on the eigenvalues of D^-1 A */
};

struct hierarchy {
    struct level levels[MAX_LEVELS];
    int32_t count;
    bool direct;   /* on the last level */
    bool singular; /* so it found that */
    bool built_on_gpu;
    int32_t modes;        /* the vectors of the near-nullspace */
    int32_t node_size;    /* of the first level, with the unknowns that were removed */
    bool recovered_modes; /* the rigid-body modes were found from the matrix */
    starcg_type type;
    block_vector narrowed;       /* the first level's values, if its matrix holds them in a higher precision */
    struct shared_matrix *first; /* holds the first level's matrix, which is the solver's */
    struct pool pool;
    struct aggregates aggregates[MAX_LEVELS];
};

/* On a zeroed hierarchy, or on one that was freed but for its aggregates. Free it after a failure too. */
starcg_status hierarchy_create(const struct linop_source *source, bool coarsened, struct hierarchy *hierarchy);

/* Completes it with the first level's matrix, which is the stored `product`. */
starcg_status hierarchy_bind(struct hierarchy *hierarchy, const struct linop *product);

/* Only once the builder has been waited for. */
void hierarchy_free(struct hierarchy *hierarchy, bool keep_aggregates);

#endif
