/* The examples give up at the first failure. */
#ifndef STARCG_EXAMPLES_CHECK_H
#define STARCG_EXAMPLES_CHECK_H

#include <starcg.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check(starcg_status status)
{
    if (status == STARCG_OK)
        return;
    fprintf(stderr, "%s\n", starcg_last_error());
    exit(1);
}

#endif
