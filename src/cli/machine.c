/* starcg machine */
#include <stdio.h>

#include "cli/cli.h"
#include "cli/json.h"

static void print_json(int32_t gpus)
{
    static const char *const names[] = {"cores",       "numa_nodes",      "memory_bytes",
                                        "cache_bytes", "starpu_max_cpus", "starpu_max_gpus"};
    struct json json = json_start();
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        json_number(&json, names[i], machine_number(names[i]));
    json_text(&json, "simd", machine_text("simd", 0));
    json_flag(&json, "cuda", machine_number("cuda") != 0);
    json_flag(&json, "mpi", machine_number("mpi") != 0);
    json_open(&json, "gpus", '[');
    for (int32_t gpu = 0; gpu < gpus; gpu++) {
        json_open(&json, NULL, '{');
        json_text(&json, "name", machine_text("gpu", gpu));
        json_close(&json, '}');
    }
    json_close(&json, ']');
    json_text(&json, "version", starcg_version());
    json_text(&json, "starpu_version", machine_text("starpu_version", 0));
    json_finish(&json);
}

static void print_text(int32_t gpus)
{
    printf("cores    %.0f, with %.0f kB of L2 cache each\n", machine_number("cores"),
           machine_number("cache_bytes") / 1024);
    printf("SIMD     %s\n", machine_text("simd", 0));
    printf("memory   %.1f GB, NUMA nodes: %.0f\n", machine_number("memory_bytes") / 1e9, machine_number("numa_nodes"));
    for (int32_t gpu = 0; gpu < gpus; gpu++)
        printf("GPU %-4d %s\n", gpu, machine_text("gpu", gpu));
    if (gpus == 0)
        printf("GPU      none%s\n", machine_number("cuda") != 0 ? " found" : ": built without CUDA");
    printf("MPI      %s\n", machine_number("mpi") != 0 ? "yes" : "no");
    printf("StarPU   %s, for up to %.0f cores and %.0f GPUs\n", machine_text("starpu_version", 0),
           machine_number("starpu_max_cpus"), machine_number("starpu_max_gpus"));
}

enum exit_code run_machine(const struct arguments *arguments)
{
    const char *simd = NULL;
    STEP(check(starcg_machine_text("simd", 0, &simd)));
    (arguments->flags[FLAG_JSON] != NULL ? print_json : print_text)((int32_t)machine_number("gpus"));
    return EXIT_SOLVED;
}
