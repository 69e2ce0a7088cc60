/* A host that loads the library with dlopen, as Python does. It links neither starcg nor StarPU, so that nothing else
 * keeps them loaded, and so that StarPU may linger between solvers. */
#include <dlfcn.h>
#include <glob.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "starcg.h"

#define CALL(function, ...) call_##function(library)(__VA_ARGS__)
#define IMPORT(function)                                                                                               \
    static __typeof__(function) *call_##function(void *library)                                                        \
    {                                                                                                                  \
        __typeof__(function) *found = NULL;                                                                            \
        *(void **)&found = dlsym(library, #function);                                                                  \
        return found;                                                                                                  \
    }

IMPORT(starcg_matrix_read)
IMPORT(starcg_matrix_free)
IMPORT(starcg_solver_create)
IMPORT(starcg_solve)
IMPORT(starcg_solver_free)

/* Loads the library, solves, and unloads it. The solver is made if there is none, and stays alive if it is kept. */
static bool visit(starcg_solver **solver, bool keep)
{
    void *const library = dlopen(BUILD_FOLDER "/.libs/libstarcg.so", RTLD_NOW | RTLD_LOCAL);
    starcg_matrix *matrix = NULL;
    double b[4] = {1, 1, 1, 1}, x[4] = {0};
    if (library == NULL) {
        printf("# %s\n", dlerror());
        return false;
    }
    const bool solved = (*solver != NULL || (CALL(starcg_matrix_read, "gen:poisson5:2", NULL, &matrix) == STARCG_OK &&
                                             CALL(starcg_solver_create, matrix, NULL, solver) == STARCG_OK)) &&
                        CALL(starcg_solve, *solver, STARCG_DOUBLE, 1, b, 4, x, 4, 0) == STARCG_OK;
    CALL(starcg_matrix_free, matrix);
    if (!keep) {
        CALL(starcg_solver_free, *solver);
        *solver = NULL;
    }
    const bool closed = dlclose(library) == 0;
    return solved && closed && fabs(x[3] - 0.5) < 1e-8;
}

static bool solve_once(void)
{
    starcg_solver *solver = NULL;
    return visit(&solver, false);
}

/* The id of the thread with this name, or 0. */
static long thread_named(const char *wanted)
{
    glob_t paths;
    long id = 0;
    if (glob("/proc/self/task/*/comm", 0, NULL, &paths) != 0)
        return 0;
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        char name[32] = "";
        FILE *const file = fopen(paths.gl_pathv[i], "r");
        if (file != NULL && fscanf(file, "%31[^\n]", name) == 1 && strcmp(name, wanted) == 0)
            id = strtol(paths.gl_pathv[i] + strlen("/proc/self/task/"), NULL, 10);
        if (file != NULL)
            fclose(file);
    }
    globfree(&paths);
    return id;
}

static bool unloads_with_a_solver_alive(void)
{
    starcg_solver *solver = NULL;
    const bool solved = visit(&solver, true);
    usleep(100000); /* for a worker to run into unmapped code */
    return solved && thread_named("CPU 0") != 0 && visit(&solver, false);
}

/* A busy machine may stall for longer than StarPU lingers, but not time and again. */
static bool solvers_share_a_start(void)
{
    long last = -1, starts = 0;
    for (int round = 0; round < 100; round++) {
        if (!solve_once())
            return false;
        const long worker = thread_named("CPU 0");
        starts += worker == 0 || worker != last;
        last = worker;
    }
    printf("# 100 solvers met %ld different starts\n", starts);
    return starts < 20;
}

static bool lingering_ends(void)
{
    for (int waits = 0; waits < 1200 && thread_named("CPU 0") != 0; waits++)
        usleep(50000);
    return thread_named("CPU 0") == 0 && solve_once();
}

static bool a_child_solves(void)
{
    int status = 0;
    const pid_t child = solve_once() && fflush(stdout) == 0 ? fork() : -1;
    if (child == 0) {
        alarm(120);
        _exit(!(solve_once() && solvers_share_a_start() && lingering_ends() && fflush(stdout) == 0));
    }
    return child > 0 && waitpid(child, &status, 0) == child && status == 0 && solve_once();
}

static bool new_settings_restart(void)
{
    const long before = solve_once() ? thread_named("CPU 0") : -1;
    const bool solved = setenv("STARPU_NCPU", "1", 1) == 0 && solve_once();
    const bool restarted = thread_named("CPU 0") != before && thread_named("CPU 1") == 0;
    return unsetenv("STARPU_NCPU") == 0 && solved && restarted;
}

/* A policy links StarPU. It stays loaded, so this comes last. */
static bool another_user_of_starpu_ends_lingering(void)
{
    void *const plugin = dlopen(BUILD_FOLDER "/examples/policy/.libs/round_robin.so", RTLD_NOW | RTLD_LOCAL);
    int (*is_running)(void) = NULL;
    if (plugin == NULL)
        return false;
    *(void **)&is_running = dlsym(plugin, "starpu_is_initialized");
    return solve_once() && is_running != NULL && !is_running();
}

int main(void)
{
    static const struct {
        bool (*passes)(void);
        const char *title;
    } tests[] = {{solve_once, "dlclose after the last solver"},
                 {unloads_with_a_solver_alive, "dlclose with a solver alive, which works after another dlopen"},
                 {solvers_share_a_start, "one small solver after another starts StarPU only once"},
                 {lingering_ends, "StarPU stops by itself after the last of them"},
                 {a_child_solves, "a child that is forked meanwhile solves"},
                 {new_settings_restart, "a changed variable starts StarPU again"},
                 {another_user_of_starpu_ends_lingering, "it stops at once if another library links it"}};
    const size_t count = sizeof tests / sizeof *tests;
    printf("1..%zu\n", count);
    for (size_t i = 0; i < count; i++)
        if (tests[i].passes == a_child_solves && getenv("QEMU_LD_PREFIX") != NULL)
            printf("ok %zu - %s # SKIP the processor is emulated, and QEMU aborts in such a child\n", i + 1,
                   tests[i].title);
        else
            printf("%sok %zu - %s\n", tests[i].passes() ? "" : "not ", i + 1, tests[i].title);
    return 0;
}
