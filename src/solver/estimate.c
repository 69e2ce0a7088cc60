#include "solver/estimate.h"

#include <math.h>

#include "base/error.h"
#include "base/resources.h"
#include "blocks/gpu_pack.h"
#include "linop/stored.h"
#include "solver/batching.h"
#include "solver/compatibility.h"
#include "solver/scaling.h"
#include "solver/user_operations.h"
#include "sparse/gpu_rows.h"

static bool has_inverse_diagonal(const starcg_solver *solver)
{
    return (solver->setup.precond == &precond_jacobi && !is_constant(source_diagonal(solver))) ||
           solver_tests_scaled(solver);
}

static int ascending(const void *first, const void *second)
{
    return (*(const double *)first > *(const double *)second) - (*(const double *)first < *(const double *)second);
}

/* A 3-D mesh takes a few iterations for each row along its side. Many more are needed where
 * the diagonal is small against the rest of its row, as in plates and shells; the ninth decile of a sample stands for
 * that. */
double likely_iterations(const starcg_solver *solver)
{
    enum { SAMPLE = 100, PER_SIDE = 8 };
    const starcg_matrix *const matrix = solver->matrix;
    double ratios[SAMPLE] = {0};
    for (int64_t i = 0, own = own_rows(matrix); matrix->csr.columns != NULL && own > 0 && i < SAMPLE; i++) {
        const int64_t row = own_range(matrix).begin + (i * own / SAMPLE + i % 7) % own;
        for (int64_t at = matrix->csr.starts[row]; at < matrix->csr.starts[row + 1]; at++)
            if (matrix->csr.columns[at] != row)
                ratios[i] += hypot(csr_value(&matrix->csr, at).re, csr_value(&matrix->csr, at).im) /
                             fabs(solver->diagonal.values[row]);
    }
    qsort(ratios, SAMPLE, sizeof *ratios, ascending);
    const double rows = (double)total_rows(matrix),
                 limit = solver->options.max_iterations >= 0 ? (double)solver->options.max_iterations : 10 * rows;
    return fmin(limit, PER_SIDE * cbrt(rows) * pow(fmax(1, ratios[SAMPLE * 9 / 10]), 0.75));
}

/* b, x, r and the method's own. */
static int32_t vectors_with(const struct krylov_method *method)
{
    return 3 + method->vectors - method->fuses_jacobi;
}

/* The method auto keeps room for the one that may take over. A named method is seldom replaced, and MINRES has twice
 * the vectors of CG, so that is left to check_successor. */
static int32_t vectors_of(const starcg_solver *solver)
{
    const struct krylov_method *const successor =
        method_at(solver->options.method) == NULL ? indefinite_method_of(solver) : NULL;
    return vectors_with(successor != NULL ? successor : method_of(solver));
}

double precond_memory(const starcg_solver *solver, const struct precond_type *precond, int32_t columns)
{
    const struct csr *const source = &source_matrix(solver)->csr;
    const bool packs_source = solver->preconditioning != NULL && precond->needs == NEEDS_ENTRIES;
    return precond_bytes(precond, source, solver->setup.type, columns) +
           (packs_source
                ? (double)source->starts[source->rows] * (double)(type_size(solver->setup.type) + sizeof(int32_t))
                : 0);
}

/* With --reproducible, a cut that would change the bits is not made. */
static int32_t most_blocks(const starcg_solver *solver)
{
    const int64_t multiple = row_multiple(solver);
    if (solver->options.reproducible && (solver->setup.precond->block_local || multiple > 1))
        return 1;
    return (int32_t)(multiple == 1 ? MAX_BLOCKS
                                   : min64(MAX_BLOCKS, divide_up(max64(own_rows(solver->matrix), 1), multiple)));
}

static void add_operations(const starcg_solver *solver, struct cost_model *cost)
{
    const struct operation_list list = operations_of(solver);
    for (const struct operation *const *each = list.each; *each != NULL; each++) {
        const starcg_operation *const operation = &(*each)->given;
        cost->devices &= operation->where != 0 ? operation->where : cost->devices;
        cost->needs_core = cost->needs_core || !(operation->where & STARPU_CUDA);
        cost->max_blocks = (int32_t)min64(cost->max_blocks, operation->max_blocks);
    }
    cost->devices = cost->devices != 0 ? cost->devices : STARPU_CUDA; /* with a core for the other operation */
}

static starcg_status measure_packed(const starcg_solver *solver, const starcg_matrix *matrix, starcg_type type,
                                    struct sell_size *packed)
{
    const bool symmetric = solver->diagonal.exactly_hermitian;
    if (matrix == solver->matrix && solver->on_gpu != NULL &&
        gpu_measure(solver->on_gpu, type, symmetric, &packed->bytes) == STARCG_OK)
        return STARCG_OK;
    TRY(matrix_fetch(matrix));
    return sell_measure(&matrix->csr, own_range(matrix), type, symmetric, true, packed);
}

/* Of an iteration, for each column. A method that does not fuse Jacobi reads and writes a vector for it. */
static int64_t vector_passes(const struct krylov_method *method, bool weighted)
{
    return method->passes + (weighted && !method->fuses_jacobi ? 2 : 0);
}

