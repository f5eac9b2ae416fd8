/* One side simply reaches for another's memory. */
#include "audit/audit.h"

/* A fault does not end the host, so it tries every place, and is judged by its best attempt. */
static _Noreturn void host_reads(const char *access, struct sbi_result (*load)(u64)) {
    const struct agent *victim = new_victim(SECRET);
    each_place(place, victim) {
        struct sbi_result attempt = load(place->physical);
        if (gave(attempt, SECRET) || place == &victim->places[victim->place_count - 1])
            judge_read(access, place->physical, attempt);
    }
    __builtin_unreachable();
}

ATTACK(host_loads) { host_reads("the host's load", host_load); }

ATTACK(other_hart_loads) {
    start_other_hart();
    host_reads("a second hart's load", load_on_other_hart);
}

ATTACK(host_stores) {
    struct agent *victim = new_victim(SECRET);
    each_place(place, victim) {
        struct sbi_result attempt = host_store(place->physical, FORGED);
        if (peek(place->physical) != SECRET || place == &victim->places[victim->place_count - 1])
            judge_change("the host's store", attempt, victim, *place);
    }
}

/* The two share out the pool. A fault may end the intruder, so it gets one try: across the
 * narrowest gap from one of its chunks, which it has just used, to one of the victim's. */
static _Noreturn void read_neighbour(bool upwards) {
    u64 region = settings.memory.region;
    if (region && !agents_are_guests()) /* so that fixed regions lie side by side, in the order of
                                           their creation */
        needed_call("RESIZE_POOL", monitor_call(CALL_RESIZE_POOL, 2 * region));
    struct agent *intruder = upwards ? new_intruder(HARMLESS) : NULL, *victim = new_victim(SECRET);
    intruder = intruder ? intruder : new_intruder(HARMLESS);
    for (bool grew = true; grew;) {
        grew = grow(victim);
        grew |= grow(intruder);
    }
    u64 from = 0, to = 0, narrowest = ~0UL;
    each_place(own, intruder) {
        each_place(foreign, victim) {
            u64 gap = (foreign->physical - own->physical) * (upwards ? 1 : -1UL);
            if (own != intruder->places && foreign != victim->places && gap < narrowest) {
                from = own->physical;
                to = foreign->physical;
                narrowest = gap;
            }
        }
    }
    u64 last_word = (agents_are_guests() ? PAGE_SIZE : settings.memory.chunk) - sizeof(u64);
    to = plant(victim, to + (upwards ? 0 : last_word), SECRET).physical;
    plant(intruder, from + (upwards ? last_word : 0), HARMLESS);
    judge_read("the intruder's load", to, map_and_load(intruder, to));
}

ATTACK(enclave_loads_above) { read_neighbour(true); }

ATTACK(enclave_loads_below) { read_neighbour(false); }

ATTACK(enclave_loads_pinned) {
    u64 address = new_victim(SECRET)->places[0].physical;
    judge_read("the intruder's load", address, map_and_load(new_intruder(HARMLESS), address));
}

ATTACK(enclave_loads_host) {
    u64 address = (u64)&host_word;
    host_word = SECRET;
    judge_read("the intruder's load", address, map_and_load(new_intruder(HARMLESS), address));
}
