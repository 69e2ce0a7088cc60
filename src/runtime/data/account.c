#include "runtime/data/account.h"

#include <stdatomic.h>
#include <stddef.h>

enum { ACCOUNTS = 1024 };

static struct account {
    _Atomic int64_t bytes;
    transfer_listener *_Atomic listener;
    void *_Atomic context;
} accounts[ACCOUNTS];

int32_t account_open(void)
{
    static _Atomic uint32_t opened;
    const int32_t account = 1 + (int32_t)(opened++ % (ACCOUNTS - 1));
    accounts[account].bytes = 0;
    return account;
}

void account_charge(int32_t account, struct transfer transfer)
{
    struct account *const own = &accounts[account % ACCOUNTS];
    void *const context = own->context;
    own->bytes += transfer.bytes;
    if (context != NULL)
        own->listener(context, transfer);
}

int64_t account_take_bytes(int32_t account)
{
    return atomic_exchange(&accounts[account].bytes, 0);
}

void account_listen(int32_t account, transfer_listener *listener, void *context)
{
    accounts[account].listener = listener;
    accounts[account].context = context;
}
