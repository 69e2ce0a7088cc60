/* The grid's Laplacian: its coefficients, its boundary conditions, and the stored matrix that preconditions it. */
#include <math.h>

#include "base/arguments.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/resources.h"
#include "linop/grid.h"
#include "sparse/array.h"

/* Central differences for -u'' on a unit grid, by radius: the weights at distance 0, 1, ... The error is of order twice
 * the radius. */
static const double COEFFICIENTS[MAX_RADIUS][MAX_RADIUS + 1] = {
    {2, -1},
    {5.0 / 2, -4.0 / 3, 1.0 / 12},
    {49.0 / 18, -3.0 / 2, 3.0 / 20, -1.0 / 90},
    {205.0 / 72, -8.0 / 5, 1.0 / 5, -8.0 / 315, 1.0 / 560},
};

static double inverse_square(double length)
{
    return 1 / (length * length);
}

starcg_status laplacian_create(const starcg_grid *given, struct laplacian *laplacian)
{
    if (given->order < 0 || given->order / 2 > MAX_RADIUS || given->order % 2 != 0)
        return FAIL(STARCG_INVALID, "the order must be 2, 4, 6 or 8, not %lld", (long long)given->order);
    const int64_t radius = max64(given->order / 2, 1);
    const double *const coefficients = COEFFICIENTS[radius - 1];
    double sum = 0;
    *laplacian = (struct laplacian){.stencil.radius = radius};
    for (int32_t axis = 0; axis < AXES; axis++) {
        const double spacing = given->spacing[axis], wrap = hypot(given->wrap[axis].re, given->wrap[axis].im);
        TRY(check_between(given->points[axis], 1, INT32_MAX - 2 * radius, "the points on an axis"));
        if (!(spacing > 0 && isnormal(inverse_square(spacing))) || !(wrap == 0 || fabs(wrap - 1) < 1e-12))
            return FAIL(STARCG_INVALID,
                        "axis %d needs a positive spacing and a wrap of magnitude 0 or 1, not %g and %g", axis, spacing,
                        wrap);
        laplacian->stencil.points[axis] = given->points[axis];
        for (int64_t d = 1; d <= radius; d++)
            laplacian->stencil.weights[axis][d - 1] = coefficients[d] * inverse_square(spacing);
        laplacian->spacing[axis] = spacing;
        laplacian->wrap[axis] = given->wrap[axis];
        sum += inverse_square(spacing);
    }
    laplacian->centre = coefficients[0] * sum;
    return check_between(laplacian_points(laplacian), 1, INT32_MAX, "the number of points");
}

int64_t laplacian_points(const struct laplacian *laplacian)
{
    const int64_t *const n = laplacian->stencil.points;
    return saturated(n[0] * n[1], n[2], 0);
}

bool laplacian_is_complex(const struct laplacian *laplacian)
{
    return laplacian->wrap[0].im != 0 || laplacian->wrap[1].im != 0 || laplacian->wrap[2].im != 0;
}

