/* Where trap.S enters C: as each hart starts, and at each trap. */
#include "common/access.h"
#include "common/boot_info.h"
#include "common/layout.h"
#include "monitor/core/design.h"
#include "monitor/machine/machine.h"
#include "monitor/machine/unprivileged.h"

static_assert(sizeof(struct hart) <= PAGE_SIZE, "trap.S keeps a page for it");

static void enter_host(struct host_start start) {
    struct hart *hart = this_hart();
    contexts_init_hart();
    context_init(&hart->host, DOMAIN_HOST, start.pc, 0);
    hart->host.frame.a[0] = hart->id;
    hart->host.frame.a[1] = start.argument;
    context_load(&hart->host);
    fence_all_pages();
}

void machine_boot(u64 hart_id, u64 device_tree) {
    *this_hart() = (struct hart){.id = hart_id, .host_timer = NEVER};
    board_init(device_tree);
    contexts_init();
    monitor_init(blob_of(device_tree));
    copy_tree_for_host(device_tree);
    enter_host((struct host_start){HOST_BASE, DEVICE_TREE_BASE});
}

/* Every other hart comes here at its first IPI. */
void machine_join(u64 hart_id) {
    *this_hart() = (struct hart){.id = hart_id, .host_timer = NEVER};
    ipi_clear();
    enter_host(monitor_join());
}

/* Out of line, or every trap would keep its fault on the stack. */
[[gnu::noinline]] static void emulate(struct fault fault) {
    if (!serve_misaligned(&fault))
        dispatch(fault);
}

/* Serves a read of `time`. Any other instruction goes where it would on a core that has the CSR. */
static void serve_illegal(struct fault fault) {
    enum { READS_TIME = 0xc0102073, ANY_FORM_AND_REGISTER = 0x5f80 };
    struct frame *frame = &this_hart()->frame;
    if ((fault.address & ~(u64)ANY_FORM_AND_REGISTER) == READS_TIME) {
        u64 destination = fault.address >> 7 & 31;
        if (destination)
            ((u64 *)frame)[destination] = timer_now();
        frame->pc += 4;
    } else if (design_hosting()->host_traps >> fault.cause & 1 || !delegate(fault)) {
        dispatch(fault);
    }
}

/* The address that the faulting load or store named. It has the same offset in its page as the
 * physical one, and lies within 2 KiB of the base register. */
static u64 virtual_address(u64 physical) {
    const struct frame *frame = &this_hart()->frame;
    struct unprivileged bits = fetch_unprivileged(frame->pc, 1);
    if (!bits.trapped)
        bits = fetch_unprivileged(frame->pc, is_compressed(bits.value) ? 2 : 3);
    if (bits.trapped)
        return physical;
    u64 number = base_register(bits.value), base = number ? ((const u64 *)frame)[number] : 0;
    return base + ((long)((physical - base) << 52) >> 52);
}

void machine_trap(u64 cause, u64 address) {
    if (this_hart()->frame.pc - MONITOR_BASE < HOST_BASE - MONITOR_BASE &&
        (csr_read(mstatus) & STATUS_MPP) == STATUS_MPP)
        monitor_panic("the monitor took trap %lu on 0x%lx at pc 0x%lx", cause, address,
                      this_hart()->frame.pc);
    /* A served access fault switches nothing, and may strike in each round of LR and SC. */
    if (!is_access_fault(cause))
        drop_reservation(&this_hart()->frame.pc);
    else if (PHYSICAL_TVAL && cause != CAUSE_FETCH_ACCESS)
        address = virtual_address(address);
    if (is_misaligned(cause))
        emulate((struct fault){cause, address});
    else if (TIME_TRAPS && cause == CAUSE_ILLEGAL_INSTRUCTION)
        serve_illegal((struct fault){cause, address});
    else
        dispatch((struct fault){cause, address});
}
