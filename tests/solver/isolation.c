/* What one solve leaves behind does not reach another solver, or a later solve with other options. */

#include "cuda/device.h"
#include "tests/support/laplacians.h"
#include "tests/support/solving.h"

enum { SIDE = 40, ROWS = SIDE * SIDE * SIDE };

static starcg_matrix *matrix;

static starcg_status solve(starcg_solver *solver)
{
    double *const b = calloc(2 * (size_t)ROWS, sizeof *b);
    MUST(b == NULL);
    b[0] = 1;
    const starcg_status status = starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, b + ROWS, ROWS, 0);
    free(b);
    return status;
}

static void fail_like_a_launch(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
    fault_in_task("a launch was refused");
}

static starcg_status apply_badly(void *data, void *state, starcg_context *context, const starpu_data_handle_t *in,
                                 const starpu_data_handle_t *out)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {fail_like_a_launch}, .nbuffers = 1, .modes = {STARPU_W}};
    (void)data, (void)state, (void)in;
    return starcg_add_step(context, 0, &codelet, &(struct starpu_data_descr){out[0], STARPU_W}, 1, NULL, 0,
                           STARCG_BATCHABLE);
}

static bool a_fault_stays_with_its_solver(void)
{
    const starcg_operation bad = {.size = sizeof bad, .name = "bad", .apply = apply_badly, .max_blocks = 1};
    starcg_solver *const sound = SOLVER(matrix, "device", "cpu"), *const faulty = solver_with(
                                                                      matrix, &bad,
                                                                      (const char *const[]){"device", "cpu", NULL});
    EXPECT(solve(sound) == STARCG_OK);
    EXPECT(solve(faulty) == STARCG_DEVICE_ERROR && strstr(starcg_last_error(), "a launch was refused") != NULL);
    EXPECT(solve(sound) == STARCG_OK);
    MUST(starcg_solver_set(faulty, "precond", "jacobi"));
    EXPECT(solve(faulty) == STARCG_OK);
    starcg_solver_free(sound);
    starcg_solver_free(faulty);
    return true;
}

static int solve_meanwhile(void *other, int64_t column, int64_t iteration, double residual)
{
    (void)column, (void)residual;
    return iteration == 1 && solve(other) != STARCG_OK;
}

static bool bus_bytes_are_a_solvers_own(void)
{
    MUST(starcg_init(2, 1));
    starcg_solver *const on_cpu = SOLVER(matrix, "device", "cpu"), *const on_gpu = SOLVER(matrix, "device", "cuda");
    MUST(starcg_solver_set_monitor(on_cpu, solve_meanwhile, on_gpu));
    EXPECT(solve(on_cpu) == STARCG_OK && number(on_cpu, "bus_bytes", 0) == 0);
    EXPECT(number(on_gpu, "bus_bytes", 0) >= 2 * sizeof(double) * ROWS);
    starcg_solver_free(on_cpu);
    starcg_solver_free(on_gpu);
    MUST(starcg_finalize());
    return true;
}

static bool uses(starcg_solver *solver, const char *preconditioner)
{
    const char *name = "";
    return solve(solver) == STARCG_OK && starcg_solver_text(solver, "preconditioner", 0, &name) == STARCG_OK &&
           strcmp(name, preconditioner) == 0;
}

static bool auto_chooses_again_after_timing(void)
{
    starcg_solver *const solver = SOLVER(matrix, "device", "cpu", "iterations", "3", "expected-solves", "5");
    EXPECT(uses(solver, "jacobi"));
    MUST(starcg_solver_set(solver, "iterations", "off"));
    EXPECT(uses(solver, "amg"));
    starcg_solver_free(solver);
    return true;
}

int main(void)
{
    matrix = generated_matrix("gen:diffusion7:40");
    tap_result(a_fault_stays_with_its_solver(), "a device's fault stays with its solver");
    if (gpu_count() > 0)
        tap_result(bus_bytes_are_a_solvers_own(), "bus_bytes counts one solver's copies");
    else
        tap_skip("bus_bytes counts one solver's copies", "no GPU");
    tap_result(auto_chooses_again_after_timing(), "auto chooses again once iterations is off");
    starcg_matrix_free(matrix);
    return tap_done();
}
