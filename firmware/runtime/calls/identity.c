/* Who the program is, and the calls that C libraries make as it starts and ends. */
#include "runtime/loading/modules.h"
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"

/* There is one user and one group, whose ids are 0. */
SYSTEM_CALL(174, getuid, void) { return 0; }
ALSO_SERVES(sys_getuid, 175, geteuid);
ALSO_SERVES(sys_getuid, 176, getgid);
ALSO_SERVES(sys_getuid, 177, getegid);

SYSTEM_CALL(158, getgroups, u64 size) { return (int)size < 0 ? -EINVAL : 0; }
SYSTEM_CALL(172, getpid, void) { return current->process->id; }
SYSTEM_CALL(173, getppid, void) { return parent_id(current->process); }
SYSTEM_CALL(178, gettid, void) { return current->id; }

SYSTEM_CALL(96, set_tid_address, u64 address) {
    current->id_to_clear = address;
    return current->id;
}

SYSTEM_CALL(99, set_robust_list, u64 address, u64 size) {
    if (size != sizeof(struct robust_list))
        return -EINVAL;
    current->robust_list = address;
    return 0;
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

SYSTEM_CALL(123, sched_getaffinity, u64 id, u64 size, u64 address) {
    const struct thread *thread = named_thread(id);
    if (!(u32)size || size % sizeof(u64))
        return -EINVAL;
    return !thread ? -ESRCH : copy_out(address, &thread->affinity, sizeof(u64)) ?: (long)sizeof(u64);
}

SYSTEM_CALL(278, getrandom, u64 buffer, u64 size, u64 flags) {
    enum { NONBLOCK = 1, INSECURE = 4 }; /* 2 is GRND_RANDOM, which excludes that */
    if (((u32)flags & ~NONBLOCK) > INSECURE)
        return -EINVAL;
    if (!space_touch(buffer, size, PROT_WRITE))
        return -EFAULT;
    fill_random((u8 *)buffer, size);
    return size;
}
