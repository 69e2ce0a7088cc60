/* starcg tune */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "cli/json.h"
#include "cli/trial.h"

enum { MAX_TRIALS = 32, DEFAULT_BUDGET = 30, EXPECTED_TRIALS = 16 };

/* Timings vary, so another setting must beat the default by this much. */
static const double CLEARLY_FASTER = 0.95;

struct tuning {
    const struct arguments *arguments;
    starcg_matrix *matrix;
    double deadline, seconds; /* of iterating in each trial */
    double longest;           /* that a trial took */
    struct trial trials[MAX_TRIALS];
    int32_t count, skipped;
};

static bool was_given(const struct arguments *arguments, const char *name)
{
    for (int32_t i = 0; i < arguments->given_count; i++)
        if (strcmp(arguments->given[i].name, name) == 0)
            return true;
    return false;
}

/* For the default's number of iterations, unless the preconditioner is another, or is one that the blocks change. */
static double total_seconds(const struct tuning *tuning, const struct trial *trial)
{
    const struct trial *const first = tuning->trials;
    const bool alike = strcmp(trial->preconditioner, first->preconditioner) == 0 &&
                       (trial->blocks == first->blocks || strcmp(trial->preconditioner, "ic") != 0);
    return trial->code == EXIT_SOLVED
               ? trial->start_seconds + (alike ? first : trial)->iterations * trial->iteration_seconds
               : INFINITY;
}

static const struct trial *best_trial(const struct tuning *tuning)
{
    const struct trial *best = tuning->trials;
    for (const struct trial *trial = best; trial < tuning->trials + tuning->count; trial++)
        if (total_seconds(tuning, trial) <
            fmin(total_seconds(tuning, best), CLEARLY_FASTER * total_seconds(tuning, tuning->trials)))
            best = trial;
    return best;
}

static const char *scheduler_of(const struct trial *trial)
{
    return *trial->setting.scheduler != '\0' ? trial->setting.scheduler : "pinned";
}

static bool was_tried(const struct tuning *tuning, struct setting setting)
{
    for (const struct trial *trial = tuning->trials; trial < tuning->trials + tuning->count; trial++)
        if (strcmp(trial->setting.scheduler, setting.scheduler) == 0 && strcmp(trial->device, setting.device) == 0 &&
            (setting.blocks > 0 ? trial->blocks == setting.blocks : trial->setting.blocks == 0))
            return true;
    return false;
}

static void try_setting(struct tuning *tuning, struct setting setting)
{
    const double start = seconds_now(), left = tuning->deadline - start;
    const bool first = setting.device == NULL;
    if (!first && (tuning->count == MAX_TRIALS || was_tried(tuning, setting)))
        return;
    if (!first && left < tuning->longest) {
        tuning->skipped++;
        return;
    }
    const struct trial *const trial = &tuning->trials[tuning->count];
    tuning->trials[tuning->count++] = run_trial(tuning->arguments, tuning->matrix, setting, tuning->seconds,
                                                first ? INFINITY : fmin(left, 1 + 4 * tuning->longest));
    if (trial->code == EXIT_SOLVED)
        tuning->longest = fmax(tuning->longest, seconds_now() - start);
    if (tuning->arguments->flags[FLAG_QUIET] == NULL && trial->code == EXIT_SOLVED)
        fprintf(stderr, "starcg: trial %d: %s, %s, %d block%s: %.1f us an iteration; %.0f s left\n", tuning->count,
                scheduler_of(trial), trial->device, trial->blocks, trial->blocks == 1 ? "" : "s",
                1e6 * trial->iteration_seconds, fmax(0, tuning->deadline - seconds_now()));
}

/* What matters most comes first: the device, then a policy, then the blocks, then more policies. */
static void try_others(struct tuning *tuning)
{
    static const char *const devices[] = {"cuda", "cpu", "hybrid"}, *const policies[] = {"lws", "eager", "dmdas",
                                                                                         "dmdar"};
    const struct trial *const first = tuning->trials;
    const bool any_device = first->has_gpu && !was_given(tuning->arguments, "device");
    const char *const shared = any_device ? "hybrid" : first->device;
    for (int32_t i = 0; any_device && i < 3; i++)
        try_setting(tuning, (struct setting){"", devices[i], 0});
    const struct trial *const best = best_trial(tuning);
    const int32_t counts[] = {best->blocks / 2, 2 * best->blocks, 1, first->cores, first->cores - 1, 2 * first->cores};
    try_setting(tuning, (struct setting){"dmda", shared, 0});
    for (int32_t i = 0; !was_given(tuning->arguments, "blocks") && i < (strcmp(best->device, "cuda") == 0 ? 2 : 6); i++)
        if (counts[i] > 0)
            try_setting(tuning, (struct setting){"", best->device, counts[i]});
    for (int32_t i = 0; i < 4; i++)
        try_setting(tuning, (struct setting){policies[i], i < 2 ? best->device : shared, 0});
}

