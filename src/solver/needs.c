#include "solver/needs.h"

#include <math.h>

#include "base/error.h"
#include "base/resources.h"
#include "blocks/sell_pack.h"
#include "linop/matrix_free.h"
#include "precond/amg/near_nullspace.h"
#include "sparse/array.h"

/* b, x, r, p and q. */
enum { CG_VECTORS = 5 };

bool solver_tests_scaled(const starcg_solver *solver)
{
    return solver->diagonal.largest > 1e6 * solver->diagonal.smallest || solver->diagonal.dirichlet != NULL;
}

double solver_rtol(const starcg_solver *solver)
{
    return solver->options.rtol >= 0 ? solver->options.rtol : type_is_single(solver->setup.type) ? 1e-5 : 1e-8;
}

const struct operation *multiplier_of(const starcg_solver *solver)
{
    return solver->matrix->matrix_free != NULL ? &solver->matrix->matrix_free->operation : NULL;
}

/* The user's operations, up to NULL. */
static void list_operations(const starcg_solver *solver, const struct operation *list[3])
{
    const struct operation *const multiplier = multiplier_of(solver), *const preconditioner =
                                                                          chosen_preconditioner(&solver->options);
    list[0] = multiplier != NULL ? multiplier : preconditioner;
    list[1] = multiplier != NULL ? preconditioner : NULL;
    list[2] = NULL;
}

bool has_operations(const starcg_solver *solver)
{
    return multiplier_of(solver) != NULL || chosen_preconditioner(&solver->options) != NULL;
}

enum batching batching_of(const starcg_solver *solver)
{
    return solver->options.batch == BATCH_OFF                   ? BATCHING_OFF
           : has_operations(solver) || on_several_ranks(solver) ? BATCHING_BY_BLOCK
                                                                : BATCHING_BUILT_IN;
}

/* A user's operation is made for A as it is. */
int32_t solver_exponent(const starcg_solver *solver)
{
    const int32_t middle = (ilogb(solver->diagonal.smallest) + ilogb(solver->diagonal.largest)) / 2;
    return has_operations(solver) ? 0 : (int32_t)max64(middle, DBL_MIN_EXP);
}

double solver_scale(const starcg_solver *solver)
{
    return ldexp(solver->diagonal.negative ? -1 : 1, -solver_exponent(solver));
}

starcg_type solver_type(const starcg_solver *solver, starcg_type type)
{
    return type_of(type_is_single(type) || solver->options.precision == PRECISION_SINGLE, type_is_complex(type));
}

enum precond_choice asked_kind(const starcg_solver *solver)
{
    const enum precond_choice kind = (enum precond_choice)min64(solver->options.precond, PRECOND_USERS);
    return kind != PRECOND_AUTO ? kind : solver->diagonal.values != NULL ? PRECOND_JACOBI : PRECOND_NONE;
}

/* Coordinates that came with the matrix give way to a node size that they do not fit. */
starcg_status geometry_of(const starcg_solver *solver, struct geometry *geometry)
{
    const starcg_array *const own =
        (solver->matrix->pattern_owner != NULL ? solver->matrix->pattern_owner : solver->matrix)
            ->attachments.coordinates;
    const int64_t size = max64(solver->options.node_size, 0);
    *geometry = (struct geometry){(int32_t)size, solver->coordinates, solver->near_nullspace};
    bool misfit = own == NULL || (size > 0 && size * own->rows != own_rows(solver->matrix));
    TRY(ranks_any(ranks_of(solver), &misfit));
    if (solver->coordinates == NULL && !misfit)
        geometry->coordinates = own;
    return geometry_check(solver->matrix, geometry);
}

bool needs_inverse_diagonal(const starcg_solver *solver)
{
    const bool constant = solver->diagonal.smallest == solver->diagonal.largest && !has_operations(solver);
    return (solver->setup.kind == PRECOND_JACOBI && !constant) || solver_tests_scaled(solver);
}

/* A user's operation takes one at a time. */
int32_t group_size(const starcg_solver *solver, int64_t columns)
{
    const int64_t most =
        has_operations(solver) ? 1 : min64(MAX_COLUMNS, UINT32_MAX / most_owned(map_of(solver->matrix)));
    return (int32_t)divide_up(columns, divide_up(columns, most));
}

