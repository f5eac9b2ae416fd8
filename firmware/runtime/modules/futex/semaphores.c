/* System V's semaphores. */
#include "runtime/modules/futex/ipc.h"

#define MOST_SEMAPHORES 32000
#define MOST_OPERATIONS 500
#define LARGEST_VALUE 32767
#define SEM_UNDO 0x1000

struct set {
    struct ipc_entry entry;
    struct {
        struct ipc_permissions permissions;
        long operated, changed;
        u64 count, unused[2];
    } state;
    struct tree undos; /* by semaphore << 32 | process */
    struct semaphore {
        int value;
        u32 last_user;
    } semaphores[];
};

struct undo {
    struct node in_set, by_process;
    struct set *set;
    int change;
};

struct operation {
    u16 number;
    short change, flags;
};

static struct ipc_table sets;
static struct tree undos;

static u64 size_for(u64 count) { return sizeof(struct set) + count * sizeof(struct semaphore); }

SYSTEM_CALL(190, semget, u64 key, u64 asked, u64 flags) {
    struct ipc_entry *found;
    u32 count = asked;
    TRY(count > MOST_SEMAPHORES ? -EINVAL : ipc_look_up(&sets, key, flags, &found));
    if (found)
        return count > ((struct set *)found)->state.count ? -EINVAL : (long)found->by_id.key;
    if (!count || size_for(count) > memory_left())
        return count ? -ENOMEM : -EINVAL;
    struct set *set = allocate(size_for(count));
    set->state.count = count;
    set->state.changed = ipc_now();
    return ipc_add(&sets, &set->entry, &set->state.permissions, key, flags);
}

static void note_undo(struct set *set, u64 number, int change) {
    u64 key = number << 32 | current->process->id;
    struct undo *undo = MEMBER_AT(tree_at(&set->undos, key), struct undo, in_set);
    if (!undo) {
        undo = allocate(sizeof *undo);
        undo->set = set;
        tree_insert(&set->undos, &undo->in_set, key);
        tree_insert(&undos, &undo->by_process, current->process->id);
    }
    undo->change -= change;
}

static void forget(struct undo *undo) {
    tree_remove(&undo->set->undos, &undo->in_set);
    tree_remove(&undos, &undo->by_process);
    release(undo, sizeof *undo);
}

void undo_semaphores(const struct process *process) {
    each_member_at(struct undo, undo, &undos, by_process, process->id) {
        struct semaphore *semaphore = &undo->set->semaphores[undo->in_set.key >> 32];
        int value = semaphore->value + undo->change;
        *semaphore = (struct semaphore){value < 0 ? 0 : min(value, LARGEST_VALUE), process->id};
        wake((u64)undo->set);
        forget(undo);
    }
}

/* What a waiter keeps in its call's progress. */
static u64 awaited_change(u64 number, bool zero) { return 2 * number + zero; }

/* Carries out all or none. Gives 0, or what the call has to give. */
static long operate(struct set *set, const struct operation *operations, u64 count, bool expired) {
    for (const struct operation *each = operations; each < operations + count; each++) {
        int value = set->semaphores[each->number].value + each->change;
        if (value <= LARGEST_VALUE && (each->change ? value >= 0 : value == 0)) {
            set->semaphores[each->number].value = value;
            continue;
        }
        for (const struct operation *done = operations; done < each; done++)
            set->semaphores[done->number].value -= done->change;
        if (value > LARGEST_VALUE || each->flags & IPC_NOWAIT || expired)
            return value > LARGEST_VALUE ? -ERANGE : -EAGAIN;
        current->progress = awaited_change(each->number, !each->change);
        thread_block((u64)set);
        return BLOCKED_UNTIL_SIGNAL;
    }
    return 0;
}

SYSTEM_CALL(192, semtimedop, u64 id, u64 address, u64 asked, u64 timeout) {
    struct operation operations[MOST_OPERATIONS];
    u32 count = asked;
    if (!count || count > MOST_OPERATIONS)
        return count ? -E2BIG : -EINVAL;
    TRY(copy_in(operations, address, count * sizeof *operations));
    bool expired = TRY(call_expires_after(timeout));
    struct set *set = IPC_AT(&sets, id);
    for (u32 index = 0; index < count; index++)
        TRY(operations[index].number < set->state.count ? 0 : -EFBIG);
    TRY(operate(set, operations, count, expired));
    for (const struct operation *each = operations; each < operations + count; each++) {
        set->semaphores[each->number].last_user = current->process->id;
        if (each->flags & SEM_UNDO)
            note_undo(set, each->number, each->change);
    }
    set->state.operated = ipc_now();
    wake((u64)set);
    return 0;
}

