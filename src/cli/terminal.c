/* What a stream can show. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"

/* Open MPI gives each rank a pseudo-terminal, wherever the output of mpirun goes. */
bool is_terminal(int descriptor)
{
    const char *const kind = getenv("TERM");
    return isatty(descriptor) && kind != NULL && strcmp(kind, "dumb") != 0 && getenv("OMPI_COMM_WORLD_SIZE") == NULL;
}

const char *colour_code(int descriptor, enum colour colour)
{
    static const char *const codes[] = {"\033[0m", "\033[32m", "\033[31m"};
    const char *const refused = getenv("NO_COLOR");
    return is_terminal(descriptor) && (refused == NULL || *refused == '\0') ? codes[colour] : "";
}