int64_t row_multiple(const starcg_solver *solver)
{
    const struct operation *list[3];
    list_operations(solver, list);
    const int64_t first = list[0] != NULL ? list[0]->given.row_multiple : 1,
                  second = list[1] != NULL ? list[1]->given.row_multiple : 1;
    int64_t common = first;
    while (common % second != 0 && common < solver->matrix->csr.rows)
        common += first;
    return common;
}

static int ascending(const void *first, const void *second)
{
    return (*(const double *)first > *(const double *)second) - (*(const double *)first < *(const double *)second);
}

/* Only to choose a device. A 3-D mesh takes a few iterations for each row along its side. Many more are needed where
 * the diagonal is small against the rest of its row, as in plates and shells; the ninth decile of a sample stands for
 * that. */
static double expected_iterations(const starcg_solver *solver)
{
    enum { SAMPLE = 100, PER_SIDE = 8 };
    const starcg_matrix *const matrix = solver->matrix;
    double ratios[SAMPLE] = {0};
    for (int64_t i = 0, own = own_rows(matrix); matrix->csr.starts != NULL && own > 0 && i < SAMPLE; i++) {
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

/* A single reduction keeps z and A z too. */
static int32_t vectors_of(const starcg_solver *solver)
{
    return CG_VECTORS + (solver->options.method == METHOD_SINGLE_REDUCTION ? 2 : 0);
}

starcg_status cost_model_of(const starcg_solver *solver, const starcg_matrix *matrix, starcg_type type, int64_t columns,
                            struct cost_model *cost)
{
    const int64_t multiple = row_multiple(solver), group = group_size(solver, columns),
                  inverse_diagonal = needs_inverse_diagonal(solver);
    const int64_t rows = own_rows(matrix);
    const double vector = (double)rows * (double)type_size(type);
    const bool stored = matrix->csr.starts != NULL;
    /* Elsewhere the device has a say in the bits, so a timing must have none in the device. */
    const bool bits_are_fixed =
        solver->options.reproducible || (solver->options.precond != PRECOND_AUTO && !takes_steps(solver->setup.kind));
    struct sell_size packed = {0};
    if (stored)
        TRY(sell_measure(&matrix->csr, own_range(matrix), type, solver->diagonal.exactly_hermitian, true, &packed));
    *cost = (struct cost_model){
        .traffic = stored
                       ? packed.bytes +
                             (double)(cg_passes((enum method_choice)solver->options.method, inverse_diagonal) * group +
                                      2 * inverse_diagonal) *
                                 vector
                       : traffic_before(matrix, rows, type_size(type)),
        .memory = packed.bytes +
                  (double)((vectors_of(solver) + has_operations(solver)) * group + inverse_diagonal) * vector +
                  precond_bytes(solver->setup.kind, &matrix->csr, type, (int32_t)group),
        .packed = packed.bytes,
        .iterations = expected_iterations(solver) * (double)divide_up(columns, group),
        .chunks = chunk_count(rows),
        .devices = STARPU_CPU | STARPU_CUDA,
        .parallel_task = batching_of(solver) == BATCHING_BUILT_IN,
        .max_blocks =
            (int32_t)(solver->options.reproducible && solver->setup.kind == PRECOND_IC ? 1
                      : multiple == 1                                                  ? MAX_BLOCKS
                      : solver->options.reproducible                                   ? 1
                                                     : min64(MAX_BLOCKS, divide_up(max64(rows, 1), multiple))),
        .values = matrix->csr.values,
        .value_count = stored && bits_are_fixed ? matrix->csr.starts[matrix->csr.rows] * matrix->csr.parts : 0};
    const struct operation *list[3];
    list_operations(solver, list);
    for (const struct operation **each = list; *each != NULL; each++) {
        const starcg_operation *const operation = &(*each)->given;
        cost->devices &= operation->where != 0 ? operation->where : cost->devices;
        cost->needs_core = cost->needs_core || !(operation->where & STARPU_CUDA);
        cost->max_blocks = (int32_t)min64(cost->max_blocks, operation->max_blocks);
    }
    cost->devices = cost->devices != 0 ? cost->devices : STARPU_CUDA; /* with a core for the other operation */
    return STARCG_OK;
}

/* The device and the blocks are each rank's own affair. */
starcg_status check_same_call(const starcg_solver *solver, const struct system *system)
{
    const struct starcg_options *const options = &solver->options;
    const double tolerances[] = {options->rtol, options->atol};
    const int64_t choices[] = {options->max_iterations, options->iterations,   options->batch,
                               options->node_size,      options->method,       options->precond,
                               options->precision,      options->reproducible, solver->setup.holds_runtime},
                  arrays[] = {system->type, system->columns, system->guessed,
                              solver->coordinates != NULL ? solver->coordinates->columns : 0,
                              solver->near_nullspace != NULL ? solver->near_nullspace->columns : 0};
    TRY(ranks_check_same(ranks_of(solver), tolerances, sizeof tolerances, "their tolerances"));
    TRY(ranks_check_same(ranks_of(solver), choices, sizeof choices, "their options"));
    return ranks_check_same(ranks_of(solver), arrays, sizeof arrays,
                            "the type, the columns or the flags of their vectors");
}

enum reorder_choice reorder_of(const starcg_solver *solver)
{
    const bool kept = has_operations(solver) || on_several_ranks(solver) ||
                      (solver->options.reproducible && solver->options.reorder == REORDER_AUTO);
    return kept ? REORDER_NONE : (enum reorder_choice)solver->options.reorder;
}

starcg_status check_fit(const starcg_solver *solver, starcg_type type)
{
    static const char *const names[TYPE_COUNT] = {"float", "double", "complex float", "complex double"};
    const struct operation *list[3];
    list_operations(solver, list);
    for (const struct operation **each = list; *each != NULL; each++)
        if (!((*each)->given.types >> type & 1))
            return FAIL(STARCG_INVALID, "the operation '%s' does not take vectors of %s", (*each)->name, names[type]);
    if (has_operations(solver) && solver->options.reorder > REORDER_NONE)
        return FAIL(STARCG_INVALID,
                    "reorder must be auto or none, since the operation '%s' works on the rows as they are",
                    list[0]->name);
    if (on_several_ranks(solver) && solver->options.reorder > REORDER_NONE)
        return FAIL(STARCG_INVALID,
                    "reorder must be auto or none on several ranks, which keep the rows that they have");
    if (takes_steps(asked_kind(solver)) && multiplier_of(solver) != NULL)
        return FAIL(STARCG_INVALID, "%s needs the matrix's entries, and this one is matrix-free",
                    precond_name(asked_kind(solver)));
    if (asked_kind(solver) == PRECOND_JACOBI && solver->diagonal.values == NULL)
        return FAIL(STARCG_INVALID, "jacobi needs a diagonal, and the matrix-free matrix was given none");
    const int64_t high = ilogb(solver->diagonal.largest) - solver_exponent(solver),
                  low = ilogb(solver->diagonal.smallest) - solver_exponent(solver);
    if (has_operations(solver) ? max64(high, -low) < (type_is_single(type) ? FLT_MAX_EXP - 2 : DBL_MAX_EXP - 2)
                               : high - low <= (type_is_single(type) ? FLT_MAX_EXP : DBL_MAX_EXP - 64))
        return STARCG_OK;
    return FAIL(STARCG_INVALID, "the diagonal spans %.3g to %.3g, which is too much for %s precision",
                solver->diagonal.smallest, solver->diagonal.largest, type_is_single(type) ? "single" : "double");
}

/* With a GPU, the only vectors that the host fills are b and x. */
starcg_status check_host_memory(const starcg_solver *solver, int32_t columns, double packed_bytes)
{
    const int32_t vectors = solver->setup.placement.choice.device == DEVICE_CPU ? vectors_of(solver) : 2;
    return check_memory(packed_bytes + (double)(own_rows(solver->matrix) * vectors * columns) *
                                           (double)type_size(solver->setup.type),
                        "the solve");
}

starcg_status check_blocks(const starcg_solver *solver, int32_t columns)
{
    const struct setup *const setup = &solver->setup;
    for (int32_t block = 0; setup->matrix.blocks != NULL && block < setup->partition.blocks; block++) {
        const struct sell_layout *const layout = &setup->matrix.blocks[block].layout;
        const double share = (double)layout->rows / (double)max64(own_rows(solver->matrix), 1);
        const int64_t elements =
            (int64_t)layout->rows * ((vectors_of(solver) - 1) * columns + needs_inverse_diagonal(solver));
        TRY(placement_check_block(&setup->placement, block,
                                  (double)layout->bytes + (double)elements * (double)type_size(setup->type) +
                                      share * precond_bytes(setup->kind, &solver->matrix->csr, setup->type, columns)));
    }
    return STARCG_OK;
}
