/* Short ways to a solver and its results. */
#ifndef STARCG_TESTS_SOLVING_H
#define STARCG_TESTS_SOLVING_H

#include "starcg/codelet.h"
#include "tests/support/matrices.h"

/* `settings` holds names and values in turn, up to NULL. The preconditioner is optional. */
starcg_solver *solver_with(starcg_matrix *matrix, const starcg_operation *preconditioner, const char *const *settings);

#define SOLVER(matrix, ...) solver_with(matrix, NULL, (const char *const[]){__VA_ARGS__, NULL})

double number(const starcg_solver *solver, const char *name, int64_t index);

/* The tasks of the last solve, over all workers. */
double all_tasks(const starcg_solver *solver);

/* |b - A x| / |b| in double, for a real matrix. */
double real_residual(const starcg_matrix *matrix, const double *b, const double *x);

/* Reports the check for "cpu", "cuda" and "hybrid". */
void on_each_device(const char *name, bool (*check)(const char *device));

#endif
