/* The library leaves the host program's process as it found it. */
#include <dlfcn.h>
#include <ftw.h>
#include <link.h>
#include <malloc.h>
#include <math.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/overlay.h"
#include "cuda/device.h"
#include "runtime/starpu/warnings.h"
#include "tests/support/laplacians.h"
#include "tests/support/solving.h"

enum { MOST_ROWS = 27000, MOST_VARIABLES = 4096 };

static starcg_matrix *tiny, *medium;
static char home[] = "/tmp/starcg-guest-XXXXXX";

static starcg_status solve_with(starcg_matrix *matrix, const char *const *settings)
{
    static double b[MOST_ROWS], x[MOST_ROWS];
    const int64_t rows = matrix->csr.rows;
    starcg_solver *const solver = solver_with(matrix, NULL, settings);
    for (int64_t i = 0; i < rows; i++)
        b[i] = (double)(i % 7 + 1);
    const starcg_status status = starcg_solve(solver, STARCG_DOUBLE, 1, b, rows, x, rows, 0);
    starcg_solver_free(solver);
    return status == STARCG_OK && !(real_residual(matrix, b, x) <= 1e-8) ? STARCG_NOT_CONVERGED : status;
}

#define SOLVE(matrix, ...) solve_with(matrix, (const char *const[]){__VA_ARGS__, NULL})