/* So that a POSIX shell takes it as one word. */
static void put_word(FILE *line, const char *word)
{
    const bool plain =
        *word != '\0' &&
        word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.,/:@")] == '\0';
    fputs(plain ? " " : " '", line);
    for (; *word != '\0'; word++)
        if (*word == '\'')
            fputs("'\\''", line);
        else
            fputc(*word, line);
    fputs(plain ? "" : "'", line);
}

static void put_command(FILE *line, const struct arguments *arguments, const struct trial *best)
{
    const bool dashed = *arguments->matrix == '-' && arguments->matrix[1] != '\0';
    if (*best->setting.scheduler != '\0')
        fprintf(line, "STARPU_SCHED=%s ", best->setting.scheduler);
    else if (getenv("STARPU_SCHED") != NULL)
        fputs("env -u STARPU_SCHED ", line);
    fputs("starcg solve", line);
    if (!dashed)
        put_word(line, arguments->matrix);
    for (const struct given *given = arguments->given; given < arguments->given + arguments->given_count; given++) {
        fprintf(line, " --%s", given->name);
        if (given->value != NULL)
            put_word(line, given->value);
    }
    if (best->setting.device != NULL && !was_given(arguments, "device"))
        fprintf(line, " --device %s", best->device);
    if (best->setting.blocks > 0)
        fprintf(line, " --blocks %d", best->blocks);
    if (dashed) {
        fputs(" --", line);
        put_word(line, arguments->matrix);
    }
}

static void print_table(const struct tuning *tuning, const char *command)
{
    printf("scheduler  device  blocks  us/iteration   start, s   total, s for %.0f iterations\n",
           tuning->trials[0].iterations);
    for (const struct trial *trial = tuning->trials; trial < tuning->trials + tuning->count; trial++)
        if (trial->code != EXIT_SOLVED)
            printf("%-10s %-7s failed: %s\n", scheduler_of(trial), trial->setting.device, trial->message);
        else
            printf("%-10s %-7s %6d %13.1f %10.3f %10.3f  %s%s%s\n", scheduler_of(trial), trial->device, trial->blocks,
                   1e6 * trial->iteration_seconds, trial->start_seconds, total_seconds(tuning, trial),
                   trial->preconditioner, trial == tuning->trials ? "  default" : "",
                   trial == best_trial(tuning) ? "  best" : "");
    if (tuning->skipped > 0)
        printf("%d more did not fit the --budget.\n", tuning->skipped);
    printf("\n%s\n", command);
}

static void print_json(const struct tuning *tuning, const char *command)
{
    struct json json = json_start();
    json_text(&json, "command", command);
    json_number(&json, "best", (double)(best_trial(tuning) - tuning->trials));
    json_number(&json, "iterations", round(tuning->trials[0].iterations));
    json_number(&json, "skipped", tuning->skipped);
    json_open(&json, "trials", '[');
    for (const struct trial *trial = tuning->trials; trial < tuning->trials + tuning->count; trial++) {
        json_open(&json, NULL, '{');
        json_text(&json, "scheduler", scheduler_of(trial));
        json_text(&json, "device", trial->code == EXIT_SOLVED ? trial->device : trial->setting.device);
        if (trial->code == EXIT_SOLVED) {
            json_text(&json, "preconditioner", trial->preconditioner);
            json_number(&json, "blocks", trial->blocks);
            json_number(&json, "iteration_seconds", trial->iteration_seconds);
            json_number(&json, "start_seconds", trial->start_seconds);
            json_number(&json, "total_seconds", total_seconds(tuning, trial));
        } else {
            json_text(&json, "message", trial->message);
        }
        json_close(&json, '}');
    }
    json_close(&json, ']');
    json_finish(&json);
}

static enum exit_code tune(struct tuning *tuning)
{
    char *command = NULL;
    size_t length = 0;
    try_setting(tuning, (struct setting){"", NULL, 0});
    if (tuning->trials[0].code != EXIT_SOLVED)
        return complain(tuning->trials[0].code, "%s", tuning->trials[0].message);
    try_others(tuning);
    FILE *const line = open_memstream(&command, &length);
    if (line != NULL)
        put_command(line, tuning->arguments, best_trial(tuning));
    const bool made = line != NULL && fclose(line) == 0;
    if (made)
        (tuning->arguments->flags[FLAG_JSON] != NULL ? print_json : print_table)(tuning, command);
    free(command);
    return made ? EXIT_SOLVED : complain(EXIT_MACHINE, "out of memory for the report");
}

enum exit_code run_tune(const struct arguments *arguments)
{
    const char *const text = arguments->flags[FLAG_BUDGET];
    char *end = NULL;
    const double budget = text != NULL ? strtod(text, &end) : DEFAULT_BUDGET;
    if (!(budget > 0 && isfinite(budget)) || (end != NULL && *end != '\0'))
        return complain(EXIT_BAD_INPUT, "--budget takes a number of seconds above 0, not '%s'", text);
    struct tuning tuning = {.arguments = arguments, .seconds = budget / EXPECTED_TRIALS / 2};
    STEP(check(starcg_matrix_read(arguments->matrix, arguments->options, &tuning.matrix)));
    tuning.deadline = seconds_now() + budget;
    const enum exit_code code = tune(&tuning);
    starcg_matrix_free(tuning.matrix);
    return code;
}
