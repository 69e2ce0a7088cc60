#include "solver/confirm.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "solver/scaling.h"
#include "sparse/distribute.h"
#include "sparse/gpu_rows.h"

struct residual {
    const starcg_solver *solver;
    starcg_type type;
    const void *b, *x;
    void *exact; /* or NULL */
    struct factor factor;
    struct residual_squares *parts; /* one for each range, so that the total does not depend on the threads */
};

static starcg_scalar residual_of_row(const struct residual *residual, int64_t row)
{
    const starcg_solver *const solver = residual->solver;
    const int64_t local = map_of(solver->matrix)->below + row;
    const starcg_scalar b = vector_element(residual->type, residual->b, row);
    if (residual->exact == NULL) {
        const starcg_scalar product = csr_row_product(&solver->matrix->csr, local, residual->type, residual->x);
        return scaled((starcg_scalar){b.re - product.re, b.im - product.im}, residual->factor);
    }
    const starcg_scalar r =
        solver->diagonal.dirichlet != NULL && solver->diagonal.dirichlet[local]
            ? (starcg_scalar){0, 0}
            : scaled(csr_row_residual(&solver->matrix->csr, local, residual->type, residual->x, b), residual->factor);
    set_vector_element(double_type(type_parts(residual->type)), residual->exact, row, r);
    return r;
}

static double square_over(starcg_scalar value, double divisor)
{
    const double re = value.re / divisor, im = value.im / divisor;
    return re * re + im * im;
}

static void sum_range(void *context, int64_t begin, int64_t end)
{
    const struct residual *const residual = context;
    const starcg_solver *const solver = residual->solver;
    const double scale = solver_scale(solver), *const holds = residual->exact != NULL ? solver->holds.values : NULL;
    struct residual_squares sum = {0, 0, 0};
    for (int64_t row = begin; row < end; row++) {
        const starcg_scalar r = residual_of_row(residual, row);
        sum.plain += square_over(r, 1);
        sum.scaled += square_over(r, scale * own_diagonal(solver)[row]);
        sum.held += holds != NULL ? square_over(r, scale * holds[row]) : 0;
    }
    residual->parts[begin / ROW_GRAIN] = sum;
}

/* Without r, the products are in double. */
starcg_status exact_residual(const starcg_solver *solver, starcg_type type, const struct caller_vector *b,
                             const struct caller_vector *x, void *r, struct residual_squares *squares)
{
    const int64_t rows = own_rows(solver->matrix), ranges = divide_up(rows, ROW_GRAIN);
    TRY(matrix_fetch(solver->matrix));
    struct residual residual = {solver, type, NULL, NULL, r, b->factor, allocate(ranges, sizeof *squares)};
    void *whole_x = NULL;
    double totals[3] = {0, 0, 0};
    if (residual.parts == NULL)
        return STARCG_NO_MEMORY;
    struct open_vector own_b, own_x = {.vector = &(struct caller_vector){0}};
    starcg_status status = open_vector(type, b, rows, STARPU_R, &own_b);
    if (status == STARCG_OK)
        status = open_vector(type, x, rows, STARPU_R, &own_x);
    if (status == STARCG_OK)
        status = ghosted_vector(map_of(solver->matrix), type, own_x.elements, &whole_x);
    residual.b = own_b.elements;
    residual.x = whole_x;
    if (status == STARCG_OK)
        parallel_for(rows, ROW_GRAIN, sum_range, &residual);
    if (whole_x != own_x.elements)
        free(whole_x);
    status = close_vector(&own_x, close_vector(&own_b, status));
    for (int64_t range = 0; status == STARCG_OK && range < ranges; range++) {
        totals[0] += residual.parts[range].plain;
        totals[1] += residual.parts[range].scaled;
        totals[2] += residual.parts[range].held;
    }
    if (status == STARCG_OK)
        status = ranks_combine(ranks_of(solver), totals, 3, COMBINE_SUM);
    *squares = (struct residual_squares){totals[0], totals[1], totals[2]};
    free(residual.parts);
    return status;
}

/* x lies where b does. A matrix whose own diagonal is not the solver's has been fetched. */
static bool is_all_on_gpu(const starcg_solver *solver, const struct caller_vector *b)
{
    return solver->matrix->is_only_on_gpu && b->on_gpu && b->gpu == solver->matrix->on_gpu->gpu;
}

starcg_status confirm_residual(const starcg_solver *solver, starcg_type type, const struct caller_vector *b,
                               const struct caller_vector *x, double *sums)
{
    struct residual_squares squares = {0, 0, 0};
    if (is_all_on_gpu(solver, b))
        return gpu_rows_residual(
            solver->matrix->on_gpu,
            (struct row_residuals){
                .type = type, .b = b->elements, .x = x->elements, .factor = b->factor, .scale = solver_scale(solver)},
            &sums[SUM_RESIDUAL], &sums[SUM_SCALED]);
    const starcg_status status = exact_residual(solver, type, b, x, NULL, &squares);
    sums[SUM_RESIDUAL] = squares.plain;
    sums[SUM_SCALED] = squares.scaled;
    return status;
}
