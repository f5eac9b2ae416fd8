/* Priorities, policies and affinity, as a process without privileges has them. */
#include "runtime/modules/process/family.h"

#define MOST_NICE 19
#define IDLE_STRIDE (USUAL_STRIDE * 1024 / 3)

enum policy { SCHED_OTHER, SCHED_FIFO, SCHED_RR, SCHED_BATCH, SCHED_IDLE = 5, SCHED_DEADLINE };
#define SCHED_RESET_ON_FORK 0x40000000

/* As under Linux, each step of niceness takes away a fifth of a thread's weight. */
static void weigh(struct thread *thread) {
    thread->stride = USUAL_STRIDE;
    for (unsigned step = 0; step < thread->nice; step++)
        thread->stride += thread->stride / 4;
    if (thread->policy == SCHED_IDLE)
        thread->stride = IDLE_STRIDE;
}

void inherit_scheduling(struct thread *child) {
    child->affinity = current->affinity;
    child->nice = current->nice;
    child->policy = current->policy;
    child->io_priority = current->io_priority;
    child->memory_policy = current->memory_policy;
    child->timer_slack = current->timer_slack;
    weigh(child);
}

enum scope { ONE_THREAD, GROUP, USER };

/* Gives the greatest of what `act` gave, or the first error. */
static long for_threads(enum scope scope, u32 who, long (*act)(struct thread *, int), int value) {
    if (scope > USER)
        return -EINVAL;
    if (scope == ONE_THREAD)
        return named_thread(who) ? act(named_thread(who), value) : -ESRCH;
    long result = -ESRCH;
    each_member(struct thread, thread, &threads, by_id) {
        if (scope == USER ? !who : thread->process->group == (who ?: current->process->group)) {
            long each = TRY(act(thread, value));
            result = each > result ? each : result;
        }
    }
    return result;
}

static long set_nice(struct thread *thread, int nice) {
    if (nice < thread->nice)
        return refuse(EACCES);
    thread->nice = min(nice, MOST_NICE);
    weigh(thread);
    return 0;
}

static long priority_of(struct thread *thread, int) { return MOST_NICE + 1 - thread->nice; }

SYSTEM_CALL(140, setpriority, u64 scope, u64 who, u64 nice) {
    return for_threads((u32)scope, who, set_nice, nice);
}
SYSTEM_CALL(141, getpriority, u64 scope, u64 who) {
    return for_threads((u32)scope, who, priority_of, 0);
}

/* No device here has a queue to order by it. */
static long set_io_priority(struct thread *thread, int priority) {
    thread->io_priority = priority;
    return 0;
}

static long io_priority_of(struct thread *thread, int) { return thread->io_priority; }

SYSTEM_CALL(30, ioprio_set, u64 scope, u64 who, u64 priority) {
    enum { NONE, REAL_TIME, BEST_EFFORT, IDLE, CLASS_SHIFT = 13, LEVELS = 8 };
    u32 class = (u32)priority >> CLASS_SHIFT;
    if (class > IDLE || (class == NONE && priority % LEVELS))
        return -EINVAL;
    return class == REAL_TIME ? privileged()
                              : for_threads((u32)scope - 1, who, set_io_priority, priority);
}
SYSTEM_CALL(31, ioprio_get, u64 scope, u64 who) {
    return for_threads((u32)scope - 1, who, io_priority_of, 0);
}

#define THREAD_NAMED(id)                                                                           \
    ({                                                                                             \
        struct thread *named = named_thread(id);                                                   \
        if (!named)                                                                                \
            return (int)(id) < 0 ? -EINVAL : -ESRCH;                                               \
        named;                                                                                     \
    })

SYSTEM_CALL(122, sched_setaffinity, u64 id, u64 size, u64 address) {
    u64 harts = 0;
    TRY(copy_in(&harts, address, min((u32)size, sizeof harts)));
    struct thread *thread = THREAD_NAMED(id);
    if (!(harts & all_harts()))
        return -EINVAL;
    thread_set_affinity(thread, harts & all_harts());
    return 0;
}

SYSTEM_CALL(125, sched_get_priority_max, u64 policy) {
    if ((u32)policy == SCHED_FIFO || (u32)policy == SCHED_RR)
        return 99;
    return (u32)policy <= SCHED_DEADLINE && (u32)policy != SCHED_BATCH + 1 ? 0 : -EINVAL;
}

