#ifndef STARCG_CPU_RECURRENCES_H
#define STARCG_CPU_RECURRENCES_H

#include "kernel/scalars.h"

/* Runs the recurrences on a column's totals, and keeps its record. */
void advance_scalars(recurrence_list list, const double *totals, struct scalars *all, int32_t column, int32_t columns);

#endif
