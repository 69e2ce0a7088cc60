/* MIS-2 across rank boundaries. A ghost's row is empty, so its owner supplies what lies at distance 2. `scratch` has an
 * element for each node. */
#ifndef STARCG_PRECOND_AMG_BORDER_H
#define STARCG_PRECOND_AMG_BORDER_H

#include "precond/amg/distributed.h"

/* Before a round of MIS-2: gives each ghost the largest key among itself and its strong neighbours. */
void share_mis2_neighbors(struct engine *engine, struct view view, const struct aggregation *call, uint32_t *scratch);

/* After the round: excludes the nodes within distance 2 of a root, where the path crosses a rank boundary. */
void exclude_distributed(struct engine *engine, struct view view, const struct aggregation *call, uint32_t *scratch);

#endif
