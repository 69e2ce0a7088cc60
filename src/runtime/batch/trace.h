/* Writes a solve's activity in the Trace Event format, which Perfetto reads. Each worker has a track of tasks and one
 * of their operations; the iterations and the transfers have one each. */
#ifndef STARCG_RUNTIME_BATCH_TRACE_H
#define STARCG_RUNTIME_BATCH_TRACE_H

#include "runtime/batch/activity.h"

starcg_status trace_write(const struct activity *activity, const char *path);

#endif
