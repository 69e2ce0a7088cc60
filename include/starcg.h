/* starcg: conjugate gradients for sparse symmetric and Hermitian systems, on CPU cores and GPUs.
 *
 * Errors: a call that can fail returns a starcg_status and, unless that is STARCG_OK, leaves a message for
 * starcg_last_error. The library never prints, exits or aborts; but see starcg/ranks.h for MPI.
 *
 * Vectors: several are stored column by column, `ld` elements apart. A complex element is its real part followed by its
 * imaginary part. Inputs are copied, unless STARCG_BORROW says otherwise, so they may be freed once a call returns.
 *
 * Threads: any thread may call, and several at once, but a solver or a set of options serves one call at a time. A
 * matrix never changes, so any number of solvers may share it.
 *
 * Fork: if a solver that has solved is alive at a fork, or a starcg_init is open, solves in the child fail at once with
 * STARCG_DEVICE_ERROR. Otherwise the child can solve.
 *
 * Growth: later releases add enum values, option names and query names, and remove none. A struct that begins
 * with its size may get more members at its end; the other structs never change. */
#ifndef STARCG_H
#define STARCG_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define STARCG_API __attribute__((visibility("default")))
#else
#define STARCG_API
#endif

typedef enum starcg_status {
    STARCG_OK = 0,
    STARCG_NOT_CONVERGED = 1, /* x is the best found; starcg_solver_outcome says why it is no solution */
    STARCG_INVALID = 2,       /* a bad argument, option, file or matrix */
    STARCG_NO_MEMORY = 3,
    STARCG_IO_ERROR = 4,    /* a disk failed or is full */
    STARCG_DEVICE_ERROR = 5 /* StarPU or a GPU failed */
} starcg_status;

typedef enum starcg_type {
    STARCG_FLOAT = 0,
    STARCG_DOUBLE = 1,
    STARCG_COMPLEX_FLOAT = 2,
    STARCG_COMPLEX_DOUBLE = 3,
    STARCG_INT32 = 4, /* these two only for starcg_reduce */
    STARCG_INT64 = 5
} starcg_type;

typedef struct starcg_scalar {
    double re, im;
} starcg_scalar;

/* Why a solve stopped. */
typedef enum starcg_outcome {
    STARCG_CONVERGED = 0, /* the tolerance holds for b - Ax, recomputed */
    STARCG_COMPLETED = 1, /* ran the count of the option "iterations", with no stopping test */
    STARCG_MAX_ITERATIONS = 2,
    STARCG_STAGNATED = 3, /* rounding keeps b - Ax above the tolerance */
    STARCG_INDEFINITE_MATRIX = 4,
    STARCG_INDEFINITE_PRECONDITIONER = 5,
    STARCG_INCONSISTENT = 6, /* A is singular, and b lies outside its range */
    STARCG_NOT_FINITE = 7,   /* a number left the range of the precision */
    STARCG_INTERRUPTED = 8,  /* by the monitor */
    STARCG_BREAKDOWN = 9     /* of cocg or bicgstab, that restarts did not overcome; a warning says which kind */
} starcg_outcome;

typedef struct starcg_options starcg_options;
typedef struct starcg_matrix starcg_matrix;
typedef struct starcg_array starcg_array;
typedef struct starcg_solver starcg_solver;

/* ---- The library and the machine ---- */

/* The library's version, such as "0.1.0". */
STARCG_API const char *starcg_version(void);

/* The message of this thread's last failed call. It is valid until the thread's next call. */
STARCG_API const char *starcg_last_error(void);

/* Optional. Starts StarPU now, with so many cores and GPUs (-1 for all), and keeps it until the matching
 * starcg_finalize; otherwise it lives from a solver's first solve until no solver is left, or a second longer. A
 * StarPU that is already running is joined as it is, and never paused or stopped. */
STARCG_API starcg_status starcg_init(int32_t cores, int32_t gpus);

/* Undoes one starcg_init. */
STARCG_API starcg_status starcg_finalize(void);

