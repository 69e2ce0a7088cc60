#include "precond/amg/direct.h"

#include <string.h>

/* The pivots of a singular matrix fall by this factor at once; those of an ill-conditioned one only dwindle. */
static const double GAP = 1e4;

/* Gaussian elimination on [S | I], with S = D^-1/2 A D^-1/2. Rows and columns are kept in the order of the pivots. */
struct elimination {
    int64_t size;
    int32_t parts;
    double *rows; /* left of its own column, a row holds its part of what was I */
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

/* An entry whose mirror image is zero belongs to a Dirichlet row, and is left out. */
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

/* Gives the pivot. */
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

/* Appends the step's row of G, in the matrix's columns. `spread` has room for a row. */
static void append_row(const struct elimination *job, int64_t step, double pivot, double *spread, struct rows *g)
{
    memset(spread, 0, (size_t)(job->size * job->parts) * sizeof *spread);
    for (int64_t i = 0; i <= step; i++)
        set_number(spread, job->order[i], job->parts,
                   number_times(job->roots[job->order[i]] / sqrt(pivot), entry_at(job, step, i)));
    g->starts[step] = g->entries;
    for (int32_t column = 0; column < job->size; column++) {
        g->columns[g->entries] = column;
        set_number(g->values, g->entries, job->parts, number_at(spread, column, job->parts));
        g->entries += square_of(number_at(spread, column, job->parts)) > 0;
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
    double *const spread = engine_take(host, size * parts, sizeof(double));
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
        append_row(&job, step, eliminate(&job, step, least), spread, &g);
    }
    return g;
}
