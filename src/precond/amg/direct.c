#include "precond/amg/direct.h"

#include <string.h>

/* A singular matrix's pivots drop by this factor in one step. Those of an ill-conditioned one decay gradually. */
static const double GAP = 1e4;

/* Gaussian elimination with diagonal pivoting on [S | I], where S = D^-1/2 A D^-1/2. Rows and columns are stored in
 * pivot order. */
struct elimination {
    int64_t size;
    int32_t parts;
    double *rows; /* dense; the lower triangle is overwritten by the right half of [S | I] */
    double *roots;
    int32_t *order;
};

static starcg_scalar entry_at(const struct elimination *job, int64_t row, int64_t column)
{
    return number_at(job->rows, row * job->size + column, job->parts);
}

static void set_entry(const struct elimination *job, int64_t row, int64_t column, starcg_scalar value)
{
    set_number(job->rows, row * job->size + column, job->parts, value);
}

/* Fills in S. An entry whose transpose is zero couples to a Dirichlet row, and is dropped. */
static void load(const struct elimination *job, const struct csr *matrix, double scale, double dead)
{
    memset(job->rows, 0, (size_t)(job->size * job->size * job->parts) * sizeof(double));
    for (int64_t row = 0; row < job->size; row++) {
        const double diagonal = scale * csr_entry(matrix, row, row).re;
        job->roots[row] = diagonal > dead ? 1 / sqrt(diagonal) : 0;
        job->order[row] = (int32_t)row;
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1] && matrix->columns[at] <= row; at++) {
            const int32_t column = matrix->columns[at];
            const starcg_scalar value = csr_value(matrix, at), image = csr_entry(matrix, column, row);
            const double factor = image.re != 0 || image.im != 0 ? job->roots[row] * job->roots[column] : 0;
            set_entry(job, row, column, number_times(factor, number_of(scale * value.re, scale * value.im)));
            set_entry(job, column, row, conjugate_of(entry_at(job, row, column)));
        }
    }
}

static void bring_forward(const struct elimination *job, int64_t step)
{
    int64_t best = step;
    for (int64_t row = step; row < job->size; row++)
        best = entry_at(job, row, row).re > entry_at(job, best, best).re ? row : best;
    for (int64_t i = 0; i < job->size; i++) {
        const starcg_scalar kept = entry_at(job, step, i);
        set_entry(job, step, i, entry_at(job, best, i));
        set_entry(job, best, i, kept);
    }
    for (int64_t i = step; i < job->size; i++) {
        const starcg_scalar kept = entry_at(job, i, step);
        set_entry(job, i, step, entry_at(job, i, best));
        set_entry(job, i, best, kept);
    }
    const int32_t row = job->order[step];
    job->order[step] = job->order[best];
    job->order[best] = row;
}

static void subtract_row(double *restrict row, starcg_scalar factor, const double *restrict pivot_row, int64_t size,
                         int32_t parts)
{
    for (int64_t i = 0; parts == 1 && i < size; i++)
        row[i] += factor.re * pivot_row[i];
    for (int64_t i = 0; parts == 2 && i < size; i++)
        set_number(row, i, 2, add_product(number_at(row, i, 2), factor, number_at(pivot_row, i, 2), 2));
}

/* Eliminates one column and gives its pivot. A pivot of at most `least` eliminates nothing, and counts as 1. */
static double eliminate(const struct elimination *job, int64_t step, double least)
{
    const int64_t stride = job->size * job->parts;
    const double pivot = entry_at(job, step, step).re;
    set_entry(job, step, step, number_of(1, 0));
    for (int64_t row = step + 1; row < job->size; row++) {
        const starcg_scalar factor = number_times(pivot > least ? -1 / pivot : 0, entry_at(job, row, step));
        set_entry(job, row, step, number_of(0, 0));
        if (square_of(factor) > 0)
            subtract_row(job->rows + row * stride, factor, job->rows + step * stride, job->size, job->parts);
    }
    return pivot > least ? pivot : 1;
}

/* Appends row `step` of G, with its columns back in the matrix's order. `dense_row` is workspace for one dense row. */
static void append_row(const struct elimination *job, int64_t step, double pivot, double *dense_row, struct rows *g)
{
    memset(dense_row, 0, (size_t)(job->size * job->parts) * sizeof *dense_row);
    for (int64_t i = 0; i <= step; i++)
        set_number(dense_row, job->order[i], job->parts,
                   number_times(job->roots[job->order[i]] / sqrt(pivot), entry_at(job, step, i)));
    g->starts[step] = g->entries;
    for (int32_t column = 0; column < job->size; column++) {
        g->columns[g->entries] = column;
        set_number(g->values, g->entries, job->parts, number_at(dense_row, column, job->parts));
        g->entries += square_of(number_at(dense_row, column, job->parts)) > 0;
    }
    g->starts[step + 1] = g->entries;
}

struct rows inverse_factor(struct engine *host, const struct csr *matrix, double scale, double dead, double least,
                           bool *singular)
{
    const int64_t size = matrix->rows;
    const int32_t parts = matrix->parts;
    struct elimination job = {.size = size, .parts = parts};
    struct rows g = engine_start_rows(host, size, size, parts);
    double *const dense_row = engine_take(host, size * parts, sizeof(double));
    job.rows = engine_take(host, size * size * parts, sizeof(double));
    job.roots = engine_take(host, size, sizeof(double));
    job.order = engine_take(host, size, sizeof(int32_t));
    g.columns = engine_take(host, size * size + 1, sizeof(int32_t));
    g.values = engine_take(host, (size * size + 1) * parts, sizeof(double));
    double previous = 1;
    if (engine_works(host)) {
        g.starts[0] = 0;
        load(&job, matrix, scale, dead);
    }
    for (int64_t step = 0; engine_works(host) && step < size; step++) {
        bring_forward(&job, step);
        const double pivot = entry_at(&job, step, step).re;
        *singular = *singular || (job.roots[job.order[step]] > 0 && pivot <= least && previous > GAP * least);
        previous = pivot;
        append_row(&job, step, eliminate(&job, step, least), dense_row, &g);
    }
    return g;
}
