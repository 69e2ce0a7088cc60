/* After a fork, the child solves or gets a clear error at once, and the parent goes on. */
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "starcg/grid.h"
#include "tests/support/grids.h"

enum { ROWS = 900, PATIENCE_SECONDS = 120 };

static starcg_matrix *matrix;
static starcg_solver *parents;
static double b[MOST_POINTS + ROWS], x[MOST_POINTS + ROWS];

static starcg_status solve(starcg_solver *solver)
{
    double own[ROWS];
    const starcg_status status = starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, own, ROWS, 0);
    return status == STARCG_OK && !(real_residual(matrix, b, own) <= 1e-8) ? STARCG_NOT_CONVERGED : status;
}

static starcg_status solve_once(const char *device)
{
    starcg_solver *const solver = SOLVER(matrix, "device", device, "blocks", "2");
    const starcg_status status = solve(solver);
    starcg_solver_free(solver);
    return status;
}

static bool names_the_fork(starcg_status status)
{
    return status == STARCG_DEVICE_ERROR && strstr(starcg_last_error(), "forked while StarPU was running") != NULL;
}

/* A child that hangs is ended by the alarm. */
static bool in_child(bool (*check)(void))
{
    int status = 0;
    const pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        _exit(!check());
    }
    EXPECT(child > 0 && waitpid(child, &status, 0) == child);
    if (WIFSIGNALED(status))
        tap_note("the child ended by signal %d", WTERMSIG(status));
    return status == 0;
}

static bool is_refused(void)
{
    return names_the_fork(solve_once("auto")) && names_the_fork(starcg_init(1, 0));
}

static bool cannot_use_the_parents_solver(void)
{
    EXPECT(number(parents, "iterations", 0) > 0);
    EXPECT(names_the_fork(solve(parents)));
    EXPECT(names_the_fork(starcg_solver_precondition(parents, STARCG_DOUBLE, 1, b, ROWS, x, ROWS)));
    MUST(starcg_solver_update_values(parents, STARCG_DOUBLE, matrix->csr.starts[ROWS], matrix->csr.values,
                                     STARCG_KEEP_NOTHING));
    MUST(starcg_solver_set(parents, "precond", "none") || starcg_solver_multiply(parents, STARCG_DOUBLE, b, x));
    return names_the_fork(solve(parents)) && is_refused() && in_child(is_refused);
}

static bool frees_the_parents_solver(void)
{
    starcg_solver_free(parents);
    return is_refused();
}

static bool a_held_solver(const char *device)
{
    parents = SOLVER(matrix, "device", device, "blocks", "2");
    EXPECT(solve(parents) == STARCG_OK && in_child(cannot_use_the_parents_solver) &&
           in_child(frees_the_parents_solver));
    EXPECT(solve(parents) == STARCG_OK);
    starcg_solver_free(parents);
    return true;
}

static bool solves_on_the_cores(void)
{
    double gpus = -1;
    EXPECT(solve(parents) == STARCG_OK && solve_once("cpu") == STARCG_OK);
    starcg_solver_free(parents);
    MUST(starcg_init(-1, -1) || starcg_machine_number("gpus", &gpus));
    EXPECT(gpus == 0 && starpu_cuda_worker_get_count() == 0 && solve_once("auto") == STARCG_OK);
    return starcg_finalize() == STARCG_OK;
}

static bool is_denied_the_gpu(void)
{
    return refused(solve_once("cuda"), "child of a fork");
}

/* The child takes over a solver that has not solved yet. */
static bool no_held_solver(const char *device)
{
    parents = SOLVER(matrix, "device", "auto");
    EXPECT(solve_once(device) == STARCG_OK && in_child(solves_on_the_cores));
    EXPECT(strcmp(device, "cpu") == 0 || in_child(is_denied_the_gpu));
    starcg_solver_free(parents);
    return solve_once(device) == STARCG_OK;
}

static starcg_sparse *sparse;
static starpu_data_handle_t handles[2];

static bool cannot_use_handles(void)
{
    const starcg_scalar one = {1, 0}, zero = {0, 0};
    EXPECT(names_the_fork(starcg_zero(STARCG_DOUBLE, handles[1])));
    EXPECT(names_the_fork(starcg_spmv(sparse, one, handles[0], zero, NULL, handles[1])));
    starcg_sparse_free(sparse);
    return starcg_finalize() == STARCG_OK && is_refused();
}

