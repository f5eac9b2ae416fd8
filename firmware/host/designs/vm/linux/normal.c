/* A normal guest under Linux: KVM runs it, in the launcher's memory. */
#include "host/linux/vmm/vmm.h"

#include "common/settings.h"
#include "teesim/marks.h"

u64 guest_create(struct guest *guest) {
    call(GUESTS_KIND); /* for the cycle counter; see the monitor's design.c */
    mark_phase(guest->id, PHASE_CREATE);
    call(GUESTS_LOG, guest->id, 0, HOST_BASE, 0);
    struct iovec loader = blob_part("loader");
    memcpy(add_memory(guest, GUEST_RAM, settings.memory.region), loader.iov_base, loader.iov_len);
    return GUEST_RAM;
}

int guest_run(struct vcpu *vcpu) {
    mark_domain(vcpu->guest->id);
    int result = ioctl(vcpu->file, KVM_RUN, 0);
    mark_domain(MARK_HOST);
    return result;
}

/* Only the loader calls. */
long guest_call(struct guest *guest, u64 function, const unsigned long *argument) {
    u64 place = argument[0] - GUEST_RAM, offset = argument[1], size = argument[2];
    struct iovec ram = guest->memories[0], saved = blob_part("guest");
    if (function != CALL_READ_INPUT)
        return SBI_NOT_SUPPORTED;
    if (!within(place, size, 0, ram.iov_len) || !within(offset, size, 0, saved.iov_len))
        return SBI_INVALID_PARAMETER;
    memcpy((u8 *)ram.iov_base + place, (const u8 *)saved.iov_base + offset, size);
    return SBI_OK;
}

void guest_destroy(struct guest *guest) {
    release_machine(guest);
    mark_phase(guest->id, PHASE_DONE);
}
