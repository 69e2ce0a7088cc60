#include "precond/amg/coordinates.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "precond/amg/field_cycle.h"

/* The random start is smoothed by SMOOTHINGS cycles. An eigenvalue that is still above MOST_EIGENVALUE after
 * TRIAL_STEPS is not that of a solid: uncoupled components give 1/2 or more. */
enum { SMOOTHINGS = 2, TRIAL_STEPS = 12, MOST_STEPS = 40 };
static const double MOST_EIGENVALUE = 0.25;

/* The iteration ends at this norm of the preconditioned residual. An error that is left is a slow change of scale
 * through the body, which harms the modes little. */
static const double TOLERANCE = 0.01;

/* If more of the nodes are held, the matrix does not annul translations. */
static const double MOST_HELD = 0.75;

/* A field that keeps less than this share of its square when it is made orthogonal is left out of the basis. */
static const double INDEPENDENT = 1e-10;

struct small_matrix {
    double at[BASIS][BASIS];
};

/* a' b if `transposed`, else a b. */
static struct small_matrix small_product(const struct small_matrix *a, const struct small_matrix *b, bool transposed)
{
    struct small_matrix product = {{{0}}};
    for (int32_t i = 0; i < BASIS; i++)
        for (int32_t j = 0; j < BASIS; j++)
            for (int32_t k = 0; k < BASIS; k++)
                product.at[i][j] += (transposed ? a->at[k][i] : a->at[i][k]) * b->at[k][j];
    return product;
}

static struct small_matrix in_basis(const struct small_matrix *form, const struct small_matrix *basis)
{
    const struct small_matrix half = small_product(form, basis, false);
    return small_product(basis, &half, true);
}

/* Gram-Schmidt: the columns of the result are orthonormal in `gram`, or zero. */
static struct small_matrix orthonormal_basis(const struct small_matrix *gram)
{
    struct small_matrix q = {{{0}}};
    for (int32_t j = 0; j < BASIS; j++) {
        q.at[j][j] = 1;
        const struct small_matrix before = in_basis(gram, &q);
        for (int32_t k = 0; k < j; k++)
            for (int32_t i = 0; i < j; i++)
                q.at[i][j] -= before.at[k][j] * q.at[i][k];
        const double square = in_basis(gram, &q).at[j][j];
        for (int32_t i = 0; i <= j; i++)
            q.at[i][j] *= square > INDEPENDENT * fabs(gram->at[j][j]) ? 1 / sqrt(square) : 0;
    }
    return q;
}

static double column_square(const struct small_matrix *a, int32_t column)
{
    double square = 0;
    for (int32_t i = 0; i < BASIS; i++)
        square += a->at[i][column] * a->at[i][column];
    return square;
}

/* Sets the factors and the eigenvalue of the least Ritz pair. M is not quite symmetric at the supports, so the pair is
 * found by the power method on a shifted matrix, with repeated squaring. */
static void rayleigh_ritz(const struct small_matrix *m, const struct small_matrix *l, struct eigenproblem *call)
{
    enum { SQUARINGS = 20 };
    const struct small_matrix q = orthonormal_basis(l), reduced = in_basis(m, &q);
    struct small_matrix power;
    double shift = 1;
    int32_t best = 0;
    for (int32_t j = 0; j < BASIS; j++)
        shift += sqrt(column_square(&reduced, j));
    for (int32_t i = 0; i < BASIS; i++)
        for (int32_t j = 0; j < BASIS; j++)
            power.at[i][j] = (i == j && q.at[j][j] > 0 ? shift : 0) - reduced.at[i][j];
    for (int32_t squaring = 0; squaring < SQUARINGS; squaring++) {
        power = small_product(&power, &power, false);
        for (int32_t j = 0; j < BASIS; j++)
            best = column_square(&power, j) > column_square(&power, best) ? j : best;
        const double norm = sqrt(column_square(&power, best));
        for (int32_t i = 0; i < BASIS * BASIS; i++)
            power.at[i / BASIS][i % BASIS] /= norm;
    }
    const struct small_matrix factors = small_product(&q, &power, false);
    for (int32_t i = 0; i < BASIS; i++)
        call->factors[i] = factors.at[i][best];
    call->eigenvalue = in_basis(&reduced, &power).at[best][best];
}

