/* The host's part in running a guest of ZION's: its devices, its shared half, and the pool. */
#include "common/riscv.h"
#include "common/stage2.h"
#include "host/kernel/guests/guests.h"
#include "host/kernel/harts.h"
#include "teesim/marks.h"

static u64 pool_size, most, step;
static u32 pool_locked;

void confidential_init(void) {
    most = host_setting("memory.pool");
    step = host_setting("zion.pool_step");
}

static void grow_pool(void) {
    spin_lock(&pool_locked);
    if (pool_size == most) {
        host_fail("out of memory: the guests have used all of memory.pool (%lu MiB); raise it",
                  most >> 20);
        host_finish();
    }
    pool_size = min(pool_size + step, most);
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

struct sbi_result confidential_create(struct host_program program, bool in_user_mode) {
    struct sbi_result made =
        call_with_room(CALL_CREATE, (u64[5]){program.runtime, program.runtime_size, program.input,
                                             program.input_size, in_user_mode});
    if (made.error)
        return made;
    struct guest *guest = guest_of(made.value);
    *guest = (struct guest){.id = made.value};
    guest->shares_vcpus =
        !monitor_call(ZION_SHARE_VCPUS, guest->id, (u64)guest->shared_vcpus).error;
    return made;
}

/* Its two tables lie just past what the guest may map. */
static u64 *shared_leaves(const struct guest *guest) {
    return (u64 *)(guest->bounce + BOUNCE_SIZE + PAGE_SIZE);
}

static void offer_table(struct guest *guest) {
    u64 table = guest->bounce + BOUNCE_SIZE;
    zero_pages(table, 2 * PAGE_SIZE);
    *(u64 *)table = stage2_table_entry((u64)shared_leaves(guest));
    guest->edits_table = !monitor_call(ZION_SHARE_TABLE, guest->id, table).error;
}

/* The monitor fences at the next entry. */
static bool share_page(struct guest *guest, u64 page) {
    spin_lock(&guest->locked);
    bool is_first = !guest->bounce;
    u64 frame = bounce_frame(guest, page);
    if (frame && is_first)
        offer_table(guest);
    if (frame && guest->edits_table)
        shared_leaves(guest)[(page - GUEST_SHARED) / PAGE_SIZE] =
            stage2_leaf(frame, PROT_READ | PROT_WRITE);
    else if (frame)
        call_with_room(ZION_MAP_SHARED, (u64[5]){guest->id, page, frame});
    spin_unlock(&guest->locked);
    return frame;
}

static void serve(struct guest *guest, u64 thread, u64 hart) {
    struct shared_vcpu *vcpu = &guest->shared_vcpus[thread];
    if (!guest->shares_vcpus)
        monitor_call(ZION_READ_VCPU, guest->id, thread, (u64)vcpu);
    if (vcpu->need == NEEDS_POOL) {
        grow_pool();
    } else if (vcpu->need == NEEDS_SHARED_PAGE) {
        mark_exit(EXIT_SHARED_FAULT);
        if (!share_page(guest, vcpu->address)) {
            host_fail("guest %lu touched 0x%lx, past its bounce buffers", guest->id, vcpu->address);
            host_finish();
        }
    } else {
        mark_exit(EXIT_DEVICE);
        vcpu->value =
            emulate_access(guest, hart, vcpu->address, vcpu->need == NEEDS_STORE, vcpu->value);
    }
    mark_exit(EXIT_SERVED);
    if (!guest->shares_vcpus && vcpu->need == NEEDS_LOAD)
        monitor_call(ZION_WRITE_VCPU, guest->id, thread, (u64)vcpu);
}

u64 confidential_run(struct guest *guest, u64 thread, u64 hart, u64 until) {
    hart_set_timer(hart, until);
    mark_exit(EXIT_SERVED);
    for (;;) {
        u64 call = guest->entered ? CALL_RESUME : CALL_ENTER;
        guest->entered = true;
        struct sbi_result stop = monitor_call(call, guest->id, thread);
        bool is_due = csr_read(sip) & INTERRUPT_SUPERVISOR_TIMER;
        if (stop.value == STOP_PAUSED && is_due)
            mark_exit(EXIT_TIMER);
        if (stop.error || stop.value != STOP_ASKING)
            return stop.error ? STOP_EXITED : stop.value;
        serve(guest, thread, hart);
    }
}
