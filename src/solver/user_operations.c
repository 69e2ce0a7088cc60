#include "solver/user_operations.h"

#include "linop/matrix_free.h"

const struct operation *operator_of(const starcg_solver *solver)
{
    return solver->matrix->matrix_free != NULL ? &solver->matrix->matrix_free->operation : NULL;
}

struct operation_list operations_of(const starcg_solver *solver)
{
    const struct operation *const preconditioner = chosen_preconditioner(&solver->options);
    return operator_of(solver) != NULL ? (struct operation_list){{operator_of(solver), preconditioner}}
                                       : (struct operation_list){{preconditioner}};
}

bool has_operations(const starcg_solver *solver)
{
    return operations_of(solver).each[0] != NULL;
}

int64_t row_multiple(const starcg_solver *solver)
{
    const struct operation_list list = operations_of(solver);
    const int64_t first = list.each[0] != NULL ? list.each[0]->given.row_multiple : 1,
                  second = list.each[1] != NULL ? list.each[1]->given.row_multiple : 1;
    int64_t common = first;
    while (common % second != 0 && common < solver->matrix->csr.rows)
        common += first;
    return common;
}