/* Runs a pass over the groups of owned nodes, and adds up its terms over all ranks. */
static void sum_groups(struct engine *engine, const struct index_map *map, enum pass pass,
                       const struct eigenproblem *call, double *sums, int32_t count)
{
    engine_run(engine, pass, call, call->groups);
    engine_fold_each(engine, (struct folding){call->terms, NULL, call->groups, false}, count, sums);
    if (engine_works(engine))
        engine_fail(engine, ranks_combine(map->ranks, sums, count, COMBINE_SUM));
}

static void centre(struct engine *engine, const struct index_map *map, struct eigenproblem call, bool of_residual)
{
    double sums[MAX_AXES + 1];
    call.of_residual = of_residual;
    sum_groups(engine, map, PASS_sum_field, &call, sums, MAX_AXES + 1);
    for (int32_t i = 0; i < MAX_AXES; i++)
        call.mean[i] = sums[i] / sums[MAX_AXES];
    engine_run(engine, PASS_remove_mean, &call, map->count);
}

/* correction = L^-1 residual, both without the constants that L and M annul. */
static void precondition(struct engine *engine, const struct field_cycle *cycle, const struct eigenproblem *call)
{
    const struct index_map *const map = cycle->levels->draft.map;
    centre(engine, map, *call, true);
    field_cycle_apply(engine, cycle, call->residual, call->basis[CORRECTION][ITSELF]);
    centre(engine, map, *call, false);
    engine_share(engine, (struct view){map, 1}, call->basis[CORRECTION][ITSELF], MAX_AXES * sizeof(double));
}

/* Says whether the iterate has become a field of coordinates. */
static bool lobpcg(struct engine *engine, const struct field_cycle *cycle, struct eigenproblem *call)
{
    const struct index_map *const map = cycle->levels->draft.map;
    engine_run(engine, PASS_start_fields, call, map->count);
    for (int32_t step = 1 - SMOOTHINGS; step < MOST_STEPS && engine_works(engine); step++) {
        double sums[RITZ_SUMS];
        struct small_matrix m, l;
        if (step <= 0)
            engine_run(engine, PASS_weigh_correction, call, map->count);
        precondition(engine, cycle, call);
        if (step < 0)
            continue;
        engine_run(engine, PASS_multiply_correction, call, map->count);
        sum_groups(engine, map, PASS_project_on_basis, call, sums, RITZ_SUMS);
        memcpy(&m, sums, sizeof m);
        memcpy(&l, sums + RITZ_SUMS / 2, sizeof l);
        const double residual_square = m.at[CORRECTION][ITERATE] - call->eigenvalue * l.at[CORRECTION][ITERATE];
        rayleigh_ritz(&m, &l, call);
        engine_run(engine, PASS_advance_iterate, call, map->count);
        if (!isfinite(call->eigenvalue) || (step >= TRIAL_STEPS && call->eigenvalue > MOST_EIGENVALUE) ||
            (step > 0 && residual_square < TOLERANCE * TOLERANCE))
            break;
    }
    return engine_works(engine) && fabs(call->eigenvalue) <= MOST_EIGENVALUE;
}

/* Gives the rigid-body modes, or NULL. */
static double *solve_eigenproblem(struct engine *engine, const struct rotation_energy *energy,
                                  const struct index_map *map)
{
    struct field_cycle cycle;
    field_cycle_create(engine, &energy->laplacian, map, &cycle);
    struct eigenproblem call = {.energy = *energy,
                                .diagonal = cycle.levels->draft.strength.diagonal,
                                .residual = engine_take(engine, map->count * MAX_AXES, sizeof(double)),
                                .first = map->below,
                                .end = map->below + map->own,
                                .key_shift = map->first - map->below,
                                .groups = divide_up(map->own, GROUP_NODES)};
    double *const fields = engine_take(engine, map->count * MAX_AXES * BASIS * FORMS, sizeof(double));
    call.terms = engine_take(engine, call.groups * RITZ_SUMS, sizeof(double));
    for (int32_t i = 0; fields != NULL && i < BASIS * FORMS; i++)
        call.basis[i / FORMS][i % FORMS] = fields + map->count * MAX_AXES * i;
    if (lobpcg(engine, &cycle, &call)) {
        call.modes = engine_take(engine, energy->stiffness.a.count * rigid_modes(energy->dimensions), sizeof(double));
        engine_run(engine, PASS_make_rigid_modes, &call, energy->stiffness.a.count);
    }
    field_cycle_free(engine, &cycle);
    engine_give(engine, fields);
    engine_give(engine, call.terms);
    engine_give(engine, call.residual);
    return call.modes;
}

