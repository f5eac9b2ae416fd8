#include "host/kernel/guests/guests.h"

#include "host/kernel/guests/drivers.h"
#include "host/kernel/guests/normal.h"
#include "host/kernel/memory.h"

enum guest_kind host_guests;

/* Each is cleared as it is used, so that booting does not touch them all. */
static struct guest guests[MAX_GUESTS + 1] __attribute__((section(".bss.uncleared")));

void guests_init(u64 device_tree) {
    host_guests = monitor_call(GUESTS_KIND).value;
    if (!host_guests)
        return;
    guests[0] = (struct guest){};
    drivers_init(device_tree);
    emulated_init();
    host_guests == NORMAL_GUESTS ? normal_init() : confidential_init();
}

struct guest *guest_of(u64 id) { return &guests[id]; }

struct sbi_result guest_create(struct host_program program, bool in_user_mode) {
    return host_guests == NORMAL_GUESTS ? normal_create(program)
                                        : confidential_create(program, in_user_mode);
}

u64 guest_run(struct guest *guest, u64 thread, u64 hart, u64 until) {
    return host_guests == NORMAL_GUESTS ? normal_run(guest, thread, hart, until)
                                        : confidential_run(guest, thread, hart, until);
}

void guest_destroy(struct guest *guest) {
    if (host_guests == NORMAL_GUESTS)
        normal_destroy(guest);
    else
        monitor_call(CALL_DESTROY, guest->id);
}

long guest_receive(struct guest *guest, u64 hart, u64 frame, u64 size) {
    long error = emulate_arrival(guest, hart, frame, size);
    if (!error && host_guests == NORMAL_GUESTS)
        normal_interrupt(guest, 0);
    else if (!error)
        monitor_call(ZION_INTERRUPT, guest->id);
    return error;
}

u64 bounce_frame(struct guest *guest, u64 page) {
    if (page - GUEST_SHARED >= BOUNCE_SIZE)
        return 0;
    if (!guest->bounce)
        guest->bounce = memory_claim(MEMORY_RESERVED, MEGAPAGE_SIZE);
    if (!guest->bounce) {
        host_fail("the host has no room for the bounce buffers of guest %lu; lower enclaves",
                  guest->id);
        host_finish();
    }
    return guest->bounce + (page - GUEST_SHARED);
}
