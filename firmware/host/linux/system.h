/* Setting Linux up, on the host or in a guest. A failure ends the run. */
#pragma once

#include <limits.h>
#include <time.h>

#include "host/linux/modules.h"

#include "host/linux/launcher.h"

void write_text(const char *path, const char *text);
void seed_linux(u64 seed);
void raise_file_limit(void);
/* Gives a network interface its address. It may then carry 127.0.0.1, by which our clients and
 * servers name each other. */
void bring_up(const char *interface, const char *address);

/* In nanoseconds. Linux ticks at each multiple of its period. */
static inline u64 monotonic_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}
