/* starcg tune: tries each setting once, and then confirms the fastest against the default. */
#include "cli/tune.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

enum { DEFAULT_BUDGET = 30, EXPECTED_RUNS = 24, FEWEST_ROUNDS = 3, MOST_ROUNDS = 8 };

/* Another setting must be this much faster than the default, with this confidence. Where the budget leaves no time to
 * confirm it, it must be much faster. */
static const double CLEARLY_FASTER = 1.05, CONFIDENT = 0.95, MUCH_FASTER = 1.5;

/* The part of the budget that the search leaves to the confirmation, at most. */
static const double CONFIRMING = 0.4;

/* For the default's number of iterations, unless the preconditioner is another, or is one that the blocks change. */
double total_seconds(const struct tuning *tuning, const struct trial *trial)
{
    const struct trial *const first = tuning->trials;
    const bool alike = trial->setting.preconditioner == NULL &&
                       strcmp(trial->preconditioner, first->preconditioner) == 0 &&
                       (trial->blocks == first->blocks || strcmp(trial->preconditioner, "ic") != 0);
    if (trial->code != EXIT_SOLVED || (trial->unsolved && !alike))
        return INFINITY;
    return trial->start_seconds +
           tuning->expected_solves * (alike ? first : trial)->iterations * trial->iteration_seconds;
}

static const struct trial *fastest_trial(const struct tuning *tuning)
{
    const struct trial *best = tuning->trials;
    for (const struct trial *trial = best; trial < tuning->trials + tuning->count; trial++)
        if (total_seconds(tuning, trial) <
            fmin(total_seconds(tuning, best), total_seconds(tuning, tuning->trials) / CLEARLY_FASTER))
            best = trial;
    return best;
}

static bool same_text(const char *first, const char *second)
{
    return first == NULL || second == NULL ? first == second : strcmp(first, second) == 0;
}

/* A device, preconditioner or cut that was chosen counts like one that was set. */
static bool was_tried(const struct tuning *tuning, struct setting setting)
{
    for (const struct trial *trial = tuning->trials; trial < tuning->trials + tuning->count; trial++)
        if (same_text(trial->setting.scheduler, setting.scheduler) &&
            (same_text(trial->setting.device, setting.device) || same_text(trial->device, setting.device)) &&
            (same_text(trial->setting.preconditioner, setting.preconditioner) ||
             same_text(trial->preconditioner, setting.preconditioner)) &&
            (trial->setting.blocks == setting.blocks || trial->blocks == setting.blocks))
            return true;
    return false;
}

static struct trial run_once(struct tuning *tuning, struct setting setting)
{
    const double start = seconds_now(), limit = tuning->count == 0
                                                    ? INFINITY
                                                    : fmin(fmax(tuning->deadline - start, 1), 1 + 4 * tuning->longest);
    const struct trial trial = run_trial(tuning->arguments, tuning->matrix, setting, tuning->seconds, limit);
    if (trial.code == EXIT_SOLVED)
        tuning->longest = fmax(tuning->longest, seconds_now() - start);
    return trial;
}

static void try_setting(struct tuning *tuning, struct setting setting)
{
    const double left = tuning->deadline - seconds_now(),
                 reserved = fmin(2 * FEWEST_ROUNDS * tuning->longest, CONFIRMING * 2 * EXPECTED_RUNS * tuning->seconds);
    if (tuning->count == MAX_TRIALS || was_tried(tuning, setting))
        return;
    if (tuning->count > 0 && left < tuning->longest + reserved) {
        tuning->skipped++;
        return;
    }
    struct trial *const trial = &tuning->trials[tuning->count];
    *trial = run_once(tuning, setting);
    tuning->count++;
    if (tuning->arguments->flags[FLAG_QUIET] == NULL && trial->code == EXIT_SOLVED)
        fprintf(stderr, "starcg: trial %d: %s, %s, %s, %d block%s: %.1f us an iteration; %.0f s left\n", tuning->count,
                trial->preconditioner, scheduler_of(trial), trial->device, trial->blocks, trial->blocks == 1 ? "" : "s",
                1e6 * trial->iteration_seconds, fmax(0, tuning->deadline - seconds_now()));
}

#define EACH_NAME(name, ...)                                                                                           \
    for (const char *const *name = (const char *const[]){__VA_ARGS__, NULL}; *name != NULL; name++)

static void try_cuts(struct tuning *tuning)
{
    const struct trial *const best = fastest_trial(tuning);
    const int32_t counts[] = {best->blocks / 2, 2 * best->blocks, 1, best->cores, best->cores - 1, 2 * best->cores};
    struct setting setting = best->setting;
    for (int32_t i = 0; i < (strcmp(best->device, "cuda") == 0 ? 2 : 6); i++)
        if ((setting.blocks = counts[i]) > 0)
            try_setting(tuning, setting);
}

