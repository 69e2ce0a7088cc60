/* Your own StarPU codelets as the solver's operator or preconditioner. docs/adding-a-codelet.md walks through one. */
#ifndef STARCG_CODELET_H
#define STARCG_CODELET_H

#include <starcg.h>
#include <starpu.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The solver, as your functions see it. It is valid from `setup` to `release`. */
typedef struct starcg_context starcg_context;

/* How an operation differs from a linear, Hermitian, positive definite map. Each narrows the methods that take it. */
enum {
    STARCG_INDEFINITE = 1,
    STARCG_COMPLEX_SYMMETRIC = 2, /* its own transpose, and not its conjugate transpose */
    STARCG_UNSYMMETRIC = 4,
    STARCG_VARYING = 8 /* a preconditioner that is not linear, or differs from one application to the next */
};

/* A map from one vector to another. A preconditioner approximates the inverse of A or, if A is negative definite, of
 * -A. Members that are left out are zero, which is a good default. */
typedef struct starcg_operation {
    size_t size; /* sizeof(starcg_operation) */
    const char *name;
    void *data; /* yours; it must outlive the solvers that use the operation */

    /* Optional. Called with StarPU running, once the rows are cut into blocks; may leave anything in *state. */
    starcg_status (*setup)(void *data, starcg_context *context, void **state);

    /* Adds the steps that compute `out` from `in`, which hold a StarPU vector for each block, or NULL for an empty one.
     * It may call starcg_add_step, the operations on whole vectors below, and those of starcg/operations.h; all take
     * effect in the order of the calls. It is called on the solving thread for each application, ahead of the work, so
     * it must not wait for or look at the vectors. */
    starcg_status (*apply)(void *data, void *state, starcg_context *context, const starpu_data_handle_t *in,
                           const starpu_data_handle_t *out);

    /* Optional. Called after `setup`, even one that failed, once all tasks have ended. */
    void (*release)(void *data, void *state);

    uint32_t types;       /* 1 << type for each starcg_type that it takes; 0 for STARCG_DOUBLE alone */
    uint32_t where;       /* STARPU_CPU, STARPU_CUDA or both, to guide the choice of device; 0 if unsaid */
    int64_t max_blocks;   /* 1 for whole vectors; 0 for any number */
    int64_t row_multiple; /* blocks start at multiples of this; above 1, x's last bits depend on the cut */
    uint64_t traits;      /* 0, or some of the flags above */

    /* In place of `apply`, for code that is no codelet, such as an interpreter's: computes `out` from `in` at once, on
     * the solving thread. Both are in host memory, and hold all of the rank's rows. The solver's workers wait
     * meanwhile. It may call other solvers. */
    starcg_status (*compute)(void *data, void *state, starcg_type type, const void *in, void *out);
} starcg_operation;

/* A matrix-free square matrix. Its diagonal, or a positive estimate of it, is optional; Jacobi needs one. */
STARCG_API starcg_status starcg_matrix_from_operation(const starcg_operation *operation, int64_t rows,
                                                      const double *diagonal, starcg_matrix **matrix);

/* Makes the operation's name a value of the option "precond", and selects it unless another has been set. */
STARCG_API starcg_status starcg_options_add_preconditioner(starcg_options *options, const starcg_operation *operation);

/* Makes a plug-in's matrix, usually with starcg_matrix_from_operation. */
typedef starcg_status starcg_matrix_maker(void *data, const starcg_options *options, starcg_matrix **matrix);

/* Has starcg_matrix_read call `make` for the source "op:NAME". */
STARCG_API starcg_status starcg_options_add_operator(starcg_options *options, const char *name,
                                                     starcg_matrix_maker *make, void *data);

/* Declares a setting with its default, for the option "plugin-option" to change with "KEY=VALUE". */
STARCG_API starcg_status starcg_options_add_setting(starcg_options *options, const char *key, const char *value);

/* Reads a setting. Each of `text` and `number` is filled unless it is NULL; the text lasts as long as the setting. */
STARCG_API starcg_status starcg_options_setting(const starcg_options *options, const char *key, const char **text,
                                                double *number);

