#include "runtime/starpu/environment.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <starpu.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "runtime/starpu/policies.h"

/* The variables that StarPU parses as integers, as reals and as lists, without the prefix STARPU_. */
static const char COUNTS[] =
    "NCPU|NCPUS|NCUDA|NOPENCL|NHIP|RESERVE_NCPU|NTHREADS_PER_CORE|NWORKER_PER_CUDA|USE_NUMA|WORKERS_NOBIND|"
    "WORKERS_GETBIND|MAIN_THREAD_BIND|MAIN_THREAD_CPUID|MAIN_THREAD_COREID|MPI_THREAD_CPUID|MPI_THREAD_COREID|"
    "DISPLAY_BINDINGS|CALIBRATE|CALIBRATE_MINIMUM|BUS_CALIBRATE|HISTORY_MAX_ERROR|PERF_MODEL_HOMOGENEOUS_CPU|"
    "PREFETCH|SCHED_READY|NTASKS_THRESHOLD|MIN_WORKERSIZE|MAX_WORKERSIZE|SINGLE_COMBINED_WORKER|BACKOFF_MIN|"
    "BACKOFF_MAX|LIMIT_CPU_MEM|LIMIT_CPU_NUMA_MEM|LIMIT_CUDA_MEM|LIMIT_BANDWIDTH|LIMIT_MIN_SUBMITTED_TASKS|"
    "LIMIT_MAX_SUBMITTED_TASKS|MINIMUM_AVAILABLE_MEM|TARGET_AVAILABLE_MEM|MINIMUM_CLEAN_BUFFERS|TARGET_CLEAN_BUFFERS|"
    "SUBALLOCATOR|DISK_SWAP_SIZE|CUDA_PIPELINE|CUDA_THREAD_PER_WORKER|CUDA_THREAD_PER_DEV|ENABLE_CUDA_GPU_GPU_DIRECT|"
    "DISABLE_PINNING|DISABLE_KERNELS|DISABLE_ASYNCHRONOUS_COPY|DISABLE_ASYNCHRONOUS_CUDA_COPY|SILENT|CATCH_SIGNALS|"
    "STATS|BUS_STATS|MEMORY_STATS|MAX_MEMORY_USE|CODELET_PROFILING|TASK_PROGRESS|FXT_TRACE|GENERATE_TRACE|"
    "TRACE_BUFFER_SIZE|WATCHDOG_CRASH|WATCHDOG_DELAY|MIN_PRIO|MAX_PRIO|ENABLE_MAP|DATA_LOCALITY_ENFORCE|GLOBAL_ARBITER|"
    "COMM_STATS|PCI_FLAT|WORKER_TREE|SIMGRID|NMAX_FPGA|NMPI_MS|NTCPIP_MS|EXPECTED_TRANSFER_TIME_WRITEBACK|"
    "CUDA_ONLY_FAST_ALLOC_OTHER_MEMNODES|DISABLE_ASYNCHRONOUS_HIP_COPY|DISABLE_ASYNCHRONOUS_OPENCL_COPY|"
    "DISABLE_ASYNCHRONOUS_MAX_FPGA_COPY|DISABLE_ASYNCHRONOUS_MPI_MS_COPY|DISABLE_ASYNCHRONOUS_TCPIP_MS_COPY|"
    "SCHED_SORTED_ABOVE|SCHED_SORTED_BELOW|SYNTHESIZE_ARITY_COMBINED_WORKER|TASK_BREAK_ON_EXEC|TASK_BREAK_ON_POP|"
    "TASK_BREAK_ON_PUSH|TASK_BREAK_ON_SCHED|MPI_CACHE|MPI_CACHE_STATS|MPI_COOP_SENDS|MPI_DRIVER_CALL_FREQUENCY|"
    "MPI_DRIVER_TASK_FREQUENCY|MPI_EARLYDATA_ALLOCATE|MPI_GPUDIRECT|MPI_MEM_THROTTLE|MPI_NDETACHED_SEND|MPI_NOBIND|"
    "MPI_NREADY_PROCESS|MPI_PRIORITIES|MPI_RECV_WAIT_FINALIZE|MPI_STATS|MPI_THREAD_MULTIPLE_SEND|"
    "AUTOHETEROPRIO_FREEZE_GATHERING|AUTOHETEROPRIO_ORDERING_INTERVAL|AUTOHETEROPRIO_PRINT_AFTER_ORDERING|"
    "AUTOHETEROPRIO_PRINT_DATA_ON_UPDATE|AUTOHETEROPRIO_PRIORITY_ORDERING_POLICY|AUTOHETEROPRIO_TIME_ESTIMATION_POLICY|"
    "HETEROPRIO_CODELET_GROUPING_STRATEGY|HETEROPRIO_USE_AUTO_CALIBRATION|HETEROPRIO_USE_LA|CHECK_ENTIRE_PLATFORM|"
    "ENERGY_PROFILING|RAND_SEED|SCHED_GRAPH_TEST_DESCENDANTS|MPI_DEBUG_LEVEL_MAX|MPI_DEBUG_LEVEL_MIN|MPI_FAKE_RANK|"
    "MPI_FAKE_SIZE|MPI_REDUX_ARITY_THRESHOLD|MPI_TRACE_SYNC_CLOCKS|LIMIT_OPENCL_MEM|OPENCL_ON_CPUS|OPENCL_ONLY_ON_CPUS|"
    "OPENCL_PIPELINE|TCPIP_MS_SLAVES";
