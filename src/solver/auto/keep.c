#include "solver/auto/keep.h"

#include <math.h>

#include "base/error.h"
#include "solver/auto/costs.h"

/* The mean cost of a step, with the setup shared among the steps, falls as long as the next step costs less than that
 * mean. So that is how long the preconditioner is kept. The next step is taken to lose as much as the last one did. */
static bool still_pays(const starcg_solver *solver)
{
    const struct setup *const setup = &solver->setup;
    const struct service *const service = &setup->automatic.service;
    const struct costs costs = costs_of(solver, setup->precond, setup->krylov.layout.columns);
    const double next = service->step + (service->steps > 0 ? fmax(service->step - service->previous, 0) : 0);
    return next * (double)(service->steps + 1) < costs.setup / costs.iteration + service->total;
}

/* One that has not served a solve has no record to judge a kept one by. */
starcg_status settle_keep(starcg_solver *solver, bool new_pattern, starcg_keep *keep)
{
    struct setup *const setup = &solver->setup;
    struct service *const service = &setup->automatic.service;
    const bool judged = *keep == STARCG_KEEP_AUTO, has_setup = setup->precond->needs == NEEDS_ENTRIES;
    const bool kept_on_request = *keep == STARCG_KEEP_PRECONDITIONER; /* as any that auto moves to would be */
    if (solver->preconditioning != NULL && !solver->has_default_source) {
        *keep = judged ? STARCG_KEEP_PRECONDITIONER : *keep;
        return STARCG_OK;
    }
    if (new_pattern) {
        elimination_order_free(&setup->automatic.factor.order);
        setup->automatic.factor = (struct factor_outlook){0};
        setup->has_old_pattern = true;
    }
    if (judged) {
        *keep = has_setup && service->fresh_solve > 0 && still_pays(solver) ? STARCG_KEEP_PRECONDITIONER
                                                                            : STARCG_KEEP_NOTHING;
        TRY(ranks_broadcast(ranks_of(solver), keep, sizeof *keep, largest_rank(map_of(solver->matrix))));
    }
    if (*keep != STARCG_KEEP_PRECONDITIONER || !has_setup) {
        *service = (struct service){.columns = kept_on_request ? service->columns : 0,
                                    .last_solve = service->steps == 0 ? service->last_solve : 0};
        return STARCG_OK;
    }
    service->steps++;
    service->previous = service->step;
    service->step = 0;
    service->renewable = judged && solver->preconditioning == NULL;
    return STARCG_OK;
}
