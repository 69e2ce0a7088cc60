#include "linop/operation.h"

#include "base/arguments.h"
#include "base/error.h"
#include "base/integers.h"
#include "kernel/kernel.h"

starcg_status operation_copy(const starcg_operation *given, struct operation *copy)
{
    TRY(check_struct(given, sizeof *given, "starcg_operation"));
    if (given->name == NULL || *given->name == '\0' || strlen(given->name) >= sizeof copy->name ||
        strchr(given->name, '|'))
        return FAIL(STARCG_INVALID, "an operation needs a name of 1 to %zu bytes, without '|'", sizeof copy->name - 1);
    if (given->apply == NULL || given->types >> (STARCG_COMPLEX_DOUBLE + 1) != 0 ||
        given->where & ~(uint32_t)(STARPU_CPU | STARPU_CUDA) || given->max_blocks < 0 || given->row_multiple < 0 ||
        given->row_multiple > INT32_MAX)
        return FAIL(STARCG_INVALID,
                    "the operation '%s' lacks apply, or has a bad types, where, max_blocks or row_multiple",
                    given->name);
    copy->given = *given;
    copy->given.name = NULL;
    copy->given.types = given->types != 0 ? given->types : 1U << STARCG_DOUBLE;
    copy->given.max_blocks = given->max_blocks != 0 ? min64(given->max_blocks, MAX_BLOCKS) : MAX_BLOCKS;
    copy->given.row_multiple = max64(given->row_multiple, 1);
    snprintf(copy->name, sizeof copy->name, "%s", given->name);
    return STARCG_OK;
}
