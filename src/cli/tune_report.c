/* What `starcg tune` prints: the trials, how sure it is, and the command to use. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/json.h"
#include "cli/tune.h"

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
    if (best->setting.scheduler != NULL)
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
    if (best->setting.device != NULL)
        fprintf(line, " --device %s", best->device);
    if (best->setting.preconditioner != NULL)
        fprintf(line, " --precond %s", best->setting.preconditioner);
    if (best->setting.blocks > 0)
        fprintf(line, " --blocks %d", best->blocks);
    if (dashed) {
        fputs(" --", line);
        put_word(line, arguments->matrix);
    }
}

static const char *or_auto(const char *word)
{
    return word != NULL ? word : "auto";
}

static void print_verdict(const struct tuning *tuning)
{
    const int32_t number = (int32_t)(tuning->challenger - tuning->trials) + 1;
    if (tuning->challenger == tuning->trials)
        puts("No other setting was clearly faster than the default.");
    else if (isnan(tuning->confidence))
        printf("Trial %d ran %.2f times as fast as the default, but the --budget left no time to confirm that.\n",
               number, tuning->speed_up);
    else
        printf("In %d new rounds, trial %d ran %.2f times as fast as the default; the confidence that it is faster is "
               "%.0f%%.\n",
               tuning->rounds, number, tuning->speed_up, floor(100 * fmin(tuning->confidence, 0.999)));
}

static void print_table(const struct tuning *tuning, const char *command)
{
    puts("trial  scheduler  device  blocks  preconditioner  iterations  us/iteration  spread  start, s  total, s");
    for (const struct trial *trial = tuning->trials; trial < tuning->trials + tuning->count; trial++) {
        char iterations[32];
        snprintf(iterations, sizeof iterations, "%s%.0f", trial->extrapolated ? "~" : "", trial->iterations);
        printf("%5d  %-10s ", (int32_t)(trial - tuning->trials) + 1, scheduler_of(trial));
        if (isinf(total_seconds(tuning, trial)))
            printf("%-15s %-15s failed: %s\n", or_auto(trial->setting.device), or_auto(trial->setting.preconditioner),
                   trial->code != EXIT_SOLVED ? trial->message : "it did not converge");
        else
            printf("%-7s %6d  %-15s %10s %13.1f %6.0f%% %9.3f %9.3f%s%s\n", trial->device, trial->blocks,
                   trial->preconditioner, iterations, 1e6 * trial->iteration_seconds, 100 * trial->iteration_spread,
                   trial->start_seconds, total_seconds(tuning, trial), trial == tuning->trials ? "  default" : "",
                   trial == tuning->best ? "  best" : "");
    }
    if (tuning->skipped > 0)
        printf("%d more did not fit the --budget.\n", tuning->skipped);
    print_verdict(tuning);
    printf("\n%s\n", command);
}

static void put_trial(struct json *json, const struct tuning *tuning, const struct trial *trial)
{
    const bool timed = isfinite(total_seconds(tuning, trial));
    json_open(json, NULL, '{');
    json_text(json, "scheduler", scheduler_of(trial));
    json_text(json, "device", timed ? trial->device : or_auto(trial->setting.device));
    json_text(json, "preconditioner", timed ? trial->preconditioner : or_auto(trial->setting.preconditioner));
    if (timed) {
        json_number(json, "blocks", trial->blocks);
        json_number(json, "iterations", round(trial->iterations));
        json_number(json, "solves", trial->solves);
        json_number(json, "iteration_seconds", trial->iteration_seconds);
        json_number(json, "iteration_spread", trial->iteration_spread);
        json_number(json, "start_seconds", trial->start_seconds);
        json_number(json, "total_seconds", total_seconds(tuning, trial));
    } else {
        json_text(json, "message", trial->code != EXIT_SOLVED ? trial->message : "it did not converge");
    }
    json_close(json, '}');
}

static void print_json(const struct tuning *tuning, const char *command)
{
    struct json json = json_start();
    json_text(&json, "command", command);
    json_number(&json, "best", (double)(tuning->best - tuning->trials));
    json_number(&json, "fastest", (double)(tuning->challenger - tuning->trials));
    json_number(&json, "speed_up", tuning->speed_up);
    json_number(&json, "rounds", tuning->rounds);
    json_number(&json, "confidence", tuning->confidence);
    json_number(&json, "iterations", round(tuning->trials[0].iterations));
    json_number(&json, "skipped", tuning->skipped);
    json_open(&json, "trials", '[');
    for (const struct trial *trial = tuning->trials; trial < tuning->trials + tuning->count; trial++)
        put_trial(&json, tuning, trial);
    json_close(&json, ']');
    json_finish(&json);
}

enum exit_code print_tuning(const struct tuning *tuning)
{
    char *command = NULL;
    size_t length = 0;
    FILE *const line = open_memstream(&command, &length);
    if (line != NULL)
        put_command(line, tuning->arguments, tuning->best);
    const bool made = line != NULL && fclose(line) == 0;
    if (made)
        (tuning->arguments->flags[FLAG_JSON] != NULL ? print_json : print_table)(tuning, command);
    free(command);
    return made ? EXIT_SOLVED : complain(EXIT_MACHINE, "out of memory for the report");
}
