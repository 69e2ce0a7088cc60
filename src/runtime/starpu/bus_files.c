#include "runtime/starpu/bus_files.h"

#include <fcntl.h>
#include <limits.h>
#include <starpu.h>
#include <unistd.h>

#include "runtime/starpu/environment.h"

/* Between any two memories: microseconds, and MB/s. They are those of PCIe 4. */
static const double NOMINAL_LATENCY = 10, NOMINAL_BANDWIDTH = 20000;

/* More than any StarPU has kinds of device. */
enum { OTHER_KINDS = 12 };

/* StarPU drops the last column of a matrix that is smaller than its own, so this has one to spare. */
static void put_matrix(FILE *file, struct machine_shape shape, double value)
{
    const int32_t nodes = shape.numa_nodes + shape.gpus + 1;
    fputs("# Nominal, not measured\n", file);
    for (int32_t at = 0; at < nodes * nodes; at++)
        fprintf(file, "%.0f\t%s", at / nodes == at % nodes ? 0 : value, at % nodes == nodes - 1 ? "\n" : "");
}

static void put_latency(FILE *file, struct machine_shape shape)
{
    put_matrix(file, shape, NOMINAL_LATENCY);
}

static void put_bandwidth(FILE *file, struct machine_shape shape)
{
    put_matrix(file, shape, NOMINAL_BANDWIDTH);
}

static void put_affinity(FILE *file, struct machine_shape shape)
{
    fputs("# GPU\t", file);
    for (int32_t node = 0; node < shape.numa_nodes; node++)
        fprintf(file, "NUMA%d\t", node);
    for (int32_t gpu = 0; gpu < shape.gpus; gpu++) {
        fprintf(file, "\n%d\t", gpu);
        for (int32_t node = 0; node < shape.numa_nodes; node++)
            fprintf(file, "%d\t", (gpu * shape.numa_nodes / shape.gpus + node) % shape.numa_nodes);
    }
    fputc('\n', file);
}

static void put_config(FILE *file, struct machine_shape shape)
{
    fprintf(file, "%d # cores\n%d # NUMA nodes\n%d # CUDA devices\n", shape.cores, shape.numa_nodes, shape.gpus);
    for (int32_t kind = 0; kind < OTHER_KINDS; kind++)
        fputs("0\n", file);
}

/* Only SimGrid reads a platform, but StarPU measures if there is none. */
static void put_platform(FILE *file, struct machine_shape shape)
{
    (void)shape;
    fputs("<platform/>\n", file);
}

bool bus_write_nominal(int folder, const char *host, struct machine_shape shape)
{
    static const struct {
        const char *extension;
        void (*put)(FILE *file, struct machine_shape shape);
    } files[] = {{"latency", put_latency},       {"bandwidth", put_bandwidth},      {"affinity", put_affinity},
                 {"platform.xml", put_platform}, {"platform.v4.xml", put_platform}, {"config", put_config}};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        char name[NAME_MAX + 1];
        snprintf(name, sizeof name, "%s.%s", host, files[i].extension);
        const int descriptor = openat(folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        FILE *const file = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
        if (file == NULL) {
            if (descriptor >= 0)
                close(descriptor);
            return false;
        }
        files[i].put(file, shape);
        if (fclose(file) != 0)
            return false;
    }
    return true;
}

bool bus_may_be_measured(void)
{
#if defined(STARPU_USE_OPENCL) || defined(STARPU_USE_HIP)
    return true;
#else
    return environment_count("STARPU_BUS_CALIBRATE", 0) > 0 || environment_value("STARPU_HWLOC_INPUT") != NULL;
#endif
}
