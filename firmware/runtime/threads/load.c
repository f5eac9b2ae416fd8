/* The load averages. No timer samples them, since that would hide a deadlock. */
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"

#define SECONDS_A_SAMPLE 5
#define MOST_SAMPLES 2048 /* after which the past has no weight left */

struct load system_load;

void sample_load(void) {
    static const u16 decays[] = {1884, 2014, 2037}; /* of 2048: exp(-5 s / the average's span) */
    const u64 one = 1 << LOAD_BITS, period = SECONDS_A_SAMPLE * launch.timer_frequency;
    u64 passed = port_time() / period, now = system_load.runnable * one;
    for (u64 left = min(passed + 1 - (system_load.next_sample / period ?: 1), MOST_SAMPLES); left;
         left--)
        for (unsigned index = 0; index < COUNT_OF(decays); index++) {
            u64 before = system_load.averages[index], rounding = now >= before ? one - 1 : 0;
            system_load.averages[index] =
                (before * decays[index] + now * (one - decays[index]) + rounding) / one;
        }
    system_load.next_sample = (passed + 1) * period;
}
