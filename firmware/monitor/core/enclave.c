#include "common/layout.h"
#include "monitor/core/design.h"
#include "monitor/core/harts.h"
#include "monitor/core/log.h"
#include "monitor/core/pool.h"
#include "monitor/core/user_mode.h"
#include "teesim/marks.h"

COUNTER(completed, "enclaves.completed");
COUNTER(peak_live, "enclaves.peak_live");
COUNTER(preemptions, "scheduler.preemptions");
COUNTER(entries, "scheduler.entries");

/* Slots are cleared as they are used, so that booting does not touch them all. */
static struct enclave slots[MAX_ENCLAVES] __attribute__((section(".bss.uncleared")));
static u64 slots_used, live;
static struct enclave *free_slots;
static u64 tick_nanoseconds, slice_ticks;

void enclaves_init(void) {
    tick_nanoseconds = setting("scheduler.tick");
    slice_ticks = setting("scheduler.slice");
}

struct enclave *enclave_find(u64 id) {
    if (id - 1 >= slots_used)
        return NULL;
    struct enclave *slot = &slots[id - 1];
    return slot->state == ENCLAVE_FREE || slot->state == ENCLAVE_DYING ? NULL : slot;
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
        (struct enclave){.id = slot - slots + 1, .state = ENCLAVE_FRESH, .newest_chunk = NO_CHUNK};
    return slot;
}

static void free_slot(struct enclave *enclave) {
    pool_release(enclave);
    enclave->state = ENCLAVE_FREE;
    enclave->next_free = free_slots;
    free_slots = enclave;
    mark_phase(enclave->id, PHASE_DONE);
}

struct enclave *enclave_create(struct span runtime, struct span input, bool user_mode) {
    struct enclave *enclave = take_slot();
    if (!enclave) {
        log_unsupported("the monitor holds at most %lu enclaves", (u64)MAX_ENCLAVES);
        return NULL;
    }
    mark_phase(enclave->id, PHASE_CREATE);
    if (!design.create(enclave)) {
        free_slot(enclave);
        return NULL;
    }
    memcpy((void *)enclave->pinned.base, (const void *)runtime.base, runtime.size);
    fence_code();
    enclave->last_hart = this_hart()->id;
    enclave->input = input;
    if (user_mode)
        user_mode_init(enclave);
    else
        context_init(&enclave->context, DOMAIN_SUPERVISOR, enclave->pinned.base, 0);

    u64 *argument = enclave->context.frame.a;
    argument[0] = enclave->id;
    argument[1] = enclave->pinned.base;
    argument[2] = enclave->pinned.size;
    argument[3] = pool.chunk_size;
    peak_live.value = max(peak_live.value, ++live);
    return enclave;
}

void enclave_enter(struct enclave *enclave) {
    struct hart *hart = this_hart();
    mark_domain(enclave->id);
    enclave->state = ENCLAVE_RUNNING;
    hart->enclave = enclave;
    hart->ticks = 0;
    entries.value++;
    if (enclave->last_hart != hart->id) {
        enclave->last_hart = hart->id;
        fence_code();
    }
    design.enter(enclave);
    context_switch(&hart->host, &enclave->context);
    timer_start(tick_nanoseconds);
}

static void leave(enum enclave_state state, enum stop stop) {
    struct hart *hart = this_hart();
    struct enclave *enclave = hart->enclave;
    timer_stop();
    design.leave();
    context_switch(&enclave->context, &hart->host);
    enclave->state = state;
    hart->enclave = NULL;
    hart->frame.a[1] = stop;
    mark_domain(MARK_HOST);
}

void enclave_pause(void) {
    monitor_lock();
    leave(ENCLAVE_PAUSED, STOP_PAUSED);
    monitor_unlock();
}

void enclave_exit(u64 code) {
    mark_phase(this_hart()->enclave->id, PHASE_DESTROY);
    monitor_lock();
    log_record(RECORD_EXIT, &code, sizeof code);
    completed.value++;
    leave(ENCLAVE_EXITED, STOP_EXITED);
    monitor_unlock();
}

void enclave_destroy(struct enclave *enclave) {
    mark_phase(enclave->id, PHASE_DESTROY);
    enclave->state = ENCLAVE_DYING;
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

void monitor_tick(void) {
    if (++this_hart()->ticks < slice_ticks) {
        timer_start(tick_nanoseconds);
        return;
    }
    monitor_lock();
    preemptions.value++;
    enclave_pause();
    monitor_unlock();
}

void monitor_access_fault(struct fault fault) {
    struct hart *hart = this_hart();
    enum verdict verdict = design.fault ? design.fault(hart->enclave, fault) : FAULT_FOREIGN;
    if (verdict == FAULT_SERVED)
        return;
    if (verdict == FAULT_FOREIGN)
        log_failure("the monitor ended it for a forbidden access to 0x%lx at pc 0x%lx",
                    fault.address, hart->frame.pc);
    enclave_exit(EXIT_KILLED);
}
