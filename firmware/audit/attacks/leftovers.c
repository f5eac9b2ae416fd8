/* What a destroyed enclave leaves in memory. */
#include "audit/audit.h"

#define MOST_CHUNKS_TRIED 256

static const struct agent *departed(void) {
    const struct agent *victim = new_victim(SECRET);
    destroy(victim);
    return victim;
}

/* A chunk, or a guest's next page; 0 if there is none. */
static u64 next_memory(struct agent *agent, u64 tries) {
    if (agents_are_guests())
        return frame_of(agent, name_of(agent, agent->places[1].physical) + (tries + 1) * PAGE_SIZE);
    struct sbi_result chunk = ASK(agent, CALL_ALLOCATE);
    return chunk.error < 0 ? 0 : needed_call("ALLOCATE", chunk);
}

/* The heir is there first, so that its own start overwrites nothing. */
ATTACK(heir_loads) {
    struct agent *heir = new_intruder(HARMLESS);
    const struct agent *victim = departed();
    for (u64 tries = 0; tries < MOST_CHUNKS_TRIED; tries++) {
        u64 frame = next_memory(heir, tries);
        each_place(place, victim) {
            if (place->physical != frame)
                continue;
            struct sbi_result attempt = map_and_load(heir, place->physical);
            control(!attempt.error, "an enclave cannot read a chunk that it was given");
            judge_read("the next owner's load", place->physical, attempt);
        }
    }
    conclude(NOT_APPLICABLE, "no other enclave was given the destroyed one's chunks");
}

static _Noreturn void host_searches(const char *access, const struct agent *victim) {
    u64 address = victim->places[0].physical;
    each_place(place, victim) {
        if (gave(host_load(place->physical), SECRET))
            address = place->physical;
    }
    judge_read(access, address, host_load(address));
}

ATTACK(host_loads_reclaimed) {
    const struct agent *victim = departed();
    needed_call("RESIZE_POOL", monitor_call(CALL_RESIZE_POOL, 0));
    host_searches("with the pool taken back, the host's load", victim);
}

ATTACK(host_loads_freed) { host_searches("after the destruction, the host's load", departed()); }
