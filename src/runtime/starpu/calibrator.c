/* The program that bus_calibration.c runs. It starts and stops StarPU, which calibrates the bus if that is due. */
#include <starpu.h>

int main(void)
{
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.precedence_over_environment_variables = 1;
    conf.ncpus = 1;
    conf.ncuda = conf.nopencl = conf.reserve_ncpus = 0;
    if (starpu_init(&conf) != 0)
        return 1;
    starpu_shutdown();
    return puts("calibrated") == EOF;
}