static starcg_scalar times(starcg_scalar a, starcg_scalar b)
{
    return (starcg_scalar){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* The walls are at -1 and n, and u is odd about each. Sines then remain the eigenvectors at any order. Zeros beyond the
 * wall would put a kink in u, and leave a wide stencil only first-order accurate. */
static struct image reflect(int64_t n, int64_t index)
{
    double sign = 1;
    for (; index < -1 || index > n; sign = -sign)
        index = index < 0 ? -2 - index : 2 * n - index;
    return index == -1 || index == n ? (struct image){0, {0, 0}} : (struct image){index, {sign, 0}};
}

struct image image_of(const struct laplacian *laplacian, int32_t axis, int64_t index)
{
    const int64_t n = laplacian->stencil.points[axis];
    const starcg_scalar wrap = laplacian->wrap[axis];
    struct image image = {index, {1, 0}};
    if (is_zero(wrap))
        return reflect(n, index);
    for (; image.index >= n; image.index -= n)
        image.factor = times(image.factor, wrap);
    for (; image.index < 0; image.index += n)
        image.factor = times(image.factor, (starcg_scalar){wrap.re, -wrap.im});
    return image;
}

/* ---- The preconditioning matrix ---- */

/* The period of an axis, or the distance between its walls. */
static double edge_of(const struct laplacian *laplacian, int32_t axis)
{
    return (double)(laplacian->stencil.points[axis] + is_zero(laplacian->wrap[axis])) * laplacian->spacing[axis];
}

static double longest_edge(const struct laplacian *laplacian)
{
    return fmax(edge_of(laplacian, 0), fmax(edge_of(laplacian, 1), edge_of(laplacian, 2)));
}

struct assembly {
    const struct laplacian *laplacian;
    const double *potential;
    double shift;
    struct csr *matrix;
};

struct short_row {
    int32_t length;
    int64_t columns[2 * AXES + 1];
    starcg_scalar values[2 * AXES + 1];
};

/* Keeps the columns ascending and distinct: on an axis of one or two points, neighbours coincide. */
static void add_entry(struct short_row *row, int64_t column, starcg_scalar value)
{
    int32_t at = 0;
    while (at < row->length && row->columns[at] < column)
        at++;
    if (at < row->length && row->columns[at] == column) {
        row->values[at] = (starcg_scalar){row->values[at].re + value.re, row->values[at].im + value.im};
        return;
    }
    for (int32_t i = row->length++; i > at; i--)
        row->columns[i] = row->columns[i - 1], row->values[i] = row->values[i - 1];
    row->columns[at] = column, row->values[at] = value;
}

static void make_row(const struct assembly *job, int64_t point, struct short_row *row)
{
    const int64_t *const n = job->laplacian->stencil.points, strides[AXES] = {n[1] * n[2], n[2], 1};
    double diagonal = job->shift + (job->potential != NULL ? fabs(job->potential[point]) : 0);
    row->length = 0;
    for (int32_t axis = 0; axis < AXES; axis++) {
        const int64_t at = (uint32_t)point / (uint32_t)strides[axis] % (uint32_t)n[axis];
        const double weight = inverse_square(job->laplacian->spacing[axis]);
        double own = 2;
        for (int64_t step = -1; step <= 1; step += 2) {
            const struct image image = image_of(job->laplacian, axis, at + step);
            if (image.index == at)
                own -= image.factor.re;
            else if (!is_zero(image.factor))
                add_entry(row, point + (image.index - at) * strides[axis],
                          (starcg_scalar){-weight * image.factor.re, -weight * image.factor.im});
        }
        diagonal += fmax(own, 0) * weight;
    }
    add_entry(row, point, (starcg_scalar){diagonal, 0});
}

/* Until the matrix has room for entries, only counts them. */
static void assemble_rows(void *context, int64_t begin, int64_t end)
{
    const struct assembly *const job = context;
    struct short_row row;
    for (int64_t point = begin; point < end; point++) {
        make_row(job, point, &row);
        if (job->matrix->columns == NULL)
            job->matrix->starts[point + 1] = row.length;
        for (int32_t i = 0; job->matrix->columns != NULL && i < row.length; i++)
            csr_put(job->matrix, job->matrix->starts[point] + i, (int32_t)row.columns[i], row.values[i]);
    }
}

struct plane_wave {
    const int64_t *points;
    double steps[AXES]; /* of the phase, from one point to the next */
    double *values;
};

static void fill_plane_wave(void *context, int64_t begin, int64_t end)
{
    const struct plane_wave *const wave = context;
    const int64_t *const n = wave->points;
    for (int64_t point = begin; point < end; point++) {
        const int64_t i = point / n[2] / n[1], j = point / n[2] % n[1], k = point % n[2];
        const double phase = wave->steps[0] * (double)i + wave->steps[1] * (double)j + wave->steps[2] * (double)k;
        set_vector_element(STARCG_COMPLEX_DOUBLE, wave->values, point, (starcg_scalar){cos(phase), sin(phase)});
    }
}

/* A constant jumps by the Bloch phase where the grid wraps, so multigrid is given the lowest eigenvector e^(i k x). */
static starcg_status attach_plane_wave(const struct laplacian *laplacian, starcg_matrix *matrix)
{
    struct plane_wave wave = {.points = laplacian->stencil.points};
    for (int32_t axis = 0; axis < AXES; axis++)
        if (!is_zero(laplacian->wrap[axis]))
            wave.steps[axis] = atan2(laplacian->wrap[axis].im, laplacian->wrap[axis].re) / (double)wave.points[axis];
    TRY(starcg_array_create(STARCG_COMPLEX_DOUBLE, matrix->csr.rows, 1, &matrix->attachments.near_nullspace));
    wave.values = matrix->attachments.near_nullspace->values;
    parallel_for(matrix->csr.rows, ROW_GRAIN, fill_plane_wave, &wave);
    return STARCG_OK;
}

/* The seven-point Laplacian has the eigenvectors of the wider ones, and their eigenvalues to within a factor of 1.63.
 * With |V| it stays definite for an attractive potential. Without a wall it may be singular, so it is shifted by a
 * fortieth of the first nonzero eigenvalue of a periodic box. */
starcg_status laplacian_assemble(const struct laplacian *laplacian, const double *potential, starcg_matrix **matrix)
{
    const int64_t rows = laplacian_points(laplacian);
    const int32_t parts = 1 + laplacian_is_complex(laplacian);
    const bool has_wall = is_zero(laplacian->wrap[0]) || is_zero(laplacian->wrap[1]) || is_zero(laplacian->wrap[2]);
    struct csr csr = {0};
    struct assembly job = {laplacian, potential, has_wall ? 0 : inverse_square(longest_edge(laplacian)), &csr};
    *matrix = NULL;
    TRY(check_memory(csr_bytes((double)rows, (double)rows * (2 * AXES + 1), parts), "the preconditioning matrix"));
    starcg_status status = csr_create(rows, rows, parts, &csr);
    if (status == STARCG_OK) {
        parallel_for(rows, ROW_GRAIN, assemble_rows, &job);
        status = csr_allocate_entries(&csr);
    }
    if (status != STARCG_OK) {
        csr_free(&csr);
        return status;
    }
    parallel_for(rows, ROW_GRAIN, assemble_rows, &job);
    TRY(matrix_create(csr, matrix));
    if (parts == 2 && (status = attach_plane_wave(laplacian, *matrix)) != STARCG_OK) {
        starcg_matrix_free(*matrix);
        *matrix = NULL;
    }
    return status;
}

/* The lowest eigenvalue is about that of the walls plus the mean of |V|. One far below the second costs a Krylov method
 * little, so it counts as at least that of walls on the longest axis. On a cube of side N, the ratio of the extremes is
 * (2 N / pi)^2. */
double laplacian_equivalent_side(const struct laplacian *laplacian, const double *potential)
{
    const int64_t points = laplacian_points(laplacian);
    double lowest = 0, highest = 0;
    for (int64_t i = 0; potential != NULL && i < points; i++)
        lowest += fabs(potential[i]);
    lowest /= (double)points;
    for (int32_t axis = 0; axis < AXES; axis++) {
        lowest += is_zero(laplacian->wrap[axis]) ? inverse_square(edge_of(laplacian, axis) / M_PI) : 0;
        highest += laplacian->stencil.points[axis] > 1 ? 4 * inverse_square(laplacian->spacing[axis]) : 0;
    }
    return M_PI / 2 * sqrt(1 + highest / fmax(lowest, inverse_square(longest_edge(laplacian) / M_PI)));
}
