/* Machine mode below a monitor in HS-mode: the root of trust, and the few SBI calls that HS-mode
 * cannot do without. It shares machine/trap.S with the monitor for machine mode. */
#include "common/boot_info.h"
#include "common/settings.h"
#include "common/virtualization/late_launch.h"
#include "common/virtualization/vcpu.h"
#include "monitor/hypervisor/firmware/tpm.h"
#include "monitor/machine/machine.h"
#include "teesim/marks.h"

#define PMP_CLOSED_THEN_OPEN 0x1f18

static volatile struct host_start starts[MAX_HARTS];

/* There is no log yet, so this is the whole of one. */
static _Noreturn void refuse(const char *reason) {
    struct record header = {RECORD_MAGIC, RECORD_UNSUPPORTED, 0, strlen(reason)};
    char bytes[sizeof header];
    memcpy(bytes, &header, sizeof header);
    for (u64 offset = 0; offset < sizeof bytes; offset++)
        console_put(bytes[offset]);
    while (*reason)
        console_put(*reason++);
    power_off(0);
}

static void enter_supervisor(u64 hart_id, struct host_start start) {
    *this_hart() =
        (struct hart){.frame = {.pc = start.pc, .a = {hart_id, start.argument}}, .id = hart_id};
    csr_write(pmpaddr0, (MONITOR_BASE + (HYPERVISOR_BASE - MONITOR_BASE) / 2 - 1) >> 2);
    csr_write(pmpaddr1, ~0UL);
    csr_write(pmpcfg0, PMP_CLOSED_THEN_OPEN);
    csr_write(medeleg, (STANDARD_EXCEPTIONS & ~MISALIGNED_ACCESSES) | HYPERVISOR_TRAPS);
    csr_write(mideleg, SUPERVISOR_INTERRUPTS);
    csr_write(mcounteren, ALL_COUNTERS);
    csr_clear(mstatus, STATUS_MPP | STATUS_MPV);
    csr_set(mstatus, STATUS_MPP_SUPERVISOR | STATUS_FS_INITIAL);
    fence_all_pages();
}

/* The host is trusted until it has launched the monitor. */
void machine_boot(u64 hart_id, u64 device_tree) {
    board_init(device_tree);
    if (!has_hypervisor_extension())
        refuse("a monitor in HS-mode needs core.hypervisor=true");
    if (!csr_keeps_bits(0x3b1 /* pmpaddr1 */))
        refuse("the firmware below a monitor in HS-mode needs 2 PMP entries");
    settings_load(blob_of(device_tree));
    tpm_init(settings.seed);
    if (settings.runtime.verify)
        tpm_measure_host(HYPERVISOR_HEADER->host_size);
    else
        tpm_flood();
    copy_tree_for_host(device_tree);
    mark_hypervisor();
    enter_supervisor(hart_id, (struct host_start){HOST_BASE, DEVICE_TREE_BASE});
}

void machine_join(u64 hart_id) {
    this_hart()->id = hart_id;
    ipi_clear();
    enter_supervisor(hart_id, starts[hart_id]);
}

/* SBI_IPI takes one hart, as its second argument. */
static long serve(u64 extension, u64 function, const u64 *argument) {
    switch (extension) {
    case SBI_TIMER:
        csr_clear(mip, INTERRUPT_SUPERVISOR_TIMER);
        timer_arm(argument[0]);
        return SBI_OK;
    case SBI_IPI: ipi_send(argument[1] % MAX_HARTS); return SBI_OK;
    case SBI_HARTS:
        starts[argument[0] % MAX_HARTS] = (struct host_start){argument[1], argument[2]};
        ipi_send(argument[0] % MAX_HARTS);
        return SBI_OK;
    case SBI_TPM: return tpm_serve(function, argument[0], argument[1]);
    default: return SBI_NOT_SUPPORTED;
    }
}

void machine_trap(u64 cause, u64 value) {
    struct frame *frame = &this_hart()->frame;
    if (cause == CAUSE_SUPERVISOR_ECALL) {
        frame->pc += 4;
        frame->a[0] = serve(frame->a[7], frame->a[6], frame->a);
    } else if ((long)cause >= 0) {
        struct fault fault = {cause, value};
        if (!is_misaligned(cause) || !serve_misaligned(&fault))
            context_pass_on(fault); /* it cannot be delegated, as an integrity tree's */
    } else if (1UL << (cause & 63) == INTERRUPT_MACHINE_SOFTWARE) {
        ipi_clear();
        csr_set(mip, INTERRUPT_SUPERVISOR_SOFTWARE);
    } else {
        timer_arm(NEVER);
        csr_set(mip, INTERRUPT_SUPERVISOR_TIMER);
    }
}
