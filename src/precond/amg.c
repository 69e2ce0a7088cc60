/* One cycle of algebraic multigrid as the preconditioner. */
#include "base/error.h"
#include "precond/amg/cycle.h"
#include "precond/registry.h"

/* With short rows, a sweep of the first level is cheap against the levels below it. */
static const struct smoother SMOOTHER = {2, 8}, LONG_SMOOTHER = {3, 20};
enum { SHORT_ROW = 10 };

static starcg_status setup(struct linop *op, const struct linop_source *source)
{
    struct multigrid *const multigrid = (struct multigrid *)op;
    const struct hierarchy *const hierarchy = &multigrid->hierarchy;
    TRY(multigrid_setup(multigrid, source, true));
    op->facts.level_count = hierarchy->count;
    for (int32_t depth = 0; depth < hierarchy->count; depth++) {
        const struct level *const level = &hierarchy->levels[depth];
        multigrid->smoothers[depth] = depth == 0 && level->entries < SHORT_ROW * level->rows ? LONG_SMOOTHER : SMOOTHER;
        op->facts.levels[depth].rows = level->rows;
        op->facts.levels[depth].entries = level->entries;
    }
    return STARCG_OK;
}

/* It keeps the matrix's values again, as many entries in the coarse matrices, and as many in P and R. */
const struct precond_type precond_amg = {.name = "amg",
                                         .does = &(const struct linop_functions){sizeof(struct multigrid), setup,
                                                                                 multigrid_reserve, multigrid_apply,
                                                                                 multigrid_update},
                                         .needs = NEEDS_ENTRIES,
                                         .storage = {.single_values = 3, .indices = 2},
                                         .multilevel = true};