static bool operations_and_starcg_init(void)
{
    MUST(starcg_init(1, 0) || starcg_sparse_create(matrix, STARCG_DOUBLE, &sparse));
    for (int32_t i = 0; i < 2; i++)
        starpu_vector_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)(i == 0 ? b : x), ROWS, sizeof *b);
    const bool passed = in_child(cannot_use_handles) && solve_once("cpu") == STARCG_OK;
    for (int32_t i = 0; i < 2; i++)
        starpu_data_unregister(handles[i]);
    starcg_sparse_free(sparse);
    return starcg_finalize() == STARCG_OK && passed;
}

static bool takes_a_potential(void)
{
    MUST(starcg_solver_update_potential(parents, b, STARCG_KEEP_NOTHING));
    return names_the_fork(starcg_solver_multiply(parents, STARCG_DOUBLE, b, x));
}

static bool a_grid_solver(void)
{
    const starcg_grid grid = random_grid(false);
    parents = GRID_SOLVER(&grid, "device", "cpu");
    MUST(starcg_solver_multiply(parents, STARCG_DOUBLE, b, x));
    const bool passed = in_child(takes_a_potential);
    starcg_solver_free(parents);
    return passed;
}

static bool the_hosts_starpu(void)
{
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.ncpus = 1, conf.ncuda = conf.nopencl = 0;
    MUST(starpu_init(&conf));
    const bool passed = in_child(is_refused) && solve_once("cpu") == STARCG_OK;
    starpu_shutdown();
    return passed;
}

static atomic_bool forking;

static void *keep_solving(void *passed)
{
    for (int64_t round = 0; forking; round++) {
        *(bool *)passed = solve_once("cpu") == STARCG_OK && *(bool *)passed;
        usleep(2000 * (useconds_t)(round % 5));
    }
    return NULL;
}

static bool solves_or_is_refused(void)
{
    const starcg_status status = solve_once("cpu");
    return (status == STARCG_OK || names_the_fork(status)) && getenv("HWLOC_COMPONENTS") == NULL;
}

/* The forks fall on StarPU's start, on solves, on its stop and between them. */
static bool forks_beside_a_solving_thread(void)
{
    pthread_t other;
    bool solved = true, passed = true;
    forking = true;
    unsetenv("HWLOC_COMPONENTS");
    MUST(pthread_create(&other, NULL, keep_solving, &solved));
    for (int32_t round = 0; round < 60 && passed; round++) {
        usleep((useconds_t)random_below(5000));
        passed = in_child(solves_or_is_refused);
    }
    forking = false;
    MUST(pthread_join(other, NULL));
    return passed && solved;
}

int main(void)
{
    random_seed(19);
    starcg_matrix *const assembled = random_definite_matrix(ROWS, false);
    static int32_t starts[ROWS + 1];
    for (int32_t i = 0; i <= ROWS; i++)
        starts[i] = (int32_t)assembled->csr.starts[i];
    MUST(starcg_matrix_from_csr(ROWS, ROWS, starts, assembled->csr.columns, STARCG_DOUBLE, assembled->csr.values, 0,
                                &matrix));
    starcg_matrix_free(assembled);
    for (size_t i = 0; i < sizeof b / sizeof *b; i++)
        b[i] = (double)(i % 7 + 1);
    on_each_device("a child gets an error while the parent holds a solver", a_held_solver);
    on_each_device("a child solves once the parent has freed its solver", no_held_solver);
    tap_result(operations_and_starcg_init(), "operations fail in a child, and what they hold can be freed");
    tap_result(a_grid_solver(), "a grid's solver takes a new potential in a child");
    tap_result(the_hosts_starpu(), "a child gets an error while the host's own StarPU runs");
#ifdef __SANITIZE_ADDRESS__ /* its allocator's locks do not survive a fork beside a busy thread */
    (void)forks_beside_a_solving_thread;
#else
    const char *const title = "no child hangs while another thread starts and stops StarPU";
    if (!tap_skip_if_emulated(title, "QEMU aborts when the child of a threaded program makes a thread"))
        tap_result(forks_beside_a_solving_thread(), "%s", title);
#endif
    starcg_matrix_free(matrix);
    return tap_done();
}
