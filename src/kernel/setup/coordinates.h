/* Passes that recover the coordinates of a mesh from its stiffness matrix K, in 2 or 3 dimensions.
 *
 * K annuls the rotation w x X of the coordinates X about any axis w. Summed over the axes, the energy of the rotations
 * of a field X is X' M X, where M has the blocks M_ij = tr(K_ij) I - K_ij'. It vanishes only if the gradient of X is a
 * multiple of the identity, so X is M's null vector, up to a shift and a scale that rigid-body modes do not depend on.
 * The traces L_ij = tr(K_ij) form a scalar Laplacian. The eigenvalues of L^-1 M are of order 1 but for a few, whatever
 * the mesh size, so L is a good preconditioner for the eigenproblem.
 *
 * Both matrices act on differences X_j - X_i, which removes supports and lumped masses. Next to a support, elements
 * have lost nodes and what remains of them may be indefinite, so edges between such nodes are stiffened. */
#ifndef STARCG_KERNEL_SETUP_COORDINATES_H
#define STARCG_KERNEL_SETUP_COORDINATES_H

#include "kernel/setup/spectrum.h"

/* A field has MAX_AXES numbers for each node. In the plane, the last is 0. */
enum { MAX_AXES = 3 };

struct rotation_energy {
    struct strength stiffness;
    int32_t dimensions;
    double *held;          /* for each node, from 0 if K annuls the translations there to 1 next to a support */
    struct rows laplacian; /* L */
    float *blocks;         /* M: MAX_AXES x MAX_AXES numbers for each entry of L */
};

SHARED_FUNCTION void find_held_node(const struct rotation_energy *call, int64_t node)
{
    const double fully_held = 0.05; /* of the diagonal */
    const struct rows *const a = &call->stiffness.a;
    double force = 0, trace = 0;
    bool fixed = false;
    for (int64_t row = node * call->dimensions; row < (node + 1) * call->dimensions; row++) {
        double sums[MAX_AXES] = {0, 0, 0};
        for (int64_t at = a->starts[row]; at < a->starts[row + 1]; at++) {
            const int32_t column = a->columns[at], axis = call->dimensions == 2 ? column % 2 : column % 3;
            const double value = call->stiffness.strongest[column] > 0 ? a->scale * a->values[at] : 0;
            for (int32_t i = 0; i < MAX_AXES; i++)
                sums[i] += i == axis ? value : 0;
        }
        force += fabs(sums[0]) + fabs(sums[1]) + fabs(sums[2]);
        trace += call->stiffness.diagonal[row];
        fixed |= !(call->stiffness.strongest[row] > 0);
    }
    call->held[node] = fixed || force >= fully_held * trace ? 1 : force / (fully_held * trace);
}

/* Fills the node's rows of L and M. L has its pattern already. */
SHARED_FUNCTION void weigh_rotations(const struct rotation_energy *call, int64_t node)
{
    const double stiffening = 1.5; /* times the Frobenius norm of K_ij */
    const struct rows *const a = &call->stiffness.a, *const l = &call->laplacian;
    const int32_t size = call->dimensions;
    int64_t next[MAX_AXES] = {0, 0, 0}, diagonal = -1;
    double total = 0;
    for (int32_t i = 0; i < size; i++)
        next[i] = a->starts[node * size + i];
    for (int64_t edge = l->starts[node]; edge < l->starts[node + 1]; edge++) {
        const int32_t other = l->columns[edge];
        double k[MAX_AXES][MAX_AXES] = {{0}}, squares = 0;
        for (int32_t i = 0; i < size; i++)
            for (const int64_t row = node * size + i;
                 next[i] < a->starts[row + 1] && a->columns[next[i]] < (other + 1) * size; next[i]++) {
                const int32_t column = a->columns[next[i]];
                const bool counts =
                    other != node && call->stiffness.strongest[row] > 0 && call->stiffness.strongest[column] > 0;
                const double value = counts ? a->scale * a->values[next[i]] : 0;
                k[i][column - other * size] = value;
                squares += value * value;
            }
        const double held = call->held[node] < call->held[other] ? call->held[node] : call->held[other],
                     trace = k[0][0] + k[1][1] + k[2][2] - stiffening * held * sqrt(squares);
        for (int32_t i = 0; i < MAX_AXES; i++)
            for (int32_t j = 0; j < MAX_AXES; j++)
                call->blocks[(edge * MAX_AXES + i) * MAX_AXES + j] = (float)((i == j ? trace : 0) - k[j][i]);
        l->values[edge] = trace;
        total -= trace;
        diagonal = other == node ? edge : diagonal;
    }
    if (diagonal >= 0)
        l->values[diagonal] = total;
}