/* Runs the function with standard output and error in a file, and gives the start of that. */
static const char *printed_by(bool (*function)(const char *), const char *argument)
{
    static char text[2048];
    FILE *const file = tmpfile();
    const int out = dup(STDOUT_FILENO), error = dup(STDERR_FILENO);
    MUST(file == NULL || dup2(fileno(file), STDOUT_FILENO) < 0 || dup2(fileno(file), STDERR_FILENO) < 0);
    if (!function(argument))
        printf("it failed: %s", starcg_last_error());
    fflush(NULL);
    MUST(dup2(out, STDOUT_FILENO) < 0 || dup2(error, STDERR_FILENO) < 0 || close(out) || close(error));
    rewind(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

static bool solves_twice(const char *device)
{
    return SOLVE(tiny, "device", device) == STARCG_OK && SOLVE(medium, "device", device, "precond", "amg") == STARCG_OK;
}

static void move_home(const char *name)
{
    char path[sizeof home + 32];
    snprintf(path, sizeof path, "%s/%s", home, name);
    setenv("XDG_CACHE_HOME", path, 1);
}

/* With STARPU_SILENT=0, two workers on one core draw a warning, which shows that there was something to hide.
 * StarPU 1.4 warns of the absent folders even when it is silent. */
static bool prints_nothing(const char *device)
{
    if (strcmp(device, "cpu") == 0) {
        move_home("loud");
        MUST(setenv("STARPU_NCPU", "2", 1) || setenv("STARPU_WORKERS_CPUID", "0 0", 1) ||
             setenv("STARPU_SILENT", "0", 1));
        const bool loud = strstr(printed_by(solves_twice, device), "[starpu]") != NULL;
        move_home("silent");
        unsetenv("STARPU_SILENT");
        const bool silent = *printed_by(solves_twice, device) == '\0';
        MUST(unsetenv("STARPU_NCPU") || unsetenv("STARPU_WORKERS_CPUID"));
        EXPECT(loud && silent);
    }
    unsetenv("STARPU_SILENT");
    setenv("STARPU_PERF_MODEL_PATH", "/absent:/missing", 1);
    const char *const text = printed_by(solves_twice, device);
    if (*text != '\0')
        tap_note("printed: %.*s", (int)strcspn(text, "\n"), text);
    EXPECT(*text == '\0' && strcmp(getenv("STARPU_PERF_MODEL_PATH"), "/absent:/missing") == 0);
    return unsetenv("STARPU_PERF_MODEL_PATH") == 0;
}

static bool prints_during_a_start(const char *text)
{
    FILE *const own = stderr;
    MUST(overlay_begin());
    warnings_hide();
    fprintf(stderr, "[starpu][%s] Warning: hidden\n", __func__);
    fputs(text, stderr);
    const int descriptor = fileno(stderr);
    warnings_unhide();
    overlay_end();
    return descriptor == STDERR_FILENO && stderr == own;
}

struct state {
    struct sigaction actions[NSIG];
    sigset_t blocked;
    cpu_set_t affinity;
    char **environment, *variables[MOST_VARIABLES];
    FILE *errors;
};

static void look_at(struct state *state)
{
    memset(state, 0, sizeof *state);
    for (int signal_number = 1; signal_number < NSIG; signal_number++) {
        struct sigaction action = {0}, *const kept = &state->actions[signal_number];
        sigaction(signal_number, NULL, &action);
        kept->sa_handler = action.sa_handler;
        kept->sa_flags = action.sa_flags & (SA_SIGINFO | SA_RESTART | SA_RESETHAND | SA_ONSTACK);
    }
    pthread_sigmask(SIG_BLOCK, NULL, &state->blocked);
    sched_getaffinity(0, sizeof state->affinity, &state->affinity);
    state->environment = environ;
    for (int32_t i = 0; i < MOST_VARIABLES && environ[i] != NULL; i++)
        state->variables[i] = environ[i];
    state->errors = stderr;
}

static void handler(int signal_number, siginfo_t *about, void *context)
{
    (void)signal_number, (void)about, (void)context;
}

/* The home cannot be written, so StarPU is pointed to another folder. CUDA sets variables of its own when it first
 * starts, which the tests before this one have made it do. */
static bool leaves_the_process_alone(const char *device)
{
    static struct state before, after;
    static const int numbers[] = {SIGINT, SIGTERM, SIGABRT, SIGTRAP};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaction(numbers[i], &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, NULL);
    setenv("XDG_CACHE_HOME", "/dev/null/home", 1);
    look_at(&before);
    EXPECT(solves_twice(device));
#ifdef HAVE_METIS
    EXPECT(SOLVE(medium, "device", device, "reorder", "metis") == STARCG_OK);
#endif
    look_at(&after);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        signal(numbers[i], SIG_DFL);
    move_home("silent");
    EXPECT(memcmp(before.actions, after.actions, sizeof before.actions) == 0);
    EXPECT(memcmp(&before.blocked, &after.blocked, sizeof before.blocked) == 0);
    EXPECT(before.environment == after.environment &&
           memcmp(before.variables, after.variables, sizeof before.variables) == 0);
    return CPU_EQUAL(&before.affinity, &after.affinity) && before.errors == after.errors;
}

/* Each kind of change takes another way through setenv. */
static bool keeps_changes_made_during_a_start(void)
{
    for (int32_t change = 0; change < 3; change++) {
        MUST(setenv("GUEST_OLD", "old", 1) || setenv("GUEST_HIDDEN", "own", 1) || unsetenv("GUEST_NEW") ||
             overlay_begin());
        overlay_set("GUEST_HIDDEN", "lent");
        overlay_default("GUEST_OLD", "lent");
        overlay_default("GUEST_LENT", "lent");
        const bool lent = strcmp(getenv("GUEST_HIDDEN"), "lent") == 0 && strcmp(getenv("GUEST_OLD"), "old") == 0;
        MUST(change == 0 ? unsetenv("GUEST_OLD") : setenv(change == 1 ? "GUEST_OLD" : "GUEST_NEW", "new", 1));
        overlay_end();
        EXPECT(lent && getenv("GUEST_LENT") == NULL && strcmp(getenv("GUEST_HIDDEN"), "own") == 0);
        EXPECT(change == 0 ? getenv("GUEST_OLD") == NULL
                           : strcmp(getenv(change == 1 ? "GUEST_OLD" : "GUEST_NEW"), "new") == 0);
    }
    return true;
}

static int (*get_context)(void **context), (*create_context)(void **context, unsigned flags, int device),
    (*destroy_context)(void *context);

static bool keeps_context(void *wanted)
{
    void *found = &found;
    return solves_twice("cuda") && solves_twice("hybrid") && get_context(&found) == 0 && found == wanted;
}

/* The thread first has no context, and then one that is not its device's primary one, as under PyCUDA. */
static void *solve_under_contexts(void *passed)
{
    void *own = NULL;
    *(bool *)passed = keeps_context(NULL) && create_context(&own, 0, gpu_count() - 1) == 0 && keeps_context(own) &&
                      destroy_context(own) == 0;
    return NULL;
}

static bool keeps_the_cuda_context(void)
{
    void *const driver = dlopen("libcuda.so.1", RTLD_LAZY);
    pthread_t thread;
    bool passed = false;
    EXPECT(driver != NULL);
    *(void **)&get_context = dlsym(driver, "cuCtxGetCurrent");
    *(void **)&create_context = dlsym(driver, "cuCtxCreate_v2");
    *(void **)&destroy_context = dlsym(driver, "cuCtxDestroy_v2");
    EXPECT(get_context != NULL && create_context != NULL && destroy_context != NULL);
    MUST(pthread_create(&thread, NULL, solve_under_contexts, &passed) || pthread_join(thread, NULL));
    return passed;
}

static bool a_failed_write_raises_no_signal(void)
{
    char path[sizeof home + 32];
    int ends[2];
    struct rlimit size;
    starcg_array *array = NULL;
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    MUST(starcg_array_create(STARCG_DOUBLE, 1000, 1, &array) || pipe(ends) || close(ends[0]) ||
         getrlimit(RLIMIT_FSIZE, &size));
    const int out = dup(STDOUT_FILENO);
    MUST(dup2(ends[1], STDOUT_FILENO) < 0);
    const starcg_status piped = starcg_array_write(array, "-");
    MUST(dup2(out, STDOUT_FILENO) < 0 || close(out) || close(ends[1]));
    snprintf(path, sizeof path, "%s/x.mtx", home);
    MUST(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, size.rlim_max}));
    const starcg_status limited = starcg_array_write(array, path);
    MUST(setrlimit(RLIMIT_FSIZE, &size));
    starcg_array_free(array);
    return piped == STARCG_IO_ERROR && limited == STARCG_IO_ERROR && access(path, F_OK) != 0;
}

