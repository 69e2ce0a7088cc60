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
    history->coefficients[count - 1] = (struct coefficients){record->alpha, record->beta};
    history->residuals[count] = history_relative(history, record->rr);
    history->count = count;
    return STARCG_OK;
}

/* With beta = 0 the Lanczos matrix falls into a block for each run, and each has Ritz values of the same operator. */
void history_restart(struct history *history)
{
    if (history->count > 0)
        history->coefficients[history->count - 1].beta = 0;
}

void history_abandon(struct history *history, enum record_kind kind, double rr)
{
    history->kind = kind;
    history->abandoned = history->count;
    history->residuals[history->count] = history_relative(history, rr);
}

/* The residual often rises at first, so the first span sets the mark. */
bool history_has_stalled(const struct history *history, int64_t span)
{
    double least[2] = {INFINITY, INFINITY};
    if (span == 0 || history->count % span != 0 || history->count == span)
        return false;
    for (int64_t i = span / 2; i <= history->count; i++)
        least[i > history->count - span] = fmin(least[i > history->count - span], history->residuals[i]);
    return !(2 * least[1] <= least[0]);
}

/* CG's coefficients are the Lanczos matrix in factored form, L D L' with d = 1 / alpha and l^2 = beta. The signs of
 * the pivots after a shift count the eigenvalues below it; this recurrence keeps even the smallest accurate. */
int64_t history_eigenvalues_below(const struct history *history, int64_t first, double bound)
{
    int64_t count = 0;
    double carry = -bound;
    for (int64_t i = first; i < history->count; i++) {
        const double d = 1 / history->coefficients[i].alpha, pivot = d + carry != 0 ? d + carry : -DBL_EPSILON * d;
        count += pivot < 0;
        carry = history->coefficients[i].beta * d * (carry / pivot) - bound;
    }
    return count;
}

/* Eigenvalue `index` in ascending order, to about six digits, by bisecting its exponent. */
static double eigenvalue(const struct history *history, int64_t index)
{
    double low = -1000, high = 1000;
    while (high - low > 1e-6) {
        const double middle = (low + high) / 2;
        *(history_eigenvalues_below(history, history->abandoned, exp2(middle)) > index ? &high : &low) = middle;
    }
    return exp2(high);
}

int64_t history_best(const struct history *history, int64_t first)
{
    int64_t best = first;
    for (int64_t i = first; i <= history->count; i++)
        best = history->residuals[i] < history->residuals[best] ? i : best;
    return best;
}

int64_t history_last_below(const struct history *history, int64_t first, double most)
{
    while (first < history->count && history->coefficients[first].alpha <= most)
        first++;
    return first;
}

double history_condition(const struct history *history)
{
    const int64_t count = history->count - history->abandoned;
    double largest = NAN;
    if (history->kind == RECORDS_LANCZOS && count > 0)
        return eigenvalue(history, count - 1) / eigenvalue(history, 0);
    for (int64_t i = history->abandoned; history->kind == RECORDS_CONDITION && i < history->count; i++)
        largest = fmax(largest, history->coefficients[i].alpha);
    return largest;
}

void history_free(struct history *history)
{
    free(history->residuals);
    free(history->coefficients);
}
