/* The order in which a Cholesky factorisation eliminates the rows: approximate minimum degree (Amestoy, Davis and Duff,
 * 1996), or METIS's nested dissection (Karypis and Kumar, 1998) where that repays its longer time. */
#ifndef STARCG_PRECOND_CHOLESKY_ELIMINATION_ORDER_H
#define STARCG_PRECOND_CHOLESKY_ELIMINATION_ORDER_H

#include "precond/cholesky/cost.h"
#include "precond/cholesky/node_graph.h"

struct elimination_order {
    int64_t *rows; /* the one that is eliminated at each step; NULL while there is no order */
    enum fill_ordering method;
    struct fill fill; /* predicted from that of the nodes */
};

/* Orders by the method, and keeps the result unless `order` holds a better one. It loads the module. */
starcg_status try_elimination_order(const struct node_graph *graph, enum fill_ordering method,
                                    struct elimination_order *order);

/* Minimum degree, and then nested dissection if that gains. */
starcg_status find_elimination_order(const struct csr *matrix, struct elimination_order *order);

void elimination_order_free(struct elimination_order *order);

#endif
