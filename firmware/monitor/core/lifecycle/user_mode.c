#include "monitor/core/lifecycle/user_mode.h"

#include "common/layout.h"
#include "monitor/core/memory/mmio.h"
#include "monitor/core/pool.h"
#include "monitor/core/support/log.h"

u64 user_mode_init(struct enclave *enclave) {
    map_runtime(&enclave->tables, enclave->pinned.base, enclave->pinned.size);
    return sv39_satp(&enclave->tables);
}

static void unmap_frames(u64 table, unsigned shift, struct span span) {
    for (u64 *pte = (u64 *)table; pte < (u64 *)(table + PAGE_SIZE); pte++) {
        if (*pte && !(*pte & PTE_HOLDS_FRAME))
            unmap_frames(pte_target(*pte), shift - LEVEL_BITS, span);
        else if (*pte && overlap((struct span){pte_target(*pte), 1UL << shift}, span))
            *pte = 0;
    }
}

void user_mode_forget(struct enclave *enclave, struct span span) {
    const struct page_tables *tables = &enclave->tables;
    for (u64 space = 0; space < MAX_SPACES; space++)
        if (sv39_has_space(tables, space))
            unmap_frames(root_in(sv39_satp_of(tables, space)), TOP_LEVEL_SHIFT, span);
    each_thread(thread, enclave) {
        if (overlap((struct span){thread->upcall.frame, sizeof(struct frame)}, span))
            thread->upcall.frame = 0;
    }
}

static long map(struct enclave *enclave, const u64 *argument) {
    u64 page = argument[0], protection = argument[3], space = argument[4];
    struct mapping to = {argument[1], argument[2]};
    if (!is_valid_mapping(page, to, protection) || !sv39_has_space(&enclave->tables, space))
        return SBI_INVALID_PARAMETER;
    struct span frame = {to.frame, to.size};
    if (!may_use(enclave, frame) && !device_of(enclave, frame) && !in_a_buffer(enclave, frame))
        return SBI_INVALID_ADDRESS;
    return sv39_map_in(&enclave->tables, space, page, to, protection, true) ? SBI_OK : SBI_FAILED;
}

static long unmap(struct page_tables *tables, u64 page, u64 space) {
    if (!sv39_has_space(tables, space))
        return SBI_INVALID_PARAMETER;
    sv39_unmap_in(tables, space, page);
    return SBI_OK;
}

static struct sbi_result lookup(const struct page_tables *tables, u64 address, u64 space) {
    if (!sv39_has_space(tables, space))
        return only(SBI_INVALID_PARAMETER);
    return (struct sbi_result){SBI_OK, packed_mapping(sv39_lookup_in(tables, space, address))};
}

static long set_upcall(struct thread *thread, const u64 *argument) {
    struct span frame = {argument[1], sizeof(struct frame)};
    if (frame.base % 16 || !may_use(thread->enclave, frame))
        return SBI_INVALID_ADDRESS;
    thread->upcall = (struct upcall){argument[0], argument[1], argument[2]};
    return SBI_OK;
}

static long free_space(struct enclave *enclave, u64 space) {
    if (space == 0 || !sv39_has_space(&enclave->tables, space))
        return SBI_INVALID_PARAMETER;
    each_thread(thread, enclave) {
        if (thread->space == space)
            return SBI_INVALID_STATE;
    }
    sv39_free_space(&enclave->tables, space);
    return SBI_OK;
}

static long switch_space(struct thread *thread, u64 space) {
    const struct page_tables *tables = &thread->enclave->tables;
    if (!sv39_has_space(tables, space))
        return SBI_INVALID_PARAMETER;
    thread->space = space;
    context_set_satp(sv39_satp_of(tables, space));
    return SBI_OK;
}

static struct sbi_result serve(struct thread *thread, u64 function, const u64 *argument) {
    struct enclave *enclave = thread->enclave;
    switch (function) {
    case CALL_MAP: return only(map(enclave, argument));
    case CALL_UNMAP: return only(unmap(&enclave->tables, argument[0], argument[1]));
    case CALL_LOOKUP: return lookup(&enclave->tables, argument[0], argument[1]);
    case CALL_SET_UPCALL: return only(set_upcall(thread, argument));
    case CALL_NEW_SPACE: return unless_zero(sv39_new_space(&enclave->tables));
    case CALL_FREE_SPACE: return only(free_space(enclave, argument[0]));
    case CALL_SWITCH_SPACE: return only(switch_space(thread, argument[0]));
    default: return only(SBI_FAILED); /* CALL_RETURN, with no frame to load */
    }
}

struct sbi_result user_mode_call(u64 function, const u64 *argument) {
    struct hart *hart = this_hart();
    enclave_lock(hart->enclave);
    struct sbi_result result = serve(hart->thread, function, argument);
    enclave_unlock(hart->enclave);
    return result;
}

void monitor_user_trap(struct fault fault) {
    struct frame *frame = &this_hart()->frame;
    if (fault.cause == CAUSE_USER_ECALL && frame->a[7] == SBI_ENCLAVE)
        return monitor_ecall();
    if (reflect(&this_hart()->thread->upcall, frame, fault.cause, fault.address))
        return;
    log_failure("its runtime cannot take trap %lu at pc 0x%lx", fault.cause, frame->pc);
    enclave_exit(EXIT_KILLED);
}
