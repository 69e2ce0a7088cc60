/* CG's scalars, and the rules that update them. They live in a data handle, so the host need not wait for any. */
#ifndef STARCG_KERNEL_CG_STATE_H
#define STARCG_KERNEL_CG_STATE_H

#include <float.h>

#include "kernel/kernel.h"

/* With w the inverse diagonal, the residual's sums are r'r, r'(w r) and (w r)'(w r). */
enum { SUM_PLAIN, SUM_WEIGHTED, SUM_SCALED, SUM_SLOTS };

enum cg_phase {
    PHASE_RUNNING,
    PHASE_OWING,   /* stopped with x still to get its step */
    PHASE_SETTLED, /* stopped with x up to date */
};

enum cg_stop {
    STOP_NONE,
    STOP_SMALL,
    STOP_LIMIT,
    STOP_CURVATURE,
    STOP_FLAT, /* p'Ap is zero to rounding */
    STOP_PRECONDITIONER,
    STOP_NOT_FINITE,
    STOP_INTERRUPTED
};

enum cg_rule {
    RULE_NONE,
    RULE_STORE, /* keep the sums for the host */
    RULE_ALPHA, /* the sum is p'Ap */
    RULE_TEST,  /* the sums are the new residual's */
    RULE_RZ,    /* the sum is r'z */
    RULE_BETA,  /* both of these at once, where z = w r or z = r */
    RULE_DELTA, /* the sum is z'Az, from which the next p'Ap follows without p */
};

/* Squared norms at which a residual is small enough: `absolute`, or else both of the others. */
struct cg_goal {
    double absolute, relative, scaled;
};

struct cg_record {
    double alpha, beta, rr;
};

/* One for each column. After the last come `ring` records for each column: iteration i is at i mod ring. */
struct cg_state {
    double alpha, beta, rz;
    double owed;     /* the step along p that x has yet to take */
    double spread;   /* p'Mp / r'z, with M the matrix that the preconditioner inverts */
    double top;      /* a lower bound on the largest eigenvalue */
    double flatness; /* p is flat if its Rayleigh quotient is below this times `top`; 0 for never, and negative for only
                      * if the quotient is too */
    double sums[SUM_SLOTS];
    struct cg_goal goal;
    int64_t iterations, max_iterations;
    enum cg_phase phase;
    enum cg_stop stop;
    int32_t rz_slot; /* which sum is r'z */
    int32_t ring;    /* a power of two */
};

SHARED_FUNCTION size_t cg_state_bytes(int32_t columns, int32_t ring)
{
    return (size_t)columns * (sizeof(struct cg_state) + (size_t)ring * sizeof(struct cg_record));
}

SHARED_FUNCTION struct cg_record *cg_record_at(struct cg_state *states, int64_t ring, int32_t column, int32_t columns,
                                               int64_t iteration)
{
    return (struct cg_record *)(states + columns) + column * ring + (iteration & (ring - 1));
}

SHARED_FUNCTION bool cg_skips(const struct cg_state *states, int32_t column)
{
    return states != NULL && states[column].phase != PHASE_RUNNING;
}

SHARED_FUNCTION bool cg_goal_met(const struct cg_goal *goal, const double *sums)
{
    return sums[SUM_PLAIN] <= goal->absolute || (sums[SUM_PLAIN] <= goal->relative && sums[SUM_SCALED] <= goal->scaled);
}

SHARED_FUNCTION bool is_finite(double value)
{
    return value >= -DBL_MAX && value <= DBL_MAX;
}

SHARED_FUNCTION enum cg_stop cg_set_alpha(struct cg_state *state, double curvature)
{
    if (!is_finite(curvature))
        return STOP_NOT_FINITE;
    const double pivot = curvature / state->rz, size = pivot < 0 ? -pivot : pivot;
    state->top = pivot > state->top ? pivot : state->top;
    const double flatness = state->flatness < 0 && curvature <= 0 ? -state->flatness : state->flatness;
    if (flatness > 0 && size <= flatness * state->top * state->spread)
        return STOP_FLAT;
    if (curvature <= 0)
        return STOP_CURVATURE;
    state->alpha = state->rz / curvature;
    return is_finite(state->alpha) ? STOP_NONE : STOP_NOT_FINITE;
}

SHARED_FUNCTION enum cg_stop cg_test(struct cg_state *state, const double *sums)
{
    state->iterations++;
    state->owed = state->alpha;
    state->beta = 0;
    if (!is_finite(sums[SUM_PLAIN]))
        return STOP_NOT_FINITE;
    if (cg_goal_met(&state->goal, sums))
        return STOP_SMALL;
    return state->iterations >= state->max_iterations ? STOP_LIMIT : STOP_NONE;
}

SHARED_FUNCTION enum cg_stop cg_set_beta(struct cg_state *state, double rz)
{
    const double beta = rz / state->rz;
    if (!is_finite(beta))
        return STOP_NOT_FINITE;
    if (rz <= 0)
        return STOP_PRECONDITIONER;
    state->beta = beta;
    state->rz = rz;
    state->spread = 1 + beta * state->spread;
    return STOP_NONE;
}

/* Updates a running column's scalars from the totals of a reduction. */
SHARED_FUNCTION void cg_advance(enum cg_rule rule, struct cg_state *state, const double *sums)
{
    for (int32_t s = 0; s < SUM_SLOTS && rule != RULE_RZ && rule != RULE_DELTA; s++)
        state->sums[s] = sums[s];
    if (rule == RULE_ALPHA) {
        state->stop = cg_set_alpha(state, sums[SUM_PLAIN]);
        state->phase = state->stop == STOP_NONE ? PHASE_RUNNING : PHASE_SETTLED;
    } else if (rule == RULE_DELTA) {
        const double along_last = state->alpha != 0 ? state->beta * state->rz / state->alpha : 0;
        state->stop = cg_set_alpha(state, sums[SUM_PLAIN] - along_last);
        state->phase = state->stop == STOP_NONE ? PHASE_RUNNING : PHASE_OWING;
    } else if (rule != RULE_STORE) {
        if (rule != RULE_RZ)
            state->stop = cg_test(state, sums);
        if (rule != RULE_TEST && state->stop == STOP_NONE)
            state->stop = cg_set_beta(state, rule == RULE_RZ || state->rz_slot == SUM_PLAIN ? sums[SUM_PLAIN]
                                                                                            : sums[SUM_WEIGHTED]);
        state->phase = state->stop == STOP_NONE ? PHASE_RUNNING : PHASE_OWING;
    }
}

/* Notes in the column's ring what the rule has just made of `state`. */
SHARED_FUNCTION void cg_note(enum cg_rule rule, const struct cg_state *state, struct cg_state *states, int32_t column,
                             int32_t columns)
{
    if (rule == RULE_ALPHA || rule == RULE_DELTA || rule == RULE_STORE)
        return;
    struct cg_record *const record = cg_record_at(states, state->ring, column, columns, state->iterations - 1);
    record->alpha = state->alpha;
    record->beta = state->beta;
    if (rule != RULE_RZ)
        record->rr = state->sums[SUM_PLAIN];
}

SHARED_FUNCTION void cg_apply_rule(enum cg_rule rule, struct cg_state *states, int32_t column, int32_t columns,
                                   const double *sums)
{
    struct cg_state state = states[column]; /* NOLINT(clang-analyzer-core.NullDereference): a rule has states */
    cg_advance(rule, &state, sums);
    cg_note(rule, &state, states, column, columns);
    states[column] = state;
}

#endif
