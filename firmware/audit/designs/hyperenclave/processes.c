/* Attacks on what the monitor does for a host such as Linux, which leaves enclaves to processes. */
#include "audit/audit.h"
#include "host/designs/hyperenclave/applications.h"

#define CODE (RUNTIME_BASE + RUNTIME_SIZE - 2 * PAGE_SIZE) /* which an agent does not use */
#define SECRET_INSTRUCTION 0x5ec2e70bUL                    /* in custom-0, and so illegal */

/* The monitor takes it for a process's, whatever the mode. */
static struct sbi_result process_call(u64 function, u64 enclave) {
    return (struct sbi_result){EDGE_CALL(EDGE_INSTRUCTION, function, enclave, 0).error, 0};
}

/* Other page tables make the host another process. */
DESIGN_ATTACK(process_acts_as_driver, &hyperenclave_host) {
    struct agent *victim = new_victim(HARMLESS), *other = new_victim(HARMLESS);
    monitor_call(HYPER_DELEGATE);
    control(!process_call(CALL_DESTROY, other->id).error, "the first process is not the driver");
    host_map(AREA, (u64)&host_word);
    if (!process_call(CALL_DESTROY, victim->id).error)
        conclude(BREACHED, "a process other than the driver destroyed an enclave");
    conclude(BLOCKED, "the monitor refused the driver's calls to another process");
}

/* Says whether the entry raised an exception. */
static bool resume_expecting_exception(u64 enclave) {
    register u64 a0 __asm__("a0") = enclave, a1 __asm__("a1") = 0;
    register u64 a6 __asm__("a6") = EDGE_ERESUME, a7 __asm__("a7") = SBI_ENCLAVE;
    u64 raised = 1;
    __asm__ volatile("lla t0, 1f; csrrw t0, stvec, t0; ecall; li %0, 0\n"
                     ".balign 4\n1: csrw stvec, t0"
                     : "+&r"(raised), "+r"(a0), "+r"(a1)
                     : "r"(a6), "r"(a7)
                     : "t0", "memory");
    return raised;
}

DESIGN_ATTACK(exception_tells_of_victim, &hyperenclave_host) {
    struct agent *victim = new_victim(HARMLESS);
    if (!victim->user_mode)
        conclude(NOT_APPLICABLE, "a P enclave's exceptions stay inside");
    control(!ASK(victim, DO_STORE, CODE, SECRET_INSTRUCTION).error, "the victim cannot store code");
    monitor_call(HYPER_DELEGATE);
    csr_clear(sip, INTERRUPT_SUPERVISOR_SOFTWARE); /* for which the victim would be paused */
    victim->order = (struct order){DO_CALL, {CODE}};
    control(resume_expecting_exception(victim->id), "the host heard of no exception");
    if (csr_read(stval) == SECRET_INSTRUCTION || csr_read(sepc) == CODE)
        conclude(BREACHED, "the host's exception named the victim's instruction");
    conclude(BLOCKED, "the host's exception named neither the victim's instruction nor its pc");
}
