#include "solver/dirichlet.h"

#include "solver/scaling.h"

static void fix_block(const starcg_solver *solver, int32_t block)
{
    const struct krylov *const k = &solver->setup.krylov;
    const starcg_type type = k->layout.type;
    const int64_t first = k->layout.partition->starts[block], rows = block_rows(k->layout.partition, block);
    const double scale = solver_scale(solver);
    void *const b = data_acquire(k->b[block], STARPU_RW), *const x = data_acquire(k->x[block], STARPU_RW);
    for (int64_t row = 0; row < rows; row++) {
        const int64_t original = map_of(solver->matrix)->below + original_row(k->layout.order, first + row);
        if (!solver->diagonal.dirichlet[original])
            continue;
        const double exact = scale * solver->diagonal.values[original], a = type_is_single(type) ? (float)exact : exact;
        for (int64_t at = row; at < rows * k->layout.columns; at += rows) {
            const starcg_scalar given = vector_element(type, b, at);
            set_vector_element(type, x, at, (starcg_scalar){given.re / a, given.im / a});
            const starcg_scalar value = vector_element(type, x, at);
            set_vector_element(type, b, at, (starcg_scalar){a * value.re, a * value.im});
        }
    }
    starpu_data_release(k->b[block]);
    starpu_data_release(k->x[block]);
}

void fix_dirichlet_rows(const starcg_solver *solver)
{
    for (int32_t block = 0; block < solver->setup.partition.blocks; block++)
        if (block_rows(&solver->setup.partition, block) > 0)
            fix_block(solver, block);
}