/* A number about this machine: "cores", "numa_nodes", "gpus", "memory_bytes", "cache_bytes" (a core's L2),
 * "starpu_max_cpus", "starpu_max_gpus", "cuda" or "mpi" (1 if compiled in). Starts no runtime. */
STARCG_API starcg_status starcg_machine_number(const char *name, double *value);

/* Text about this machine: "starpu_version", "simd", "gpu" (the name of GPU `index`), or "policy" and
 * "policy_description" (of scheduling policy `index`, and empty past the last). Otherwise pass 0 as the index.
 * The text is valid until the thread's next call. */
STARCG_API starcg_status starcg_machine_text(const char *name, int32_t index, const char **text);

/* ---- Options ---- */

/* A set of options, all at their defaults. */
STARCG_API starcg_status starcg_options_create(starcg_options **options);

/* Sets an option by its command-line name, without the dashes: ("rtol", "1e-10"). */
STARCG_API starcg_status starcg_options_set(starcg_options *options, const char *name, const char *value);

/* Frees the options; NULL is allowed. */
STARCG_API void starcg_options_free(starcg_options *options);

/* The name of option `index`, from 0, or NULL past the last. `values` and `help`, unless NULL, receive the form of its
 * value and a line about it. */
STARCG_API const char *starcg_option_describe(int32_t index, const char **values, const char **help);

/* ---- Matrices ---- */

enum {
    STARCG_ONE_BASED = 1,    /* indices and row starts count from 1 */
    STARCG_INDEX_64 = 2,     /* the integer arrays are int64_t, not int32_t */
    STARCG_ONE_TRIANGLE = 4, /* the entries are of either triangle; the other is their conjugate */
    STARCG_BY_COLUMNS = 8,   /* for starcg_matrix_from_csr alone: the arrays hold compressed columns (CSC) */

    /* The caller keeps the indices and values alive and unchanged until the matrix and its solvers are freed, so they
     * need not be copied. docs/api.md says which arrays are then used in place. */
    STARCG_BORROW = 16,

    /* Also a flag of starcg_solve: all arrays are in the memory of one GPU. The call waits for CUDA's legacy default
     * stream, and so for every blocking one; finish the work of any other stream first. When it returns, x is complete
     * and the inputs have been read. docs/api.md says what stays on the GPU. */
    STARCG_ON_DEVICE = 32
};

/* From compressed rows. Here and below, entries may be in any order, and duplicates are summed. */
STARCG_API starcg_status starcg_matrix_from_csr(int64_t rows, int64_t cols, const void *starts, const void *columns,
                                                starcg_type type, const void *values, uint32_t flags,
                                                starcg_matrix **matrix);

/* From `count` triplets. */
STARCG_API starcg_status starcg_matrix_from_coo(int64_t rows, int64_t cols, int64_t count, const void *row_indices,
                                                const void *column_indices, starcg_type type, const void *values,
                                                uint32_t flags, starcg_matrix **matrix);

/* From ELL, with entry j of row i at i + j pitch. Row i has lengths[i] entries; without `lengths`, a column below the
 * first marks padding. */
STARCG_API starcg_status starcg_matrix_from_ell(int64_t rows, int64_t cols, int64_t width, int64_t pitch,
                                                const void *columns, const void *lengths, starcg_type type,
                                                const void *values, uint32_t flags, starcg_matrix **matrix);

/* Reads a file ("-" is standard input), generates a problem such as "gen:poisson7:64", or makes a plug-in's "op:NAME".
 * `options` may be NULL. */
STARCG_API starcg_status starcg_matrix_read(const char *source, const starcg_options *options, starcg_matrix **matrix);

/* A number about the full matrix, with triangles mirrored and duplicates summed: "rows", "cols", "nonzeros",
 * "frobenius_norm", "min_row_length", "max_row_length", "min_diagonal", "max_diagonal" (real parts), or, as 0 or 1,
 * "complex", "pattern" (the file holds no values), "symmetric" (Hermitian, if complex) and "matrix_free". "rhs_columns"
 * and "coordinate_columns" are those of its starcg_matrix_array, or 0. "rhs_unclear" is 1 if the file may hold a
 * right-hand side but none was taken; starcg_matrix_array then fails with the reason. "dofs_per_node" is what the file
 * gave, or 0. A matrix-free one has only these four, "rows", "cols", "complex" and "matrix_free". */
