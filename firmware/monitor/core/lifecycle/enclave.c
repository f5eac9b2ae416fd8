#include "common/layout.h"
#include "monitor/core/design.h"
#include "monitor/core/host_view.h"
#include "monitor/core/lifecycle/threads.h"
#include "monitor/core/memory/mmio.h"
#include "monitor/core/pool.h"
#include "monitor/core/sharing/channels.h"
#include "monitor/core/sharing/segments.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"
#include "teesim/marks.h"

COUNTER(completed, "enclaves.completed");
COUNTER(peak_live, "enclaves.peak_live");

/* Slots are cleared as they are used, so that booting does not touch them all. */
static struct enclave slots[MAX_ENCLAVES] __attribute__((section(".bss.uncleared")));
static u64 slots_used, live;
static struct enclave *free_slots;

struct enclave *enclave_at(u64 id) {
    return design.metadata ? design.metadata->find_enclave(id) : &slots[id - 1];
}

struct enclave *enclave_find(u64 id) {
    if (design.metadata ? !enclave_at(id) : id - 1 >= slots_used)
        return NULL;
    struct enclave *slot = enclave_at(id);
    return slot->state == ENCLAVE_FREE || slot->state == ENCLAVE_BUSY ? NULL : slot;
}

static struct enclave *take_slot(void) {
    struct enclave *slot = free_slots;
    if (slot)
        free_slots = slot->next_free;
    else if (slots_used < MAX_ENCLAVES)
        slot = &slots[slots_used++];
    else
        return NULL;
    *slot =
        (struct enclave){.id = slot - slots + 1, .state = ENCLAVE_BUSY, .newest_chunk = NO_CHUNK};
    return slot;
}

static void free_slot(struct enclave *enclave) {
    pool_release(enclave);
    enclave->state = ENCLAVE_FREE;
    u64 id = enclave->id;
    if (design.metadata) {
        design.metadata->release_enclave(enclave);
    } else {
        enclave->next_free = free_slots;
        free_slots = enclave;
    }
    mark_phase(id, PHASE_DONE);
}

struct enclave *enclave_create(struct span runtime, struct span input, bool user_mode) {
    const struct hosting *hosting = design_hosting();
    struct enclave *enclave = design.metadata ? design.metadata->take_enclave() : take_slot();
    if (!enclave) {
        if (!design.metadata)
            log_unsupported("the monitor holds at most %lu enclaves", (u64)MAX_ENCLAVES);
        return NULL;
    }
    mark_phase(enclave->id, PHASE_CREATE);
    enclave->user_mode = user_mode || lies_in_processes();
    list_init(&enclave->memberships);
    if (!design.create(enclave) || !hosting->load(enclave, runtime)) {
        free_slot(enclave);
        return NULL;
    }
    enclave->input = input;
    channels_begin(enclave);
    if (enclave->user_mode)
        threads_begin(enclave, RUNTIME_BASE,
                      hosting->map_runtime ? hosting->map_runtime(enclave) : 0);
    else
        threads_begin(enclave, enclave->pinned.base, 0);

    u64 *argument = enclave->first_thread.context.frame.a;
    argument[0] = enclave->id;
    argument[1] = enclave->pinned.base;
    argument[2] = enclave->pinned.size;
    argument[3] = pool.granted_size;
    enclave->state = ENCLAVE_FRESH;
    peak_live.value = max(peak_live.value, ++live);
    return enclave;
}

void enclave_exit(u64 code) {
    struct enclave *enclave = this_hart()->enclave;
    mark_phase(enclave->id, PHASE_DESTROY);
    monitor_lock();
    if (enclave->state != ENCLAVE_EXITED) {
        enclave->state = ENCLAVE_EXITED;
        log_record(RECORD_EXIT, &code, sizeof code);
        completed.value++;
        threads_end(enclave);
    }
    thread_stop(STOP_EXITED);
    monitor_unlock();
}

void enclave_destroy(struct enclave *enclave) {
    mark_phase(enclave->id, PHASE_DESTROY);
    enclave->state = ENCLAVE_BUSY;
    threads_free(enclave);
    channels_end(enclave);
    segments_end(enclave);
    release_devices(enclave);
    if (!design.leaves_memory_unscrubbed) {
        monitor_unlock(); /* it takes milliseconds */
        pool_scrub(enclave);
        monitor_lock();
    }
    if (design.revoke)
        design.revoke(enclave);
    live--;
    free_slot(enclave);
}

void monitor_access_fault(struct fault fault) {
    REACH_METADATA(true);
    struct hart *hart = this_hart();
    if (!hart->enclave)
        return host_view_fault(fault);
    enum verdict verdict = design.fault ? design.fault(hart->enclave, fault) : FAULT_FOREIGN;
    if (verdict == FAULT_SERVED)
        return;
    if (verdict == FAULT_FOREIGN)
        log_failure("the monitor ended it for a forbidden access to 0x%lx at pc 0x%lx",
                    fault.address, hart->frame.pc);
    enclave_exit(EXIT_KILLED);
}

void monitor_other_trap(struct fault fault) {
    REACH_METADATA(true);
    design_hosting()->trap(fault);
}

void enclave_fail_authentication(u64 address) {
    log_failure("the monitor ended it, since 0x%lx failed authentication at pc 0x%lx", address,
                this_hart()->frame.pc);
    enclave_exit(EXIT_KILLED);
}

u64 monitor_host_traps(void) {
    return (monitor_serves_host_faults() ? ACCESS_FAULTS : 0) | design_hosting()->host_traps;
}
