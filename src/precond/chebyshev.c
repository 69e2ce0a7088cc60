/* A Chebyshev polynomial in D^-1 A as the preconditioner: multigrid's smoother on a hierarchy of one level. */
#include "base/error.h"
#include "precond/amg/cycle.h"
#include "precond/registry.h"

/* An odd degree keeps it positive definite even if the bound is too low. A constant diagonal suggests a stencil, whose
 * sweep costs far less than the rest of an iteration. */
static const struct smoother USUAL = {.degree = 3, .reach = 30}, FOR_STENCILS = {.degree = 7, .reach = 150};

/* For a degree that the user has chosen, the interval grows with its square, as it about does between those two. */
static const double REACH_PER_SQUARE = 10.0 / 3;

static starcg_status setup(struct linop *op, const struct linop_source *source)
{
    struct multigrid *const multigrid = (struct multigrid *)op;
    TRY(multigrid_setup(multigrid, source, false));
    const struct smoother chosen = multigrid->hierarchy.levels->inverse_diagonal == NULL ? FOR_STENCILS : USUAL;
    multigrid->smoothers[0] =
        source->degree == 0 || source->degree == chosen.degree
            ? chosen
            : (struct smoother){.degree = source->degree, .reach = REACH_PER_SQUARE * source->degree * source->degree};
    return STARCG_OK;
}

const struct precond_type precond_chebyshev = {
    .name = "chebyshev",
    .does = &(const struct linop_functions){sizeof(struct multigrid), setup, multigrid_reserve, multigrid_apply,
                                            multigrid_update, multigrid_bind},
    .needs = NEEDS_ENTRIES,
    .storage = {.single_values = 1}};
