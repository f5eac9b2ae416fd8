/* A switch moves only those CSRs that the enclave's mode has a use for. */
#include "common/fp.h"
#include "monitor/core/lifecycle/enclave.h"
#include "monitor/hypervisor/hypervisor.h"

#define WIDE (2UL << 32) /* VSXL and UXL */

#define OF_ANY(action) action(scounteren) action(senvcfg)
#define OF_A_GUEST(action) action(vsatp) action(vsstatus) action(hedeleg) action(hie)
#define OF_A_SUPERVISOR(action)                                                                    \
    action(vstvec) action(vsscratch) action(vsepc) action(vscause) action(vstval) action(hvip)

#define SLOT(name) slot_##name,
enum { OF_ANY(SLOT) OF_A_GUEST(SLOT) OF_A_SUPERVISOR(SLOT) slot_privilege, slots };
static_assert(slots == CONTEXT_CSRS);

#define SWAP(name) save->csrs[slot_##name] = csr_swap(name, load->csrs[slot_##name]);

static bool is_guest(void) { return csr_read(hstatus) & HSTATUS_SPV; }

static bool owns_supervisor_csrs(void) {
    return !this_hart()->enclave || !this_hart()->enclave->user_mode;
}

void context_demote(void) {
#define DEMOTE(name) csr_write(v##name, csr_read(name));
    DEMOTE(sstatus)
    DEMOTE(stvec)
    DEMOTE(sscratch) DEMOTE(sepc) DEMOTE(scause) DEMOTE(stval) csr_write(vsatp, csr_swap(satp, 0));
    csr_write(hstatus, WIDE);
    csr_write(hedeleg, GUESTS_OWN_TRAPS);
    csr_write(hideleg, GUEST_INTERRUPTS);
    csr_write(vsie, csr_read(sie));
    csr_write(hvip, 0);
    csr_write(hcounteren, ALL_COUNTERS);
    csr_write(htimedelta, 0);
    csr_clear(sstatus, STATUS_SIE | STATUS_SPIE);
}

void context_init(struct context *context, enum domain_kind kind, u64 pc, u64 satp) {
    *context = (struct context){.frame.pc = pc};
    context->csrs[slot_vsatp] = satp;
    context->csrs[slot_vsstatus] = WIDE | STATUS_FS_INITIAL;
    context->csrs[slot_scounteren] = ALL_COUNTERS;
    context->csrs[slot_hedeleg] = kind == DOMAIN_USER ? 0 : GUESTS_OWN_TRAPS;
    context->csrs[slot_privilege] = kind == DOMAIN_USER ? 0 : STATUS_SPP;
}

/* The host's guest CSRs stay loaded meanwhile, where user mode cannot see them. */
static void switch_without_guest(struct context *save, const struct context *load, bool entering) {
    if (entering) {
        csr_write(satp, load->csrs[slot_vsatp]);
        csr_clear(hstatus, HSTATUS_SPV);
    } else {
        save->csrs[slot_vsatp] = csr_swap(satp, 0);
        csr_set(hstatus, HSTATUS_SPV);
    }
}

void context_switch(struct context *save, const struct context *load) {
    struct hart *hart = this_hart();
    bool entering = save == &hart->host;
    save->frame = hart->frame;
    hart->frame = load->frame;
    fp_save(save->fp);
    fp_load(load->fp);
    u64 status = csr_read(sstatus);
    save->csrs[slot_privilege] = status & STATUS_SPP;
    csr_write(sstatus, (status & ~STATUS_SPP) | load->csrs[slot_privilege]);
    OF_ANY(SWAP)
    if (!second_stage_of(hart->enclave))
        return switch_without_guest(save, load, entering);
    csr_write(hgatp, SATP_SV39 | second_stage_of(entering ? hart->enclave : NULL) / PAGE_SIZE);
    OF_A_GUEST(SWAP)
    if (!hart->enclave->user_mode) {
        OF_A_SUPERVISOR(SWAP)
    }
}

u64 *context_saved_satp(struct context *context) { return &context->csrs[slot_vsatp]; }

u64 context_satp(void) { return is_guest() ? csr_read(vsatp) : csr_read(satp); }

void context_set_satp(u64 satp) {
    if (is_guest()) {
        csr_write(vsatp, satp);
        fence_all_pages();
    } else {
        csr_write(satp, satp);
        __asm__ volatile("sfence.vma" ::: "memory");
    }
}

bool context_is_supervisor(void) { return csr_read(sstatus) & STATUS_SPP; }

void context_pass_on(struct fault fault) {
    guest_take_trap(&this_hart()->frame, fault.cause, fault.address, context_is_supervisor());
    csr_set(sstatus, STATUS_SPP);
}

void context_interrupt(void) { csr_set(hvip, INTERRUPT_GUEST_SOFTWARE); }

void context_interrupt_host(void) {
    struct hart *hart = this_hart();
    if (hart->enclave && !hart->enclave->user_mode)
        hart->host.csrs[slot_hvip] |= INTERRUPT_GUEST_SOFTWARE;
    else
        context_interrupt();
}

bool context_host_is_interrupted(void) {
    struct hart *hart = this_hart();
    u64 pending = hart->enclave->user_mode ? csr_read(hvip) : hart->host.csrs[slot_hvip];
    return pending & INTERRUPT_GUEST_SOFTWARE;
}

bool context_clear_interrupt(void) { return owns_supervisor_csrs() && guest_take_interrupt(); }

void context_show_timer(bool pending) {
    if (pending)
        csr_set(hvip, INTERRUPT_GUEST_TIMER);
    else
        csr_clear(hvip, INTERRUPT_GUEST_TIMER);
}

bool context_ignores_timer(void) { return csr_read(hvip) & ~csr_read(hie) & INTERRUPT_GUEST_TIMER; }

/* All guests have one VMID, since the paper empties the TLB at each switch. */
void fence_all_pages(void) {
    __asm__ volatile("sfence.vma" ::: "memory");
    fence_guests();
}

void context_fence(void) { fence_all_pages(); }

void fence_page(u64 address) {
    if (is_guest()) /* hfence.vvma */
        __asm__ volatile(".insn r 0x73, 0, 0x11, x0, %0, x0" ::"r"(address) : "memory");
    else
        __asm__ volatile("sfence.vma %0, zero" ::"r"(address) : "memory");
}
