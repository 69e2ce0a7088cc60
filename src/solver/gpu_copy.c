#include "solver/gpu_copy.h"

#include "cuda/device.h"
#include "runtime/machine/load.h"
#include "runtime/starpu/cuda_driver.h"

/* With fewer entries, the cores are done before the GPU's launches are. */
enum { FEWEST_ENTRIES = 1 << 18 };

/* A copy may take one part in so many of the GPU's free memory before the solve's needs are known, and of what the
 * solve leaves afterwards. */
enum { EARLY_PARTS = 8, SPARE_PARTS = 4 };

static bool is_worth_a_copy(const starcg_matrix *matrix)
{
    const struct csr *const csr = &matrix->csr;
    return matrix->matrix_free == NULL && !matrix->distribution.collective && !matrix->attachments.pattern &&
           !matrix->is_only_on_gpu && csr->rows == csr->cols && csr->starts[csr->rows] >= FEWEST_ENTRIES;
}

static struct gpu_rows *upload(starcg_solver *solver, const starcg_matrix *matrix, int32_t gpu)
{
    struct gpu_rows *copy = NULL;
    struct gpu_rows *const pattern = solver->gpu_pattern;
    if (pattern != NULL && pattern->gpu == gpu && matrix->csr.columns == solver->matrix->csr.columns) {
        copy = pattern;
        solver->gpu_pattern = NULL;
    }
    const starcg_status status = IN_PHASE(solver, SETUP_UPLOAD, gpu_rows_upload(&matrix->csr, gpu, &copy));
    return status == STARCG_OK ? copy : NULL;
}

/* StarPU's only GPU, if it has room for the matrix; else negative. */
static int32_t roomy_gpu(const starcg_matrix *matrix)
{
    const int32_t worker = starpu_worker_get_by_type(STARPU_CUDA_WORKER, 0);
    if (worker < 0 || starpu_cuda_worker_get_count() != 1)
        return -1;
    const int32_t gpu = starpu_worker_get_devid(worker);
    const starpu_ssize_t budget = starpu_memory_get_available(starpu_worker_get_memory_node((unsigned)worker));
    void *const previous = cuda_enter_gpu(gpu);
    const double room = fmin((double)gpu_free_memory(), budget >= 0 ? (double)budget : INFINITY);
    cuda_restore_context(previous);
    return EARLY_PARTS * gpu_rows_bytes(&matrix->csr) <= room ? gpu : -1;
}

struct gpu_rows *gpu_copy_for_checks(starcg_solver *solver, const starcg_matrix *matrix)
{
    struct worker_counts running;
    if (matrix->on_gpu != NULL)
        return gpu_rows_hold(matrix->on_gpu);
    if (solver->options.device == DEVICE_CPU || !is_worth_a_copy(matrix) || runtime_is_inherited() ||
        (solver->setup.holds_runtime && solver->setup.placement.first_gpu < 0) || !runtime_running(&running) ||
        running.gpus == 0 || (running.cpus > 0 && load_solves(true) > 0))
        return NULL;
    const int32_t gpu = roomy_gpu(matrix);
    return gpu >= 0 ? upload(solver, matrix, gpu) : NULL;
}

struct gpu_rows *gpu_copy_for_setup(starcg_solver *solver, const starcg_matrix *matrix)
{
    const struct placement *const placement = &solver->setup.placement;
    if (!placement->fits_gpus)
        return NULL;
    const int32_t gpu = starpu_worker_get_devid(placement->first_gpu);
    const bool is_solvers = matrix == solver->matrix;
    struct gpu_rows *const known = is_solvers ? solver->on_gpu : matrix->on_gpu;
    if (known != NULL)
        return known->gpu == gpu ? gpu_rows_hold(known) : NULL;
    if (placement->blocks > 1 || !is_worth_a_copy(matrix) ||
        SPARE_PARTS * gpu_rows_bytes(&matrix->csr) > placement->spare_gpu_bytes)
        return NULL;
    struct gpu_rows *const copy = upload(solver, matrix, gpu);
    if (is_solvers)
        solver->on_gpu = gpu_rows_hold(copy);
    return copy;
}

void gpu_copy_drop(starcg_solver *solver)
{
    if (solver->on_gpu == solver->matrix->on_gpu)
        return;
    if (solver->takes_new_values && solver->on_gpu != NULL && solver->on_gpu->holders == 1 &&
        solver->setup.placement.fits_gpus) {
        gpu_rows_release(solver->gpu_pattern);
        gpu_rows_drop_values(solver->gpu_pattern = solver->on_gpu);
    } else {
        gpu_rows_release(solver->on_gpu);
    }
    solver->on_gpu = NULL;
}
