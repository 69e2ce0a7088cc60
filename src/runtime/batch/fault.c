#include "runtime/batch/fault.h"

#include <stdatomic.h>

#include "base/error.h"

static struct fault unowned;

void fault_note(struct fault *fault, const char *text)
{
    const char *none = NULL;
    if (text != NULL)
        atomic_compare_exchange_strong(&fault->text, &none, text);
}

starcg_status fault_check(const struct fault *fault)
{
    const char *const text = fault->text;
    return text == NULL ? STARCG_OK : FAIL(STARCG_DEVICE_ERROR, "the GPU failed: %s", text);
}

/* The task has no prologue, so StarPU leaves that argument alone. */
void fault_route(struct starpu_task *task, struct fault *fault)
{
    task->prologue_callback_arg = fault;
}

void fault_in_task(const char *text)
{
    if (text == NULL)
        return;
    struct fault *const owner = starpu_task_get_current()->prologue_callback_arg;
    fault_note(owner != NULL ? owner : &unowned, text);
}

starcg_status fault_take_unowned(void)
{
    const char *const text = atomic_exchange(&unowned.text, NULL);
    return text == NULL ? STARCG_OK : FAIL(STARCG_DEVICE_ERROR, "the GPU failed in an earlier operation: %s", text);
}
