#include "precond/precond.h"

/* For multigrid, in single precision: the matrix again, as many entries in the coarse ones, and as many in P and R. */
double precond_bytes(enum precond_choice kind, const struct csr *matrix, starcg_type type, int32_t columns)
{
    enum { VECTORS = 3, INDEX = sizeof(int32_t) };
    const double size = (double)type_size(type), single = (double)type_size(type_of(true, type_is_complex(type)));
    if (!takes_steps(kind))
        return 0;
    const double entry = kind == PRECOND_IC ? size + INDEX : kind == PRECOND_AMG ? 3 * single + 2 * INDEX : single;
    return (double)matrix->starts[matrix->rows] * entry + (double)(matrix->rows * (VECTORS * columns + 1)) * size;
}

starcg_status precond_create(enum precond_choice kind, const struct precond_source *source, struct precond *precond)
{
    precond->kind = kind;
    return kind == PRECOND_IC ? ic_create(source, &precond->ic)
                              : hierarchy_create(source, kind == PRECOND_AMG, &precond->hierarchy);
}

void precond_describe(const struct precond *precond, char *text, size_t size)
{
    const struct hierarchy *const hierarchy = &precond->hierarchy;
    const size_t used = strlen(text);
    const char *const joint = used > 0 ? "; " : "";
    if (precond->kind == PRECOND_IC)
        snprintf(text + used, size - used, "%sthe diagonal was shifted by %.3g of itself", joint, precond->ic.shift);
    else
        snprintf(text + used, size - used, "%sbuilt on %s, and kept in %s precision", joint,
                 hierarchy->built_on_gpu ? "the GPU" : "the cores",
                 type_is_single(hierarchy->type) ? "single" : "double");
}

starcg_status precond_fit(struct precond *precond, struct vector_layout layout)
{
    pool_free(&precond->vectors);
    if (precond->kind == PRECOND_IC)
        ic_make_vectors(&precond->vectors, layout, &precond->ic);
    else
        cycle_create(&precond->vectors, &precond->hierarchy, precond->kind == PRECOND_AMG, layout, &precond->cycle);
    return precond->vectors.status;
}

void precond_apply(struct precond *precond, starpu_data_handle_t state, block_vector r, block_vector z)
{
    if (precond->kind == PRECOND_IC)
        ic_apply(&precond->ic, state, r, z);
    else
        cycle_apply(&precond->cycle, state, r, z);
}

void precond_keep_matrix(struct precond *precond, struct block_matrix *matrix)
{
    if (precond->hierarchy.count > 0 && !precond->hierarchy.owns_matrix) {
        precond->hierarchy.owns_matrix = true;
        *matrix = (struct block_matrix){0};
    }
}

void precond_free(struct precond *precond, bool keep_aggregates)
{
    pool_free(&precond->vectors);
    hierarchy_free(&precond->hierarchy, keep_aggregates);
    ic_free(&precond->ic);
    precond->kind = PRECOND_AUTO;
}