static double mapped_bytes(void)
{
    double pages = 0;
    FILE *const file = fopen("/proc/self/statm", "r");
    MUST(file == NULL || fscanf(file, "%lf", &pages) != 1);
    fclose(file);
    return pages * (double)sysconf(_SC_PAGESIZE);
}

/* Large stacks and a limit on the address space leave room for so many threads. */
static starcg_status solve_with_threads(int32_t threads, int32_t *workers)
{
    const size_t stack = (size_t)256 << 20;
    pthread_attr_t usual, large;
    struct rlimit old;
    MUST(pthread_getattr_default_np(&usual) || pthread_attr_init(&large) || pthread_attr_setstacksize(&large, stack));
    MUST(getrlimit(RLIMIT_AS, &old) || pthread_setattr_default_np(&large));
    MUST(setrlimit(RLIMIT_AS,
                   &(struct rlimit){(rlim_t)(mapped_bytes() + (threads + 0.7) * (double)stack), old.rlim_max}));
    starcg_status status = starcg_init(2, 0);
    if (status == STARCG_OK) {
        *workers = (int32_t)starpu_worker_get_count();
        status = SOLVE(medium, "device", "cpu", "blocks", "2");
        MUST(starcg_finalize());
    }
    MUST(setrlimit(RLIMIT_AS, &old) || pthread_setattr_default_np(&usual));
    MUST(pthread_attr_destroy(&usual) || pthread_attr_destroy(&large));
    return status;
}

