#include "monitor/designs/servas/tweaks.h"

#define MACHINE(field) (RVAS_MACHINE_RANGE + (field))
#define USER_BASE (RVAS_USER_RANGE + RVAS_BASE)
#define MACHINE_MODE 3

bool overridden(u64 first, u64 second, u64 third, u64 load, u64 store, void *function);

void load_identity(const struct enclave *enclave) {
    csr_write(MACHINE(RVAS_BASE), instance_of(enclave)->range.base);
    csr_write(MACHINE(RVAS_SID0), instance_of(enclave)->runtime_id);
    csr_write(MACHINE(RVAS_SID1), instance_of(enclave)->code_id);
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

bool reach_metadata(bool wanted) {
    bool reached = csr_read(RVAS_LOAD_OVERRIDE);
    if (wanted != reached) {
        u64 override = wanted ? override_for(as_metadata(0)) : 0;
        csr_write(RVAS_LOAD_OVERRIDE, override);
        csr_write(RVAS_STORE_OVERRIDE, override);
    }
    return reached;
}

static void move_range(struct tweaked place, u64 distance) {
    if (place.enclave)
        csr_write(MACHINE(RVAS_BASE), csr_read(MACHINE(RVAS_BASE)) + distance);
    if (type_in(place.view) == RVAS_SHARED_DATA)
        csr_write(USER_BASE, csr_read(USER_BASE) + distance);
}

/* The range is moved for the while, so that the frame has the offset in it that the page has. */
static bool run_as(struct tweaked place, bool stores, void *function, u64 first, u64 second,
                   u64 third) {
    const struct enclave *running = this_hart()->enclave;
    bool is_another = place.enclave && place.enclave != running;
    u64 moved = place.frame - page_in(place.view), override = override_for(place);
    if (is_another)
        load_identity(place.enclave);
    move_range(place, moved);

    bool done =
        overridden(first, second, third, stores ? 0 : override, stores ? override : 0, function);

    move_range(place, -moved);
    if (is_another && running)
        load_identity(running);
    return done;
}

bool run_on_normal(void *function, u64 first, u64 second, u64 third) {
    return overridden(first, second, third, 0, 0, function);
}

bool opens(struct tweaked place) {
    u64 word;
    return tweaked_read(&word, place, 0, sizeof word);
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
