// What the drivers of real programs share: arguments, the clock, metrics and seeded text.
// Include it first.
#pragma once

#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <stdbool.h>
#include <string.h>
#include <time.h>

#include "../micro/timing.h"

#define MIB 1048576.0

static inline size_t number(const char *text, const char *usage) {
    char *end;
    size_t value = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end)
        exit_with_usage(usage);
    return value;
}

static inline double seconds(void) {
    struct timespec now;
    require(clock_gettime(CLOCK_MONOTONIC, &now) == 0, "there is no clock");
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline void metric(const char *name, double value) {
    fprintf(stderr, "metric %s %.*f\n", name, value < 1000 ? 6 : 2, value);
}

// `rate` names the metric for `count` a second.
static inline void report_work(double elapsed, const char *rate, double count) {
    require(elapsed > 0, "the work was too short to time");
    metric("work_seconds", elapsed);
    metric(rate, count / elapsed);
}

static inline int by_value(const void *one, const void *other) {
    double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

// Percentiles are by nearest rank.
static inline void report_latencies(double *latencies, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += latencies[i];
    qsort(latencies, count, sizeof *latencies, by_value);
    metric("latency_mean_us", 1e6 * total / (double)count);
    metric("latency_p50_us", 1e6 * latencies[(count * 50 - 1) / 100]);
    metric("latency_p95_us", 1e6 * latencies[(count * 95 - 1) / 100]);
    metric("latency_p99_us", 1e6 * latencies[(count * 99 - 1) / 100]);
}

static inline size_t random_below(uint64_t *state, size_t limit) {
    return next_random(state) * limit >> 32;
}

// Made-up words, a few of them common, so that it compresses about as prose does.
static inline char *seeded_text(size_t bytes, uint64_t seed) {
    enum { WORDS = 4096, LONGEST = 10 };
    static char words[WORDS][LONGEST + 1];
    for (size_t i = 0; i < WORDS; i++) {
        size_t length = 2 + random_below(&seed, LONGEST - 1);
        for (size_t j = 0; j < length; j++)
            words[i][j] = (char)('a' + random_below(&seed, 26));
        words[i][length] = '\0';
    }
    char *text = allocate(bytes + LONGEST + 1);
    for (char *end = text; end < text + bytes; *end++ = ' ') {
        size_t commonest = WORDS >> random_below(&seed, 10);
        for (const char *letter = words[random_below(&seed, commonest)]; *letter; letter++)
            *end++ = *letter;
    }
    return text;
}
