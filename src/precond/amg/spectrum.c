#include "precond/amg/spectrum.h"

enum { LANCZOS_STEPS = 8, BISECTIONS = 20 };

/* The smoothers stay contractions some way beyond their bound, which adds to this. */
static const double MARGIN = 1.1;

/* Over the rows of all ranks. */
static double fold(struct engine *engine, struct view view, const double *numbers, int64_t count, enum combination how)
{
    const struct range own = view_own(view, count);
    return engine_works(engine)
               ? engine_combine(engine, view,
                                engine_fold(engine, numbers + own.begin, own.end - own.begin, how == COMBINE_MAX), how)
               : 0;
}

struct graded grade(struct engine *engine, struct view view, const struct rows *a, double least, bool signed_ties,
                    double *discs)
{
    struct graded graded = {.a = *a, .least = least, .signed_ties = signed_ties};
    graded.diagonal = engine_take(engine, a->count, sizeof(double));
    graded.roots = engine_take(engine, a->count, sizeof(double));
    graded.strongest = engine_take(engine, a->count, sizeof(float));
    for (int32_t i = 0; i < 2; i++)
        graded.discs[i] = engine_take(engine, a->count, sizeof(double));
    engine_run(engine, PASS_find_diagonal, &graded, a->count);
    engine_share(engine, view, graded.diagonal, sizeof(double));
    engine_share(engine, view, graded.roots, sizeof(double));
    engine_run(engine, PASS_grade_row, &graded, a->count);
    engine_share(engine, view, graded.strongest, sizeof(float));
    for (int32_t i = 0; discs != NULL && i < 2; i++) {
        const double largest = fold(engine, view, graded.discs[i], a->count, COMBINE_MAX);
        *discs = i == 0 ? largest : fmin(*discs, largest);
    }
    for (int32_t i = 0; i < 2; i++)
        engine_give(engine, graded.discs[i]);
    return graded;
}

void graded_give(struct engine *engine, const struct graded *graded)
{
    engine_give(engine, graded->diagonal);
    engine_give(engine, graded->roots);
    engine_give(engine, graded->strongest);
}

/* Of the tridiagonal matrix whose row i has beside[i] before its diagonal, if it lies between 1 and `high`. */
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

double bound_spectrum(struct engine *engine, struct view view, const struct graded *graded, double discs)
{
    const int64_t rows = graded->a.count;
    struct lanczos call = {.graded = *graded};
    double diagonal[LANCZOS_STEPS], norms[LANCZOS_STEPS], bound = 1;
    call.current = engine_take(engine, rows * graded->a.parts, sizeof(double));
    call.other = engine_take(engine, rows * graded->a.parts, sizeof(double));
    call.terms = engine_take(engine, rows, sizeof(double));
    engine_run(engine, PASS_start_lanczos, &call, rows);
    for (int32_t step = 0; step < LANCZOS_STEPS && bound < discs; step++) {
        double *const next = call.other;
        norms[step] = sqrt(fold(engine, view, call.terms, rows, COMBINE_SUM));
        if (!(norms[step] > 1e-8)) {
            bound = discs;
            break;
        }
        call.other = call.current;
        call.current = next;
        call.other_factor = step > 0 ? norms[step] / norms[step - 1] : 0;
        call.current_factor = 1 / norms[step];
        engine_share(engine, view, call.current, (size_t)graded->a.parts * sizeof(double));
        engine_run(engine, PASS_advance_lanczos, &call, rows);
        diagonal[step] = fold(engine, view, call.terms, rows, COMBINE_SUM);
        bound = MARGIN * largest_eigenvalue(diagonal, norms, step + 1, discs);
        call.current_factor *= diagonal[step];
        if (bound < discs && step + 1 < LANCZOS_STEPS)
            engine_run(engine, PASS_finish_lanczos, &call, rows);
    }
    engine_give(engine, call.current);
    engine_give(engine, call.other);
    engine_give(engine, call.terms);
    return fmin(bound, discs);
}