/* Changes one thing at a time in the fastest setting so far, beginning with what matters most. */
static void search(struct tuning *tuning)
{
    struct setting setting = {0};
    if (given_value(tuning->arguments, "precond") == NULL)
        EACH_NAME (name, "amg", "jacobi", "cholesky", "ic", "chebyshev") {
            setting.preconditioner = *name;
            try_setting(tuning, setting);
        }
    setting = fastest_trial(tuning)->setting;
    if (tuning->trials->has_gpu && given_value(tuning->arguments, "device") == NULL)
        EACH_NAME (name, "cuda", "cpu", "hybrid") {
            setting.device = *name;
            try_setting(tuning, setting);
        }
    setting = fastest_trial(tuning)->setting;
    EACH_NAME (name, "dmda", "lws") {
        setting.scheduler = *name;
        try_setting(tuning, setting);
    }
    if (given_value(tuning->arguments, "blocks") == NULL)
        try_cuts(tuning);
    setting = fastest_trial(tuning)->setting;
    EACH_NAME (name, "dmdas", "eager") {
        setting.scheduler = *name;
        try_setting(tuning, setting);
    }
}

/* Student's distribution function, by the finite series of Abramowitz and Stegun, 26.7.3 and 26.7.4. */
static double student_probability(double t, int32_t freedom)
{
    const double angle = atan(t / sqrt(freedom)), cosine = cos(angle);
    double sum = 0, term = freedom % 2 == 1 ? cosine : 1;
    for (int32_t power = freedom % 2; power <= freedom - 2; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return 0.5 + (freedom % 2 == 1 ? (angle + sin(angle) * sum) / M_PI : sin(angle) * sum / 2);
}

/* The fastest of many trials was probably lucky, so it is judged on new runs alone: a paired t-test on the logarithms
 * of the totals. */
static void confirm(struct tuning *tuning)
{
    double sum = 0, squares = 0;
    while (tuning->rounds < MOST_ROUNDS && tuning->deadline - seconds_now() > 2 * tuning->longest &&
           (tuning->rounds < FEWEST_ROUNDS || tuning->confidence < 0.99)) {
        const struct trial usual = run_once(tuning, tuning->trials->setting),
                           other = run_once(tuning, tuning->challenger->setting);
        const double gain = log(total_seconds(tuning, &usual) / total_seconds(tuning, &other));
        if (!isfinite(gain))
            return;
        const int32_t count = ++tuning->rounds;
        sum += gain;
        squares += gain * gain;
        tuning->speed_up = exp(sum / count);
        if (count > 1)
            tuning->confidence =
                student_probability(sum / sqrt(fmax(count * squares - sum * sum, 1e-12) / (count - 1)), count - 1);
    }
}

static enum exit_code tune(struct tuning *tuning)
{
    const struct trial *const usual = tuning->trials;
    try_setting(tuning, (struct setting){0});
    if (usual->code != EXIT_SOLVED)
        return complain(usual->code, "%s", usual->message);
    search(tuning);
    tuning->challenger = fastest_trial(tuning);
    tuning->speed_up = total_seconds(tuning, usual) / total_seconds(tuning, tuning->challenger);
    if (tuning->challenger != usual)
        confirm(tuning);
    const bool wins =
        tuning->speed_up >= MUCH_FASTER || (tuning->speed_up >= CLEARLY_FASTER && tuning->confidence >= CONFIDENT);
    tuning->best = wins ? tuning->challenger : usual;
    return print_tuning(tuning);
}

enum exit_code run_tune(const struct arguments *arguments)
{
    const char *const text = arguments->flags[FLAG_BUDGET];
    char *end = NULL;
    const double budget = text != NULL ? strtod(text, &end) : DEFAULT_BUDGET;
    if (!(budget > 0 && isfinite(budget)) || (end != NULL && *end != '\0'))
        return complain(EXIT_BAD_INPUT, "--budget takes a number of seconds above 0, not '%s'", text);
    const char *const solves = given_value(arguments, "expected-solves");
    struct tuning tuning = {.arguments = arguments,
                            .expected_solves = fmax(1, solves != NULL ? strtod(solves, NULL) : 1),
                            .seconds = budget / EXPECTED_RUNS / 2,
                            .confidence = NAN};
    STEP(check(starcg_matrix_read(arguments->matrix, arguments->options, &tuning.matrix)));
    tuning.deadline = seconds_now() + budget;
    const enum exit_code code = tune(&tuning);
    starcg_matrix_free(tuning.matrix);
    return code;
}