STARCG_API starcg_status starcg_matrix_number(const starcg_matrix *matrix, const char *name, double *value);

/* How a solver would store the matrix, as one block in double precision: its bytes and, for each of the first
 * `capacity` encodings, the nonzeros in it. It takes a pass over the matrix. */
STARCG_API starcg_status starcg_matrix_storage(const starcg_matrix *matrix, double *bytes, int32_t capacity,
                                               int64_t *nonzeros);

/* The name of an encoding, from 0 on; NULL past the last. Both the set and its order may change between releases. */
STARCG_API const char *starcg_encoding_name(int32_t index);

/* A row of a stored matrix: its ascending columns, from 0, and its values, as doubles or, if it is complex, pairs. They
 * are valid as long as the matrix. */
STARCG_API starcg_status starcg_matrix_row(const starcg_matrix *matrix, int64_t row, int64_t *length,
                                           const int32_t **columns, const double **values);

/* Writes the format that the extension names: .mtx, .mat, .petsc or .npz; for a matrix that was read from a dense
 * array, also those of starcg_array_write. Only .mat and .petsc keep right-hand sides. */
STARCG_API starcg_status starcg_matrix_write(const starcg_matrix *matrix, const char *path);

/* Draws where the entries are, as SVG of a bounded size. */
STARCG_API starcg_status starcg_matrix_write_plot(const starcg_matrix *matrix, const char *title, const char *path);

/* A copy, for the caller to free, of the "rhs" that the file stored, the "coordinates" of a generator's nodes, or the
 * "unknowns" of an Abaqus matrix: a row for each, with its node and its degree of freedom. */
STARCG_API starcg_status starcg_matrix_array(const starcg_matrix *matrix, const char *name, starcg_array **array);

/* Gives up the caller's hold on the matrix; a solver keeps its own. NULL is allowed. */
STARCG_API void starcg_matrix_free(starcg_matrix *matrix);

/* ---- Dense arrays: vectors in files ---- */

/* A zeroed array of STARCG_DOUBLE or STARCG_COMPLEX_DOUBLE. */
STARCG_API starcg_status starcg_array_create(starcg_type type, int64_t rows, int64_t columns, starcg_array **array);

/* Reads vectors of `rows` elements each; a file that holds one as a single row is taken too. `options` may be NULL. */
STARCG_API starcg_status starcg_array_read(const char *path, const starcg_options *options, int64_t rows,
                                           starcg_array **array);

/* The same for vectors that go with a matrix, whose "unknowns" place Abaqus's loads. `purpose` is "rhs", "guess" or
 * "geometry". From a file of several variables, the first two take the one that the option "rhs-variable" or
 * "guess-variable" names. "result" is a guess whose file will be replaced, and so must hold no other variable. For a
 * matrix from starcg/ranks.h the call is collective, and `rows` are the rank's own. */
STARCG_API starcg_status starcg_array_read_for(const starcg_matrix *matrix, const char *purpose, const char *path,
                                               const starcg_options *options, int64_t rows, starcg_array **array);

/* The elements, column by column with no gaps. Each of `type`, `rows` and `columns` is filled unless it is NULL. */
STARCG_API void *starcg_array_data(starcg_array *array, starcg_type *type, int64_t *rows, int64_t *columns);

/* Writes Matrix Market or, by extension, .txt, .csv, .mat, .npy, .npz or .petsc, with every digit needed to read it
 * back exactly. A further .gz compresses it. A file is replaced only once the new one is whole. */
STARCG_API starcg_status starcg_array_write(const starcg_array *array, const char *path);

/* Frees the array; NULL is allowed. */
STARCG_API void starcg_array_free(starcg_array *array);

/* Whether an output could be written at `path`; changes nothing there. Call it before a long solve. For every function
 * that writes, the path "-" is standard output. */
STARCG_API starcg_status starcg_check_output(const char *path);

/* ---- Solving ---- */

