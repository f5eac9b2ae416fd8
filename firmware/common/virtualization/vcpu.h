/* The H extension, for whichever of the monitor and the host runs a guest. */
#pragma once

#include "common/paging/sv39.h"
#include "common/riscv.h"

enum guest_cause {
    CAUSE_GUEST_ECALL = 10,
    CAUSE_GUEST_FETCH_FAULT = 20,
    CAUSE_GUEST_LOAD_FAULT = 21,
    CAUSE_VIRTUAL_INSTRUCTION = 22,
    CAUSE_GUEST_STORE_FAULT = 23,
};

#define HYPERVISOR_TRAPS (1 << CAUSE_GUEST_ECALL | 0xf << CAUSE_GUEST_FETCH_FAULT)
#define GUESTS_OWN_TRAPS (STANDARD_EXCEPTIONS & ~ACCESS_FAULTS)
#define INTERRUPT_GUEST_SOFTWARE (1UL << 2)
#define INTERRUPT_GUEST_TIMER (1UL << 6)
#define GUEST_INTERRUPTS 0x444
#define STATUS_MPV (1UL << 39)
#define HSTATUS_SPV (1UL << 7)
#define HSTATUS_SPVP (1UL << 8)
#define HSTATUS_VTW (1UL << 21)
#define VMID_SHIFT 44

#define GUEST_CSRS(action)                                                                         \
    action(vsstatus) action(vstvec) action(vsscratch) action(vsepc) action(vscause) action(vstval) \
        action(vsatp) action(hstatus) action(hedeleg) action(hideleg) action(hie) action(hvip)     \
            action(hgatp) action(hcounteren) action(htimedelta) action(henvcfg)

#define GUEST_CSR_FIELD(name) u64 name;
struct guest_csrs {
    GUEST_CSRS(GUEST_CSR_FIELD)
};

static inline struct guest_csrs guest_csrs_new(u64 root, u64 vmid, u64 satp) {
    const u64 wide = 2UL << 32; /* VSXL and UXL */
    return (struct guest_csrs){.vsstatus = wide | STATUS_FS_INITIAL,
                               .vsatp = satp,
                               .hstatus = wide | HSTATUS_SPV,
                               .hedeleg = GUESTS_OWN_TRAPS,
                               .hideleg = GUEST_INTERRUPTS,
                               .hgatp = SATP_SV39 | vmid << VMID_SHIFT | root / PAGE_SIZE,
                               .hcounteren = ALL_COUNTERS};
}

static inline void guest_csrs_save(struct guest_csrs *csrs) {
#define GUEST_CSR_SAVE(name) csrs->name = csr_read(name);
    GUEST_CSRS(GUEST_CSR_SAVE)
}

static inline void guest_csrs_load(const struct guest_csrs *csrs) {
#define GUEST_CSR_LOAD(name) csr_write(name, csrs->name);
    GUEST_CSRS(GUEST_CSR_LOAD)
}

/* hfence.gvma, for one guest physical address under the present VMID. */
static inline void fence_guest_page(u64 address) {
    u64 vmid = csr_read(hgatp) << 4 >> (4 + VMID_SHIFT);
    __asm__ volatile(".insn r 0x73, 0, 0x31, x0, %0, %1" ::"r"(address >> 2), "r"(vmid) : "memory");
}

/* hfence.vvma: the first stage, under the present VMID. */
static inline void fence_guest_spaces(void) {
    __asm__ volatile(".insn r 0x73, 0, 0x11, x0, x0, x0" ::: "memory");
}

/* That, and the second stage under every VMID. */
static inline void fence_guests(void) {
    fence_guest_spaces();
    __asm__ volatile(".insn r 0x73, 0, 0x31, x0, x0, x0" ::: "memory");
}

static inline bool is_guest_fault(u64 cause) {
    return cause >= CAUSE_GUEST_FETCH_FAULT && cause <= CAUSE_GUEST_STORE_FAULT &&
           cause != CAUSE_VIRTUAL_INSTRUCTION;
}

static inline u64 faulting_address(u64 htval, u64 stval) { return htval << 2 | stval % 4; }

static inline bool guest_take_interrupt(void) {
    bool raised = csr_read(hvip) & INTERRUPT_GUEST_SOFTWARE;
    csr_clear(hvip, INTERRUPT_GUEST_SOFTWARE);
    return raised;
}

/* As if it had been delegated. The caller has the guest go on in supervisor mode. */
static inline void guest_take_trap(struct frame *frame, u64 cause, u64 value, bool in_supervisor) {
    u64 status = csr_read(vsstatus);
    csr_write(vsstatus, (status & ~(STATUS_SPP | STATUS_SPIE | STATUS_SIE)) |
                            (in_supervisor ? STATUS_SPP : 0) |
                            (status & STATUS_SIE ? STATUS_SPIE : 0));
    csr_write(vsepc, frame->pc);
    csr_write(vscause, cause);
    csr_write(vstval, value);
    frame->pc = align_down(csr_read(vstvec), 4);
}

/* For an instruction that a machine of its own would not have allowed either. */
static inline void guest_refuse_instruction(struct frame *frame, u64 bits, bool in_supervisor) {
    guest_take_trap(frame, CAUSE_ILLEGAL_INSTRUCTION, bits, in_supervisor);
}

/* hlvx.hu, which gives all ones if it traps to `vector`. The guest then cannot be resumed. */
#define GUEST_HALFWORD(vector, address)                                                            \
    ({                                                                                             \
        u64 half = ~0UL;                                                                           \
        __asm__ volatile("lla t0, 1f; csrrw t0, " #vector ", t0\n"                                 \
                         ".insn r 0x73, 4, 0x32, %0, %1, x3\n"                                     \
                         ".balign 4\n1: csrw " #vector ", t0"                                      \
                         : "+&r"(half)                                                             \
                         : "r"(address)                                                            \
                         : "t0", "memory");                                                        \
        half;                                                                                      \
    })

/* Hardware need not report the instruction that trapped, so it is read from the guest's code. That
 * gives 0 if either half traps. */
static inline u32 unless_trapped(u64 halves) { return halves >> 32 ? 0 : halves; }
#define GUEST_INSTRUCTION(vector, pc)                                                              \
    ({                                                                                             \
        u64 low = GUEST_HALFWORD(vector, pc);                                                      \
        unless_trapped(low % 4 == 3 ? low | GUEST_HALFWORD(vector, (pc) + 2) << 16 : low);         \
    })
