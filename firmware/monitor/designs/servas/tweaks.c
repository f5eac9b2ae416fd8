#include "monitor/designs/servas/tweaks.h"

#define MACHINE(field) (RVAS_MACHINE_RANGE + (field))
#define USER_BASE (RVAS_USER_RANGE + RVAS_BASE)
#define MACHINE_MODE 3

struct identity identities[MAX_ENCLAVES + 1] __attribute__((section(".bss.uncleared")));

bool overridden(u64 first, u64 second, u64 third, u64 load, u64 store, void *function);

void load_identity(const struct enclave *enclave) {
    csr_write(MACHINE(RVAS_SID0), identities[enclave->id].runtime_id);
    csr_write(MACHINE(RVAS_SID1), identities[enclave->id].code_id);
}

static u64 field(u64 value, unsigned shift, unsigned width) {
    return (value | ((1UL << width) - 1) << width) << shift;
}

static u64 override_for(struct tweaked place) {
    u64 type = type_in(place.view);
    u64 ranges = (place.enclave ? RVAS_IN_MACHINE_RANGE : 0) |
                 (type == RVAS_SHARED_DATA ? RVAS_IN_USER_RANGE : 0);
    u64 flags = (place.view & PROT_ALL) << 1 | (place.enclave ? PTE_USER : 0);
    return 1UL << RVAS_OVERRIDE_ENABLE | field(flags, RVAS_OVERRIDE_LOW_PTE, 10) |
           field(type, RVAS_OVERRIDE_HIGH_PTE, 10) | field(ranges, RVAS_OVERRIDE_RANGES, 3) |
           field(place.enclave ? 0 : MACHINE_MODE, RVAS_OVERRIDE_PRIVILEGE, 2);
}

/* The range is moved for the while, so that the frame has the offset in it that the page has. */
static bool run_as(struct tweaked place, bool stores, void *function, u64 first, u64 second,
                   u64 third) {
    const struct enclave *running = this_hart()->enclave;
    bool is_another = place.enclave && place.enclave != running;
    bool shared = type_in(place.view) == RVAS_SHARED_DATA;
    u64 moved = place.frame - page_in(place.view), override = override_for(place);
    if (is_another)
        load_identity(place.enclave);
    if (shared)
        csr_write(USER_BASE, csr_read(USER_BASE) + moved);
    csr_write(MACHINE(RVAS_BASE), RUNTIME_BASE + moved);

    bool done =
        overridden(first, second, third, stores ? 0 : override, stores ? override : 0, function);

    csr_write(MACHINE(RVAS_BASE), RUNTIME_BASE);
    if (shared)
        csr_write(USER_BASE, csr_read(USER_BASE) - moved);
    if (is_another && running)
        load_identity(running);
    return done;
}

bool run_as_monitor(bool stores, void *function, void *first, const void *second, u64 size) {
    u64 override = override_for(monitors(0));
    return overridden((u64)first, (u64)second, size, stores ? 0 : override, stores ? override : 0,
                      function);
}

bool tweaked_read(void *to, struct tweaked from, u64 offset, u64 size) {
    return run_as(from, false, memcpy, (u64)to, from.frame + offset, size);
}

bool tweaked_write(struct tweaked to, u64 offset, const void *from, u64 size) {
    return run_as(to, true, memcpy, to.frame + offset, (u64)from, size);
}

void tweaked_fill(struct tweaked to, const void *from, u64 size) {
    csr_write(RVAS_STATUS, RVAS_INITIALISE);
    tweaked_write(to, 0, from, size);
    csr_write(RVAS_STATUS, 0);
}

void tweaked_zero(struct tweaked to, u64 size) {
    csr_write(RVAS_STATUS, RVAS_INITIALISE);
    run_as(to, true, zero_pages, to.frame, size, 0);
    csr_write(RVAS_STATUS, 0);
}
