/* Between the VMM and the proxy, which KVM runs in place of a confidential guest. */
#pragma once

#include "common/designs/zion/calls.h"
#include "common/layout.h"

/* In the memory of KVM's guest: the code, a page for struct proxy, and a stack for each vCPU. */
#define PROXY_BASE HOST_BASE
#define PROXY_PAGE (PROXY_BASE + 0x10000UL)
#define PROXY_STACKS (PROXY_PAGE + PAGE_SIZE)
#define PROXY_SIZE (PROXY_STACKS + MAX_HARTS * PAGE_SIZE - PROXY_BASE)

struct proxy {
    struct shared_vcpu vcpus[MAX_HARTS];
    u64 physical; /* of those, as the monitor names them */
    u64 guest;
    bool shares_vcpus, shares_table;
};
static_assert(sizeof(struct proxy) <= PAGE_SIZE);

/* Its calls of the VMM. */
enum proxy_function { PROXY_GROW_POOL, PROXY_REFUSED, PROXY_STRAY /* (address) */ };
