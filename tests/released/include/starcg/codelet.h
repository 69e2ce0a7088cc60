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

/* A linear, Hermitian, positive definite map from one vector to another. A preconditioner approximates the inverse of A
 * or, if A is negative definite, of -A. Members that are left out are zero, which is a good default. */
typedef struct starcg_operation {
    size_t size; /* sizeof(starcg_operation) */
    const char *name;
    void *data; /* yours; it must outlive the solvers that use the operation */

    /* Optional. Called with StarPU running, once the rows are cut into blocks; may leave anything in *state. */
    starcg_status (*setup)(void *data, starcg_context *context, void **state);

    /* Calls starcg_add_step for what computes `out` from `in`, which hold a StarPU vector for each block. It is called
     * on the solving thread for each application, ahead of the work, so it must not wait for or look at the vectors. */
    starcg_status (*apply)(void *data, void *state, starcg_context *context, const starpu_data_handle_t *in,
                           const starpu_data_handle_t *out);

    /* Optional. Called after `setup`, even one that failed, once all tasks have ended. */
    void (*release)(void *data, void *state);

    uint32_t types;       /* 1 << type for each starcg_type that it takes; 0 for STARCG_DOUBLE alone */
    uint32_t where;       /* STARPU_CPU, STARPU_CUDA or both, to guide the choice of device; 0 if unsaid */
    int64_t max_blocks;   /* 1 for whole vectors; 0 for any number */
    int64_t row_multiple; /* blocks start at multiples of this; above 1, x's last bits depend on the cut */
} starcg_operation;

/* A matrix-free square matrix. Its diagonal, or a positive estimate of it, is optional; Jacobi needs one. */
STARCG_API starcg_status starcg_matrix_from_operation(const starcg_operation *operation, int64_t rows,
                                                      const double *diagonal, starcg_matrix **matrix);

/* Makes the operation's name a value of the option "precond", and selects it unless another has been set. */
STARCG_API starcg_status starcg_options_add_preconditioner(starcg_options *options, const starcg_operation *operation);

/* A plug-in defines this function, and adds its preconditioners in it. The option "plugin" loads one. */
STARCG_API starcg_status starcg_plugin(starcg_options *options);

/* The number of blocks. */
STARCG_API int32_t starcg_context_blocks(const starcg_context *context);

/* The first row of a block, from 0; for the block after the last, the number of rows. A block may be empty. */
STARCG_API int64_t starcg_context_first_row(const starcg_context *context, int32_t block);

/* The type of the vectors. */
STARCG_API starcg_type starcg_context_type(const starcg_context *context);

/* The matrix that is being solved with; see starcg_matrix_row. On several ranks it is the rank's own rows and
 * columns, and all row numbers here count within those. */
STARCG_API const starcg_matrix *starcg_context_matrix(const starcg_context *context);

/* In `setup`: a StarPU vector with a copy of `count` elements of `size` bytes, or uninitialised for NULL. The solver
 * unregisters it. For no elements, the handle is NULL. */
STARCG_API starcg_status starcg_context_data(starcg_context *context, const void *elements, int64_t count, size_t size,
                                             starpu_data_handle_t *handle);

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

#ifdef __cplusplus
}
#endif

#endif
