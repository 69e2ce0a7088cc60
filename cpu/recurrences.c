/* The methods' scalar recurrences, compiled once for all of a core's kernels. */
#include "cpu/recurrences.h"

#include "krylov/recurrences.h"

void advance_scalars(recurrence_list list, const double *totals, struct scalars *all, int32_t column, int32_t columns)
{
    run_recurrences(list, &all[column], totals);
    keep_record(&all[column].progress, all, column, columns);
}
