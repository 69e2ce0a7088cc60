/* In place of matio.c, where matio is absent. */
#include "base/error.h"
#include "io/formats/mat.h"

starcg_status read_with_matio(const struct input *input, const char *path, struct request request,
                              struct contents *contents)
{
    (void)path, (void)request, (void)contents;
    return FAIL(STARCG_INVALID,
                "%s: MATLAB's files need matio, and this starcg was built without it; install it (Debian: "
                "libmatio-dev) and build again",
                input->name);
}
