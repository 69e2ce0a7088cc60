/* reduction.c as nvcc sees it, for a build system that picks the compiler by the file's name. */
#include "reduction.c"
