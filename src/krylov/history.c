#include "krylov/history.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

double history_relative(const struct history *history, double rr)
{
    return rr == 0 ? 0 : sqrt(rr) / history->b_norm;
}

starcg_status history_start(struct history *history, enum record_kind kind, double bb, double rr)
{
    if (!reserve(&history->residuals, &history->residual_capacity, 1, sizeof *history->residuals))
        return STARCG_NO_MEMORY;
    history->kind = kind;
    history->b_norm = sqrt(bb);
    history->count = history->abandoned = 0;
    history->residuals[0] = history_relative(history, rr);
    return STARCG_OK;
}

starcg_status history_add(struct history *history, const struct iteration_record *record)
{
    const int64_t count = history->count + 1;
    if (!reserve(&history->residuals, &history->residual_capacity, count + 1, sizeof *history->residuals) ||
        !reserve(&history->coefficients, &history->coefficient_capacity, count, sizeof *history->coefficients))
        return STARCG_NO_MEMORY;
    const struct coefficients last = count > 1 ? history->coefficients[count - 2] : (struct coefficients){0};
    history->coefficients[count - 1] = (struct coefficients){
        record->alpha, record->beta, last.beta != 0 ? last.beta * last.rz : 1, 1 + last.beta * last.length};
    history->residuals[count] = history_relative(history, record->rr);
    history->count = count;
    return STARCG_OK;
}

void history_set_last_beta(struct history *history, double beta)
{
    if (history->count > 0)
        history->coefficients[history->count - 1].beta = beta;
}

/* With beta = 0 the Lanczos matrix falls into a block for each run, and each has Ritz values of the same operator. */
void history_restart(struct history *history)
{
    history_set_last_beta(history, 0);
}

void history_abandon(struct history *history, enum record_kind kind, double rr)
{
    history->kind = kind;
    history->abandoned = history->count;
    history->residuals[history->count] = history_relative(history, rr);
}

/* An iteration takes alpha r'z off the squared energy norm of the error (Hestenes and Stiefel, 1952, theorem 6:1). CG
 * is at work if a span takes off much less than the one before, as it converges; or much more, as it finds a soft mode;
 * or a good part of all so far. */
static bool energy_shows_progress(const struct history *history, int64_t span)
{
    double taken[3] = {0, 0, 0}; /* by the last span, the one before, and the rest of the run */
    int64_t i = history->count - 1;
    for (; i >= 0 && (i == history->count - 1 || history->coefficients[i].beta != 0); i--)
        taken[min64((history->count - 1 - i) / span, 2)] +=
            history->coefficients[i].alpha * history->coefficients[i].rz;
    return history->count - 1 - i >= 2 * span &&
           (2 * taken[0] <= taken[1] || taken[0] >= 2 * taken[1] || 100 * taken[0] >= taken[1] + taken[2]);
}

/* The residual often rises at first, so the first span sets the mark. */
bool history_has_stalled(const struct history *history, int64_t span)
{
    double least[2] = {INFINITY, INFINITY};
    const int64_t count = history->count - history->abandoned;
    if (span == 0 || count % span != 0 || count <= span)
        return false;
    for (int64_t i = history->abandoned + span / 2; i <= history->count; i++)
        least[i > history->count - span] = fmin(least[i > history->count - span], history->residuals[i]);
    return !(2 * least[1] <= least[0]) && !(history->kind == RECORDS_LANCZOS && energy_shows_progress(history, span));
}

/* CG's coefficients are the Lanczos matrix in factored form, L D L' with d = 1 / alpha and l^2 = beta. The signs of
 * the pivots after a shift count the eigenvalues below it; this recurrence keeps even the smallest accurate. `carry`
 * starts as -shift. */
static inline double next_pivot(double d, double beta, double shift, double *carry)
{
    const double pivot = d + *carry != 0 ? d + *carry : -DBL_EPSILON * d;
    *carry = beta * d * (*carry / pivot) - shift;
    return pivot;
}

static int64_t count_below(const struct history *history, int64_t first, int64_t last, double bound, int64_t *earliest)
{
    int64_t count = 0;
    double carry = -bound;
    *earliest = last;
    for (int64_t i = first; i < last; i++)
        if (next_pivot(1 / history->coefficients[i].alpha, history->coefficients[i].beta, bound, &carry) < 0 &&
            count++ == 0)
            *earliest = i;
    return count;
}

