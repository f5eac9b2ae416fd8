/* Most cores leave misaligned loads and stores to firmware. Atomics cannot be split, so they stay
 * exceptions. */
#include "common/vcpu.h"
#include "monitor/machine/machine.h"
#include "monitor/machine/unprivileged.h"

struct access {
    u8 size; /* 0 if the instruction is no load or store */
    u8 reg;
    bool stores, floating, zero_extends;
};

static struct access decode(u32 bits) {
    enum { LOAD = 0x03, FLOATING = 0x04, STORE = 0x20 };
    bool stores = bits & STORE;
    if ((bits & 0x7f & ~(FLOATING | STORE)) != LOAD)
        return (struct access){0};
    return (struct access){1 << (bits >> 12 & 3), bits >> (stores ? 20 : 7) & 31, stores,
                           bits & FLOATING, bits >> 14 & 1};
}

/* Quadrant 0 names one of eight registers, and quadrant 2, whose base is sp, any. */
static struct access decode_compressed(u16 bits) {
    enum { OTHER, FP_DOUBLE, WORD, DOUBLE } kind = bits >> 13 & 3;
    bool stores = bits >> 15;
    if (kind == OTHER || bits & 1)
        return (struct access){0};
    u8 reg = bits & 2 ? bits >> (stores ? 2 : 7) & 31 : 8 + (bits >> 2 & 7);
    return (struct access){kind == WORD ? 4 : 8, reg, stores, kind == FP_DOUBLE, false};
}

static u64 stored_value(struct access access, const u64 *registers) {
    return access.floating ? read_fp_register(access.reg) : access.reg ? registers[access.reg] : 0;
}

static void finish_load(struct access access, u64 *registers, u64 value) {
    unsigned unused = 64 - 8 * access.size;
    if (access.floating) {
        write_fp_register(access.reg, value | ~(~0UL >> unused)); /* boxed as a NaN */
        if (csr_read(mstatus) & STATUS_MPV)
            csr_set(vsstatus, STATUS_FS);
    } else if (access.reg) {
        registers[access.reg] =
            access.zero_extends ? value : (u64)((long)(value << unused) >> unused);
    }
}

/* The instruction runs again once that has been served. A store may have written some bytes. */
static bool raise_latest(struct fault *fault, bool of_fetch) {
    *fault = (struct fault){csr_read(mcause), csr_read(mtval)};
    if (of_fetch && fault->cause != CAUSE_AUTHENTICATION)
        fault->cause = fault->cause == CAUSE_LOAD_ACCESS       ? CAUSE_FETCH_ACCESS
                       : fault->cause == CAUSE_LOAD_PAGE_FAULT ? CAUSE_FETCH_PAGE_FAULT
                                                               : CAUSE_GUEST_FETCH_FAULT;
    return delegate(*fault);
}

/* Out of line, or every trap would save the registers that this needs. */
[[gnu::noinline]] bool serve_misaligned(struct fault *fault) {
    struct frame *frame = &this_hart()->frame;
    struct unprivileged low = fetch_unprivileged(frame->pc, 2), high = {0};
    bool compressed = low.value % 4 != 3;
    if (!low.trapped && !compressed)
        high = fetch_unprivileged(frame->pc + 2, 2);
    if (low.trapped || high.trapped)
        return raise_latest(fault, true);

    struct access access =
        compressed ? decode_compressed(low.value) : decode(high.value << 16 | low.value);
    /* Another hart may have changed the instruction since, to one that needs what is off. */
    if (!access.size || access.stores != (fault->cause == CAUSE_MISALIGNED_STORE) ||
        (access.floating && !(csr_read(mstatus) & STATUS_FS)))
        return delegate(*fault);

    struct unprivileged moved =
        access.stores
            ? store_unprivileged(fault->address, access.size, stored_value(access, (u64 *)frame))
            : load_unprivileged(fault->address, access.size);
    if (moved.trapped)
        return raise_latest(fault, false);
    if (!access.stores)
        finish_load(access, (u64 *)frame, moved.value);
    frame->pc += compressed ? 2 : 4;
    return true;
}
