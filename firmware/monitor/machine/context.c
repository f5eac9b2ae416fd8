#include "common/fp.h"
#include "common/virtualization/vcpu.h"
#include "monitor/core/design.h"
#include "monitor/machine/machine.h"

#define SWITCHED_CSRS(action)                                                                      \
    action(mstatus) action(medeleg) action(satp) action(stvec) action(sscratch) action(sepc)       \
        action(scause) action(stval) action(sie) action(sip) action(scounteren)

#define SLOT(name) slot_##name,
enum { SWITCHED_CSRS(SLOT) slot_senvcfg, slots };
static_assert(slots == COUNT_OF((struct context){}.csrs));

static bool has_senvcfg;

void contexts_init(void) { has_senvcfg = csr_keeps_bits(SENVCFG); }

void contexts_init_hart(void) {
    csr_write(mideleg, SUPERVISOR_INTERRUPTS);
    csr_write(mcounteren, ALL_COUNTERS);
}

void context_init(struct context *context, enum domain_kind kind, u64 pc, u64 satp) {
    *context = (struct context){.frame.pc = pc};
    u64 register_widths = csr_read(mstatus) & 0xfUL << 32;
    /* SPMP judges a page walk as supervisor mode's, which needs SUM to read a user's memory. */
    context->csrs[slot_mstatus] = register_widths | STATUS_FS_INITIAL |
                                  (kind == DOMAIN_USER ? STATUS_SUM : STATUS_MPP_SUPERVISOR);
    context->csrs[slot_satp] = satp;
    context->csrs[slot_scounteren] = ALL_COUNTERS;
    u64 kept = kind == DOMAIN_HOST ? monitor_host_traps() : ACCESS_FAULTS;
    kept |= TIME_TRAPS << CAUSE_ILLEGAL_INSTRUCTION;
    if (kind != DOMAIN_USER)
        context->csrs[slot_medeleg] = STANDARD_EXCEPTIONS & ~MISALIGNED_ACCESSES & ~kept;
    if (has_guests() && kind == DOMAIN_HOST)
        context->csrs[slot_medeleg] |= HYPERVISOR_TRAPS;
    else if (has_guests())
        context->csrs[slot_mstatus] |= STATUS_MPV;
}

void context_load(const struct context *context) {
    csr_set(mstatus, STATUS_FS);
    this_hart()->frame = context->frame;
    fp_load(context->fp);
#define LOAD(name) csr_write(name, context->csrs[slot_##name]);
    SWITCHED_CSRS(LOAD)
    if (has_senvcfg)
        LOAD(senvcfg)
}

void context_switch(struct context *save, const struct context *load) {
#define SAVE(name) save->csrs[slot_##name] = csr_read(name);
    SWITCHED_CSRS(SAVE)
    if (has_senvcfg)
        SAVE(senvcfg)
    csr_set(mstatus, STATUS_FS);
    save->frame = this_hart()->frame;
    fp_save(save->fp);
    context_load(load);
}

void context_interrupt_host(void) {
    struct hart *hart = this_hart();
    if (hart->enclave)
        hart->host.csrs[slot_sip] |= INTERRUPT_SUPERVISOR_SOFTWARE;
    else
        context_interrupt();
}

u64 *context_saved_satp(struct context *context) { return &context->csrs[slot_satp]; }

u64 context_satp(void) { return csr_read(satp); }

void context_set_satp(u64 satp) {
    csr_write(satp, satp);
    fence_all_pages();
}

bool context_is_supervisor(void) { return csr_read(mstatus) & STATUS_MPP_SUPERVISOR; }

static u64 software_interrupt(void) {
    return has_guests() && this_hart()->thread ? INTERRUPT_GUEST_SOFTWARE
                                               : INTERRUPT_SUPERVISOR_SOFTWARE;
}

void context_interrupt(void) { csr_set(mip, software_interrupt()); }

bool context_clear_interrupt(void) {
    u64 pending = csr_read(mip);
    csr_clear(mip, software_interrupt());
    return pending & software_interrupt();
}

void context_fence(void) {
    fence_all_pages();
    if (has_guests())
        fence_guests();
}

void context_show_timer(bool pending) {
    if (pending)
        csr_set(mip, INTERRUPT_SUPERVISOR_TIMER);
    else
        csr_clear(mip, INTERRUPT_SUPERVISOR_TIMER);
}

bool context_ignores_timer(void) {
    return csr_read(mip) & ~csr_read(mie) & INTERRUPT_SUPERVISOR_TIMER;
}
