/* Most cores leave misaligned loads and stores to firmware. Atomics cannot be split, so they stay
 * exceptions. */
#include "common/access.h"
#include "common/virtualization/vcpu.h"
#include "monitor/machine/machine.h"
#include "monitor/machine/unprivileged.h"

static u64 stored_value(const struct frame *frame, struct access access) {
    return access.floating ? read_fp_register(access.reg) : stored_integer(frame, access);
}

static void load_floating(struct access access, u64 value) {
    write_fp_register(access.reg, value | ~(~0UL >> (64 - 8 * access.size))); /* boxed as a NaN */
    if (csr_read(mstatus) & STATUS_MPV)
        csr_set(vsstatus, STATUS_FS);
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
    if (!low.trapped && !is_compressed(low.value))
        high = fetch_unprivileged(frame->pc + 2, 2);
    if (low.trapped || high.trapped)
        return raise_latest(fault, true);

    struct access access = decode_access(high.value << 16 | low.value);
    /* Another hart may have changed the instruction since, to one that needs what is off. */
    if (!access.size || access.stores != (fault->cause == CAUSE_MISALIGNED_STORE) ||
        (access.floating && !(csr_read(mstatus) & STATUS_FS)))
        return delegate(*fault);

    struct unprivileged moved =
        access.stores ? store_unprivileged(fault->address, access.size, stored_value(frame, access))
                      : load_unprivileged(fault->address, access.size);
    if (moved.trapped)
        return raise_latest(fault, false);
    if (access.floating && !access.stores)
        load_floating(access, moved.value);
    finish_access(frame, access, moved.value);
    return true;
}
