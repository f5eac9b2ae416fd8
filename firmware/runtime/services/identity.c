/* Who the program is and what it runs on, and the calls that have nothing to do here. */
#include "runtime/descriptors.h"
#include "runtime/modules.h"
#include "runtime/runtime.h"
#include "runtime/threads.h"

long succeed(void) { return 0; }

static long absent(void) { return -ENOSYS; }

/* There is one user, root, and one priority. */
ALSO_SERVES(succeed, 174, getuid);
ALSO_SERVES(succeed, 175, geteuid);
ALSO_SERVES(succeed, 176, getgid);
ALSO_SERVES(succeed, 177, getegid);
ALSO_SERVES(succeed, 158, getgroups);
ALSO_SERVES(succeed, 140, setpriority);
ALSO_SERVES(succeed, 120, sched_getscheduler);
ALSO_SERVES(succeed, 122, sched_setaffinity);
ALSO_SERVES(succeed, 99, set_robust_list);
ALSO_SERVES(succeed, 164, setrlimit);
/* C libraries try these as they start, and do without. */
ALSO_SERVES(absent, 258, riscv_hwprobe);
ALSO_SERVES(absent, 293, rseq);

SYSTEM_CALL(141, getpriority, void) { return 20; }
SYSTEM_CALL(172, getpid, void) { return current->process->id; }
SYSTEM_CALL(178, gettid, void) { return current->id; }

SYSTEM_CALL(96, set_tid_address, u64 address) {
    current->id_to_clear = address;
    return current->id;
}

/* Without the process module there is only one thread. */
static long end(u64 code, bool whole_process) {
    if (!hooks.end_thread)
        program_exit(code & 0xff);
    hooks.end_thread(code & 0xff, whole_process);
    return 0;
}

SYSTEM_CALL(93, exit, u64 code) { return end(code, false); }
SYSTEM_CALL(94, exit_group, u64 code) { return end(code, true); }

SYSTEM_CALL(124, sched_yield, void) {
    thread_yield();
    return 0;
}

SYSTEM_CALL(123, sched_getaffinity, u64 thread, u64 size, u64 address) {
    (void)thread;
    u64 harts = (1UL << launch.harts) - 1;
    return size < sizeof harts ? -EINVAL : copy_out(address, &harts, sizeof harts) ?: (long)sizeof harts;
}

SYSTEM_CALL(168, getcpu, u64 hart, u64 node) {
    return copy_out_if_asked(hart, &(u32){cpu->number}, 4) ?: copy_out_if_asked(node, &(u32){0}, 4);
}

SYSTEM_CALL(160, uname, u64 address) {
    static const char names[6][65] = {"Linux", "teesim", "6.1.0", "teesim", "riscv64", ""};
    return copy_out(address, names, sizeof names);
}

SYSTEM_CALL(179, sysinfo, u64 address) {
    struct {
        u64 uptime, loads[3], memory, free, other[4], processes, high[2], unit;
    } system = {.uptime = time_of(port_time(), 1).seconds,
                .memory = launch.memory_limit,
                .free = memory_left(),
                .processes = 1,
                .unit = 1};
    return copy_out(address, &system, sizeof system);
}

/* Limits can be set, but stay as they are. */
SYSTEM_CALL(163, getrlimit, u64 resource, u64 address) {
    enum { RLIMIT_STACK = 3, RLIMIT_NOFILE = 7 };
    u64 limit = (u32)resource == RLIMIT_STACK    ? STACK_SIZE
                : (u32)resource == RLIMIT_NOFILE ? MAX_DESCRIPTORS
                                                 : ~0UL;
    return copy_out_if_asked(address, (u64[]){limit, limit}, 2 * sizeof limit);
}

SYSTEM_CALL(261, prlimit64, u64 process, u64 resource, u64 wanted, u64 previous) {
    (void)process, (void)wanted;
    return sys_getrlimit(resource, previous);
}

SYSTEM_CALL(167, prctl, u64 option) {
    enum {
        SET_PDEATHSIG = 1,
        SET_DUMPABLE = 4,
        SET_NAME = 15,
        SET_TIMERSLACK = 29,
        CAP_AMBIENT = 47
    };
    switch (option) {
    case SET_PDEATHSIG:
    case SET_DUMPABLE:
    case SET_NAME:
    case SET_TIMERSLACK:
    case CAP_AMBIENT: return 0;
    default: return -EINVAL;
    }
}

SYSTEM_CALL(278, getrandom, u64 buffer, u64 size) {
    if (!space_touch(buffer, size, PROT_WRITE))
        return -EFAULT;
    fill_random((u8 *)buffer, size);
    return size;
}

SYSTEM_CALL(259, riscv_flush_icache, void) {
    fence_code_everywhere();
    return 0;
}
