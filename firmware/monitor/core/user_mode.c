#include "monitor/core/user_mode.h"

#include "common/layout.h"
#include "monitor/core/log.h"
#include "monitor/core/pool.h"

void user_mode_init(struct enclave *enclave) {
    struct span pinned = enclave->pinned;
    enclave->user_mode = true;
    sv39_init(&enclave->tables, pinned.base + RUNTIME_SIZE, pinned.base + pinned.size);
    for (u64 offset = 0; offset < RUNTIME_SIZE; offset += PAGE_SIZE)
        sv39_map(&enclave->tables, RUNTIME_BASE + offset,
                 (struct mapping){pinned.base + offset, PAGE_SIZE}, PROT_ALL, true);
    context_init(&enclave->context, DOMAIN_USER, RUNTIME_BASE, sv39_satp(&enclave->tables));
}

bool enclave_may_use(const struct enclave *enclave, struct span span) {
    const struct page_tables *tables = &enclave->tables;
    return pool_owns(enclave, span) &&
           (span.base + span.size <= tables->root || span.base >= tables->end);
}

long user_mode_map(struct enclave *enclave, const u64 *argument) {
    u64 page = argument[0], protection = argument[3];
    struct mapping to = {argument[1], argument[2]};
    if ((to.size != PAGE_SIZE && to.size != MEGAPAGE_SIZE) || (page | to.frame) % to.size ||
        protection > PROT_ALL)
        return SBI_INVALID_PARAMETER;
    if (!enclave_may_use(enclave, (struct span){to.frame, to.size}))
        return SBI_INVALID_ADDRESS;
    return sv39_map(&enclave->tables, page, to, protection, true) ? SBI_OK : SBI_FAILED;
}

u64 user_mode_lookup(const struct enclave *enclave, u64 address) {
    struct mapping found = sv39_lookup(&enclave->tables, address);
    return found.frame + __builtin_ctzl(found.size);
}

long user_mode_set_upcall(struct enclave *enclave, const u64 *argument) {
    if (argument[1] % 16 ||
        !enclave_may_use(enclave, (struct span){argument[1], sizeof(struct frame)}))
        return SBI_INVALID_ADDRESS;
    enclave->upcall.pc = argument[0];
    enclave->upcall.frame = argument[1];
    enclave->upcall.frame_virtual = argument[2];
    return SBI_OK;
}

void monitor_user_trap(struct fault fault) {
    struct frame *frame = &this_hart()->frame;
    struct enclave *enclave = this_hart()->enclave;
    if (fault.cause == CAUSE_USER_ECALL && frame->a[7] == SBI_ENCLAVE)
        return monitor_ecall();
    if (!enclave->upcall.frame || frame->pc == enclave->upcall.pc) {
        log_failure("its runtime cannot take trap %lu at pc 0x%lx", fault.cause, frame->pc);
        return enclave_exit(EXIT_KILLED);
    }
    *(struct frame *)enclave->upcall.frame = *frame;
    frame->pc = enclave->upcall.pc;
    frame->sp = frame->a[0] = enclave->upcall.frame_virtual;
    frame->a[1] = fault.cause;
    frame->a[2] = fault.address;
}