/* One step of a V-cycle on a field: out = addend + step w (b - A in), with w = 1 / diagonal. Any of `in`, `addend`, `b`
 * and `roots` may be NULL, for 0, 0, 0 and w = 1. */
struct field_relaxation {
    struct rows a;
    const double *in, *addend, *b, *roots;
    double step;
    double *out;
};

SHARED_FUNCTION void relax_field(const struct field_relaxation *call, int64_t row)
{
    const double weight = call->step * (call->roots != NULL ? call->roots[row] * call->roots[row] : 1);
    double sums[MAX_AXES] = {0, 0, 0};
    for (int64_t at = call->a.starts[row]; call->in != NULL && at < call->a.starts[row + 1]; at++)
        for (int32_t i = 0; i < MAX_AXES; i++)
            sums[i] += call->a.values[at] * call->in[(int64_t)call->a.columns[at] * MAX_AXES + i];
    for (int64_t i = 0, at = row * MAX_AXES; i < MAX_AXES; i++, at++)
        call->out[at] =
            (call->addend != NULL ? call->addend[at] : 0) + weight * ((call->b != NULL ? call->b[at] : 0) - sums[i]);
}

/* LOBPCG (Knyazev, 2001) for the least eigenvalue of M x = lambda L x. Its basis has three fields, each of which is
 * stored with its products by M and by L. */
enum { ITERATE, CORRECTION, SEARCH_DIRECTION, BASIS };
enum { ITSELF, TIMES_M, TIMES_L, FORMS };

/* A sum over nodes begins with a term for each group of this many. */
enum { GROUP_NODES = 32, RITZ_SUMS = 2 * BASIS * BASIS };

struct eigenproblem {
    struct rotation_energy energy;
    const double *diagonal; /* of L; infinite for a node without edges */
    double *basis[BASIS][FORMS];
    double *residual;
    int64_t first, end, key_shift; /* the owned nodes, and what makes their numbers global */
    int64_t groups;
    double *terms; /* `groups` of them for each sum */

    bool of_residual; /* the mean is that of the residual, and not of the correction */
    double mean[MAX_AXES];
    double factors[BASIS], eigenvalue;
    double *modes; /* the rigid-body modes, row by row */
};

SHARED_FUNCTION double node_weight(const struct eigenproblem *call, int64_t node)
{
    return call->diagonal[node] <= DBL_MAX ? call->diagonal[node] : 0;
}

/* The basis starts at zero, and the correction at random. */
SHARED_FUNCTION void start_fields(const struct eigenproblem *call, int64_t node)
{
    for (int64_t i = 0, at = node * MAX_AXES; i < MAX_AXES; i++, at++) {
        for (int32_t field = 0; field < BASIS; field++)
            for (int32_t form = 0; form < FORMS; form++)
                call->basis[field][form][at] = 0;
        if (i < call->energy.dimensions)
            call->basis[CORRECTION][ITSELF][at] = (double)scrambled(at + call->key_shift * MAX_AXES) / INT32_MAX - 0.5;
    }
}

/* residual = D correction, for a step of inverse iteration with L. */
SHARED_FUNCTION void weigh_correction(const struct eigenproblem *call, int64_t node)
{
    for (int64_t at = node * MAX_AXES; at < (node + 1) * MAX_AXES; at++)
        call->residual[at] = node_weight(call, node) * call->basis[CORRECTION][ITSELF][at];
}

/* The terms of the mean, which is weighted by D: a sum for each axis, and then that of the weights. */
SHARED_FUNCTION void sum_field(const struct eigenproblem *call, int64_t group)
{
    const int64_t first = call->first + group * GROUP_NODES;
    double sums[MAX_AXES + 1] = {0, 0, 0, 0};
    for (int64_t node = first; node < min64(first + GROUP_NODES, call->end); node++) {
        const double weight = node_weight(call, node);
        for (int32_t i = 0; i < MAX_AXES; i++)
            sums[i] += call->of_residual ? call->residual[node * MAX_AXES + i]
                                         : weight * call->basis[CORRECTION][ITSELF][node * MAX_AXES + i];
        sums[MAX_AXES] += weight;
    }
    for (int32_t i = 0; i <= MAX_AXES; i++)
        call->terms[i * call->groups + group] = sums[i];
}

