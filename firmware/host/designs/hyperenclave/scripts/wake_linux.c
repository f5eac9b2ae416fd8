/* The script of a host that only launches HyperEnclave's monitor. Linux, which went to sleep with
 * the machine to itself, then wakes as its guest. */
#include "common/designs/hyperenclave/calls.h"
#include "common/linux.h"
#include "common/riscv.h"
#include "host/host.h"

void host_main(u64 hart, u64 device_tree) {
    host_init(device_tree);
    monitor_call(HYPER_DELEGATE);
    HANDOVER->blob = blob_of(device_tree);
    HANDOVER->blob_end = tree_number(device_tree, "chosen", "linux,initrd-end");
    ((void (*)(u64 hart, u64 argument))HANDOVER->resume_pc)(hart, HANDOVER->resume_argument);
    host_trap();
}

void host_trap(void) {
    host_fail("Linux did not wake: trap %lu at pc 0x%lx", csr_read(scause), csr_read(sepc));
    host_finish();
}
