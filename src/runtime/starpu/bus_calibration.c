#include "runtime/starpu/bus_calibration.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "cuda/device.h"
#include "runtime/starpu/bus_files.h"
#include "runtime/starpu/cuda_driver.h"
#include "runtime/starpu/environment.h"

/* Set at starcg's first start of StarPU. The bus is calibrated from then on, and active CUDA contexts may be StarPU's
 * own. */
static bool started_before;

/* The calibrator reports success on its standard output, since its exit status is lost if the host program reaps
 * children. */
static starcg_status run_calibrator(const char *path)
{
    int ends[2];
    pid_t child = 0;
    char byte = 0;
    ssize_t got = 0;
    posix_spawn_file_actions_t actions;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL(STARCG_DEVICE_ERROR, "cannot make a pipe: %s", strerror(errno));
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    if (environment_count("STARPU_SILENT", 0) != 0)
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    const int error = posix_spawn(&child, path, &actions, NULL, (char *[]){(char *)path, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    while (error == 0 && (got = read(ends[0], &byte, 1)) < 0 && errno == EINTR)
        continue;
    while (error == 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    close(ends[0]);
    if (got == 1)
        return STARCG_OK;
    return FAIL(STARCG_DEVICE_ERROR,
                "starting StarPU could reset the GPU that this program uses, and %s could not calibrate it apart (%s); "
                "call starcg_init before the first CUDA call",
                path, error != 0 ? strerror(error) : "it failed");
}

starcg_status calibrate_bus_in_child(bool *calibrated)
{
    const char *const chosen = getenv("STARCG_CALIBRATOR");
    *calibrated = bus_may_be_measured() && (cuda_is_lost() ? gpu_count() > 0 : cuda_is_in_use());
    if (*calibrated && !started_before)
        TRY(run_calibrator(chosen != NULL ? chosen : CALIBRATOR_PATH));
    started_before = true;
    return STARCG_OK;
}
