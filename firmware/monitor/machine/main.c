/* Where trap.S enters C: as each hart starts, and at each trap. */
#include "common/boot_info.h"
#include "common/layout.h"
#include "monitor/core/design.h"
#include "monitor/machine/machine.h"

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

void machine_trap(u64 cause, u64 address) {
    if (this_hart()->frame.pc - MONITOR_BASE < HOST_BASE - MONITOR_BASE &&
        (csr_read(mstatus) & STATUS_MPP) == STATUS_MPP)
        monitor_panic("the monitor took trap %lu on 0x%lx at pc 0x%lx", cause, address,
                      this_hart()->frame.pc);
    /* A served access fault switches nothing, and may strike in each round of LR and SC. */
    if (!is_access_fault(cause))
        drop_reservation(&this_hart()->frame.pc);
    else if (PHYSICAL_TVAL && cause != CAUSE_FETCH_ACCESS)
        address = virtual_address((const u64 *)&this_hart()->frame, this_hart()->frame.pc, address);
    if (is_misaligned(cause))
        emulate((struct fault){cause, address});
    else if (TIME_TRAPS && cause == CAUSE_ILLEGAL_INSTRUCTION)
        serve_illegal((struct fault){cause, address});
    else
        dispatch((struct fault){cause, address});
}