/* The index map with one index for each of the view's runs. */
static starcg_status map_nodes(struct view view, struct index_map *nodes)
{
    starcg_ranks *const ranks = view.map->ranks;
    struct index_list foreign = {0};
    int64_t *cuts = NULL;
    starcg_status status = ranks_cut(ranks, view.map->own / view.run, &cuts);
    for (int64_t row = 0; status == STARCG_OK && index_map_has_ghosts(view.map) && row < view.map->count;
         row += view.run)
        list_if_foreign(&foreign, ranks, cuts, global_index(view.map, row) / view.run);
    if (status == STARCG_OK)
        status = index_map_create(ranks, cuts, foreign, 1, nodes);
    free(cuts);
    return status;
}

bool recover_rigid_modes(struct engine *engine, struct draft_level *level)
{
    const struct view view = {level->map, level->node_size};
    const int64_t nodes = level->strength.a.count / level->node_size;
    struct rotation_energy energy = {.stiffness = level->strength,
                                     .dimensions = level->node_size,
                                     .held = engine_take(engine, nodes, sizeof(double))};
    struct index_map map = {0};
    double *modes = NULL;
    engine_run(engine, PASS_find_held_node, &energy, nodes);
    engine_share(engine, view, energy.held, sizeof(double));
    const double held = engine_reduce(engine, view, energy.held, COMBINE_SUM) * level->node_size;
    if (engine_works(engine) && held <= MOST_HELD * (double)global_size(level->map)) {
        energy.laplacian = merge_nodes(engine, level);
        energy.blocks = engine_take(engine, energy.laplacian.entries * MAX_AXES * MAX_AXES, sizeof(float));
        engine_run(engine, PASS_weigh_rotations, &energy, nodes);
        if (engine_works(engine))
            engine_fail(engine, map_nodes(view, &map));
        modes = engine_works(engine) ? solve_eigenproblem(engine, &energy, &map) : NULL;
    }
    engine->work = level->strength.a.entries;
    index_map_free(&map);
    engine_give_rows(engine, &energy.laplacian);
    engine_give(engine, energy.blocks);
    engine_give(engine, energy.held);
    if (modes == NULL)
        return false;
    engine_give(engine, level->near_nullspace);
    level->near_nullspace = modes;
    level->nullspace_size = rigid_modes(level->node_size);
    return true;
}

bool keep_or_recover_modes(struct engine *engine, struct draft_level *level, struct aggregates *aggregates)
{
    const struct view view = {level->map, 1};
    const int32_t count = rigid_modes(level->node_size);
    const size_t size = (size_t)count * sizeof(double);
    if (aggregates->modes != NULL) {
        engine_give(engine, level->near_nullspace);
        level->near_nullspace = engine_distribute(engine, view, aggregates->modes, level->strength.a.count, size);
        level->nullspace_size = count;
        return true;
    }
    if (!recover_rigid_modes(engine, level))
        return false;
    if (aggregates->of_nodes != NULL && engine_works(engine)) {
        aggregates->modes = allocate(level->map->own, size);
        engine_fail(engine, aggregates->modes != NULL ? STARCG_OK : STARCG_NO_MEMORY);
        engine_copy_out(engine, aggregates->modes, level->near_nullspace + level->map->below * count,
                        (size_t)level->map->own * size);
    }
    if (!engine_works(engine)) {
        free(aggregates->modes);
        aggregates->modes = NULL;
    }
    return true;
}
