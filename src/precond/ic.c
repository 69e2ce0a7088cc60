/* Incomplete Cholesky with no fill, IC(0), of each block's own rows and columns: L D L'. A breakdown is met by shifting
 * the diagonal (Manteuffel, 1980). */
#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "blocks/first_touch.h"
#include "precond/registry.h"
#include "precond/triangle.h"
#include "runtime/starpu/runtime.h"
#include "sparse/engine/engine.h"
#include "sparse/ordering.h"

/* Against its diagonal, a smaller pivot is a breakdown. The shift then starts here, and is doubled until there is none.
 */
static const double LEAST_PIVOT = 1e-7, FIRST_SHIFT = 1e-3;

/* A factor may also have good pivots and yet magnify some vectors by far too much: so much more than A would undo. */
static const double MOST_GROWTH = 2;

/* A row so many times as long as another is searched, not read through. */
enum { LOPSIDED = 16 };

struct ic {
    struct linop op;
    struct ic_block {
        struct triangle_handles forward, backward;
    } * blocks;          /* NULL until it is set up */
    double *block_bytes; /* with the padding of the slices, which can double them */
    struct pool pool;
    block_vector work[2];
};

/* One block's. */
struct factoring {
    const struct linop_source *source;
    int64_t first;
    struct rows lower; /* without its unit diagonal */
    double *pivots;
    double *row; /* of L D, spread out; zero between rows */
};

struct job {
    const struct linop_source *source;
    struct triangle (*triangles)[2];
    _Atomic double shift;
};

static bool is_dirichlet(const struct linop_source *source, int64_t row)
{
    return source->diagonal->dirichlet != NULL && source->diagonal->dirichlet[original_row(source->layout.order, row)];
}

/* Takes the row's entries of L from A, if there is room for them, and gives their number. */
static int64_t load_row(const struct factoring *job, int64_t row)
{
    const struct csr *const matrix = &job->source->matrix->csr;
    const int64_t global = job->first + row;
    int64_t count = 0;
    for (int64_t at = matrix->starts[global]; at < matrix->starts[global + 1] && matrix->columns[at] < global; at++) {
        if (matrix->columns[at] < job->first || is_dirichlet(job->source, matrix->columns[at]))
            continue;
        if (job->lower.columns != NULL) {
            job->lower.columns[job->lower.starts[row] + count] = (int32_t)(matrix->columns[at] - job->first);
            set_number(job->lower.values, job->lower.starts[row] + count, matrix->parts,
                       number_times(job->source->scale, number_at(matrix->values, at, matrix->parts)));
        }
        count++;
    }
    return count;
}

/* The entries from `first` to `end` of the row in hand times the conjugates of an earlier row of L. */
static starcg_scalar overlap(const struct factoring *job, int64_t first, int64_t end, int64_t earlier)
{
    const struct rows *const lower = &job->lower;
    const struct csr searched = {.starts = lower->starts, .columns = lower->columns};
    const bool search = lower->starts[earlier + 1] - lower->starts[earlier] > LOPSIDED * (end - first);
    starcg_scalar sum = {0, 0};
    for (int64_t i = search ? first : lower->starts[earlier]; i < (search ? end : lower->starts[earlier + 1]); i++) {
        const int64_t at = search ? csr_find(&searched, earlier, lower->columns[i]) : i;
        if (at >= 0)
            sum = add_product(sum, number_at(job->row, lower->columns[at], lower->parts),
                              conjugate_of(number_at(lower->values, at, lower->parts)), lower->parts);
    }
    return sum;
}

static bool factor_row(const struct factoring *job, int64_t row, double shift)
{
    const struct linop_source *const source = job->source;
    const struct rows *const lower = &job->lower;
    const int64_t first = lower->starts[row], end = first + load_row(job, row);
    const double diagonal =
        fabs(source->scale * source->diagonal->values[original_row(source->layout.order, job->first + row)]);
    double pivot = (1 + shift) * diagonal;
    for (int64_t at = first; at < end; at++) {
        const int32_t column = lower->columns[at];
        const starcg_scalar entry = add_product(number_at(lower->values, at, lower->parts), number_of(-1, 0),
                                                overlap(job, first, at, column), lower->parts),
                            multiplier = number_times(1 / job->pivots[column], entry);
        set_number(job->row, column, lower->parts, entry);
        set_number(lower->values, at, lower->parts, multiplier);
        pivot -= entry.re * multiplier.re + entry.im * multiplier.im;
    }
    for (int64_t at = first; at < end; at++)
        set_number(job->row, lower->columns[at], lower->parts, number_of(0, 0));
    job->pivots[row] = pivot;
    return pivot > LEAST_PIVOT * diagonal;
}

