/* starcg inside someone else's program. */
#include <locale.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "cuda/device.h"
#include "tests/support/solving.h"

#if WITH_CUDA
#include <cuda_runtime_api.h>
#endif

enum { ROWS = 900 };

static starcg_matrix *matrix;

static bool solves(starcg_solver *solver, int32_t seed)
{
    double b[ROWS], x[ROWS];
    for (int32_t i = 0; i < ROWS; i++)
        b[i] = (i * seed) % 7 + 1;
    return starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0) == STARCG_OK &&
           real_residual(matrix, b, x) <= 1e-8;
}

static bool solves_once(const char *device, int32_t seed)
{
    starcg_solver *const solver = SOLVER(matrix, "device", device, "blocks", "2");
    const bool solved = solves(solver, seed) && solves(solver, seed + 1);
    starcg_solver_free(solver);
    return solved;
}

/* It must come first, while this process has not started StarPU. */
static void test_an_earlier_allocation(void)
{
    static const char title[] = "an earlier cudaMalloc survives StarPU's calibration";
    if (gpu_count() == 0) {
        tap_skip(title, "no GPU");
        return;
    }
#if WITH_CUDA
    void *memory = NULL;
    int64_t value = 12345, found = 0;
    setenv("STARPU_BUS_CALIBRATE", "1", 1);
    MUST(cudaMalloc(&memory, sizeof value) || cudaMemcpy(memory, &value, sizeof value, cudaMemcpyHostToDevice));
    const bool solved = solves_once("cuda", 1) && solves_once("cpu", 1);
    unsetenv("STARPU_BUS_CALIBRATE");
    tap_result(solved && cudaMemcpy(&found, memory, sizeof found, cudaMemcpyDeviceToHost) == cudaSuccess &&
                   found == value,
               title);
#endif
}

static bool joins_a_running_starpu(void)
{
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.ncpus = 1, conf.ncuda = conf.nopencl = 0, conf.sched_policy_name = "eager";
    MUST(starpu_init(&conf));
    starcg_solver *const solver = SOLVER(matrix, "blocks", "2");
    const char *policy = "";
    const bool solved = solves(solver, 1) && starcg_solver_text(solver, "scheduler", 0, &policy) == STARCG_OK;
    /* The host's own tasks run between solves, and after the last. */
    static struct starpu_codelet nothing = {.where = STARPU_NOWHERE};
    MUST(starpu_task_insert(&nothing, 0) || starpu_task_wait_for_all());
    starcg_solver_free(solver);
    const bool running = starpu_is_initialized();
    starpu_shutdown();
    return solved && strcmp(policy, "eager") == 0 && running;
}

static void handler(int number)
{
    (void)number;
}

static bool leaves_signals_and_locale(void)
{
    const int signals[] = {SIGINT, SIGABRT, SIGTRAP, SIGTERM};
    char before[256];
    snprintf(before, sizeof before, "%s", setlocale(LC_ALL, "C.UTF-8") ? setlocale(LC_ALL, NULL) : "C");
    for (size_t i = 0; i < 4; i++)
        signal(signals[i], handler);
    bool passed = solves_once("cpu", 1) && strcmp(before, setlocale(LC_ALL, NULL)) == 0;
    for (size_t i = 0; i < 4; i++)
        passed = signal(signals[i], SIG_DFL) == handler && passed;
    return passed;
}

/* A spinning worker would use as much CPU time as passes. */
static bool rests(void)
{
    usleep(50000);
    const clock_t start = clock();
    usleep(300000);
    return clock() - start < CLOCKS_PER_SEC / 20;
}

static bool rests_between_solves(const char *device)
{
    starcg_solver *const solver = SOLVER(matrix, "device", device);
    const bool passed = solves(solver, 1) && rests() && solves(solver, 2);
    starcg_solver_free(solver);
    return passed;
}

static bool counts_init_and_finalize(void)
{
    EXPECT(refused(starcg_finalize(), "no starcg_init") && refused(starcg_init(0, 0), "not both 0") &&
           refused(starcg_init(1, 99), "99 GPUs"));
    MUST(starcg_init(1, 0) || starcg_init(2, 0));
    EXPECT(starpu_worker_get_count() == 1 && rests() && solves_once("auto", 1));
    MUST(starcg_finalize());
    EXPECT(starpu_is_initialized());
    MUST(starcg_finalize());
    return !starpu_is_initialized();
}

static void *solve_many(void *device)
{
    for (int32_t round = 0; round < 5; round++)
        if (!solves_once(device, round))
            return NULL;
    return device;
}

static bool serves_two_threads(const char *device)
{
    pthread_t other;
    void *result = NULL;
    MUST(pthread_create(&other, NULL, solve_many, (void *)device));
    const bool passed = solve_many((void *)device) != NULL;
    MUST(pthread_join(other, &result));
    return passed && result != NULL && !starpu_is_initialized();
}

int main(void)
{
    matrix = random_definite_matrix(ROWS, false);
    test_an_earlier_allocation();
    tap_result(leaves_signals_and_locale(), "signal handlers and the locale are left alone");
    tap_result(counts_init_and_finalize(), "starcg_init and starcg_finalize are counted");
    on_each_device("no CPU is burnt between solves", rests_between_solves);
    on_each_device("two threads solve at once", serves_two_threads);
    tap_result(joins_a_running_starpu(), "the host's StarPU is joined, and left running");
    starcg_matrix_free(matrix);
    return tap_done();
}
