#include "solver/confirm.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "solver/scaling.h"
#include "sparse/distribute.h"

struct squares {
    double plain, scaled;
};

struct residual {
    const starcg_solver *solver;
    starcg_type type;
    const void *b, *x;
    struct factor factor;
    struct squares *parts; /* one for each range, so that the total does not depend on the threads */
};

static void sum_range(void *context, int64_t begin, int64_t end)
{
    const struct residual *const residual = context;
    const starcg_solver *const solver = residual->solver;
    const double scale = solver_scale(solver);
    struct squares sum = {0, 0};
    for (int64_t row = begin; row < end; row++) {
        const starcg_scalar b = vector_element(residual->type, residual->b, row);
        const starcg_scalar product =
            csr_row_product(&solver->matrix->csr, map_of(solver->matrix)->below + row, residual->type, residual->x);
        const starcg_scalar r = scaled((starcg_scalar){b.re - product.re, b.im - product.im}, residual->factor);
        const double square = r.re * r.re + r.im * r.im, diagonal = scale * own_diagonal(solver)[row];
        sum.plain += square;
        sum.scaled += square / (diagonal * diagonal);
    }
    residual->parts[begin / ROW_GRAIN] = sum;
}

starcg_status confirm_residual(const starcg_solver *solver, starcg_type type, const struct caller_vector *b,
                               const struct caller_vector *x, double *sums)
{
    const int64_t rows = own_rows(solver->matrix), ranges = divide_up(rows, ROW_GRAIN);
    struct residual residual = {solver, type, NULL, NULL, b->factor, allocate(ranges, sizeof(struct squares))};
    void *whole_x = NULL;
    double totals[2] = {0, 0};
    if (residual.parts == NULL)
        return STARCG_NO_MEMORY;
    residual.b = open_vector(type, b);
    const void *const own_x = open_vector(type, x);
    starcg_status status = ghosted_vector(map_of(solver->matrix), type, own_x, &whole_x);
    residual.x = whole_x;
    if (status == STARCG_OK)
        parallel_for(rows, ROW_GRAIN, sum_range, &residual);
    close_vector(b);
    close_vector(x);
    for (int64_t range = 0; status == STARCG_OK && range < ranges; range++) {
        totals[0] += residual.parts[range].plain;
        totals[1] += residual.parts[range].scaled;
    }
    if (status == STARCG_OK)
        status = ranks_combine(ranks_of(solver), totals, 2, COMBINE_SUM);
    sums[SUM_RESIDUAL] = totals[0];
    sums[SUM_SCALED] = totals[1];
    if (whole_x != own_x)
        free(whole_x);
    free(residual.parts);
    return status;
}