static bool survives_a_lack_of_threads(void)
{
    int32_t workers = 0;
    EXPECT(solve_with_threads(0, &workers) == STARCG_DEVICE_ERROR &&
           strstr(starcg_last_error(), "cannot make a thread"));
    EXPECT(solve_with_threads(1, &workers) == STARCG_OK && workers == 1);
    return solves_twice("cpu");
}

/* The first starts fill caches. StarPU 1.4 itself loses one node of 48 bytes for each worker that was given a task,
 * and some 20 kB go with each start where there is a GPU.
 * Under a sanitizer, which has its own allocator and finds leaks itself, the growth is 0. */
static bool restarts_leak_little(void)
{
    enum { ROUNDS = 150 };
    double used[2], fastest = INFINITY;
    setenv("STARPU_NCPU", "1", 1);
    for (int32_t half = 0; half < 2; half++) {
        for (int32_t round = 0; round < ROUNDS; round++) {
            const double start = seconds_now();
            EXPECT(SOLVE(tiny, "device", "cpu") == STARCG_OK && !starpu_is_initialized());
            fastest = fmin(fastest, seconds_now() - start);
        }
        used[half] = (double)mallinfo2().uordblks;
    }
    tap_note("the fastest start, solve and stop took %.2f ms; the heap grew by %.0f bytes each", 1e3 * fastest,
             (used[1] - used[0]) / ROUNDS);
    return unsetenv("STARPU_NCPU") == 0 && used[1] - used[0] < (gpu_count() > 0 ? 32768 : 250) * ROUNDS;
}

static int count_loads(struct dl_phdr_info *object, size_t size, void *loads)
{
    (void)size;
    *(uint64_t *)loads = object->dlpi_adds;
    return 1;
}

/* Loading hwloc's plug-ins and listing I/O devices were nearly all of a start's time. */
static bool restarts_are_light(void)
{
    uint64_t before = 0, after = 1;
    EXPECT(SOLVE(tiny, "device", "cpu") == STARCG_OK);
    dl_iterate_phdr(count_loads, &before);
    MUST(starcg_init(1, 0));
    hwloc_obj_t machine = starpu_worker_get_hwloc_obj(0);
    while (machine->parent != NULL)
        machine = machine->parent;
    const unsigned devices = machine->io_arity;
    MUST(starcg_finalize());
    dl_iterate_phdr(count_loads, &after);
    return before == after && devices == 0;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    return remove(path);
}

int main(void)
{
    MUST(mkdtemp(home) == NULL || unsetenv("STARPU_PERF_MODEL_DIR") || setenv("TMPDIR", home, 1));
    tiny = generated_matrix("gen:poisson7:3");
    medium = generated_matrix("gen:poisson7:30");
    on_each_device("nothing is printed, even in a fresh home", prints_nothing);
    tap_result(strcmp(printed_by(prints_during_a_start, "Warning: the host's\n"), "Warning: the host's\n") == 0,
               "the host's own messages get through while StarPU starts");
    on_each_device("signals, the environment and the affinity stay as they were", leaves_the_process_alone);
    tap_result(keeps_changes_made_during_a_start(), "variables that the host changes while StarPU starts stay changed");
    if (gpu_count() > 0)
        tap_result(keeps_the_cuda_context(), "the thread's CUDA context stays current");
    else
        tap_skip("the thread's CUDA context stays current", "no GPU");
    tap_result(a_failed_write_raises_no_signal(), "a closed pipe and a file size limit are errors, not signals");
    const char *const title = "too few threads mean fewer workers, or an error";
    if (!tap_skip_if_emulated(title, "QEMU ignores a program's limits on its memory"))
        tap_result(survives_a_lack_of_threads(), "%s", title);
    tap_result(restarts_are_light(), "a restart loads no library and lists no I/O device");
    tap_result(restarts_leak_little(), "hwloc leaks nothing at a restart");
    starcg_matrix_free(tiny);
    starcg_matrix_free(medium);
    nftw(home, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return tap_done();
}
