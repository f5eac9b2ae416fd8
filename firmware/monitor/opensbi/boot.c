/* Starts the monitor once OpenSBI is ready, and then starts Linux or wakes it. */
#include "common/boot_info.h"
#include "common/linux.h"
#include "common/settings.h"
#include "monitor/core/design.h"
#include "monitor/core/support/log.h"
#include "monitor/machine/machine.h"
#include "monitor/opensbi/hooks.h"

#define LOADED_KERNEL (MONITOR_BASE + MEGAPAGE_SIZE)
#define KERNEL_MAGIC 0x05435352
#define FIRST_THRESHOLD (*(volatile u32 *)(PLIC_BASE + 0x201000)) /* of hart 0's supervisor */

struct kernel_header {
    u64 code, offset, size, flags, unused[3];
    u32 magic;
};

extern u8 bss_start[], bss_end[], skip_instruction[];

static bool is_waking(void) { return HANDOVER->state == SUSPENDED; }

/* Loaders put it where the monitor keeps its tables. */
void hook_move_kernel(void) {
    const struct kernel_header *kernel = (const void *)LOADED_KERNEL;
    if (!is_waking() && kernel->magic == KERNEL_MAGIC)
        memcpy((void *)LINUX_BASE, kernel, min(kernel->size, LINUX_TREE_BASE - LINUX_BASE));
    memset(bss_start, 0, (u64)bss_end - (u64)bss_start);
}

/* Power goes off altogether, so firmware that boots over this RAM may be another design's. */
void hook_suspend(u64 pc, u64 argument) {
    HANDOVER->resume_pc = pc;
    HANDOVER->resume_argument = argument;
    HANDOVER->state = SUSPENDED;
    power_off(0);
}

static struct next_stage start_linux(u64 tree, u64 blob) {
    struct property initramfs = tree_find(blob, "linux", "initramfs");
    if (((const struct kernel_header *)LINUX_BASE)->magic != KERNEL_MAGIC || !initramfs.size)
        monitor_panic("the monitor needs a kernel at 0x%lx, and an initrd from `teesim firmware`",
                      LOADED_KERNEL);
    u64 size = big_endian(initramfs.bytes + 8, 8), pool_end = POOL_BASE + settings.memory.pool;
    memcpy((void *)INITRAMFS_BASE, (const void *)(blob + big_endian(initramfs.bytes, 8)), size);
    memcpy((void *)LINUX_TREE_BASE, (const void *)tree, tree_size(tree));
    struct linux_memory memory = {LINUX_BASE, settings.linux.has_pool ? pool_end : POOL_BASE,
                                  pool_end, INITRAMFS_BASE, INITRAMFS_BASE + size};
    if (opensbi_describe_memory((void *)LINUX_TREE_BASE, &memory))
        monitor_panic("the device tree lacks /memory or /chosen");
    return (struct next_stage){LINUX_BASE, LINUX_TREE_BASE};
}

static void begin_hart(void) {
    *this_hart() = (struct hart){.id = csr_read(mhartid), .host_timer = NEVER};
}

static long enter_host(void) {
    if (settings.linux.intercept)
        csr_clear(medeleg, 1 << CAUSE_USER_ECALL);
    fence_all_pages();
    fence_code();
    return 0;
}

long hook_boot(struct next_stage *next) {
    u64 tree = next->argument, blob = blob_of(tree);
    begin_hart();
    board_init(tree);
    u64 scratch = csr_read(mscratch), vector = csr_swap(mtvec, skip_instruction);
    contexts_init();
    monitor_init(blob);
    csr_write(mtvec, vector);
    csr_write(mscratch, scratch);

    if (is_waking()) /* OpenSBI has raised it, and Linux lowers it only as a hart starts */
        FIRST_THRESHOLD = 0;
    *next = is_waking() ? (struct next_stage){HANDOVER->resume_pc, HANDOVER->resume_argument}
                        : start_linux(tree, blob);
    HANDOVER->state = 0;
    HANDOVER->blob = blob;
    HANDOVER->blob_end = tree_number(tree, "chosen", "linux,initrd-end");
    return enter_host();
}

long hook_join(struct next_stage *) {
    begin_hart();
    monitor_join();
    return enter_host();
}