int64_t history_eigenvalues_below(const struct history *history, int64_t first, int64_t last, double bound)
{
    int64_t earliest = 0;
    return count_below(history, first, last, bound, &earliest);
}

int64_t history_last_above(const struct history *history, int64_t first, double bound)
{
    int64_t earliest = 0;
    count_below(history, first, history->count, bound, &earliest);
    return earliest;
}

/* Eigenvalue `index` in ascending order after `last` iterations, to about six digits, by multisection of its exponent.
 * A recurrence waits for its divisions, so several take little longer than one. */
static double eigenvalue(const struct history *history, int64_t last, int64_t index)
{
    enum { CUTS = 3 };
    double low = -1000, width = 2000;
    while (width > 1e-6) {
        double shifts[CUTS], carries[CUTS];
        int64_t counts[CUTS] = {0};
        width /= CUTS + 1;
        for (int32_t cut = 0; cut < CUTS; cut++)
            carries[cut] = -(shifts[cut] = exp2(low + (cut + 1) * width));
        for (int64_t i = history->abandoned; i < last; i++) {
            const double d = 1 / history->coefficients[i].alpha;
            for (int32_t cut = 0; cut < CUTS; cut++)
                counts[cut] += next_pivot(d, history->coefficients[i].beta, shifts[cut], &carries[cut]) < 0;
        }
        for (int32_t cut = 0; cut < CUTS && counts[cut] <= index; cut++)
            low += width;
    }
    return exp2(low + width);
}

int64_t history_best(const struct history *history, int64_t first, int64_t last)
{
    int64_t best = first;
    for (int64_t i = first; i <= last; i++)
        best = history->residuals[i] < history->residuals[best] ? i : best;
    return best;
}

int64_t history_last_below(const struct history *history, int64_t first, double most)
{
    while (first < history->count && history->coefficients[first].alpha <= most)
        first++;
    return first;
}

/* It looks back to each iterate j whose smoothed residual was within LOOK_BACK of the last, and takes the distance that
 * x has moved since for that iterate's error. Norms are those of M^-1, in which the z are orthogonal. With s_l for the
 * sum of alpha r'z from iteration l on, the squared distance is s_j^2 length_j / rz_j plus each later s_l^2 / rz_l. The
 * squared smoothed residual is rz_j / length_j. */
double history_amplification(const struct history *history)
{
    static const double LOOK_BACK = 4;
    const struct coefficients *const last = &history->coefficients[history->count - 1];
    double tail = 0, later = 0, largest = 0;
    for (const struct coefficients *own = last;; own--) {
        const double rz = own->rz / last->rz, smoothed = rz / own->length;
        tail += own->alpha * rz;
        largest = fmax(largest, (tail * tail / smoothed + later) / smoothed);
        later += tail * tail / rz;
        if (own == history->coefficients || own[-1].beta == 0 || smoothed * last->length > LOOK_BACK * LOOK_BACK)
            return sqrt(largest);
    }
}

double history_least_eigenvalue(const struct history *history)
{
    return eigenvalue(history, history->count, 0);
}

double history_condition(const struct history *history)
{
    const int64_t count = history->count - history->abandoned;
    double largest = NAN;
    if (history->kind == RECORDS_LANCZOS && count > 0)
        return eigenvalue(history, history->count, count - 1) / eigenvalue(history, history->count, 0);
    for (int64_t i = history->abandoned; history->kind == RECORDS_CONDITION && i < history->count; i++)
        largest = fmax(largest, history->coefficients[i].alpha);
    return largest;
}

/* The smoothed residual, rz / length, is taken to go on falling as in the last half of the run. That rate is nearly
 * zero on a plateau, so it is bounded by the one that the Ritz values guarantee, 2 / sqrt(condition). While the least
 * Ritz value is still falling, by up to 4 as the iterations double, the rate will fall too. */
double history_rate(const struct history *history, int64_t first)
{
    static const double MOST_DRIFT = 4, DRIFT_POWER = 0.3;
    const int64_t span = (history->count - first) / 2;
    const struct coefficients *const last = &history->coefficients[history->count - 1], *const middle = last - span;
    const double seen = log(middle->rz / middle->length / (last->rz / last->length)) / 2 / (double)span,
                 drift = eigenvalue(history, history->count - span, 0) / history_least_eigenvalue(history);
    return fmax(seen, 2 / sqrt(history_condition(history))) / pow(fmin(drift, MOST_DRIFT), DRIFT_POWER);
}

void history_free(struct history *history)
{
    free(history->residuals);
    free(history->coefficients);
}
