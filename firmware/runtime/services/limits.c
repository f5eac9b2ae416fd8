#include "runtime/modules.h"
#include "runtime/threads.h"

void limits_init(void) {
    struct limit *limits = first_process.limits;
    for (unsigned resource = 0; resource < RESOURCES; resource++)
        limits[resource] = (struct limit){UNLIMITED, UNLIMITED};
    limits[RLIMIT_STACK].soft = 8 << 20;
    limits[RLIMIT_CORE].soft = 0;
    limits[RLIMIT_NOFILE] = (struct limit){1 << 14, 1 << 20};
    limits[RLIMIT_SIGPENDING] = (struct limit){1 << 16, 1 << 16};
    limits[RLIMIT_NICE] = limits[RLIMIT_RTPRIO] = (struct limit){0, 0};
}

u64 limit_of(enum resource resource) { return current->process->limits[resource].soft; }
