#include "precond/amg/spectrum.h"

enum { LANCZOS_STEPS = 8, BISECTIONS = 20 };

/* The safety factor on the Lanczos estimate, which is a lower bound. The smoothers still converge for eigenvalues
 * somewhat above their bound, which adds to the margin. */
static const double MARGIN = 1.1;

/* Gives the mean, which bounds the eigenvalues afterwards. */
static double level_diagonal(struct engine *engine, struct view view, const struct strength *strength)
{
    const int64_t rows = strength->a.count;
    struct levelling call = {*strength, strength->gershgorin_bound[0], strength->gershgorin_bound[1],
                             engine_take(engine, rows, sizeof(double)), 0};
    engine_run(engine, PASS_weigh_bound, &call, rows);
    const double sum = engine_reduce(engine, view, call.terms, COMBINE_SUM),
                 count = engine_reduce(engine, view, call.counts, COMBINE_SUM);
    call.mean = count > 0 ? sum / count : INFINITY;
    engine_run(engine, PASS_raise_diagonal, &call, rows);
    engine_share(engine, view, strength->diagonal, sizeof(double));
    engine_give(engine, call.counts);
    return call.mean;
}

struct strength measure_strength(struct engine *engine, struct view view, const struct rows *a,
                                 struct strength_rules rules, double *gershgorin_bound)
{
    struct strength strength = {.a = *a, .least = rules.least, .negative_only = rules.negative_only};
    strength.diagonal = engine_take(engine, a->count, sizeof(double));
    strength.roots = engine_take(engine, a->count, sizeof(double));
    strength.strongest = engine_take(engine, a->count, sizeof(float));
    for (int32_t i = 0; i < 2; i++)
        strength.gershgorin_bound[i] = engine_take(engine, a->count, sizeof(double));
    engine_run(engine, PASS_find_diagonal, &strength, a->count);
    engine_share(engine, view, strength.diagonal, sizeof(double));
    engine_share(engine, view, strength.roots, sizeof(double));
    engine_run(engine, PASS_measure_row_strength, &strength, a->count);
    engine_share(engine, view, strength.strongest, sizeof(float));
    for (int32_t i = 0; gershgorin_bound != NULL && i < 2; i++) {
        const double largest = engine_reduce(engine, view, strength.gershgorin_bound[i], COMBINE_MAX);
        *gershgorin_bound = i == 0 ? largest : fmin(*gershgorin_bound, largest);
    }
    const double mean = rules.levelled ? level_diagonal(engine, view, &strength) : INFINITY;
    if (gershgorin_bound != NULL)
        *gershgorin_bound = fmin(*gershgorin_bound, mean);
    for (int32_t i = 0; i < 2; i++)
        engine_give(engine, strength.gershgorin_bound[i]);
    return strength;
}

void strength_give(struct engine *engine, const struct strength *strength)
{
    engine_give(engine, strength->diagonal);
    engine_give(engine, strength->roots);
    engine_give(engine, strength->strongest);
}

/* The largest eigenvalue of a symmetric tridiagonal matrix, by bisection between 1 and `high`. beside[i] is the
 * subdiagonal entry of row i. */
static double largest_eigenvalue(const double *diagonal, const double *beside, int32_t size, double high)
{
    double low = 1;
    for (int32_t bisection = 0; bisection < BISECTIONS; bisection++) {
        const double middle = (low + high) / 2;
        double pivot = middle - diagonal[0];
        for (int32_t i = 1; i < size && pivot > 0; i++)
            pivot = middle - diagonal[i] - beside[i] * beside[i] / pivot;
        *(pivot > 0 ? &high : &low) = middle;
    }
    return high;
}

double bound_spectrum(struct engine *engine, struct view view, const struct strength *strength, double gershgorin_bound)
{
    const int64_t rows = strength->a.count;
    struct lanczos call = {.strength = *strength};
    double diagonal[LANCZOS_STEPS], norms[LANCZOS_STEPS], bound = 1;
    call.current = engine_take(engine, rows * strength->a.parts, sizeof(double));
    call.other = engine_take(engine, rows * strength->a.parts, sizeof(double));
    call.terms = engine_take(engine, rows, sizeof(double));
    engine_run(engine, PASS_start_lanczos, &call, rows);
    for (int32_t step = 0; step < LANCZOS_STEPS && bound < gershgorin_bound; step++) {
        double *const next = call.other;
        norms[step] = sqrt(engine_reduce(engine, view, call.terms, COMBINE_SUM));
        if (!(norms[step] > 1e-8)) {
            bound = gershgorin_bound;
            break;
        }
        call.other = call.current;
        call.current = next;
        call.other_factor = step > 0 ? norms[step] / norms[step - 1] : 0;
        call.current_factor = 1 / norms[step];
        engine_share(engine, view, call.current, (size_t)strength->a.parts * sizeof(double));
        engine_run(engine, PASS_advance_lanczos, &call, rows);
        diagonal[step] = engine_reduce(engine, view, call.terms, COMBINE_SUM);
        bound = MARGIN * largest_eigenvalue(diagonal, norms, step + 1, gershgorin_bound);
        call.current_factor *= diagonal[step];
        if (bound < gershgorin_bound && step + 1 < LANCZOS_STEPS)
            engine_run(engine, PASS_finish_lanczos, &call, rows);
    }
    engine_give(engine, call.current);
    engine_give(engine, call.other);
    engine_give(engine, call.terms);
    return fmin(bound, gershgorin_bound);
}
