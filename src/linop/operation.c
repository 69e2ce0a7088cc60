#include "linop/operation.h"

#include "base/arguments.h"
#include "base/error.h"
#include "base/integers.h"
#include "sparse/survey.h"

/* One that takes real vectors is real, so for it Hermitian and symmetric are the same. */
static uint32_t properties_of(const starcg_operation *given)
{
    const bool real = given->types & (1U << STARCG_FLOAT | 1U << STARCG_DOUBLE);
    const uint32_t mirror = given->traits & STARCG_UNSYMMETRIC         ? 0
                            : real                                     ? HERMITIAN | SYMMETRIC
                            : given->traits & STARCG_COMPLEX_SYMMETRIC ? SYMMETRIC
                                                                       : HERMITIAN;
    return mirror | (given->traits & STARCG_VARYING ? 0 : LINEAR) | (given->traits & STARCG_INDEFINITE ? 0 : DEFINITE);
}

starcg_status operation_copy(const starcg_operation *users, struct operation *copy)
{
    starcg_operation *const given = &copy->given;
    TRY(copy_struct(users, offsetof(starcg_operation, traits), sizeof *given, "starcg_operation", given));
    if (given->name == NULL || *given->name == '\0' || strlen(given->name) >= sizeof copy->name ||
        strchr(given->name, '|'))
        return FAIL(STARCG_INVALID, "an operation needs a name of 1 to %zu bytes, without '|'", sizeof copy->name - 1);
    if (given->apply != NULL && given->compute != NULL)
        return FAIL(STARCG_INVALID, "the operation '%s' has both apply and compute", given->name);
    if ((given->apply == NULL && given->compute == NULL) || given->types >> (STARCG_COMPLEX_DOUBLE + 1) != 0 ||
        given->where & ~(uint32_t)(STARPU_CPU | STARPU_CUDA) || given->max_blocks < 0 || given->row_multiple < 0 ||
        given->row_multiple > INT32_MAX || given->traits >= 2 * (uint64_t)STARCG_VARYING)
        return FAIL(STARCG_INVALID,
                    "the operation '%s' lacks apply, or has a bad types, where, max_blocks, row_multiple or traits",
                    given->name);
    snprintf(copy->name, sizeof copy->name, "%s", given->name);
    given->name = NULL;
    given->types = given->types != 0 ? given->types : 1U << STARCG_DOUBLE;
    given->max_blocks = given->max_blocks != 0 ? min64(given->max_blocks, MAX_BLOCKS) : MAX_BLOCKS;
    given->row_multiple = max64(given->row_multiple, 1);
    copy->properties = properties_of(given);
    return STARCG_OK;
}
