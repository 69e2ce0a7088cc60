#include "solver/confirm.h"

#include "base/memory.h"
#include "base/parallel.h"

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
        const struct entry b = vector_element(residual->type, residual->b, row);
        const struct entry product = csr_row_product(solver->matrix, row, residual->type, residual->x);
        const struct entry r = scaled((struct entry){b.re - product.re, b.im - product.im}, residual->factor);
        const double square = r.re * r.re + r.im * r.im, diagonal = scale * solver->diagonal.values[row];
        sum.plain += square;
        sum.scaled += square / (diagonal * diagonal);
    }
    residual->parts[begin / ROW_GRAIN] = sum;
}

starcg_status confirm_residual(const starcg_solver *solver, starcg_type type, const struct caller_vector *b,
                               const struct caller_vector *x, double *sums)
{
    const int64_t ranges = divide_up(solver->matrix->rows, ROW_GRAIN);
    struct residual residual = {solver, type, NULL, NULL, b->factor, allocate(ranges, sizeof(struct squares))};
    if (residual.parts == NULL)
        return STARCG_NO_MEMORY;
    residual.b = open_vector(type, b);
    residual.x = open_vector(type, x);
    parallel_for(solver->matrix->rows, ROW_GRAIN, sum_range, &residual);
    close_vector(b);
    close_vector(x);
    sums[SUM_PLAIN] = sums[SUM_SCALED] = 0;
    for (int64_t range = 0; range < ranges; range++) {
        sums[SUM_PLAIN] += residual.parts[range].plain;
        sums[SUM_SCALED] += residual.parts[range].scaled;
    }
    free(residual.parts);
    return STARCG_OK;
}