double foreseen_traffic(const starcg_solver *solver)
{
    const struct setup *const setup = &solver->setup;
    const struct krylov_method *const method = method_of(solver);
    const bool weighted = setup->krylov.m->facts.weighted;
    const int64_t passes = vector_passes(method, weighted),
                  weights = weighted ? 2 + !method->fuses_jacobi : setup->krylov.inverse_diagonal != NULL;
    double bytes = (double)own_rows(solver->matrix) *
                   ((double)(passes * setup->krylov.layout.columns) * (double)type_size(setup->type) +
                    (double)weights * (double)type_real_size(setup->type));
    for (int32_t block = 0; block < setup->partition.blocks; block++)
        bytes += (1 + method->extra_products) * (double)setup->a->stored->matrix->blocks[block].layout.bytes;
    return bytes;
}

starcg_status cost_model_of(const starcg_solver *solver, const starcg_matrix *matrix, starcg_type type, int64_t columns,
                            struct cost_model *cost)
{
    const struct krylov_method *const method = method_of(solver);
    const int64_t rows = own_rows(matrix), group = group_size(solver, columns), weights = has_inverse_diagonal(solver),
                  passes = vector_passes(method, weights);
    const double vector = (double)rows * (double)type_size(type);
    const bool stored = matrix->csr.starts != NULL;
    /* Elsewhere the device has a say in the bits, so a timing must have none in the device. */
    const bool bits_are_fixed = solver->options.reproducible || (solver->options.precond != PRECOND_AUTO &&
                                                                 solver->setup.precond->needs != NEEDS_ENTRIES);
    struct sell_size packed = {0};
    if (stored)
        TRY(measure_packed(solver, matrix, type, &packed));
    *cost = (struct cost_model){
        .traffic = stored
                       ? (1 + method->extra_products) * packed.bytes + (double)(passes * group + 2 * weights) * vector
                       : traffic_before(matrix, rows, type_size(type)),
        .memory = packed.bytes + (double)((vectors_of(solver) + has_operations(solver)) * group + weights) * vector +
                  precond_memory(solver, solver->setup.precond, (int32_t)group),
        .packed = packed.bytes,
        .iterations =
            likely_iterations(solver) * (double)divide_up(max64(columns, solver->options.expected_solves), group),
        .chunks = chunk_count(rows),
        .devices = STARPU_CPU | STARPU_CUDA,
        .parallel_task = allowed_batching(solver) == BATCHING_BUILT_IN,
        .cut_changes_bits = solver->setup.precond->block_local || has_operations(solver),
        .max_blocks = most_blocks(solver),
        .uploaded = matrix == solver->matrix && solver->on_gpu != NULL,
        .given_on_gpu = solver->matrix->on_gpu != NULL,
        .gpu = solver->on_gpu != NULL ? solver->on_gpu->gpu : 0,
        .values = matrix->csr.values,
        .value_count = matrix->csr.values != NULL && bits_are_fixed
                           ? matrix->csr.starts[matrix->csr.rows] * matrix->csr.parts
                           : 0};
    add_operations(solver, cost);
    return STARCG_OK;
}

static double vector_bytes(const starcg_solver *solver, int32_t columns)
{
    return (double)(own_rows(solver->matrix) * columns) * (double)type_size(solver->setup.type);
}

/* With a GPU, the only vectors that the host fills are b and x. */
starcg_status check_host_memory(const starcg_solver *solver, int32_t columns, double packed_bytes)
{
    const int32_t vectors = solver->setup.placement.choice.device == DEVICE_CPU ? vectors_of(solver) : 2;
    return check_memory(packed_bytes + vectors * vector_bytes(solver, columns), "the solve");
}

/* The block's share of the estimate, or what the preconditioner has packed and its vectors, if that is more. */
static double block_precond_memory(const starcg_solver *solver, int32_t block, int32_t columns)
{
    const struct setup *const setup = &solver->setup;
    const double share = (double)block_rows(&setup->partition, block) / (double)max64(own_rows(solver->matrix), 1),
                 estimate = share * precond_memory(solver, setup->precond, columns);
    if (setup->m == NULL || setup->m->facts.block_bytes == NULL)
        return estimate;
    return fmax(estimate, setup->m->facts.block_bytes[block] + share * PRECOND_VECTORS * vector_bytes(solver, columns));
}

static starcg_status check_blocks_with(const starcg_solver *solver, int32_t vectors, int32_t columns)
{
    const struct setup *const setup = &solver->setup;
    for (int32_t block = 0; setup->a->stored != NULL && block < setup->partition.blocks; block++) {
        const struct sell_layout *const layout = &setup->a->stored->matrix->blocks[block].layout;
        const int64_t elements = (int64_t)layout->rows * ((vectors - 1) * columns + has_inverse_diagonal(solver));
        TRY(placement_check_block(&setup->placement, block,
                                  (double)layout->bytes + (double)elements * (double)type_size(setup->type) +
                                      block_precond_memory(solver, block, columns)));
    }
    return STARCG_OK;
}

starcg_status check_blocks(const starcg_solver *solver, int32_t columns)
{
    return check_blocks_with(solver, vectors_of(solver), columns);
}

starcg_status check_successor(const starcg_solver *solver, const struct krylov_method *successor)
{
    const struct krylov *const k = &solver->setup.krylov;
    const bool has_run = k->work[successor->vectors - 1] != NULL;
    if (!has_run && solver->setup.placement.choice.device == DEVICE_CPU)
        TRY(check_memory((vectors_with(successor) - vectors_of(solver)) * vector_bytes(solver, k->layout.columns),
                         "the solve"));
    return check_blocks_with(solver, vectors_with(successor), k->layout.columns);
}