/* A plug-in defines this function, and adds its preconditioners, operators and settings in it. The option "plugin"
 * loads one. */
STARCG_API starcg_status starcg_plugin(starcg_options *options);

/* The number of blocks. */
STARCG_API int32_t starcg_context_blocks(const starcg_context *context);

/* The first row of a block, from 0; for the block after the last, the number of rows. A block may be empty. */
STARCG_API int64_t starcg_context_first_row(const starcg_context *context, int32_t block);

/* The type of the vectors. */
STARCG_API starcg_type starcg_context_type(const starcg_context *context);

/* The same as starcg_options_setting, for the solver's options. */
STARCG_API starcg_status starcg_context_setting(const starcg_context *context, const char *key, const char **text,
                                                double *number);

/* The matrix that is being solved with or, for a preconditioner, the preconditioning matrix if there is one; see
 * starcg_matrix_row. On several ranks it is the rank's own rows and columns, and all row numbers here count within
 * those. */
STARCG_API const starcg_matrix *starcg_context_matrix(const starcg_context *context);

/* In `setup`: a StarPU vector with a copy of `count` elements of `size` bytes, or uninitialised for NULL. The solver
 * unregisters it. For no elements, the handle is NULL. */
STARCG_API starcg_status starcg_context_data(starcg_context *context, const void *elements, int64_t count, size_t size,
                                             starpu_data_handle_t *handle);

/* In `setup`: an uninitialised vector with the blocks of `in` and `out`. The solver unregisters it. */
STARCG_API starcg_status starcg_context_vector(starcg_context *context, const starpu_data_handle_t **vector);

enum {
    /* A promise that lets the step share a task, and a CUDA graph, with the solver's own: the codelet's CUDA function
     * is STARPU_CUDA_ASYNC and only queues work on the worker's stream; it uses nothing but its buffers and the bytes
     * of its argument; and it writes only its outputs. Without this flag, any StarPU codelet will do. */
    STARCG_BATCHABLE = 1
};

/* In `apply`: runs the codelet on the block's worker, or on any other if it cannot run there. Steps take effect in the
 * order given, whichever blocks' handles they use. The argument is copied. A step for an empty block is dropped. */
STARCG_API starcg_status starcg_add_step(starcg_context *context, int32_t block, struct starpu_codelet *codelet,
                                         const struct starpu_data_descr *buffers, int32_t buffer_count,
                                         const void *argument, size_t argument_size, uint32_t flags);

/* ---- Operations on whole vectors, for `apply` ----
 * They take `in`, `out` and the vectors of starcg_context_vector, and exchange halos and sums between blocks and ranks.
 * All ranks must make the same calls. A is the whole of starcg_context_matrix, negated if it is negative definite; only
 * a preconditioner has it. */

/* z = alpha A x + beta y. With beta = 0, y may be NULL. z may be y, but not x. */
STARCG_API starcg_status starcg_context_spmv(starcg_context *context, starcg_scalar alpha,
                                             const starpu_data_handle_t *x, starcg_scalar beta,
                                             const starpu_data_handle_t *y, const starpu_data_handle_t *z);

/* y = x + weight D^-1 (b - A x) in one pass, with D what Jacobi divides by. x may be NULL for zero; y is neither b nor
 * x. */
STARCG_API starcg_status starcg_context_relax(starcg_context *context, double weight, const starpu_data_handle_t *b,
                                              const starpu_data_handle_t *x, const starpu_data_handle_t *y);

/* The real and imaginary parts of x'y, with x conjugated, into two doubles from starcg_context_data. */
STARCG_API starcg_status starcg_context_dot(starcg_context *context, const starpu_data_handle_t *x,
                                            const starpu_data_handle_t *y, starpu_data_handle_t result);

/* The default scheduling policy, "starcg", for the starpu_conf.sched_policy of a program that starts StarPU itself. */
STARCG_API struct starpu_sched_policy *starcg_sched_policy(void);

#ifdef __cplusplus
}
#endif

#endif