static const char REALS[] = "SCHED_ALPHA|SCHED_BETA|SCHED_GAMMA|IDLE_POWER|EXP_LEN_THRESHOLD|WINDOW_TIME_SIZE";
static const char LISTS[] = "WORKERS_CPUID|WORKERS_COREID|WORKERS_CUDAID";

/* StarPU reads an empty count as 0, and asserts that these are more. */
static const char POSITIVE[] = "NTHREADS_PER_CORE|NWORKER_PER_CUDA";

const char *environment_value(const char *name)
{
    const char *const text = getenv(name);
    return text != NULL && *text != '\0' ? text : NULL;
}

static bool is_real(const char *name)
{
    return find_choice(REALS, name) >= 0 ||
           (strncmp(name, "HETEROPRIO_", strlen("HETEROPRIO_")) == 0 &&
            (strstr(name, "_MULTIPLIER") || strstr(name, "_OFFSET") || strstr(name, "_SELECTIVITY")));
}

static bool can_be_written(const char *path)
{
    char folder[PATH_MAX];
    struct stat about;
    snprintf(folder, sizeof folder, "%s", path);
    if (stat(path, &about) == 0)
        return !S_ISDIR(about.st_mode) && access(path, W_OK) == 0;
    return errno == ENOENT && access(dirname(folder), W_OK | X_OK) == 0;
}

/* What a variable that holds text must be, if it is not; else NULL. */
static const char *check_text(const char *name, const char *text)
{
    if (find_choice("BUS_STATS_FILE|WORKER_STATS_FILE", name) >= 0 && !can_be_written(text))
        return "a file that can be written";
    if (strcmp(name, "HOSTNAME") == 0 && strchr(text, '/') != NULL)
        return "a name without a slash";
    return strcmp(name, "MPI_HOSTNAMES") == 0 ? "unset, since StarPU starts before its MPI layer" : NULL;
}

/* One entry of the environment, NAME=VALUE. */
static starcg_status check_variable(const char *entry)
{
    char name[64] = "";
    int64_t count = 0;
    double real = 0;
    int length = 0;
    if (sscanf(entry, "STARPU_%63[^=]=%n", name, &length) != 1 || length == 0)
        return STARCG_OK;
    if (entry[length] == '\0' && find_choice(POSITIVE, name) < 0 && find_choice(LISTS, name) < 0)
        return STARCG_OK;
    const char *const text = entry + length, *wanted = check_text(name, text);
    if (find_choice(COUNTS, name) >= 0 && !(parse_integer(text, &count) && count >= 0 && count <= INT32_MAX))
        wanted = strstr(name, "LIMIT") && strstr(name, "_MEM") ? "a whole number of MiB"
                                                               : "a whole number that is 0 or more";
    if (is_real(name) && !parse_real(text, &real))
        wanted = "a number";
    if (find_choice(LISTS, name) >= 0 &&
        (text[strspn(text, "0123456789 ,-")] != '\0' || *text == '-' || strpbrk(text, "0123456789") == NULL))
        wanted = "a list of numbers";
    if (find_choice(POSITIVE, name) >= 0 && (count < 1 || count >= STARPU_NMAXWORKERS))
        wanted = "1 or more, and less than StarPU's limit on workers";
    if (strcmp(name, "DISABLE_KERNELS") == 0 && count > 0)
        wanted = "0, or no answer would be computed";
    return wanted == NULL ? STARCG_OK : FAIL(STARCG_INVALID, "STARPU_%s must be %s, not '%s'", name, wanted, text);
}

int32_t environment_count(const char *name, int32_t otherwise)
{
    int64_t count = 0;
    return environment_value(name) != NULL && parse_integer(environment_value(name), &count) ? (int32_t)count
                                                                                             : otherwise;
}

starcg_status environment_read(struct worker_counts *counts)
{
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++)
        TRY(check_variable(*entry));
    *counts = (struct worker_counts){environment_count("STARPU_NCPU", environment_count("STARPU_NCPUS", ALL_WORKERS)),
                                     environment_count("STARPU_NCUDA", ALL_WORKERS)};
    return policy_check_asked();
}

const char *environment_warning(void)
{
#ifndef STARPU_USE_FXT
    if (environment_count("STARPU_FXT_TRACE", 0) > 0 || environment_count("STARPU_GENERATE_TRACE", 0) > 0)
        return "this StarPU cannot write FxT traces; build one that can with ./setup.sh --with-fxt, or use --trace";
#endif
    return "";
}
