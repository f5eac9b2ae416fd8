/* Advisory locks: on ranges for a process, and by flock() on the whole for an open file. */
#include "runtime/modules/vfs/inodes.h"

enum lock_type { SHARED, EXCLUSIVE, UNLOCKED };

struct lock {
    u64 start, end;
    enum lock_type type;
    const void *owner;
    u32 process;
    struct lock *next;
};

static const struct lock *conflict(const struct inode *inode, struct lock wanted) {
    const struct lock *lock = inode->locks;
    while (lock && (lock->owner == wanted.owner || lock->end <= wanted.start ||
                    lock->start >= wanted.end || (lock->type == SHARED && wanted.type == SHARED)))
        lock = lock->next;
    return wanted.type == UNLOCKED ? NULL : lock;
}

static void add(struct inode *inode, struct lock lock) {
    if (lock.start >= lock.end || lock.type == UNLOCKED)
        return;
    lock.next = inode->locks;
    inode->locks = memcpy(allocate(sizeof lock), &lock, sizeof lock);
}

static long set(struct inode *inode, struct lock wanted, bool waits) {
    if (conflict(inode, wanted))
        return waits ? thread_block((u64)inode) : -EAGAIN;
    struct lock *old = inode->locks;
    inode->locks = NULL;
    for (struct lock lock; old; old = lock.next) {
        lock = *old;
        release(old, sizeof lock);
        if (lock.owner == wanted.owner) {
            add(inode, (struct lock){lock.start, min(lock.end, wanted.start), lock.type, lock.owner,
                                     lock.process, NULL});
            lock.start = max(lock.start, wanted.end);
        }
        add(inode, lock);
    }
    add(inode, wanted);
    wake((u64)inode);
    return 0;
}

long lock_range(struct file *file, u64 command, u64 address) {
    enum { GET = 5, SET_AND_WAIT = 7 };
    struct request {
        u16 type, whence;
        long start, size;
        u32 process;
    } asked;
    TRY(copy_in(&asked, address, sizeof asked));
    const u64 origins[] = {0, file->position, file->object->size};
    if (asked.whence >= COUNT_OF(origins) || asked.type > UNLOCKED)
        return -EINVAL;
    u64 from = origins[asked.whence] + asked.start, to = asked.size ? from + asked.size : INT64_MAX;
    if (max(from, to) > INT64_MAX)
        return -EINVAL;
    struct lock wanted = {min(from, to),    max(from, to),        asked.type,
                          current->process, current->process->id, NULL};
    if (command != GET)
        return set(inode_of(file->object), wanted, command == SET_AND_WAIT);
    const struct lock *other = conflict(inode_of(file->object), wanted);
    asked.type = UNLOCKED;
    if (other)
        asked = (struct request){other->type, 0, other->start,
                                 other->end == INT64_MAX ? 0 : other->end - other->start,
                                 other->process};
    return copy_out(address, &asked, sizeof asked);
}

/* It lies past every range, since the two kinds of lock ignore each other. */
static struct lock whole(struct file *file, enum lock_type type) {
    return (struct lock){.start = INT64_MAX, .end = NEVER, .type = type, .owner = file};
}

SYSTEM_CALL(32, flock, u64 descriptor, u64 operation) {
    enum { LOCK_SHARED = 1, LOCK_EXCLUSIVE = 2, NO_WAITING = 4, UNLOCK = 8 };
    if (!is_power_of_two(operation & ~NO_WAITING) || operation > (UNLOCK | NO_WAITING))
        return -EINVAL;
    struct file *file = FILE_AT(descriptor);
    enum lock_type type = operation & LOCK_SHARED      ? SHARED
                          : operation & LOCK_EXCLUSIVE ? EXCLUSIVE
                                                       : UNLOCKED;
    return file->kind->lock
               ? set(inode_of(file->object), whole(file, type), !(operation & NO_WAITING))
               : -EINVAL;
}

void drop_locks(struct file *file) {
    if (!inode_of(file->object)->locks)
        return;
    set(inode_of(file->object),
        (struct lock){.end = INT64_MAX, .type = UNLOCKED, .owner = current->process}, false);
    if (file->users == 1)
        set(inode_of(file->object), whole(file, UNLOCKED), false);
}
