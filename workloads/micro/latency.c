// Load latency against buffer size, by two published methods.
//
// chase:  dependent loads that visit the buffer's words in bit-reversed order; cycles a load.
// random: one random byte at a time; cycles a load beyond the same loop's on one byte.
// chains: 2, 4 and 8 chases at once in 64 KiB; cycles a step of all.
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS
#include "timing.h"

enum { PAGE = 4096, SMALLEST = 32 << 10, LARGEST = 64 << 20, MOST_CHASED = 1 << 20 };

// Pages get their frames when first touched, so this scatters them as a long-running Linux does.
// Runs of four stay together: the boards' first-level caches show no conflicts from placement.
static void touch_in_random_order(char *buffer) {
    enum { RUN = 4 * PAGE, RUNS = LARGEST / RUN };
    static uint16_t order[RUNS];
    uint64_t state = 1;
    for (size_t run = 0; run < RUNS; run++) {
        size_t other = next_random(&state) % (run + 1);
        order[run] = order[other];
        order[other] = run;
    }
    for (size_t offset = 0; offset < LARGEST; offset += PAGE)
        *(volatile char *)&buffer[(size_t)order[offset / RUN] * RUN + offset % RUN] = 0;
}

static void report_size(const char *method, size_t size, double value) {
    char name[32];
    snprintf(name, sizeof name, "%s_%zu", method, size >> 10);
    report(name, "cycles", value);
}

static size_t next_reversed(size_t index, size_t words) {
    size_t bit = words / 2;
    for (; index & bit; bit /= 2)
        index ^= bit;
    return index | bit;
}

// Gives how many words it linked.
static size_t link_words(void **words, size_t size) {
    size_t count = size / sizeof *words, steps = count < MOST_CHASED ? count : MOST_CHASED;
    for (size_t step = 1, index = 0; step <= steps; step++) {
        size_t next = step == steps ? 0 : next_reversed(index, count);
        words[index] = (void *)&words[next];
        index = next;
    }
    return steps;
}

static inline __attribute__((always_inline)) double chase(void **words, size_t steps, int chains) {
    void *volatile *at[8];
    for (size_t chain = 0; chain < (size_t)chains; chain++)
        at[chain] = &words[64 * chain];
    uint64_t start = cycles();
#pragma clang loop unroll_count(16)
    for (size_t step = 0; step < steps; step++)
        for (int chain = 0; chain < chains; chain++)
            at[chain] = (void *volatile *)*at[chain];
    return (double)(cycles() - start) / (double)steps;
}

static void measure_chases(void **words, size_t loads) {
    for (size_t size = SMALLEST; size <= LARGEST; size *= 2) {
        size_t steps = link_words(words, size);
        chase(words, steps < loads ? steps : loads, 1);
        report_size("chase", size, chase(words, loads, 1));
        if (size == 64 << 10) {
            report("chains_2", "cycles", chase(words, loads, 2));
            report("chains_4", "cycles", chase(words, loads, 4));
            report("chains_8", "cycles", chase(words, loads, 8));
        }
    }
}

// The buffer holds zeroes, which make each address wait for the load before it.
static double read_at_random(const volatile uint8_t *buffer, size_t size, size_t loads) {
    static uint64_t next_state = 1;
    uint64_t state = next_state, start = cycles();
    for (size_t load = 0; load < loads; load++) {
        uint64_t offset = next_random(&state) & (size - 1);
        state |= buffer[offset];
    }
    next_state = state;
    return (double)(cycles() - start) / (double)loads;
}

// The published method takes the best of long runs, and a cache that evicts at random takes long
// to fill with a buffer of its own size.
static double once_settled(const uint8_t *buffer, size_t size, size_t loads) {
    double before, now = read_at_random(buffer, size, loads);
    do {
        before = now;
        now = read_at_random(buffer, size, loads);
    } while (now < 0.998 * before);
    return now;
}

static void measure_random_reads(const uint8_t *buffer, size_t loads) {
    volatile size_t one_byte = 1; // so that the compiler keeps the same loop
    double hit = read_at_random(buffer, one_byte, loads);
    for (size_t size = SMALLEST; size <= LARGEST; size *= 2)
        report_size("random", size, once_settled(buffer, size, loads) - hit);
}

int main(int argc, char **argv) {
    size_t loads = only_argument(argc, argv, "latency LOADS");
    void *buffer = map_zeroes(LARGEST);
    touch_in_random_order(buffer);
    measure_random_reads(buffer, loads);
    measure_chases((void **)buffer, loads);
    printf("latency: %zu loads at each size\n", loads);
    return 0;
}
