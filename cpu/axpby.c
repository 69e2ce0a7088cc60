#include "cpu/scalar.h"

ALWAYS_INLINE void update(const struct axpby_call *call, bool reads_x, bool reads_y)
{
    const element alpha = element_of(call->factors.alpha), beta = element_of(call->factors.beta), zero = {{0}};
    const int64_t rows = call->shape.rows;
    const void *const x = call->x;
    void *const y = call->y;
    INDEPENDENT
    for (int64_t i = 0; i < rows; i++) {
        const element scaled = product(alpha, reads_x ? element_at(x, i) : zero);
        set_element(y, i, reads_y ? multiply_add(beta, element_at(y, i), scaled) : scaled);
    }
}

void KERNEL(axpby)(const struct axpby_call *call)
{
    const bool reads_y = !is_zero(call->factors.beta);
    if (call->x != NULL)
        reads_y ? update(call, true, true) : update(call, true, false);
    else
        reads_y ? update(call, false, true) : update(call, false, false);
}
