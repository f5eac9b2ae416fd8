/* The linker's --wrap puts these in the place of three of OpenSBI's functions, so that its source
 * needs no patch. */
#include <sbi/riscv_asm.h>
#include <sbi/sbi_ecall.h>
#include <sbi/sbi_ecall_interface.h>
#include <sbi/sbi_error.h>
#include <sbi/sbi_hart.h>
#include <sbi/sbi_init.h>
#include <sbi/sbi_trap.h>

#include "monitor/opensbi/hooks.h"

#define SBI_ENCLAVE 0x08544545 /* as in common/abi.h */

_Static_assert(offsetof(struct sbi_trap_regs, mstatus) == offsetof(struct saved_registers, status),
               "OpenSBI saves its registers in another order");

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-redundant-parentheses) */
typeof(sbi_init) __real_sbi_init;
typeof(sbi_hart_switch_mode) __real_sbi_hart_switch_mode;
typeof(sbi_trap_handler) __real_sbi_trap_handler;

static volatile bool booted;

/* A saved Linux has to wake on the hart that it went to sleep on. */
void __wrap_sbi_init(struct sbi_scratch *scratch) {
    while (current_hartid() != 0 && !booted) {
    }
    __real_sbi_init(scratch);
}

static int call_monitor(unsigned long extension, unsigned long function, struct sbi_trap_regs *regs,
                        struct sbi_ecall_return *out) {
    (void)extension, (void)function;
    out->skip_regs_update = true;
    return (int)on_monitor_stack(regs, 0, 0, hook_call);
}

static int suspend(unsigned long extension, unsigned long function, struct sbi_trap_regs *regs,
                   struct sbi_ecall_return *out) {
    (void)extension, (void)out;
    if (function == SBI_EXT_SUSP_SUSPEND && regs->a0 == SBI_SUSP_SLEEP_TYPE_SUSPEND)
        hook_suspend(regs->a1, regs->a2);
    return SBI_ENOTSUPP;
}

static struct sbi_ecall_extension extensions[] = {
    {.name = "enclave",
     .extid_start = SBI_ENCLAVE,
     .extid_end = SBI_ENCLAVE,
     .handle = call_monitor},
    {.name = "susp", .extid_start = SBI_EXT_SUSP, .extid_end = SBI_EXT_SUSP, .handle = suspend},
};

/* Each hart comes here as it first leaves for supervisor mode. */
void __wrap_sbi_hart_switch_mode(unsigned long hart, unsigned long argument, unsigned long pc,
                                 unsigned long mode, bool virtualised) {
    struct next_stage next = {pc, argument};
    if (!booted) {
        hook_move_kernel();
        for (unsigned index = 0; index < array_size(extensions); index++)
            sbi_ecall_register_extension(&extensions[index]);
    }
    on_monitor_stack(&next, 0, 0, booted ? hook_join : hook_boot);
    booted = true;
    __real_sbi_hart_switch_mode(hart, next.argument, next.pc, mode, virtualised);
}

struct sbi_trap_context *__wrap_sbi_trap_handler(struct sbi_trap_context *context) {
    bool served =
        sbi_mstatus_prev_mode(context->regs.mstatus) != PRV_M &&
        on_monitor_stack(&context->regs, context->trap.cause, context->trap.tval, hook_trap);
    return served ? context : __real_sbi_trap_handler(context);
}
/* NOLINTEND(bugprone-reserved-identifier,readability-redundant-parentheses) */
