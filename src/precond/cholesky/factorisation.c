#include "precond/cholesky/factorisation.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/resources.h"
#include "precond/cholesky/loader.h"
#include "precond/cholesky/singularity.h"
#include "precond/cholesky/upper_triangle.h"

/* The least shift is this power of the solver's rounding. It magnifies the rounding along the nullspace by its inverse,
 * and delays CG only on the eigenvalues below it. Each further shift is so many times the last. */
static const double LEAST_SHIFT = 0.65, SHIFT_STEP = 1e3, LARGEST_SHIFT = 1e12;

/* The address space that a thread of OpenBLAS maps for its buffer and stack. It touches little of it. */
static const double THREAD_ADDRESSES = 150e6;

static const char PURPOSE[] = "the Cholesky factor";

/* Gives the order in the solver's numbering. */
static starcg_status renumber(const struct linop_source *source, const struct elimination_order *given,
                              struct elimination_order *order)
{
    const int64_t rows = source->matrix->csr.rows;
    const int32_t *const originals = source->layout.order;
    int32_t *const places = originals != NULL ? allocate(rows, sizeof *places) : NULL;
    *order = (struct elimination_order){allocate(rows, sizeof *order->rows), given->method, given->fill};
    const bool allocated = order->rows != NULL && (originals == NULL || places != NULL);
    for (int32_t row = 0; allocated && places != NULL && row < rows; row++)
        places[originals[row]] = row;
    for (int64_t step = 0; allocated && step < rows; step++)
        order->rows[step] = places != NULL ? places[given->rows[step]] : given->rows[step];
    free(places);
    return allocated ? STARCG_OK : STARCG_NO_MEMORY;
}

/* The order's own prediction is checked first, since the analysis of a huge factor is large too. */
static starcg_status analyse(const struct linop_source *source, const struct elimination_order *given,
                             const struct upper_triangle *pattern, struct factorisation *own)
{
    struct elimination_order order = {0};
    starcg_status status =
        given->rows != NULL ? renumber(source, given, &order) : find_elimination_order(&source->matrix->csr, &order);
    if (status == STARCG_OK)
        status = check_memory(order.fill.entries * pattern->parts * (double)sizeof(double), PURPOSE);
    if (status == STARCG_OK)
        status =
            check_module_status(own->module->analyse(pattern, order.rows, &own->analysis, &own->fill, &own->bytes));
    own->method = order.method;
    elimination_order_free(&order);
    return status;
}

/* Under a limit on the address space, the BLAS gets only the threads that fit. */
static starcg_status choose_threads(const struct csr *matrix, struct factorisation *own)
{
    const struct factoring_work work = factoring_work_of(matrix, own->module->has_fast_blas());
    own->threads = factoring_threads(&work, own->fill);
    if (addresses_left("") == INFINITY)
        return check_memory(own->bytes, PURPOSE);
    own->threads = (int32_t)fmax(1, fmin(own->threads, (memory_left("") - own->bytes) / THREAD_ADDRESSES));
    return check_memory(own->bytes + THREAD_ADDRESSES, PURPOSE);
}

/* A matrix that is known to be singular starts with the least shift, which saves a factorisation. */
static starcg_status factor_with_shifts(const struct linop_source *source, const struct upper_triangle *matrix,
                                        struct factorisation *own)
{
    const double least = pow(type_is_single(source->layout.type) ? FLT_EPSILON : DBL_EPSILON, LEAST_SHIFT);
    own->shift = rows_sum_to_zero(&source->matrix->csr) ? least : 0;
    while (own->shift < LARGEST_SHIFT) {
        const enum module_status status =
            own->module->factor(own->analysis, matrix, own->shift, own->threads, &own->factor);
        bool failed = status == MODULE_NOT_DEFINITE;
        own->factor.weights = own->weights;
        if (!failed) {
            TRY(check_module_status(status));
            TRY(factor_is_singular(&own->factor, matrix->size, &failed));
        }
        if (!failed) {
            own->singular = own->shift == least;
            own->bytes = 0;
            own->count++;
            return STARCG_OK;
        }
        own->shift = fmax(least, SHIFT_STEP * own->shift);
    }
    return FAIL(STARCG_INVALID, "cholesky found no shift that makes its pivots positive, so the matrix is indefinite");
}

static starcg_status factor_triangle(const struct linop_source *source, const struct elimination_order *order,
                                     struct upper_triangle *triangle, struct factorisation *own)
{
    TRY(upper_triangle_create(&source->matrix->csr, triangle));
    if (own->analysis == NULL)
        TRY(analyse(source, order, triangle, own));
    if (own->weights == NULL && (own->weights = allocate(triangle->size, sizeof *own->weights)) == NULL)
        return STARCG_NO_MEMORY;
    TRY(upper_triangle_load(source, own->weights, triangle));
    TRY(choose_threads(&source->matrix->csr, own));
    return factor_with_shifts(source, triangle, own);
}

starcg_status factorise(const struct linop_source *source, const struct elimination_order *order,
                        struct factorisation *factorisation)
{
    struct upper_triangle triangle = {0};
    TRY(load_cholesky_module(&factorisation->module));
    const starcg_status status = factor_triangle(source, order, &triangle, factorisation);
    upper_triangle_free(&triangle);
    if (status != STARCG_OK)
        factorisation_free(factorisation);
    return status;
}

void factorisation_free(struct factorisation *factorisation)
{
    if (factorisation->module != NULL)
        factorisation->module->free(factorisation->analysis);
    free(factorisation->weights);
    *factorisation = (struct factorisation){0};
}
