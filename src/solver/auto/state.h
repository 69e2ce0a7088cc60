/* What auto has learnt of a setup's system, and what STARCG_KEEP_AUTO has learnt of its preconditioner. */
#ifndef STARCG_SOLVER_AUTO_STATE_H
#define STARCG_SOLVER_AUTO_STATE_H

#include "precond/cholesky/elimination_order.h"
#include "precond/profile.h"

/* How well the fill of a Cholesky factor is known. Each stage costs several times the one before. */
enum fill_knowledge { FILL_UNKNOWN, FILL_SAMPLED, FILL_ORDERED, FILL_DISSECTED };

struct factor_outlook {
    enum fill_knowledge knowledge;
    struct fill fill;
    struct graph_size graph;        /* from FILL_SAMPLED on */
    bool slow_blas;                 /* from FILL_ORDERED on */
    struct elimination_order order; /* likewise */
};

/* The work of the solves since the preconditioner was built, in iterations of a group of columns. */
struct service {
    int64_t columns;       /* that were solved */
    double last_solve;     /* 0 if there was none */
    double fresh_solve;    /* the last one with the values that it was built from */
    int64_t steps;         /* the new values that it was kept for */
    double total;          /* of all solves */
    double step, previous; /* of those with the present values, and with the ones before */
    bool renewable;        /* it was kept by STARCG_KEEP_AUTO, so a solve may build it again */
};

struct auto_state {
    double packed_bytes; /* of A; 0 if it is matrix-free */
    struct service service;

    /* The rest is for auto. With several ranks, only the deciding one knows all of it. */
    bool may_move;     /* to a stronger preconditioner */
    uint32_t excluded; /* a bit for each place in the registry that cannot be built */
    struct profile profile;
    double side; /* as in profile.h; 0 unless the rows are those of an elliptic operator */
    struct factor_outlook factor;
    char account[560]; /* of what was tried, and why */
};

#endif
