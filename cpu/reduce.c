#include <string.h>

#include "cpu/sums.h"

void KERNEL(reduce)(const struct reduce_call *call)
{
    const int32_t columns = call->shape.columns;
    for (int32_t column = 0; column < columns; column++) {
        if (has_stopped(call->scalars, column))
            continue;
        double totals[SUM_SLOTS];
        for (int32_t s = 0; s < SUM_SLOTS; s++) {
            struct tree tree = {0};
            for (int64_t root = 0; root < call->shape.rows; root++)
                tree_add(&tree, call->roots[root_index(root, column, columns) + s]);
            totals[s] = tree_take(&tree);
        }
        if (call->recurrences != 0)
            advance_scalars(call->recurrences, totals, call->scalars, column, columns);
        else
            memcpy(call->totals + root_index(0, column, columns), totals, sizeof totals);
    }
}
