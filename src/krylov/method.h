/* The Krylov methods. A new one is a file with its listing and a header with its scalar recurrences; it gets a line in
 * the list below and in recurrences.h. */
#ifndef STARCG_KRYLOV_METHOD_H
#define STARCG_KRYLOV_METHOD_H

#include "krylov/history.h"
#include "sparse/survey.h"

/* X(identifier, the option's word). */
#define KRYLOV_METHODS(X)                                                                                              \
    X(cg, "cg")                                                                                                        \
    X(single_reduction, "single-reduction")                                                                            \
    X(flexible_cg, "flexible-cg")                                                                                      \
    X(minres, "minres")                                                                                                \
    X(cocg, "cocg")                                                                                                    \
    X(bicgstab, "bicgstab")

struct krylov;

struct krylov_method {
    const char *name, *title;
    uint32_t matrices, preconditioners; /* the properties that it needs of each */
    enum record_kind records;

    int32_t vectors;        /* beside b, x and r; at least DIRECTION and PRODUCT */
    int32_t passes;         /* about how often an iteration reads or writes a vector, for the cost model */
    int32_t extra_products; /* by A in an iteration, beyond one */
    bool fuses_jacobi;      /* one of its vectors is then never stored */
    bool alternates;        /* its steps recur only every second iteration */

    /* The step along the direction that x has yet to take after an iteration; NULL if x is up to date. */
    const struct coefficient *owed;

    /* Takes over when this one finds p'Ap not positive, or NULL. */
    const struct krylov_method *checks_breakdown;

    /* These add steps, and wait for nothing. The first is given x and r = b - A x, and the last, which may be NULL,
     * brings x up to date. */
    void (*start)(struct krylov *k);
    void (*iterate)(struct krylov *k);
    void (*finish)(struct krylov *k);

    /* Completes an iteration that the stopping test has cut short, for pause.h. Only for RECORDS_LANCZOS; else NULL. */
    void (*resume)(struct krylov *k);
};

#define DECLARE_METHOD(identifier, word) extern const struct krylov_method method_##identifier;
KRYLOV_METHODS(DECLARE_METHOD)

/* In the order of the list, from 0; NULL past the last. */
const struct krylov_method *method_at(int32_t index);

#endif
