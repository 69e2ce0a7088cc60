/* The interface of the module that wraps CHOLMOD (Chen, Davis, Hager and Rajamanickam, 2008). CHOLMOD's supernodal part
 * is under the GPL, so only the module links it, and the library loads the module at run time. */
#ifndef STARCG_PRECOND_CHOLESKY_MODULE_H
#define STARCG_PRECOND_CHOLESKY_MODULE_H

#include "kernel/supernodal.h"

/* The name of the module's one table. Its number changes with any change to this file or to struct supernodes. */
#define CHOLESKY_MODULE_SYMBOL "starcg_cholesky_module_1"

/* The upper triangle of a Hermitian matrix, in compressed columns with ascending rows. */
struct upper_triangle {
    int64_t size;
    int32_t parts; /* doubles in a value */
    int64_t *starts, *rows;
    double *values; /* NULL for a pattern */
};

/* The entries of L, and the sum of its squared column counts, which is about the real operations of a real matrix. */
struct fill {
    double entries, operations;
};

enum fill_ordering { MINIMUM_DEGREE, NESTED_DISSECTION };

enum module_status { MODULE_OK, MODULE_NO_MEMORY, MODULE_NOT_DEFINITE, MODULE_FAILED };

/* A symbolic analysis, and the values once there are any. */
struct module_factor;

struct cholesky_module {
    /* Whether the BLAS is one that is known to be optimised. */
    bool (*has_fast_blas)(void);

    /* Sets order[i] to the row that is eliminated at step i. Nested dissection fails if CHOLMOD lacks METIS. */
    enum module_status (*order)(const struct upper_triangle *pattern, enum fill_ordering method, int64_t *order,
                                struct fill *fill);

    /* Also gives the bytes that factoring will add. Free the factor after a failure too. */
    enum module_status (*analyse)(const struct upper_triangle *pattern, const int64_t *order,
                                  struct module_factor **factor, struct fill *fill, double *bytes);

    /* Factors matrix + shift I, on so many threads. The arrays in `result` are the factor's, and last until its next
     * use; `result` gets no weights. */
    enum module_status (*factor)(struct module_factor *factor, const struct upper_triangle *matrix, double shift,
                                 int32_t threads, struct supernodal_factor *result);

    /* NULL is allowed. */
    void (*free)(struct module_factor *factor);
};

#endif
