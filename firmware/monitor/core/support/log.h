/* Output collects in the log, in the host's RAM, so that no console slows the measurement.
 * A record is put down to the enclave that is running, or to 0. */
#pragma once

#include "common/abi.h"
#include "common/layout.h"

/* Declares a counter that appears in the result under `name`. */
#define COUNTER(variable, name)                                                                    \
    static struct counter variable __attribute__((section(".counters"), used)) = {0, name}

/* Likewise, for a path that does not take the monitor's lock: `variable[hart][index]`. The harness
 * adds the harts up. Four counters fill whole cache lines, so that harts share none. */
#define HART_COUNTERS(variable, first, second, third, fourth)                                      \
    static struct counter variable[MAX_HARTS][4]                                                   \
        __attribute__((section(".counters.harts"), used, aligned(64))) = {                         \
            [0 ... MAX_HARTS - 1] = {{0, first}, {0, second}, {0, third}, {0, fourth}}}

void log_record(unsigned kind, const void *bytes, u64 size);
void log_record_of(u64 author, unsigned kind, const void *bytes, u64 size);
void log_failure(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
void log_unsupported(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

/* Gives the log's size after that. */
u64 log_counters(void);

/* For when the host cannot be left to send the log out. */
_Noreturn void log_and_power_off(unsigned code);
