/* The host's part in running a guest of ZION's: its devices, its shared half, and the pool. */
#pragma once

#include "common/designs/zion/calls.h"
#include "host/builtin/hypervisor/guests.h"

struct confidential_guest {
    struct shared_vcpu shared_vcpus[MAX_HARTS];
    bool entered, shares_vcpus, edits_table;
};

extern const struct host_design zion_host;

struct confidential_guest *confidential_guest_of(u64 id);
struct sbi_result call_with_room(u64 function, const u64 argument[5]); /* grows the pool for it */
