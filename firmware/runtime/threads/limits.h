/* A process's resource limits. */
#pragma once

#include "common/base.h"

enum resource {
    RLIMIT_CPU,
    RLIMIT_FSIZE,
    RLIMIT_DATA,
    RLIMIT_STACK,
    RLIMIT_CORE,
    RLIMIT_RSS,
    RLIMIT_NPROC,
    RLIMIT_NOFILE,
    RLIMIT_MEMLOCK,
    RLIMIT_AS,
    RLIMIT_LOCKS,
    RLIMIT_SIGPENDING,
    RLIMIT_MSGQUEUE,
    RLIMIT_NICE,
    RLIMIT_RTPRIO,
    RLIMIT_RTTIME,
    RESOURCES
};

#define UNLIMITED (~0UL)

struct limit {
    u64 soft, hard;
};

void limits_init(void);
u64 limit_of(enum resource resource); /* the current process's soft one */
