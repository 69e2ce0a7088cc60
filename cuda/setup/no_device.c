/* setup.h in a build without CUDA, where no engine on a GPU gets any memory, and so none of these is called. */
#include "cuda/setup/setup.h"

// NOLINTBEGIN(readability-non-const-parameter): the header fixes the signatures

void cuda_run_pass(enum pass pass, const void *call, int64_t count)
{
    (void)pass, (void)call, (void)count;
}

size_t cuda_scan(int64_t *lengths, int64_t count, void *work)
{
    (void)lengths, (void)count, (void)work;
    return 0;
}

size_t cuda_adjoint(const struct rows *from, const struct rows *to, void *work)
{
    (void)from, (void)to, (void)work;
    return 0;
}

void cuda_multiply_rows(const struct multiplication *call)
{
    (void)call;
}

void cuda_slice_rows(const struct slicing *call)
{
    (void)call;
}

void cuda_sample_diagonals(const struct slicing *call, int32_t *widths, struct sell_diagonal *lists)
{
    (void)call, (void)widths, (void)lists;
}

void cuda_share_patterns(const struct slicing *call, int32_t *slots)
{
    (void)call, (void)slots;
}

// NOLINTEND(readability-non-const-parameter)
