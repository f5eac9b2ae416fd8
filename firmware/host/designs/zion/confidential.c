#include "host/designs/zion/confidential.h"

#include "common/paging/stage2.h"
#include "common/riscv.h"
#include "common/settings.h"
#include "host/builtin/kernel/harts.h"
#include "host/builtin/kernel/tasks.h"
#include "teesim/marks.h"

/* Each is cleared as it is used, so that booting does not touch them all. */
static struct confidential_guest guests[MAX_GUESTS + 1] __attribute__((section(".bss.uncleared")));
static u64 pool_size;
static u32 pool_locked;

struct confidential_guest *confidential_guest_of(u64 id) { return &guests[id]; }

static void interrupt(u64 id) { monitor_call(ZION_INTERRUPT, id); }

static bool probe(u64 device_tree) {
    return hypervisor_probe(device_tree, CONFIDENTIAL_GUESTS, interrupt);
}

static void grow_pool(void) {
    u64 most = settings.memory.pool;
    spin_lock(&pool_locked);
    if (pool_size == most) {
        host_fail(POOL_IS_FULL, most >> 20);
        host_finish();
    }
    pool_size = min(pool_size + settings.zion.pool_step, most);
    monitor_call(CALL_RESIZE_POOL, pool_size);
    spin_unlock(&pool_locked);
}

struct sbi_result call_with_room(u64 function, const u64 argument[5]) {
    for (;; grow_pool()) {
        struct sbi_result result = sbi_call(SBI_ENCLAVE, function, argument);
        if (result.error != SBI_INVALID_STATE)
            return result;
    }
}

static struct sbi_result create(struct host_program program, bool in_user_mode) {
    struct sbi_result made =
        call_with_room(CALL_CREATE, (u64[5]){program.runtime, program.runtime_size, program.input,
                                             program.input_size, in_user_mode});
    if (made.error)
        return made;
    guest_add(made.value);
    struct confidential_guest *guest = &guests[made.value];
    *guest = (struct confidential_guest){};
    guest->shares_vcpus =
        !monitor_call(ZION_SHARE_VCPUS, made.value, (u64)guest->shared_vcpus).error;
    return made;
}

/* Its two tables lie just past what the guest may map. */
static u64 *shared_leaves(const struct guest *guest) {
    return (u64 *)(guest->bounce + BOUNCE_SIZE + PAGE_SIZE);
}

static void offer_table(const struct guest *guest) {
    u64 table = guest->bounce + BOUNCE_SIZE;
    zero_pages(table, 2 * PAGE_SIZE);
    *(u64 *)table = stage2_table_entry((u64)shared_leaves(guest));
    guests[guest->id].edits_table = !monitor_call(ZION_SHARE_TABLE, guest->id, table).error;
}

/* The monitor fences at the next entry. */
static bool share_page(struct guest *guest, u64 page) {
    spin_lock(&guest->locked);
    bool is_first = !guest->bounce;
    u64 frame = bounce_frame(guest, page);
    if (frame && is_first)
        offer_table(guest);
    if (frame && guests[guest->id].edits_table)
        shared_leaves(guest)[(page - GUEST_SHARED) / PAGE_SIZE] =
            stage2_leaf(frame, PROT_READ | PROT_WRITE);
    else if (frame)
        call_with_room(ZION_MAP_SHARED, (u64[5]){guest->id, page, frame});
    spin_unlock(&guest->locked);
    return frame;
}

static void serve(struct guest *guest, u64 thread, u64 hart) {
    struct shared_vcpu *vcpu = &guests[guest->id].shared_vcpus[thread];
    bool by_calls = !guests[guest->id].shares_vcpus;
    if (by_calls)
        monitor_call(ZION_READ_VCPU, guest->id, thread, (u64)vcpu);
    if (vcpu->need == NEEDS_POOL) {
        grow_pool();
    } else if (vcpu->need == NEEDS_SHARED_PAGE) {
        mark_exit(EXIT_SHARED_FAULT);
        if (!share_page(guest, vcpu->address)) {
            host_fail("guest %lu touched 0x%lx, past its bounce buffers", guest->id, vcpu->address);
            host_finish();
        }
    } else if (vcpu->need == NEEDS_CALL) { /* the runtime makes none */
        vcpu->value = SBI_NOT_SUPPORTED;
    } else {
        mark_exit(EXIT_DEVICE);
        vcpu->value = emulate_access(guest, hart, vcpu->address,
                                     decode_transformed(vcpu->instruction), vcpu->value);
    }
    mark_exit(EXIT_SERVED);
    if (by_calls && (vcpu->need == NEEDS_LOAD || vcpu->need == NEEDS_CALL))
        monitor_call(ZION_WRITE_VCPU, guest->id, thread, (u64)vcpu);
}

static u64 run(struct task *vcpu, u64 hart, u64 alarm, u64 slice_end) {
    u64 id = vcpu->enclave, thread = vcpu->thread;
    hart_set_timer(hart, min(alarm, slice_end));
    mark_exit(EXIT_SERVED);
    for (;;) {
        u64 call = guests[id].entered ? CALL_RESUME : CALL_ENTER;
        guests[id].entered = true;
        struct sbi_result stop = monitor_call(call, id, thread);
        bool is_due = csr_read(sip) & INTERRUPT_SUPERVISOR_TIMER;
        if (stop.value == STOP_PAUSED && is_due)
            mark_exit(EXIT_TIMER);
        if (stop.error || stop.value != STOP_ASKING)
            return stop.error ? STOP_EXITED : stop.value;
        serve(guest_of(id), thread, hart);
    }
}

HOST_DESIGN(zion_host) = {
    .probe = probe,
    .create = create,
    .run = run,
    .destroy = plain_destroy,
    .channel = guest_channel,
    .add_client = guest_add_client,
};
