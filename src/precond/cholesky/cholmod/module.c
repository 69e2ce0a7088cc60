/* The functions of module.h, through CHOLMOD 3 to 5 (SuiteSparse 5 to 7). */
#include "precond/cholesky/module.h"

#include <cholmod.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "precond/cholesky/cholmod/threads.h"

_Static_assert(sizeof(SuiteSparse_long) == sizeof(int64_t), "CHOLMOD's long indices must have 64 bits");

enum { HUGE_PAGE = 2 << 20 };

/* Below so many operations for each entry of L, supernodes are too small for the BLAS. CHOLMOD's default is 40. */
static const double SUPERNODAL_FROM = 25;

struct module_factor {
    cholmod_common common;
    cholmod_factor *l;
};

/* METIS's random generator and the BLAS's number of threads belong to the whole process. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void unlock_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, unlock_in_child);
}

static void start(cholmod_common *common)
{
    cholmod_l_start(common);
    common->print = 0;
    common->useGPU = 0;
    common->nmethods = 1;
    common->method[0].ordering = CHOLMOD_GIVEN;
    common->supernodal_switch = SUPERNODAL_FROM;
    common->final_ll = true;
    common->grow2 = 0; /* a simplicial factor's columns then lie end to end */
    common->quick_return_if_not_posdef = true;
}

static enum module_status status_of(const cholmod_common *common)
{
    switch (common->status) {
    case CHOLMOD_OK: return MODULE_OK;
    case CHOLMOD_NOT_POSDEF: return MODULE_NOT_DEFINITE;
    case CHOLMOD_OUT_OF_MEMORY:
    case CHOLMOD_TOO_LARGE: return MODULE_NO_MEMORY;
    default: return MODULE_FAILED;
    }
}

static int xtype_of(int32_t parts)
{
    return parts == 2 ? CHOLMOD_COMPLEX : CHOLMOD_REAL;
}

static cholmod_sparse view_of(const struct upper_triangle *matrix, bool with_values)
{
    return (cholmod_sparse){.nrow = (size_t)matrix->size,
                            .ncol = (size_t)matrix->size,
                            .nzmax = (size_t)matrix->starts[matrix->size],
                            .p = matrix->starts,
                            .i = matrix->rows,
                            .x = with_values ? matrix->values : NULL,
                            .stype = 1,
                            .itype = CHOLMOD_LONG,
                            .xtype = with_values ? xtype_of(matrix->parts) : CHOLMOD_PATTERN,
                            .dtype = CHOLMOD_DOUBLE,
                            .sorted = true,
                            .packed = true};
}

/* METIS traps two signals while it runs, and puts the handlers back without their flags and masks. */
static void dissect(cholmod_sparse *pattern, int64_t *order, cholmod_common *common)
{
    struct sigaction on_abort, on_terminate;
    common->method[0].ordering = CHOLMOD_METIS;
    common->supernodal = CHOLMOD_SIMPLICIAL; /* only the counts are wanted */
    pthread_mutex_lock(&lock);
    sigaction(SIGABRT, NULL, &on_abort);
    sigaction(SIGTERM, NULL, &on_terminate);
    cholmod_factor *l = cholmod_l_analyze(pattern, common);
    sigaction(SIGABRT, &on_abort, NULL);
    sigaction(SIGTERM, &on_terminate, NULL);
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; l != NULL && i < l->n; i++)
        order[i] = ((const int64_t *)l->Perm)[i];
    cholmod_l_free_factor(&l, common);
}

static enum module_status order_rows(const struct upper_triangle *pattern, enum fill_ordering method, int64_t *order,
                                     struct fill *fill)
{
    cholmod_common common;
    cholmod_sparse view = view_of(pattern, false);
    start(&common);
    if (method == NESTED_DISSECTION)
        dissect(&view, order, &common);
    else
        cholmod_l_amd(&view, NULL, 0, order, &common);
    const enum module_status status = status_of(&common);
    *fill = (struct fill){common.lnz, common.fl};
    cholmod_l_finish(&common);
    return status;
}

