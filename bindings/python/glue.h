/* The few things that the Python package cannot do through starcg.h alone. cffi reads this file. */
#ifndef STARCG_PYTHON_GLUE_H
#define STARCG_PYTHON_GLUE_H

#include <starcg.h>

typedef starcg_status glue_function(void *data, void *state, starcg_type type, const void *in, void *out);

/* These two hide starcg_operation, whose header needs StarPU's. `method` is the option's value: the function is trusted
 * to have the symmetry that the method needs. */
STARCG_API starcg_status glue_make_operator(glue_function *function, int is_complex, const char *method, int64_t rows,
                                            starcg_matrix **matrix);
STARCG_API starcg_status glue_add_preconditioner(glue_function *function, int is_complex, const char *method,
                                                 starcg_options *options);

/* A monitor that is called only now and then, so that a solve seldom waits for the GIL. */
typedef struct glue_watch {
    starcg_monitor *monitor;
    double interval_seconds, last_call;
} glue_watch;

STARCG_API starcg_status glue_set_watch(starcg_solver *solver, glue_watch *watch);

#endif