SHARED_FUNCTION void remove_mean(const struct eigenproblem *call, int64_t node)
{
    double *const field = call->of_residual ? call->residual : call->basis[CORRECTION][ITSELF];
    for (int32_t i = 0; i < MAX_AXES; i++)
        field[node * MAX_AXES + i] -= (call->of_residual ? node_weight(call, node) : 1) * call->mean[i];
}

SHARED_FUNCTION void multiply_correction(const struct eigenproblem *call, int64_t node)
{
    const struct rows *const l = &call->energy.laplacian;
    const double *const z = call->basis[CORRECTION][ITSELF];
    double by_m[MAX_AXES] = {0, 0, 0}, by_l[MAX_AXES] = {0, 0, 0};
    for (int64_t edge = l->starts[node]; edge < l->starts[node + 1]; edge++) {
        const float *const block = call->energy.blocks + edge * MAX_AXES * MAX_AXES;
        double side[MAX_AXES];
        for (int32_t i = 0; i < MAX_AXES; i++)
            side[i] = z[(int64_t)l->columns[edge] * MAX_AXES + i] - z[node * MAX_AXES + i];
        for (int64_t i = 0; i < MAX_AXES; i++) {
            by_m[i] +=
                block[i * MAX_AXES] * side[0] + block[i * MAX_AXES + 1] * side[1] + block[i * MAX_AXES + 2] * side[2];
            by_l[i] += l->values[edge] * side[i];
        }
    }
    for (int32_t i = 0; i < MAX_AXES; i++) {
        call->basis[CORRECTION][TIMES_M][node * MAX_AXES + i] = by_m[i];
        call->basis[CORRECTION][TIMES_L][node * MAX_AXES + i] = by_l[i];
    }
}

/* The terms of V' M V and then of V' L V, row by row, for the basis V. */
SHARED_FUNCTION void project_on_basis(const struct eigenproblem *call, int64_t group)
{
    const int64_t first = call->first + group * GROUP_NODES;
    double sums[2][BASIS][BASIS] = {{{0}}};
    for (int64_t at = first * MAX_AXES; at < min64(first + GROUP_NODES, call->end) * MAX_AXES; at++)
        for (int32_t form = 0; form < 2; form++)
            for (int32_t i = 0; i < BASIS; i++)
                for (int32_t j = 0; j < BASIS; j++)
                    sums[form][i][j] += call->basis[i][ITSELF][at] * call->basis[j][TIMES_M + form][at];
    for (int32_t i = 0; i < RITZ_SUMS; i++)
        call->terms[i * call->groups + group] = sums[i / (BASIS * BASIS)][i / BASIS % BASIS][i % BASIS];
}

/* Moves the iterate to the Ritz vector, and computes its residual. */
SHARED_FUNCTION void advance_iterate(const struct eigenproblem *call, int64_t node)
{
    for (int64_t at = node * MAX_AXES; at < (node + 1) * MAX_AXES; at++) {
        for (int32_t form = 0; form < FORMS; form++) {
            const double step = call->factors[CORRECTION] * call->basis[CORRECTION][form][at] +
                                call->factors[SEARCH_DIRECTION] * call->basis[SEARCH_DIRECTION][form][at];
            call->basis[SEARCH_DIRECTION][form][at] = call->factors[ITERATE] != 0 ? step : 0;
            call->basis[ITERATE][form][at] = call->factors[ITERATE] * call->basis[ITERATE][form][at] + step;
        }
        call->residual[at] = call->basis[ITERATE][TIMES_M][at] - call->eigenvalue * call->basis[ITERATE][TIMES_L][at];
    }
}

/* A row of the rigid-body modes of the iterate: the translations, and then the rotations. */
SHARED_FUNCTION void make_rigid_modes(const struct eigenproblem *call, int64_t row)
{
    const int32_t size = call->energy.dimensions, count = size == 2 ? 3 : 6, unknown = (int32_t)(row % size);
    const double *const place = call->basis[ITERATE][ITSELF] + row / size * MAX_AXES;
    for (int32_t mode = 0; mode < count; mode++) {
        const int32_t axis = size == 2 ? 2 : mode - 3;
        call->modes[row * count + mode] = mode < size ? mode == unknown
                                          : unknown == axis
                                              ? 0
                                              : (unknown == (axis + 1) % 3 ? -1 : 1) * place[3 - axis - unknown];
    }
}

#endif
