/* A host that loads the library with dlopen, as Python does. It links neither starcg nor StarPU, so that nothing else
 * keeps them loaded. */
#include <dlfcn.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "starcg.h"

#define CALL(function, ...) call_##function(library)(__VA_ARGS__)
#define IMPORT(function)                                                                                               \
    static __typeof__(function) *call_##function(void *library)                                                        \
    {                                                                                                                  \
        __typeof__(function) *found = NULL;                                                                            \
        *(void **)&found = dlsym(library, #function);                                                                  \
        return found;                                                                                                  \
    }

IMPORT(starcg_matrix_read)
IMPORT(starcg_matrix_free)
IMPORT(starcg_solver_create)
IMPORT(starcg_solve)
IMPORT(starcg_solver_free)

/* Loads the library, solves, and unloads it. The solver is made if there is none, and stays alive if it is kept. */
static bool visit(starcg_solver **solver, bool keep)
{
    void *const library = dlopen(LIBRARY_PATH, RTLD_NOW | RTLD_LOCAL);
    starcg_matrix *matrix = NULL;
    double b[4] = {1, 1, 1, 1}, x[4] = {0};
    if (library == NULL) {
        printf("# %s\n", dlerror());
        return false;
    }
    const bool solved = (*solver != NULL || (CALL(starcg_matrix_read, "gen:poisson5:2", NULL, &matrix) == STARCG_OK &&
                                             CALL(starcg_solver_create, matrix, NULL, solver) == STARCG_OK)) &&
                        CALL(starcg_solve, *solver, STARCG_DOUBLE, 1, b, 4, x, 4, 0) == STARCG_OK;
    CALL(starcg_matrix_free, matrix);
    if (!keep) {
        CALL(starcg_solver_free, *solver);
        *solver = NULL;
    }
    const bool closed = dlclose(library) == 0;
    usleep(100000); /* for a worker to run into unmapped code */
    return solved && closed && fabs(x[3] - 0.5) < 1e-8;
}

int main(void)
{
    static const char *const titles[] = {"dlclose after the last solver", "dlclose with a solver alive",
                                         "that solver works after another dlopen"};
    starcg_solver *solver = NULL;
    puts("1..3");
    for (int i = 0; i < 3; i++)
        printf("%sok %d - %s\n", visit(&solver, i == 1) ? "" : "not ", i + 1, titles[i]);
    return 0;
}