/* Sets the spread row to z = (L D L')^-1 v for a fixed v that looks random, and gives v'z. */
static double solve_for_noise(const struct factoring *job)
{
    const struct rows *const lower = &job->lower;
    const int32_t parts = lower->parts;
    double energy = 0;
    for (int64_t row = 0; row < lower->count; row++) {
        starcg_scalar sum = {((double)scrambled(row) / INT32_MAX - 0.5) * sqrt(job->pivots[row]), 0};
        for (int64_t at = lower->starts[row]; at < lower->starts[row + 1]; at++)
            sum = add_product(sum, number_times(-1, value_at(lower, at)),
                              number_at(job->row, lower->columns[at], parts), parts);
        set_number(job->row, row, parts, sum);
        energy += square_of(sum) / job->pivots[row];
    }
    for (int64_t row = 0; row < lower->count; row++)
        set_number(job->row, row, parts, number_times(1 / job->pivots[row], number_at(job->row, row, parts)));
    for (int64_t row = lower->count - 1; row >= 0; row--)
        for (int64_t at = lower->starts[row]; at < lower->starts[row + 1]; at++)
            set_number(job->row, lower->columns[at], parts,
                       add_product(number_at(job->row, lower->columns[at], parts), conjugate_of(value_at(lower, at)),
                                   number_times(-1, number_at(job->row, row, parts)), parts));
    return energy;
}

/* By z'Az / v'z, a mean of the preconditioned block's eigenvalues. Without positive entries, L is always stable. */
static bool is_stable(const struct factoring *job)
{
    const struct csr *const matrix = &job->source->matrix->csr;
    bool positive = matrix->parts == 2;
    for (int64_t at = 0; !positive && at < job->lower.entries; at++)
        positive = job->lower.values[at] > 0;
    if (!positive)
        return true;
    const double energy = solve_for_noise(job);
    double growth = 0;
    for (int64_t row = job->first; row < job->first + job->lower.count; row++) {
        const starcg_scalar own = conjugate_of(number_at(job->row, row - job->first, matrix->parts));
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1] && matrix->columns[at] <= row; at++) {
            const int64_t column = matrix->columns[at];
            if (column < job->first || is_dirichlet(job->source, column))
                continue;
            const starcg_scalar zero = {0, 0}, value = number_times(job->source->scale * (column < row ? 2 : 1),
                                                                    number_at(matrix->values, at, matrix->parts));
            growth += add_product(zero, own,
                                  add_product(zero, value, number_at(job->row, column - job->first, matrix->parts),
                                              matrix->parts),
                                  matrix->parts)
                          .re;
        }
    }
    return growth <= MOST_GROWTH * energy && isfinite(energy);
}

static starcg_status factor(const struct factoring *job, double *shift)
{
    for (; *shift < 1e9; *shift = fmax(FIRST_SHIFT, 2 * *shift)) {
        int64_t row = 0;
        memset(job->row, 0, (size_t)(job->lower.count * job->lower.parts) * sizeof(double));
        while (row < job->lower.count && factor_row(job, row, *shift))
            row++;
        if (row == job->lower.count && is_stable(job))
            return STARCG_OK;
    }
    return FAIL(STARCG_INVALID, "ic found no shift that makes its pivots positive, so the matrix is indefinite");
}

/* The second triangle reads the first one's work vector, divides by the pivots, and writes z. */
static starcg_status pack_factors(struct engine *engine, const struct factoring *job, struct triangle *triangles)
{
    const starcg_type type = job->source->layout.type;
    const int64_t rows = job->lower.count;
    const struct rows upper = engine_adjoint(engine, &job->lower);
    int32_t *const places = engine_take(engine, 2 * rows, sizeof *places);
    struct triangle *const backward = &triangles[1];
    TRY(engine->status);
    TRY(triangle_pack(&job->lower, false, type, places, &triangles[0]));
    TRY(triangle_pack(&upper, true, type, places + rows, backward));
    backward->targets = backward->sources;
    backward->sources = allocate(rows, sizeof(int32_t));
    backward->weights = allocate(rows, type_real_size(type));
    if (backward->sources == NULL || backward->weights == NULL)
        return STARCG_NO_MEMORY;
    for (int64_t place = 0; place < rows; place++) {
        backward->sources[place] = LANES + places[backward->targets[place]];
        set_vector_element(real_type(type), backward->weights, place,
                           (starcg_scalar){1 / job->pivots[backward->targets[place]], 0});
    }
    return STARCG_OK;
}

