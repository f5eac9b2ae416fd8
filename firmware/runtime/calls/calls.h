/* System calls. Defining one with SYSTEM_CALL puts it in its image's table, from which the build
 * learns which module to load for it. */
#pragma once

#include "runtime/calls/linux.h"

#define SYSTEM_CALLS 472 /* all numbers lie below it */

/* Gives a result, a negated errno, or what thread_block() gave. */
typedef long system_call(u64, u64, u64, u64, u64, u64);

struct service_entry {
    u64 number;
    void *serve;
};

/* For a call that `function` serves as well. */
#define ALSO_SERVES(function, number, name)                                                        \
    static const struct service_entry entry_##name                                                 \
        __attribute__((section(".calls"), used)) = {number, function}

/* Begins the definition of sys_NAME. Its parameters are the first argument registers, so each is
 * a u64 or a long. */
#define SYSTEM_CALL(number, name, ...)                                                             \
    static long sys_##name(__VA_ARGS__);                                                           \
    ALSO_SERVES(sys_##name, number, name);                                                         \
    static long sys_##name(__VA_ARGS__)

/* For what Linux grants only with a privilege or a device. Names the current call in the run's
 * result, and gives the negated error. */
long refuse(enum error error);
long privileged(void); /* refuse(EPERM), for a whole call */

/* Returns from the calling function if the value is negative, and otherwise gives it. */
#define TRY(call)                                                                                  \
    ({                                                                                             \
        long tried = (call);                                                                       \
        if (tried < 0)                                                                             \
            return tried;                                                                          \
        tried;                                                                                     \
    })