SYSTEM_CALL(126, sched_get_priority_min, u64 policy) {
    return TRY(sys_sched_get_priority_max(policy)) > 0;
}

static long set_policy(struct thread *thread, u32 policy, u32 priority, bool resets, int nice) {
    u32 most = TRY(sys_sched_get_priority_max(policy));
    if (priority > most || (most && !priority))
        return -EINVAL;
    if (most || policy == SCHED_DEADLINE || nice < thread->nice ||
        (thread->policy == SCHED_IDLE && policy != SCHED_IDLE) || thread->resets_policy > resets)
        return privileged();
    thread->policy = policy;
    thread->resets_policy = resets;
    return set_nice(thread, nice);
}

SYSTEM_CALL(120, sched_getscheduler, u64 id) {
    const struct thread *thread = THREAD_NAMED(id);
    return thread->policy | (thread->resets_policy ? SCHED_RESET_ON_FORK : 0);
}

SYSTEM_CALL(119, sched_setscheduler, u64 id, u64 policy, u64 address) {
    u32 priority;
    TRY(address ? copy_in(&priority, address, sizeof priority) : -EINVAL);
    struct thread *thread = THREAD_NAMED(id);
    return set_policy(thread, policy & ~SCHED_RESET_ON_FORK, priority, policy & SCHED_RESET_ON_FORK,
                      thread->nice);
}

SYSTEM_CALL(118, sched_setparam, u64 id, u64 address) {
    return sys_sched_setscheduler(id, TRY(sys_sched_getscheduler(id)), address);
}

SYSTEM_CALL(121, sched_getparam, u64 id, u64 address) {
    THREAD_NAMED(id);
    return address ? copy_out(address, &(u32){0}, sizeof(u32)) : -EINVAL;
}

SYSTEM_CALL(127, sched_rr_get_interval, u64 id, u64 address) {
    THREAD_NAMED(id);
    return copy_out(address, &(struct linux_time){0, NANOSECONDS / TURNS_A_SECOND},
                    sizeof(struct linux_time));
}

struct attributes {
    u32 size, policy;
    u64 flags;
    int nice;
    u32 priority;
    u64 deadline[3];
};

enum { RESETS_ON_FORK = 1, KEEPS_POLICY = 8, KEEPS_PARAMETERS = 16 };

SYSTEM_CALL(274, sched_setattr, u64 id, u64 address, u64 flags) {
    struct attributes asked;
    TRY(address && !(u32)flags ? copy_in(&asked.size, address, sizeof asked.size) : -EINVAL);
    u32 size = asked.size ?: sizeof asked;
    TRY(size < sizeof asked ? -E2BIG : copy_in_versioned(&asked, sizeof asked, address, size));
    struct thread *thread = THREAD_NAMED(id);
    if (asked.flags & ~(RESETS_ON_FORK | KEEPS_POLICY | KEEPS_PARAMETERS))
        return refuse(EINVAL);
    return set_policy(thread, asked.flags & KEEPS_POLICY ? thread->policy : asked.policy,
                      asked.priority, asked.flags & RESETS_ON_FORK,
                      asked.flags & KEEPS_PARAMETERS ? thread->nice : asked.nice);
}

SYSTEM_CALL(275, sched_getattr, u64 id, u64 address, u64 size, u64 flags) {
    const struct thread *thread = THREAD_NAMED(id);
    struct attributes told = {sizeof told, thread->policy, thread->resets_policy,
                              .nice = thread->nice};
    return !address || (u32)flags || !within((u32)size, 0, sizeof told, PAGE_SIZE)
               ? -EINVAL
               : copy_out(address, &told, sizeof told);
}

/* Each kind but the first has to be registered for, by the command that follows its own. */
SYSTEM_CALL(283, membarrier, u64 asked, u64 flags) {
    enum { QUERY, GLOBAL, EXPEDITED = 2, PRIVATE = 8, SYNC_CORE = 32, ALL = 127 };
    u32 command = asked;
    if ((u32)flags || command & ~ALL || command & (command - 1))
        return -EINVAL;
    if (command == QUERY)
        return ALL;
    if (command & (EXPEDITED | PRIVATE | SYNC_CORE) << 1)
        current->space->barriers |= command >> 1;
    else if (command & (PRIVATE | SYNC_CORE) & ~current->space->barriers)
        return -EPERM;
    else
        fence_code_everywhere();
    return 0;
}