static starcg_status factor_block(void *context, int32_t block)
{
    struct job *const all = context;
    const struct partition *const partition = all->source->layout.partition;
    const int64_t rows = block_rows(partition, block);
    const int32_t parts = all->source->matrix->csr.parts;
    struct engine engine = engine_on_cores();
    struct factoring job = {all->source, own_range(all->source->matrix).begin + partition->starts[block],
                            engine_start_rows(&engine, rows, rows, parts), NULL, NULL};
    double shift = 0;
    for (int64_t row = 0; engine_works(&engine) && row < rows; row++)
        job.lower.starts[row] = load_row(&job, row);
    engine_size_rows(&engine, &job.lower);
    job.pivots = engine_take(&engine, rows, sizeof(double));
    job.row = engine_take(&engine, rows * parts, sizeof(double));
    starcg_status status = engine_works(&engine) ? factor(&job, &shift) : engine.status;
    if (status == STARCG_OK)
        status = pack_factors(&engine, &job, all->triangles[block]);
    atomic_raise(&all->shift, shift);
    engine_free(&engine);
    return status;
}

static starcg_status setup(struct linop *op, const struct linop_source *source)
{
    struct ic *const ic = (struct ic *)op;
    const int32_t blocks = source->layout.partition->blocks;
    struct job job = {source, NULL, 0};
    if (ic->blocks != NULL)
        return STARCG_OK;
    TRY(matrix_fetch(source->matrix));
    ic->blocks = allocate_zeroed(blocks, sizeof *ic->blocks);
    op->facts.block_bytes = ic->block_bytes = allocate_zeroed(blocks, sizeof *ic->block_bytes);
    if (ic->blocks == NULL || ic->block_bytes == NULL ||
        (job.triangles = allocate_zeroed(blocks, sizeof *job.triangles)) == NULL)
        return STARCG_NO_MEMORY;
    runtime_leave();
    const starcg_status status = prepare_blocks(source->layout.builder, blocks, factor_block, &job);
    runtime_enter();
    for (int32_t block = 0; block < blocks; block++) {
        if (status == STARCG_OK) {
            const struct step_target target = block_target(&source->layout, block);
            ic->block_bytes[block] = triangle_bytes(&job.triangles[block][0], source->layout.type) +
                                     triangle_bytes(&job.triangles[block][1], source->layout.type);
            ic->blocks[block].forward = triangle_register(&ic->pool, target, &job.triangles[block][0]);
            ic->blocks[block].backward = triangle_register(&ic->pool, target, &job.triangles[block][1]);
        }
        triangle_free(&job.triangles[block][0]);
        triangle_free(&job.triangles[block][1]);
    }
    free(job.triangles);
    op->facts.factor = fabs(source->scale);
    snprintf(op->facts.note, sizeof op->facts.note, "the diagonal was shifted by %.3g of itself", job.shift);
    return status != STARCG_OK ? status : ic->pool.status;
}

static starcg_status reserve_work(struct linop *op)
{
    struct ic *const ic = (struct ic *)op;
    const struct vector_layout layout = op->layout;
    for (int32_t i = 0; i < 2; i++) {
        ic->work[i] = pool_handles(&op->vectors, layout.partition->blocks);
        for (int32_t block = 0; ic->work[i] != NULL && block < layout.partition->blocks; block++)
            ic->work[i][block] = pool_vector(
                &op->vectors, triangular_solve_work_rows(block_rows(layout.partition, block)) * layout.columns,
                type_size(layout.type));
    }
    return STARCG_OK;
}

static void apply(struct linop *op, const struct operands *operands)
{
    const struct ic *const ic = (const struct ic *)op;
    EACH_BLOCK (op->layout, block) {
        const struct step_target target = block_target(&op->layout, block);
        const struct ic_block *const own = &ic->blocks[block];
        submit_triangular_solve(target, &own->forward, operands->scalars, operands->in[block], ic->work[0][block],
                                NULL);
        submit_triangular_solve(target, &own->backward, operands->scalars, ic->work[0][block], ic->work[1][block],
                                operands->out[block]);
    }
}

static void update(struct linop *op, starcg_keep keep)
{
    struct ic *const ic = (struct ic *)op;
    if (keep == STARCG_KEEP_PRECONDITIONER)
        return;
    pool_free(&ic->pool);
    free(ic->blocks);
    free(ic->block_bytes);
    ic->blocks = NULL;
    op->facts.block_bytes = ic->block_bytes = NULL;
}

const struct precond_type precond_ic = {
    .name = "ic",
    .does = &(const struct linop_functions){sizeof(struct ic), setup, reserve_work, apply, update, NULL},
    .needs = NEEDS_ENTRIES,
    .storage = {.values = 1, .indices = 1},
    .block_local = true};
