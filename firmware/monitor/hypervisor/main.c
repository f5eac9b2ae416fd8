/* Where trap.S enters C: as each hart starts, and at each trap. */
#include "common/boot_info.h"
#include "monitor/hypervisor/hypervisor.h"

struct handover *handover;

static void take_over(u64 hart_id) {
    extern const u8 hypervisor_vector[];
    struct hart *hart = this_hart();
    *hart = (struct hart){.frame = hart->frame, .id = hart_id, .host_timer = NEVER};
    context_demote();
    csr_write(stvec, hypervisor_vector);
    csr_write(sscratch, hart);
    csr_write(sie, INTERRUPT_SUPERVISOR_SOFTWARE);
}

static void enter_host(void) {
    csr_write(hgatp, SATP_SV39 | second_stage_of(NULL) / PAGE_SIZE);
    csr_set(hstatus, HSTATUS_SPV);
    csr_set(sstatus, STATUS_SPP);
    fence_all_pages();
}

void hypervisor_launch(u64 hart_id, u64 device_tree, struct handover *given) {
    handover = given;
    take_over(hart_id);
    board_init(device_tree);
    monitor_init(blob_of(device_tree));
    enter_host();
}

void hypervisor_join(u64 hart_id) {
    take_over(hart_id);
    struct host_start start = monitor_join();
    this_hart()->frame = (struct frame){.pc = start.pc, .a = {hart_id, start.argument}};
    enter_host();
}

void hypervisor_trap(u64 cause, u64 address) {
    u64 pc = this_hart()->frame.pc;
    if (pc - HYPERVISOR_BASE < HOST_BASE - HYPERVISOR_BASE && !(csr_read(hstatus) & HSTATUS_SPV) &&
        context_is_supervisor()) {
        csr_write(satp, 0); /* which does not map the console */
        monitor_panic("the monitor took trap %lu on 0x%lx at pc 0x%lx", cause, address, pc);
    }
    if ((long)cause >= 0) {
        serve_exception((struct fault){cause, address});
    } else if (cause == CAUSE_INTERRUPT) {
        serve_ipi();
    } else {
        timer_rang();
        monitor_tick();
    }
}
