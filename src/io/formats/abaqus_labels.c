#include "io/formats/abaqus_labels.h"

#include "base/error.h"
#include "base/memory.h"
#include "io/text/record.h"

enum { DOF_BITS = 7 };
_Static_assert(MAX_DOF < 1 << DOF_BITS, "a key has room for the degree of freedom");

int64_t label_key(double node, double dof)
{
    return ((int64_t)node + INT32_MAX) << DOF_BITS | (int64_t)dof;
}

static int64_t node_of(int64_t key)
{
    return (key >> DOF_BITS) - INT32_MAX;
}

static int32_t dof_of(int64_t key)
{
    return (int32_t)(key & ((1 << DOF_BITS) - 1));
}

starcg_status labels_add(struct labels *labels, int64_t key)
{
    if (!reserve(&labels->keys, &labels->capacity, labels->count + 1, sizeof *labels->keys))
        return STARCG_NO_MEMORY;
    labels->keys[labels->count++] = key;
    return STARCG_OK;
}

static int compare_keys(const void *first, const void *second)
{
    const int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

void labels_sort(struct labels *labels)
{
    if (labels->count > 0)
        qsort(labels->keys, (size_t)labels->count, sizeof *labels->keys, compare_keys);
    labels->sorted = 0;
    for (int64_t i = 0; i < labels->count; i++)
        if (i == 0 || labels->keys[i] != labels->keys[i - 1])
            labels->keys[labels->sorted++] = labels->keys[i];
    labels->count = labels->sorted;
}

int64_t labels_find(const struct labels *labels, int64_t key)
{
    const int64_t *const found =
        labels->sorted > 0 ? bsearch(&key, labels->keys, (size_t)labels->sorted, sizeof key, compare_keys) : NULL;
    return found != NULL ? found - labels->keys : -1;
}

/* If the nodes differ, as where shells meet solids, no node size fits. Multigrid then gets a vector for each degree of
 * freedom instead, which is 1 on its unknowns. */
starcg_status labels_attach(const struct labels *labels, struct attachments *attached)
{
    const int64_t rows = labels->count;
    int32_t column_of[MAX_DOF + 1] = {0}, dofs = 0;
    int64_t nodes = 0;
    TRY(starcg_array_create(STARCG_DOUBLE, rows, 2, &attached->unknowns));
    for (int64_t row = 0; row < rows; row++) {
        const int64_t key = labels->keys[row];
        attached->unknowns->values[row] = (double)node_of(key);
        attached->unknowns->values[rows + row] = dof_of(key);
        nodes += row == 0 || node_of(key) != node_of(labels->keys[row - 1]);
        if (column_of[dof_of(key)] == 0)
            column_of[dof_of(key)] = ++dofs;
    }
    attached->node_size = dofs <= MAX_NODE_SIZE && nodes * dofs == rows ? dofs : 0;
    if (attached->node_size > 0 || dofs == 0 || dofs > MAX_NODE_SIZE)
        return STARCG_OK;
    TRY(starcg_array_create(STARCG_DOUBLE, rows, dofs, &attached->near_nullspace));
    for (int64_t row = 0; row < rows; row++)
        attached->near_nullspace->values[(column_of[dof_of(labels->keys[row])] - 1) * rows + row] = 1;
    return STARCG_OK;
}