SYSTEM_CALL(193, semop, u64 id, u64 address, u64 count) {
    return sys_semtimedop(id, address, count, 0);
}

static long set_value(struct set *set, u64 number, u32 value) {
    if (value > LARGEST_VALUE)
        return -ERANGE;
    each_member_from(tree_from(&set->undos, number << 32), tree_next, struct undo, undo, in_set) {
        if (undo->in_set.key >> 32 != number)
            break;
        forget(undo);
    }
    set->semaphores[number] = (struct semaphore){value, current->process->id};
    set->state.changed = ipc_now();
    wake((u64)set);
    return 0;
}

static long exchange_all(struct set *set, u16 *values, bool sets_them) {
    u64 count = set->state.count;
    if ((u64)values % 2 || !space_touch((u64)values, 2 * count, sets_them ? PROT_READ : PROT_WRITE))
        return -EFAULT;
    for (u64 number = 0; sets_them && number < count; number++)
        TRY(values[number] > LARGEST_VALUE ? -ERANGE : 0);
    for (u64 number = 0; number < count; number++) {
        if (sets_them)
            set_value(set, number, values[number]);
        else
            values[number] = set->semaphores[number].value;
    }
    return 0;
}

static long count_waiters(const struct set *set, u64 awaited) {
    long count = 0;
    each_waiter(thread, (u64)set) count += thread->progress == awaited;
    return count;
}

/* A struct seminfo. For SEM_INFO, two of its limits give way to what is in use. */
static long tell_limits(u64 address, bool with_usage) {
    enum { ALL = MOST_IPC_OBJECTS * MOST_SEMAPHORES };
    u32 count = 0;
    each_member(struct set, set, &sets.ids, entry.by_id) count += set->state.count;
    u32 info[] = {ALL,
                  MOST_IPC_OBJECTS,
                  ALL,
                  ALL,
                  MOST_SEMAPHORES,
                  MOST_OPERATIONS,
                  MOST_OPERATIONS,
                  with_usage ? sets.ids.count : sizeof(struct undo),
                  LARGEST_VALUE,
                  with_usage ? count : LARGEST_VALUE};
    return ipc_tell(&sets, address, info, sizeof info);
}

SYSTEM_CALL(191, semctl, u64 id, u64 asked, u64 command, u64 value) {
    enum {
        GETPID = 11,
        GETVAL,
        GETALL,
        GETNCNT,
        GETZCNT,
        SETVAL,
        SETALL,
        SEM_STAT,
        SEM_INFO,
        SEM_STAT_ANY
    };
    u32 number = asked;
    if ((u32)command == IPC_INFO || (u32)command == SEM_INFO)
        return tell_limits(value, (u32)command == SEM_INFO);
    if ((u32)command == SEM_STAT || (u32)command == SEM_STAT_ANY)
        return sys_semctl(id, 0, IPC_STAT, value) ?: (int)id;
    struct set *set = IPC_AT(&sets, id);
    switch ((u32)command) {
    case IPC_RMID:
        each_member(struct undo, undo, &set->undos, in_set) forget(undo);
        ipc_remove(&sets, &set->entry);
        release(set, size_for(set->state.count));
        return 0;
    case IPC_SET: set->state.changed = ipc_now(); return ipc_set(&set->state.permissions, value);
    case IPC_STAT: return copy_out(value, &set->state, sizeof set->state);
    case GETALL:
    case SETALL: return exchange_all(set, (u16 *)value, (u32)command == SETALL);
    default: TRY(number < set->state.count ? 0 : -EINVAL);
    }
    switch ((u32)command) {
    case GETPID: return set->semaphores[number].last_user;
    case GETVAL: return set->semaphores[number].value;
    case SETVAL: return set_value(set, number, value);
    case GETNCNT:
    case GETZCNT: return count_waiters(set, awaited_change(number, (u32)command == GETZCNT));
    default: return -EINVAL;
    }
}