/* Factoring takes L, the largest update of a supernode, a permuted copy of the matrix and a few vectors. */
static double bytes_to_factor(const cholmod_factor *l, double entries, const struct upper_triangle *matrix)
{
    const double value = matrix->parts * (double)sizeof(double), entry = value + (double)sizeof(int64_t);
    return (l->is_super ? (double)(l->xsize + l->maxcsize) * value : entries * entry) +
           (double)matrix->starts[matrix->size] * entry + (double)matrix->size * 4 * entry;
}

static enum module_status analyse(const struct upper_triangle *pattern, const int64_t *order,
                                  struct module_factor **factor, struct fill *fill, double *bytes)
{
    struct module_factor *const own = *factor = malloc(sizeof *own);
    cholmod_sparse view = view_of(pattern, false);
    if (own == NULL)
        return MODULE_NO_MEMORY;
    start(&own->common);
    own->l = cholmod_l_analyze_p(&view, (int64_t *)order, NULL, 0, &own->common);
    if (own->l == NULL)
        return status_of(&own->common) == MODULE_NO_MEMORY ? MODULE_NO_MEMORY : MODULE_FAILED;
    *fill = (struct fill){own->common.lnz, own->common.fl};
    *bytes = bytes_to_factor(own->l, fill->entries, pattern);
    return MODULE_OK;
}

/* Faults on small pages would take a fifth of the factorisation's time. */
static bool allocate_supernodes(struct module_factor *factor, int32_t parts)
{
    if (!cholmod_l_change_factor(xtype_of(parts), true, true, true, true, factor->l, &factor->common))
        return false;
#ifdef MADV_HUGEPAGE
    const size_t bytes = factor->l->xsize * (size_t)parts * sizeof(double), skip = -(uintptr_t)factor->l->x % HUGE_PAGE;
    if (bytes >= skip + HUGE_PAGE)
        madvise((char *)factor->l->x + skip, (bytes - skip) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
    return true;
}

static struct supernodal_factor describe(const cholmod_factor *l, int32_t parts)
{
    struct supernodal_factor result = {
        .l = l->is_super ? (struct supernodes){(int64_t)l->nsuper, parts, l->super, l->pi, l->px, l->s, l->x}
                         : (struct supernodes){(int64_t)l->n, parts, NULL, l->p, l->p, l->i, l->x},
        .order = l->Perm};
    for (int64_t node = 0; node < result.l.count; node++)
        result.tallest = max64(result.tallest, supernode_height(&result.l, node));
    return result;
}

static enum module_status factor_matrix(struct module_factor *factor, const struct upper_triangle *matrix, double shift,
                                        int32_t threads, struct supernodal_factor *result)
{
    cholmod_factor *const l = factor->l;
    cholmod_sparse view = view_of(matrix, true);
    double beta[2] = {shift, 0};
    if (l->is_super && l->xtype == CHOLMOD_PATTERN && !allocate_supernodes(factor, matrix->parts))
        return MODULE_NO_MEMORY;
    pthread_mutex_lock(&lock);
    const struct thread_settings settings = limit_threads(threads);
    cholmod_l_factorize_p(&view, beta, NULL, 0, l, &factor->common);
    restore_threads(settings);
    pthread_mutex_unlock(&lock);
    const enum module_status status = status_of(&factor->common);
    if (status == MODULE_OK)
        *result = describe(l, matrix->parts);
    cholmod_l_free_work(&factor->common);
    return status;
}

static void free_factor(struct module_factor *factor)
{
    if (factor == NULL)
        return;
    cholmod_l_free_factor(&factor->l, &factor->common);
    cholmod_l_finish(&factor->common);
    free(factor);
}

__attribute__((visibility("default"))) const struct cholesky_module starcg_cholesky_module_1 = {
    blas_is_known, order_rows, analyse, factor_matrix, free_factor};
