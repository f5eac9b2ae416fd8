/* For whatever supervises a runtime in user mode: the monitor for an enclave, and the host for
 * one of its processes. Whose memory is whose is left to them. */
#pragma once

#include "common/abi.h"
#include "common/paging/sv39.h"
#include "common/riscv.h"

/* As given to CALL_SET_UPCALL. */
struct upcall {
    u64 pc, frame, frame_virtual;
};

/* Answers to a call: with no value, and with one that is 0 for a failure. */
static inline struct sbi_result only(long error) { return (struct sbi_result){error, 0}; }
static inline struct sbi_result unless_zero(u64 value) {
    return (struct sbi_result){value ? SBI_OK : SBI_FAILED, value};
}

/* Maps the runtime at the start of a pinned region, and keeps the rest for page tables. */
static inline void map_runtime(struct page_tables *tables, u64 pinned_base, u64 pinned_size) {
    sv39_init(tables, pinned_base + RUNTIME_SIZE, pinned_base + pinned_size);
    for (u64 offset = 0; offset < RUNTIME_SIZE; offset += PAGE_SIZE)
        sv39_map(tables, RUNTIME_BASE + offset, (struct mapping){pinned_base + offset, PAGE_SIZE},
                 PROT_ALL, true);
}

static inline bool is_valid_mapping(u64 page, struct mapping to, u64 protection) {
    return (to.size == PAGE_SIZE || to.size == MEGAPAGE_SIZE) && (page | to.frame) % to.size == 0 &&
           protection <= PROT_ALL;
}

/* What CALL_LOOKUP gives. */
static inline u64 packed_mapping(struct mapping found) {
    return found.frame + __builtin_ctzl(found.size);
}

/* What CALL_BUFFER gives. */
static inline struct sbi_result packed_buffer(u64 base, u64 size) {
    return (struct sbi_result){SBI_OK, size ? packed_mapping((struct mapping){base, size}) : 0};
}

/* Stores the registers in the runtime's frame, and continues at its upcall with (frame, cause,
 * address) as arguments and the stack just below the frame. Fails if there is no upcall, or if
 * that is what trapped. */
static inline bool reflect(const struct upcall *upcall, struct frame *frame, u64 cause,
                           u64 address) {
    if (!upcall->frame || frame->pc == upcall->pc)
        return false;
    *(struct frame *)upcall->frame = *frame;
    frame->pc = upcall->pc;
    frame->sp = frame->a[0] = upcall->frame_virtual;
    frame->a[1] = cause;
    frame->a[2] = address;
    return true;
}
