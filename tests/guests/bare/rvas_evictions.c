/* Trials in which TWEAKS lines, each with a random tweak of its own, are loaded once.
 *
 * A set of the tweak cache replaces its oldest entry, so a trial's tweaks evict each other just as
 * they would in an empty cache. Sealing drops the lines, so only those evictions flush any. */
#include "sealing.h"

enum { TWEAKS = 12, TRIALS = 2000 };

static u64 sessions[TWEAKS];

static void load_all(void) {
    for (u64 line = 0; line < TWEAKS; line++) {
        csr_write(RVAS_MACHINE_RANGE + RVAS_SID0, sessions[line]);
        OVERRIDDEN(MACHINE, AS_ENCLAVE, 0, "ld t1, (%[to])", FRAMES + line * LINE, 0, 0);
    }
}

void test(void) {
    for (u64 trial = 0; trial < TRIALS; trial++) {
        for (u64 line = 0; line < TWEAKS; line++) {
            sessions[line] = random_below(1UL << 32);
            csr_write(RVAS_MACHINE_RANGE + RVAS_SID0, sessions[line]);
            seal(MACHINE, AS_ENCLAVE, FRAMES + line * LINE, sessions, 8);
        }
        load_all();
    }
}
