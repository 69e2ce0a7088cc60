/* What the records of CG tell, on records that are made up or come from a plain CG on a diagonal matrix. */
#include "krylov/history.h"

#include <math.h>

#include "tests/support/tap.h"

enum { SPAN = 50, ROWS = 400 };

/* The residual never falls. Each iteration takes `rate` times as much off the energy as the last, but for the first,
 * which takes `first` times as much. */
static bool stalls(enum record_kind kind, double first, double rate)
{
    struct history history = {0};
    MUST(history_start(&history, kind, 1, 1));
    for (int32_t i = 0; i < 4 * SPAN; i++)
        MUST(history_add(&history, &(struct iteration_record){i == 0 ? first : 1, rate, 1}));
    const bool stalled = history_has_stalled(&history, SPAN);
    history_free(&history);
    return stalled;
}

/* With eigenvalues from 1e-3 to 1, and x = 1. */
static bool amplification_gives_the_error(void)
{
    struct history history = {0};
    double a[ROWS], e[ROWS], p[ROWS], rr = 0;
    for (int32_t i = 0; i < ROWS; i++) {
        p[i] = a[i] = 1e-3 + pow((double)i / ROWS, 2);
        e[i] = 1;
        rr += a[i] * a[i];
    }
    MUST(history_start(&history, RECORDS_LANCZOS, rr, rr));
    while (history.residuals[history.count] > 1e-6) {
        double pq = 0, next = 0, ee = 0, pp = 0;
        for (int32_t i = 0; i < ROWS; i++) {
            pq += p[i] * a[i] * p[i];
            pp += p[i] * p[i];
        }
        for (int32_t i = 0; i < ROWS; i++) {
            e[i] -= rr / pq * p[i];
            ee += e[i] * e[i];
            next += pow(a[i] * e[i], 2);
        }
        MUST(history_add(&history, &(struct iteration_record){rr / pq, next / rr, next}));
        for (int32_t i = 0; i < ROWS; i++)
            p[i] = a[i] * e[i] + next / rr * p[i];
        rr = next;
        const double ratio =
            history_amplification(&history) * sqrt(pp) / history.coefficients[history.count - 1].length / sqrt(ee);
        EXPECT(history.residuals[history.count] > 1e-3 || (ratio > 0.3 && ratio < 3));
    }
    EXPECT(fabs(history_least_eigenvalue(&history) / 1e-3 - 1) < 0.1);
    history_free(&history);
    return true;
}

int main(void)
{
    tap_result(stalls(RECORDS_LANCZOS, 1e6, 1), "a creeping energy is a stall");
    tap_result(!stalls(RECORDS_LANCZOS, 1e6, 0.97) && !stalls(RECORDS_LANCZOS, 1e6, 1.03) &&
                   !stalls(RECORDS_LANCZOS, 1, 1),
               "one that converges, finds a mode or still falls steadily is not");
    tap_result(stalls(RECORDS_NOTHING, 1, 0.97), "other methods are judged by the residual");
    tap_result(amplification_gives_the_error(), "the amplification turns the smoothed residual into the error");
    return tap_done();
}
