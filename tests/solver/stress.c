/* usage: stress.test [STARTS]
 * Starts StarPU with a random policy and random workers, and makes ten small solves on random blocks; so many times
 * over. None may hang, and all must give the bytes of the plainest one. */
#include <starpu.h>
#include <unistd.h>

#include "cuda/device.h"
#include "tests/support/tap.h"

enum { ROWS = 14 * 14 * 14, SOLVES = 10, PATIENCE = 120 };

static void solve(starcg_matrix *matrix, int64_t blocks, const char *batch, double *x)
{
    static double b[ROWS] = {1, [ROWS / 2] = -2};
    starcg_solver *solver = NULL;
    char text[24];
    snprintf(text, sizeof text, "%lld", (long long)blocks);
    MUST(starcg_solver_create(matrix, NULL, &solver) || starcg_solver_set(solver, "blocks", text) ||
         starcg_solver_set(solver, "batch", batch) || starcg_solver_set(solver, "rtol", "1e-3") ||
         starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0));
    starcg_solver_free(solver);
}

static bool one_start_agrees(starcg_matrix *matrix, const double *wanted, const char *policy, int32_t cpus,
                             int32_t gpus)
{
    static const char *const batches[] = {"auto", "off", "1", "7"};
    static double x[ROWS];
    bool same = true;
    MUST(setenv("STARPU_SCHED", policy, 1));
    tap_note("'%s' on %d cores and %d GPUs", policy, cpus, gpus);
    alarm(PATIENCE);
    MUST(starcg_init(cpus, gpus));
    for (int32_t i = 0; i < SOLVES; i++) {
        solve(matrix, 1 + random_below(12), batches[random_below(4)], x);
        same = same && memcmp((const void *)x, (const void *)wanted, sizeof x) == 0;
    }
    MUST(starcg_finalize());
    return same;
}

static bool a_random_start_agrees(starcg_matrix *matrix, const double *wanted)
{
    struct starpu_sched_policy **const policies = starpu_sched_get_predefined_policies();
    double cores = 1;
    int64_t count = 0;
    while (policies[count] != NULL)
        count++;
    MUST(starcg_machine_number("cores", &cores));
    const char *const policy = random_below(8) > 0 ? policies[random_below(count)]->policy_name : "";
    const int32_t cpus = 1 + (int32_t)random_below((int64_t)cores);
    return one_start_agrees(matrix, wanted, policy, cpus, gpu_count() > 0 && random_below(4) == 0);
}

int main(int argc, char **argv)
{
    static double wanted[ROWS];
    const long starts = argc > 1 ? strtol(argv[1], NULL, 10) : 12;
    starcg_matrix *matrix = NULL;
    long agreed = 0;
    MUST(unsetenv("STARPU_SCHED") || unsetenv("STARPU_NCPU") || starcg_matrix_read("gen:mesh:14", NULL, &matrix));
    solve(matrix, 1, "off", wanted);
    while (agreed < starts && a_random_start_agrees(matrix, wanted))
        agreed++;
    tap_result(agreed == starts, "%ld solves under random policies, workers and blocks give the same bytes",
               starts * SOLVES);
    MUST(starcg_init(3, 0) || starcg_finalize());
    tap_result(one_start_agrees(matrix, wanted, "modular-pheft", 2, 0),
               "a task runs once, though a restart leaves StarPU mistaking a group of workers for one");
    MUST(starcg_init(8, 0) || starcg_finalize());
    tap_result(one_start_agrees(matrix, wanted, "modular-prandom", 7, 0),
               "so does one that helps with a loop of the setup");
    starcg_matrix_free(matrix);
    return tap_done();
}
