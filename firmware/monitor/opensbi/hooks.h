/* Where OpenSBI and the monitor meet. Their headers define the same names, so the files of inside/
 * see only OpenSBI's, the others only ours, and this uses neither. */
#pragma once

/* How struct sbi_trap_regs begins. */
struct saved_registers {
    unsigned long x[32], pc, status;
};

struct next_stage {
    unsigned long pc, argument;
};

/* The monitor provides these. The first runs on OpenSBI's stack, before anything else of ours. */
void hook_move_kernel(void);
void hook_suspend(unsigned long pc, unsigned long argument);
/* These are for on_monitor_stack(). */
long hook_boot(struct next_stage *next);
long hook_join(struct next_stage *next);
long hook_call(struct saved_registers *saved);
long hook_trap(struct saved_registers *saved, unsigned long cause, unsigned long address);
long on_monitor_stack(void *first, unsigned long second, unsigned long third, void *hook);

struct linux_memory {
    unsigned long base, end, pool_end, initramfs, initramfs_end;
};

/* OpenSBI provides these. */
int opensbi_describe_memory(void *tree, const struct linux_memory *memory);
void opensbi_serve_ipis(void);
void opensbi_send_ipi(unsigned hart);
unsigned long opensbi_time(void);
void opensbi_set_timer(unsigned long time);
