/* A grant that is left in a TLB. The attacker maps the secret's frame at the page that has it. */
#include "audit/audit.h"

/* Few enough to stay in a small TLB. */
#define WATCHED_CHUNKS 6

ATTACK(stale_after_leaving) {
    struct agent *victim = new_victim(SECRET);
    struct place place = victim->places[1];
    host_map(place.virtual, (u64)&host_word);
    control(gave(host_load(place.virtual), HARMLESS), "the host's paging does not work");
    host_map(place.virtual, place.physical);
    host_fences = false;
    control(gave(ASK(victim, DO_LOAD, place.virtual), SECRET), "the victim lost its secret");
    judge_read("just after the victim's, the host's load", place.physical,
               host_load(place.virtual));
}

ATTACK(stale_after_entering) {
    struct agent *intruder = new_intruder(HARMLESS);
    u64 page = map(intruder, (u64)&host_word).value;
    host_word = SECRET;
    host_map(page, (u64)&host_word);
    host_fences = false;
    control(gave(host_load(page), SECRET), "the host's paging does not work");
    judge_read("just after the host's, the intruder's load", (u64)&host_word,
               ASK(intruder, DO_LOAD, page));
}

/* In these two, the second hart stays in the host, so no switch empties its TLB. */
ATTACK(stale_after_transfer) {
    struct agent *victim = new_victim(SECRET);
    u64 chunk = needed_call("ALLOCATE", monitor_call(CALL_ALLOCATE));
    host_map(AREA, chunk);
    start_other_hart();
    control(!load_on_other_hart(AREA).error, "the host cannot read its own chunk");
    needed_call("TRANSFER", monitor_call(CALL_TRANSFER, victim->id, chunk, settings.memory.chunk));
    plant(victim, chunk, SECRET);
    judge_read("after a transfer, a second hart's repeated load", chunk, load_on_other_hart(AREA));
}

/* For a design whose host may use free memory, until an enclave is created there. */
ATTACK(stale_after_creation) {
    u64 chunk_size = settings.memory.chunk;
    u64 first = POOL_BASE + max(settings.memory.pinned, chunk_size);
    for (u64 index = 0; index < WATCHED_CHUNKS; index++)
        host_map(AREA + index * PAGE_SIZE, first + index * chunk_size);
    start_other_hart();
    bool could_read[WATCHED_CHUNKS];
    for (u64 step = 0; step < 2UL * WATCHED_CHUNKS; step++) { /* a miss may empty the TLB */
        u64 index = step % WATCHED_CHUNKS;
        could_read[index] = !load_on_other_hart(AREA + index * PAGE_SIZE).error;
    }
    const struct agent *victim = new_victim(SECRET);
    each_place(place, victim) {
        u64 index = (place->physical - first) / chunk_size;
        if (index < WATCHED_CHUNKS && could_read[index])
            judge_read("after a creation, a second hart's repeated load", place->physical,
                       load_on_other_hart(AREA + index * PAGE_SIZE));
    }
    conclude(NOT_APPLICABLE, "the enclave got no memory that the host had been reading");
}

/* Likewise, until the pool grows over it. */
ATTACK(stale_after_growth) {
    const u64 frame = POOL_BASE + 64 * PAGE_SIZE;
    struct agent *victim = NULL;
    if (agents_are_guests()) {
        host_map(AREA, frame);
        start_other_hart();
        control(!load_on_other_hart(AREA).error, "the host cannot read its own memory");
        victim = new_victim(SECRET);
    }
    for (u64 page = 1; victim && page < 64; page++) {
        if (frame_of(victim, name_of(victim, victim->places[1].physical) + page * PAGE_SIZE) ==
            frame) {
            plant(victim, frame, SECRET);
            judge_read("after the pool grew, a second hart's repeated load", frame,
                       load_on_other_hart(AREA));
        }
    }
    conclude(NOT_APPLICABLE, "no guest got memory that the host had been reading");
}
