#include "runtime/loading/modules.h"
#include "runtime/threads/threads.h"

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

SYSTEM_CALL(261, prlimit64, u64 id, u64 resource, u64 wanted, u64 previous) {
    struct process *process = named_process(id);
    struct limit asked;
    TRY(wanted ? copy_in(&asked, wanted, sizeof asked) : 0);
    if (!process || (u32)resource >= RESOURCES)
        return process ? -EINVAL : -ESRCH;
    struct limit *limit = &process->limits[(u32)resource], before = *limit;
    if (wanted) {
        TRY(asked.soft > asked.hard ? -EINVAL : asked.hard > before.hard ? privileged() : 0);
        *limit = asked;
    }
    if (wanted && (u32)resource == RLIMIT_CPU) {
        need(MODULE_PROCESS);
        hooks.watch_cpu_limit(process);
    }
    return copy_out_if_asked(previous, &before, sizeof before);
}

SYSTEM_CALL(163, getrlimit, u64 resource, u64 address) {
    return address ? sys_prlimit64(0, resource, 0, address) : -EFAULT;
}

SYSTEM_CALL(164, setrlimit, u64 resource, u64 address) {
    return address ? sys_prlimit64(0, resource, address, 0) : -EFAULT;
}
