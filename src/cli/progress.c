/* A thread of its own draws the line, so the clock goes on while the library is busy. */
#include "cli/progress.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

enum { DELAY_MS = 500, PERIOD_MS = 200 };

enum phase { READING, SETTING_UP, SOLVING, WRITING };

struct sample {
    double seconds, iteration, residual; /* the least so far */
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    pthread_t thread;
    bool running;

    enum phase phase;
    double start;
    double file_bytes, bytes_before; /* the first is 0 if unknown */
    double rtol, iterations;         /* the second is NaN unless their count is fixed */
    int64_t column;
    double residual;
    struct sample earlier, recent, latest; /* the first two are at powers of two */
} state = {.lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};

/* By the whole process; NaN if the kernel does not say. */
static double bytes_read(void)
{
    char line[64] = "";
    FILE *const file = fopen("/proc/self/io", "re");
    const bool known =
        file != NULL && fgets(line, sizeof line, file) != NULL && strncmp(line, "rchar:", strlen("rchar:")) == 0;
    if (file != NULL)
        fclose(file);
    return known ? strtod(line + strlen("rchar:"), NULL) : NAN;
}

/* At the rate of the last half of the iterations, or more. */
static double seconds_of_solve_left(void)
{
    const struct sample from = state.earlier, to = state.latest;
    const double rounds = isnan(state.iterations) ? log(state.rtol / to.residual) / log(to.residual / from.residual)
                                                  : (state.iterations - to.iteration) / (to.iteration - from.iteration);
    return rounds * (to.seconds - from.seconds);
}

static void put_duration(char *text, size_t size, const char *before, double seconds, const char *after)
{
    const int unit = seconds < 100 ? 0 : seconds < 6000 ? 1 : 2;
    if (seconds >= 0 && seconds < 1e7)
        snprintf(text + strlen(text), size - strlen(text), "%s%.0f %s%s", before, ceil(seconds / pow(60, unit)),
                 (const char *const[]){"s", "min", "h"}[unit], after);
}

static void describe(char *text, size_t size)
{
    const double elapsed = seconds_now() - state.start,
                 share = state.phase == READING && state.file_bytes > 0
                             ? (bytes_read() - state.bytes_before) / state.file_bytes
                             : NAN;
    double left = NAN;
    if (state.phase == SOLVING) {
        char rhs[32] = "";
        if (state.column > 0)
            snprintf(rhs, sizeof rhs, " rhs %" PRId64, state.column + 1);
        snprintf(text, size, "solving%s: iteration %.0f, residual %.1e", rhs, state.latest.iteration, state.residual);
        left = seconds_of_solve_left();
    } else if (share > 0 && share < 1) {
        snprintf(text, size, "reading: %.0f%%", floor(100 * share));
        left = elapsed * (1 - share) / share;
    } else {
        snprintf(text, size, "%s",
                 state.phase == READING   ? "reading"
                 : state.phase == WRITING ? "writing"
                                          : "setting up");
    }
    put_duration(text, size, ", ", elapsed, "");
    put_duration(text, size, ", about ", left, " left");
}

/* A line that wrapped could not be drawn over, and a job in the background must not draw at all. */
static bool draw(void)
{
    char text[160];
    struct winsize window = {0};
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return false;
    describe(text, sizeof text);
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s\033[K", window.ws_col > 0 ? window.ws_col - 1 : (int)sizeof text, text);
    return true;
}

static void *keep_drawing(void *unused)
{
    bool drawn = false;
    pthread_mutex_lock(&state.lock);
    for (int64_t wait = DELAY_MS; state.running; wait = PERIOD_MS) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        const int64_t nanoseconds = until.tv_nsec + wait * 1000000;
        until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
        if (pthread_cond_timedwait(&state.ended, &state.lock, &until) != 0 && state.running)
            drawn = draw() || drawn;
    }
    pthread_mutex_unlock(&state.lock);
    if (drawn)
        fputs("\r\033[K", stderr);
    return unused;
}

static double given_number(const struct arguments *arguments, const char *name, double otherwise)
{
    const char *const given = given_value(arguments, name);
    return given != NULL && strcmp(given, "off") != 0 ? strtod(given, NULL) : otherwise;
}

static void begin(const struct arguments *arguments, enum phase phase)
{
    const char *const precision = given_value(arguments, "precision");
    struct stat file;
    if (arguments->flags[FLAG_QUIET] != NULL || !is_terminal(STDERR_FILENO))
        return;
    pthread_mutex_lock(&state.lock);
    state.phase = phase;
    state.start = state.running ? state.start : seconds_now();
    state.file_bytes = stat(arguments->matrix, &file) == 0 ? (double)file.st_size : 0;
    state.bytes_before = bytes_read();
    state.rtol = given_number(arguments, "rtol", precision != NULL && strcmp(precision, "single") == 0 ? 1e-5 : 1e-8);
    state.iterations = given_number(arguments, "iterations", NAN);
    state.running = state.running || pthread_create(&state.thread, NULL, keep_drawing, NULL) == 0;
    pthread_mutex_unlock(&state.lock);
}

void progress_reading(const struct arguments *arguments)
{
    begin(arguments, READING);
}

void progress_writing(const struct arguments *arguments)
{
    begin(arguments, WRITING);
}

void progress_setting_up(const struct arguments *arguments)
{
    begin(arguments, SETTING_UP);
}

/* Of columns that are solved together, it follows the last. */
void progress_iteration(int64_t column, int64_t iteration, double residual)
{
    if (!state.running || (iteration > 0 && column != state.column))
        return;
    pthread_mutex_lock(&state.lock);
    state.latest = (struct sample){seconds_now(), (double)iteration,
                                   iteration > 0 ? fmin(residual, state.latest.residual) : residual};
    if ((iteration & (iteration - 1)) == 0) {
        state.earlier = iteration > 0 ? state.recent : state.latest;
        state.recent = state.latest;
    }
    state.phase = SOLVING;
    state.column = column;
    state.residual = residual;
    pthread_mutex_unlock(&state.lock);
}

void progress_end(void)
{
    if (!state.running)
        return;
    pthread_mutex_lock(&state.lock);
    state.running = false;
    pthread_cond_signal(&state.ended);
    pthread_mutex_unlock(&state.lock);
    pthread_join(state.thread, NULL);
}