enum {
    /* Flags of starcg_solve. */
    STARCG_USE_GUESS = 1, /* start from x instead of zero */
    STARCG_UPDATE_X = 2   /* x holds the current iterate whenever the monitor is called; it costs a copy an iteration */
};

/* Checks that the method can take the matrix and makes a solver for it. `options` may be NULL. The rest of the setup is
 * done by the first solve, and kept for later ones. */
STARCG_API starcg_status starcg_solver_create(starcg_matrix *matrix, const starcg_options *options,
                                              starcg_solver **solver);

/* Changes an option for later solves. "rtol", "atol", "max-iter" and "iterations" keep the setup; any other repeats it,
 * and drops the last solve's results. */
STARCG_API starcg_status starcg_solver_set(starcg_solver *solver, const char *name, const char *value);

/* Tells amg which vectors the matrix nearly annuls: "coordinates" has a row for each node and 2 or 3 columns, and gives
 * the rigid-body modes; "near-nullspace" has up to 12 such vectors, and takes precedence. NULL takes the array away
 * again. It repeats the setup, and drops the last solve's results. */
STARCG_API starcg_status starcg_solver_set_array(starcg_solver *solver, const char *name, const starcg_array *array);

/* Has the preconditioner built from this matrix instead of A: a stored, Hermitian, definite one with the same rows on
 * each rank. That gives multigrid to a matrix-free or an indefinite A. NULL goes back to A. It repeats the setup, and
 * drops the last solve's results. New values of A leave such a preconditioner as it is. */
STARCG_API starcg_status starcg_solver_set_preconditioning_matrix(starcg_solver *solver, starcg_matrix *matrix);

typedef enum starcg_keep {
    STARCG_KEEP_NOTHING = 0,
    /* Its setup is not run again. Jacobi, which has none to speak of, is always renewed. */
    STARCG_KEEP_PRECONDITIONER = 1,
    STARCG_KEEP_AGGREGATES = 2, /* amg renews the rest; for other preconditioners, it is STARCG_KEEP_NOTHING */
    /* A built-in preconditioner is kept until its extra iterations cost more than building it again. */
    STARCG_KEEP_AUTO = 3
} starcg_keep;

/* Gives the solver's matrix new values, one for each entry that it was made from and in that order: with duplicates,
 * with one triangle if it had one, and with ELL's padding, which may be left out at the end. Blocks and vectors are
 * kept, and the caller's starcg_matrix is not changed. If the values are refused, the solver keeps the old ones; else
 * it drops the last solve's results. */
STARCG_API starcg_status starcg_solver_update_values(starcg_solver *solver, starcg_type type, int64_t count,
                                                     const void *values, starcg_keep keep);

/* Gives the solver another stored matrix with the same rows, whose pattern may differ. With a new pattern, aggregates
 * are not kept, and on several ranks nothing is. If the matrix is refused, the solver keeps the old one; else it drops
 * the last solve's results. */
STARCG_API starcg_status starcg_solver_update_matrix(starcg_solver *solver, starcg_matrix *matrix, starcg_keep keep);

/* Called on the solving thread with each iteration's relative residual, from iteration 0. Returning other than 0 stops
 * the solve. It hears of iterations a batch at a time, so up to two more batches run, unless the option "batch" is 1.
 * It must not call functions on the same solver. */
typedef int starcg_monitor(void *data, int64_t column, int64_t iteration, double residual);

/* NULL removes the monitor. */
STARCG_API starcg_status starcg_solver_set_monitor(starcg_solver *solver, starcg_monitor *monitor, void *data);

/* Whether later solves record each task, for starcg_solver_write_trace; this turns StarPU's profiling on. It drops the
 * last solve's results. */
STARCG_API starcg_status starcg_solver_set_tracing(starcg_solver *solver, int on);

/* y = A x for one vector: in double on the host for a stored matrix, and through the setup for a matrix-free one, which
 * drops the last solve's results. */
STARCG_API starcg_status starcg_solver_multiply(starcg_solver *solver, starcg_type type, const void *x, void *y);

