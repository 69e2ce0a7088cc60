#include "precond/cholesky/upper_triangle.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "sparse/ordering.h"

starcg_status upper_triangle_create(const struct csr *matrix, struct upper_triangle *triangle)
{
    *triangle = (struct upper_triangle){
        .size = matrix->rows, .parts = matrix->parts, .starts = allocate(matrix->rows + 1, sizeof(int64_t))};
    if (triangle->starts == NULL)
        return STARCG_NO_MEMORY;
    triangle->starts[0] = 0;
    for (int64_t row = 0; row < matrix->rows; row++) {
        int64_t at = matrix->starts[row];
        while (at < matrix->starts[row + 1] && matrix->columns[at] <= row)
            at++;
        triangle->starts[row + 1] = triangle->starts[row] + at - matrix->starts[row];
    }
    if ((triangle->rows = allocate(triangle->starts[matrix->rows], sizeof(int64_t))) == NULL)
        return STARCG_NO_MEMORY;
    for (int64_t row = 0; row < matrix->rows; row++)
        for (int64_t at = triangle->starts[row], from = matrix->starts[row]; at < triangle->starts[row + 1]; at++)
            triangle->rows[at] = matrix->columns[from++];
    return STARCG_OK;
}

struct loading {
    const struct linop_source *source;
    const double *weights;
    const struct upper_triangle *triangle;
};

static bool is_dirichlet(const struct linop_source *source, int64_t row)
{
    return source->diagonal->dirichlet != NULL && source->diagonal->dirichlet[original_row(source->layout.order, row)];
}

static void load_columns(void *context, int64_t begin, int64_t end)
{
    const struct loading *const job = context;
    const struct csr *const matrix = &job->source->matrix->csr;
    const struct upper_triangle *const triangle = job->triangle;
    const double scale = job->source->scale;
    for (int64_t column = begin; column < end; column++)
        for (int64_t at = triangle->starts[column], from = matrix->starts[column]; at < triangle->starts[column + 1];
             at++, from++) {
            const int64_t row = triangle->rows[at];
            const starcg_scalar value = csr_value(matrix, from);
            const double own = job->weights[column], other = is_dirichlet(job->source, row) ? 0 : job->weights[row];
            triangle->values[at * matrix->parts] = row == column ? 1 : scale * value.re * own * other;
            if (matrix->parts == 2)
                triangle->values[2 * at + 1] = row == column ? 0 : -scale * value.im * own * other;
        }
}

starcg_status upper_triangle_load(const struct linop_source *source, double *weights, struct upper_triangle *triangle)
{
    triangle->values = allocate(triangle->starts[triangle->size] * triangle->parts, sizeof(double));
    if (triangle->values == NULL)
        return STARCG_NO_MEMORY;
    for (int64_t row = 0; row < triangle->size; row++)
        weights[row] =
            1 / sqrt(fabs(source->scale * source->diagonal->values[original_row(source->layout.order, row)]));
    parallel_for(triangle->size, ROW_GRAIN, load_columns, &(struct loading){source, weights, triangle});
    return STARCG_OK;
}

void upper_triangle_free(struct upper_triangle *triangle)
{
    free(triangle->starts);
    free(triangle->rows);
    free(triangle->values);
    *triangle = (struct upper_triangle){0};
}
