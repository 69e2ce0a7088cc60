/* The election of roots where ranks meet. A ghost's row is empty, so its owner tells what lies beyond it. `scratch` has
 * an element for each node. */
#ifndef STARCG_PRECOND_AMG_BORDER_H
#define STARCG_PRECOND_AMG_BORDER_H

#include "precond/amg/distributed.h"

/* Before a round: gives each ghost the largest key around it. */
void share_mis2_neighbors(struct engine *engine, struct view view, const struct aggregation *call, uint32_t *scratch);

/* After it: clears the keys within two ties of a root, where those cross a border. */
void exclude_distributed(struct engine *engine, struct view view, const struct aggregation *call, uint32_t *scratch);

#endif
