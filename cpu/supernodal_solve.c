#include "cpu/scalar.h"
#include "kernel/supernodal.h"

/* The work array has a plane for each real or imaginary part of a running column. A plane holds the permuted vector,
 * and then the front: a dense copy of the rows of the supernode in hand. */
struct planes {
    double *first;
    int64_t count, rows, stride;
};

struct supernode {
    int64_t width, height;
    const int64_t *rows;
    const double *values;
};

static struct supernode supernode_at(const struct supernodes *l, int64_t node)
{
    return (struct supernode){supernode_first(l, node + 1) - supernode_first(l, node), supernode_height(l, node),
                              l->rows + l->row_starts[node], l->values + l->value_starts[node] * l->parts};
}

ALWAYS_INLINE double *front_of(struct planes planes, int64_t plane)
{
    return planes.first + plane * planes.stride + planes.rows;
}

/* A dot product is summed on a fixed number of lanes, so that every SIMD level gives the same bits. */
enum { SUM_LANES = 8 };

ALWAYS_INLINE double add_lanes(const double *sums)
{
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

ALWAYS_INLINE void forward_real(const double *restrict column, int64_t j, int64_t height, double *restrict front)
{
    const double own = front[j] /= column[j];
#pragma omp simd
    for (int64_t i = j + 1; i < height; i++)
        front[i] -= column[i] * own;
}

ALWAYS_INLINE void backward_real(const double *restrict column, int64_t j, int64_t height, double *restrict front)
{
    double sums[SUM_LANES] = {0}, sum = 0;
    int64_t i = j + 1;
    for (; i + SUM_LANES <= height; i += SUM_LANES)
#pragma omp simd
        for (int64_t lane = 0; lane < SUM_LANES; lane++)
            sums[lane] += column[i + lane] * front[i + lane];
    for (; i < height; i++)
        sum += column[i] * front[i];
    front[j] = (front[j] - (add_lanes(sums) + sum)) / column[j];
}

ALWAYS_INLINE void forward_complex(const double *restrict column, int64_t j, int64_t height, double *restrict re,
                                   double *restrict im)
{
    const double own_re = re[j] /= column[2 * j], own_im = im[j] /= column[2 * j];
#pragma omp simd
    for (int64_t i = j + 1; i < height; i++) {
        re[i] -= column[2 * i] * own_re - column[2 * i + 1] * own_im;
        im[i] -= column[2 * i] * own_im + column[2 * i + 1] * own_re;
    }
}

ALWAYS_INLINE void backward_complex(const double *restrict column, int64_t j, int64_t height, double *restrict re,
                                    double *restrict im)
{
    double sums_re[SUM_LANES] = {0}, sums_im[SUM_LANES] = {0}, sum_re = 0, sum_im = 0;
    int64_t i = j + 1;
    for (; i + SUM_LANES <= height; i += SUM_LANES)
#pragma omp simd
        for (int64_t at = i; at < i + SUM_LANES; at++) {
            sums_re[at - i] += column[2 * at] * re[at] + column[2 * at + 1] * im[at];
            sums_im[at - i] += column[2 * at] * im[at] - column[2 * at + 1] * re[at];
        }
    for (; i < height; i++) {
        sum_re += column[2 * i] * re[i] + column[2 * i + 1] * im[i];
        sum_im += column[2 * i] * im[i] - column[2 * i + 1] * re[i];
    }
    re[j] = (re[j] - (add_lanes(sums_re) + sum_re)) / column[2 * j];
    im[j] = (im[j] - (add_lanes(sums_im) + sum_im)) / column[2 * j];
}

static void gather_fronts(struct supernode node, struct planes planes)
{
    for (int64_t plane = 0; plane < planes.count; plane++) {
        const double *const vector = planes.first + plane * planes.stride;
        double *const front = front_of(planes, plane);
        for (int64_t i = 0; i < node.height; i++)
            front[i] = vector[node.rows[i]];
    }
}

static void scatter_fronts(struct supernode node, int64_t rows, struct planes planes)
{
    for (int64_t plane = 0; plane < planes.count; plane++) {
        double *const vector = planes.first + plane * planes.stride;
        const double *const front = front_of(planes, plane);
        for (int64_t i = 0; i < rows; i++)
            vector[node.rows[i]] = front[i];
    }
}

static void solve_forward(const struct supernodes *l, struct planes planes)
{
    for (int64_t s = 0; s < l->count; s++) {
        const struct supernode node = supernode_at(l, s);
        gather_fronts(node, planes);
        for (int64_t j = 0; j < node.width; j++) {
            const double *const column = node.values + j * node.height * l->parts;
            for (int64_t plane = 0; plane < planes.count; plane += l->parts)
                if (IS_COMPLEX && l->parts == 2)
                    forward_complex(column, j, node.height, front_of(planes, plane), front_of(planes, plane + 1));
                else
                    forward_real(column, j, node.height, front_of(planes, plane));
        }
        scatter_fronts(node, node.height, planes);
    }
}

static void solve_backward(const struct supernodes *l, struct planes planes)
{
    for (int64_t s = l->count - 1; s >= 0; s--) {
        const struct supernode node = supernode_at(l, s);
        gather_fronts(node, planes);
        for (int64_t j = node.width - 1; j >= 0; j--) {
            const double *const column = node.values + j * node.height * l->parts;
            for (int64_t plane = 0; plane < planes.count; plane += l->parts)
                if (IS_COMPLEX && l->parts == 2)
                    backward_complex(column, j, node.height, front_of(planes, plane), front_of(planes, plane + 1));
                else
                    backward_real(column, j, node.height, front_of(planes, plane));
        }
        scatter_fronts(node, node.width, planes);
    }
}

void KERNEL(supernodal_solve)(const struct supernodal_solve_call *call)
{
    const struct supernodal_factor *const factor = call->factor;
    const int64_t rows = call->shape.rows;
    struct planes planes = {call->work, 0, rows, rows + factor->tallest};
    int64_t origins[MAX_COLUMNS * PARTS]; /* of each plane in b and x, in reals */
    for (int32_t column = 0; column < call->shape.columns; column++)
        for (int32_t part = 0; part < PARTS && !has_stopped(call->scalars, column); part++)
            origins[planes.count++] = column * rows * PARTS + part;
    if (planes.count == 0)
        return;
    for (int64_t plane = 0; plane < planes.count; plane++)
        for (int64_t i = 0; i < rows; i++)
            planes.first[plane * planes.stride + i] =
                factor->weights[factor->order[i]] * ((const real *)call->b)[origins[plane] + factor->order[i] * PARTS];
    solve_forward(&factor->l, planes);
    solve_backward(&factor->l, planes);
    for (int64_t plane = 0; plane < planes.count; plane++)
        for (int64_t i = 0; i < rows; i++)
            ((real *)call->x)[origins[plane] + factor->order[i] * PARTS] =
                (real)(factor->weights[factor->order[i]] * planes.first[plane * planes.stride + i]);
}
