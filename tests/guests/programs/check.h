#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define FAILS(call, error) ((call) == -1 && errno == (error))

static inline void check(int holds, const char *condition, int line) {
    if (!holds) {
        printf("line %d: %s\n", line, condition);
        exit(1);
    }
}

static inline double seconds(clockid_t clock) {
    struct timespec time;
    CHECK(clock_gettime(clock, &time) == 0);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline void sleep_for(double fraction_of_second) {
    CHECK(nanosleep(&(struct timespec){0, (long)(fraction_of_second * 1e9)}, NULL) == 0);
}