/* z = M r with the preconditioner alone, for the arguments that starcg_solve would take. M approximates the inverse of
 * A or, if A is negative definite, of -A. A built-in one is linear, Hermitian and positive definite, to the rounding of
 * its precision, wherever A is Hermitian. It does the setup if need be, and drops the last solve's results. */
STARCG_API starcg_status starcg_solver_precondition(starcg_solver *solver, starcg_type type, int64_t columns,
                                                    const void *r, int64_t ldr, void *z, int64_t ldz);

/* Solves A x = b for `columns` right-hand sides. `type` is that of b and x, and must be complex if A is; the arithmetic
 * is single if it or the option "precision" is. Returns STARCG_OK only if every column converged or completed. */
STARCG_API starcg_status starcg_solve(starcg_solver *solver, starcg_type type, int64_t columns, const void *b,
                                      int64_t ldb, void *x, int64_t ldx, uint32_t flags);

/* Why the last solve stopped on this column. */
STARCG_API starcg_status starcg_solver_outcome(const starcg_solver *solver, int64_t column, starcg_outcome *outcome);

/* The outcome as the JSON report spells it, such as "max_iterations". */
STARCG_API const char *starcg_outcome_name(starcg_outcome outcome);

/* A number about the last solve, by what `index` is.
 * - A column: "iterations", "relative_residual" (recomputed), "error_estimate" (of x, relative), "condition_estimate"
 * (of the preconditioned matrix). An estimate is NaN if there is none.
 * - A worker: "worker_tasks", "worker_busy_seconds" (NaN in a StarPU of yours with profiling off).
 * - A level: "level_rows", "level_nonzeros".
 * - 0: "levels" (of amg; else 0), "operator_complexity" (their nonzeros over the first's; else NaN), "workers",
 * "blocks", "batch" (0 if off), "bytes_per_iteration" (that must cross the memory bus), "bus_bytes" (that it moved
 * to and from GPUs), "calibrated" (whether StarPU had timings for its tasks; NaN without STARPU_SCHED),
 * "rtol", "atol", "solve_seconds"; and "starpu_seconds" and "setup_seconds", which add up over the solver's life. */
STARCG_API starcg_status starcg_solver_number(const starcg_solver *solver, const char *name, int64_t index,
                                              double *value);

/* Text about the last solve, valid until the next or until its results are dropped; by what `index` is.
 * - A column: "stopping_test" (the last that it passed, or the first that it failed: "residual", "scaled_residual",
 * "absolute_residual" or "error"; "none" with the option "iterations").
 * - A worker: "worker_name", "worker_kind".
 * - 0: "device", "scheduler", "method", "method_title" (for people), "precision", "preconditioner", "ordering",
 * "placement" (what was chosen and why, for people), "preconditioning" (likewise).
 * - 0 or more, with "" past the last: "warning"; "rewrite" (those that ran, of "fused_preconditioner",
 *   "fused_reduction" and "cooperative_kernel").
 */
STARCG_API starcg_status starcg_solver_text(const starcg_solver *solver, const char *name, int64_t index,
                                            const char **text);

/* The recurrence's relative residual before the first iteration and after each. Valid as long as that text. */
STARCG_API starcg_status starcg_solver_history(const starcg_solver *solver, int64_t column, const double **residuals,
                                               int64_t *count);

/* Writes the histories of all columns as CSV. */
STARCG_API starcg_status starcg_solver_write_history(const starcg_solver *solver, const char *path);

/* Draws those of the first eight, as SVG of a bounded size. */
STARCG_API starcg_status starcg_solver_write_plot(const starcg_solver *solver, const char *title, const char *path);

/* Writes which worker ran each task of the last solve, and when, as JSON that Perfetto opens. */
STARCG_API starcg_status starcg_solver_write_trace(const starcg_solver *solver, const char *path);

/* Writes the tasks of a traced solve's first iteration, their steps and their dependencies, in Graphviz's DOT. */
STARCG_API starcg_status starcg_solver_write_graph(const starcg_solver *solver, const char *path);

/* Frees the solver, and stops StarPU if starcg started it and nothing else needs it. NULL is allowed. */
STARCG_API void starcg_solver_free(starcg_solver *solver);

#ifdef __cplusplus
}
#endif

#endif
