/* One cycle of algebraic multigrid as the preconditioner. */
#include "base/error.h"
#include "precond/amg/cycle.h"
#include "precond/amg/strategy.h"
#include "precond/registry.h"

/* By default, these levels get two visits if they have CHEAP times fewer entries than the one above. That keeps the
 * iterations from growing with the number of levels. */
enum { FIRST_TWICE = 2, LAST_TWICE = 3, CHEAP = 4 };

/* A W-cycle doubles the visits down to this level. Below it they would cost only latency. */
enum { LAST_OF_W = 6 };

static starcg_status check_options(const struct linop_source *source)
{
    const struct amg_options *const options = source->amg;
    const bool scalar = source->geometry.node_size == 1 && source->geometry.near_nullspace == NULL;
    if (options->threshold > 1)
        return FAIL(STARCG_INVALID, "amg-threshold takes a number from 0 to 1, not %g", options->threshold);
    if (options->coarsening == COARSENING_CLASSICAL && (!scalar || source->matrix->csr.parts != 1))
        return FAIL(STARCG_INVALID, "amg-coarsening classical needs a real matrix with one unknown to a node, and no "
                                    "near-nullspace; use smoothed");
    if (options->precision == AMG_PRECISION_DOUBLE && type_is_single(source->layout.type))
        return FAIL(STARCG_INVALID, "amg-precision double needs a solve in double precision");
    return STARCG_OK;
}

/* The interval that a polynomial damps grows with the square of its degree. */
static double reach_of(int32_t degree)
{
    return degree == 1 ? 3 : degree == 2 ? 8 : 20.0 * degree * degree / 9;
}

/* These levels are small, and have the hard part of the problem. The first of them may smooth for about half as long as
 * the elements' level does. */
static int32_t degree_below_vertices(const struct hierarchy *hierarchy, int32_t depth)
{
    const int64_t smaller = hierarchy->levels[0].entries / max64(hierarchy->levels[1].entries, 1);
    return (int32_t)max64(2, min64(smaller, depth == 1 ? 12 : 8));
}

/* With short rows, a sweep of the first level is cheap against what aggregation puts below it. Classical coarsening
 * only halves such a level, and leaves little for its smoother. Coarse levels with several modes are worse conditioned
 * than the first. */
static struct smoother choose_smoother(const struct amg_options *options, const struct hierarchy *hierarchy,
                                       int32_t depth)
{
    const struct level *const level = &hierarchy->levels[depth];
    const bool jacobi = options->smoother == SMOOTHER_JACOBI;
    int32_t degree = 2;
    if (depth == 0 && has_short_rows((double)level->entries, level->rows))
        degree = hierarchy->aggregates->coarsening == COARSENING_CLASSICAL ? 1 : 3;
    if (depth > 0 && hierarchy->modes > 1)
        degree = 3;
    if (depth > 0 && hierarchy->aggregates->coarsening == COARSENING_VERTICES)
        degree = degree_below_vertices(hierarchy, depth);
    degree = options->degree > 0 ? (int32_t)options->degree : degree;
    return (struct smoother){degree, reach_of(jacobi ? 1 : degree), jacobi};
}

static bool visits_twice(const struct amg_options *options, const struct hierarchy *hierarchy, int32_t depth)
{
    const struct level *const level = &hierarchy->levels[depth];
    if (options->cycle != CYCLE_AUTO)
        return options->cycle == CYCLE_W && depth > 0 && depth <= LAST_OF_W;
    return depth >= FIRST_TWICE && depth <= LAST_TWICE && level[-1].entries > CHEAP * level->entries;
}

static starcg_status setup(struct linop *op, const struct linop_source *source)
{
    struct multigrid *const multigrid = (struct multigrid *)op;
    const struct hierarchy *const hierarchy = &multigrid->hierarchy;
    struct linop_source taken = *source;
    if (source->amg->coarsening == COARSENING_CLASSICAL && source->geometry.detected)
        taken.geometry = (struct geometry){.node_size = 1};
    TRY(check_options(&taken));
    TRY(multigrid_setup(multigrid, &taken, true));
    op->facts.level_count = hierarchy->count;
    for (int32_t depth = 0; depth < hierarchy->count; depth++) {
        multigrid->smoothers[depth] = choose_smoother(source->amg, hierarchy, depth);
        multigrid->twice[depth] = visits_twice(source->amg, hierarchy, depth);
        op->facts.levels[depth].rows = hierarchy->levels[depth].rows;
        op->facts.levels[depth].entries = hierarchy->levels[depth].entries;
    }
    return STARCG_OK;
}

/* It keeps the matrix's values again, as many entries in the coarse matrices, and as many in P and R. */
const struct precond_type precond_amg = {.name = "amg",
                                         .does = &(const struct linop_functions){sizeof(struct multigrid), setup,
                                                                                 multigrid_reserve, multigrid_apply,
                                                                                 multigrid_update, multigrid_bind},
                                         .needs = NEEDS_ENTRIES,
                                         .storage = {.single_values = 3, .indices = 2},
                                         .multilevel = true};
