/* What a caller can ask about the library and the machine. */
#include <starpu.h>

#include "base/error.h"
#include "base/text.h"
#include "cpu/level.h"
#include "cuda/device.h"
#include "runtime/machine/machine.h"
#include "runtime/starpu/cuda_driver.h"
#include "runtime/starpu/policies.h"

const char *starcg_version(void)
{
    return PACKAGE_VERSION;
}

starcg_status starcg_machine_number(const char *name, double *value)
{
    REQUIRE(name && value);
    const struct topology *const topology = machine_topology();
    const struct named_number table[] = {
        {"cores", topology->cores},
        {"numa_nodes", topology->numa_nodes},
        {"gpus", strcmp(name, "gpus") == 0 ? cuda_usable_gpus() : 0}, /* asking loads the driver */
        {"memory_bytes", (double)topology->memory_bytes},
        {"cache_bytes", (double)topology->cache_bytes},
        {"starpu_max_cpus", STARPU_MAXCPUS},
        {"starpu_max_gpus", WITH_CUDA ? STARPU_MAXCUDADEVS : 0},
        {"cuda", WITH_CUDA},
        {"mpi", WITH_MPI},
        {NULL, 0},
    };
    return find_number(table, name, value);
}

starcg_status starcg_machine_text(const char *name, int32_t index, const char **text)
{
    REQUIRE(name && text);
    static _Thread_local char buffer[256];
    *text = buffer;
    if (strcmp(name, "starpu_version") == 0) {
        int major = 0, minor = 0, release = 0;
        starpu_get_version(&major, &minor, &release);
        snprintf(buffer, sizeof buffer, "%d.%d.%d", major, minor, release);
    } else if (strcmp(name, "simd") == 0) {
        TRY(machine_choose_simd());
        *text = simd_level_name(simd_level());
    } else if (strcmp(name, "gpu") == 0) {
        size_t bytes = 0;
        if (cuda_is_lost() || !gpu_describe(index, buffer, sizeof buffer, &bytes))
            return FAIL(STARCG_INVALID, "there is no GPU %d", index);
    } else if (strcmp(name, "policy") == 0) {
        *text = policy_at(index).name;
    } else if (strcmp(name, "policy_description") == 0) {
        *text = policy_at(index).description;
    } else {
        return FAIL(STARCG_INVALID,
                    "no text is named '%s'; the names are starpu_version, simd, gpu, policy, policy_description", name);
    }
    return STARCG_OK;
}
