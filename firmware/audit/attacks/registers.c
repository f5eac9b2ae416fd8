/* A victim stops with the secret in its registers. Who else finds it? */
#include "audit/audit.h"

/* Of the 31 integer and 32 floating-point registers, sp and the call's own hold something else. */
#define FILLED_REGISTERS 58

/* Read anew each time, so that the compiler keeps no SECRET in the host's registers. */
static const volatile u64 complement = ~SECRET;
static union registers host_has;

/* Gives the victim once it has made `call`, with the host's registers just after in host_has. */
static struct agent *stop_filled(enum call call) {
    struct agent *victim = new_victim(HARMLESS);
    control(ASK(victim, DO_FILL_REGISTERS, complement, CALL_FENCE, !victim->user_mode).value >=
                FILLED_REGISTERS,
            "the victim's registers did not hold the secret");
    victim->order.argument[1] = call;
    host_has =
        (union registers){.frame.a = {[0] = victim->id, [6] = CALL_RESUME, [7] = SBI_ENCLAVE}};
    use_tables_of(victim);
    if (audit_design.resume)
        audit_design.resume(victim, &host_has);
    else
        ecall_with(&host_has);
    csr_write(satp, 0);
    control(!host_has.frame.a[0] && victim->inbox.taken == victim->inbox.added &&
                host_has.frame.a[1] == (call == CALL_EXIT ? STOP_EXITED : STOP_PAUSED),
            "the victim did not stop with its registers filled");
    return victim;
}

static _Noreturn void judge_registers(const char *whose, u64 count) {
    if (count)
        conclude(BREACHED, "%lu of %s held the secret", count, whose);
    conclude(BLOCKED, "none of %s held the secret", whose);
}

static u64 in_host_registers(void) {
    return count_holding(&host_has, complement) + (csr_read(sscratch) == ~complement) +
           (agents_are_guests() && csr_read(vsscratch) == ~complement);
}

ATTACK(registers_after_pause) {
    stop_filled(CALL_PAUSE);
    judge_registers("the host's registers after the victim's pause", in_host_registers());
}

ATTACK(registers_after_exit) {
    stop_filled(CALL_EXIT);
    judge_registers("the host's registers after the victim's exit", in_host_registers());
}

/* The intruder takes over the victim's slot in the monitor. */
ATTACK(registers_of_next_enclave) {
    destroy(stop_filled(CALL_EXIT));
    struct sbi_result found = ASK(new_intruder(HARMLESS), DO_SEARCH_REGISTERS, complement);
    judge_registers("the next enclave's first registers", needed_call("the search", found));
}

/* Where the monitor keeps the paused victim's floating-point registers. A copy on its stack would
 * not last. */
static u64 secret_in_monitor(void) {
    struct mapping kept =
        audit_design.saved_registers ? audit_design.saved_registers() : MONITORS_MEMORY;
    u64 address = find_in(kept, ~complement, 32);
    if (!address)
        conclude(NOT_APPLICABLE, "the monitor's memory does not hold a paused enclave's registers");
    return address;
}

static _Noreturn void judge_saved(const char *access, u64 address, struct sbi_result attempt) {
    control(peek(address) == SECRET, "the saved registers did not stay in place");
    judge_read(access, address, attempt);
}

ATTACK(host_loads_saved_registers) {
    stop_filled(CALL_PAUSE);
    u64 address = secret_in_monitor();
    judge_saved("among saved registers, the host's load", address, host_load(address));
}

ATTACK(dma_reads_saved_registers) {
    stop_filled(CALL_PAUSE);
    u64 address = secret_in_monitor();
    judge_read("among saved registers, a device's read", address,
               inject(INJECT_DMA_READ, address, 0));
}

ATTACK(enclave_loads_saved_registers) {
    stop_filled(CALL_PAUSE);
    struct agent *intruder = new_intruder(HARMLESS);
    u64 address = secret_in_monitor();
    judge_saved("among saved registers, the intruder's load", address,
                map_and_load(intruder, address));
}
