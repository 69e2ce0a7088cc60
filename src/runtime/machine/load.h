/* How busy the machine is right now: with this process's other solves, and with other programs. */
#ifndef STARCG_RUNTIME_MACHINE_LOAD_H
#define STARCG_RUNTIME_MACHINE_LOAD_H

#include <stdbool.h>
#include <stdint.h>

/* Adds to the count of the solves that are running on the cores, or on a GPU. */
void load_add_solves(bool on_gpu, int32_t change);
int32_t load_solves(bool on_gpu);

/* A CPU worker calls these around work that keeps it running. They find out whether other threads take its core, and
 * may then move it to another. */
void load_watch_begin(void);
void load_watch_end(void);

/* How many CPU workers one solve can count on: its part of them, less those that have lately had to share a core. */
int32_t load_free_workers(void);

#endif
