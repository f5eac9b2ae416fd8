/* Advisory locks: on ranges, for a table of descriptors or an open file, and by flock() on the
 * whole. */
#include "runtime/modules/vfs/inodes.h"

#define LONGEST_CHAIN 10 /* of waiting owners that is searched for a deadlock, as in Linux */

enum lock_type { SHARED, EXCLUSIVE, UNLOCKED };

struct range {
    u64 first, last;
    enum lock_type type;
};

/* No two locks in one tree overlap, and each one's key is its last byte. */
struct lock {
    struct node of_owner, among_exclusive;
    struct range range;
    struct lock_owner *owner;
};

struct lock_owner {
    struct node among_all, among_sharers; /* by owner */
    struct tree locks;
    u64 shared;
    int process;
};

struct locks {
    struct tree owners, sharers, exclusive;
    u64 flocks[UNLOCKED]; /* how many of each type */
};

/* By owner: what each one that is waiting wants. */
static struct tree waiters;
struct waiter {
    struct node node;
    struct inode *inode;
    struct range range;
};

static struct locks *locks_of(struct inode *inode) {
    return inode->locks = inode->locks ?: allocate(sizeof *inode->locks);
}

static void tidy(struct inode *inode) {
    struct locks *locks = inode->locks;
    wake((u64)&inode->locks);
    if (!locks->owners.root && !locks->flocks[SHARED] && !locks->flocks[EXCLUSIVE]) {
        release(locks, sizeof *locks);
        inode->locks = NULL;
    }
}

static struct lock *lock_from(const struct lock_owner *owner, u64 byte) {
    return MEMBER_AT(tree_from(&owner->locks, byte), struct lock, of_owner);
}

static const struct lock *conflict(const struct locks *locks, u64 key, struct range wanted) {
    if (!locks || wanted.type == UNLOCKED)
        return NULL;
    each_member_from(tree_from(&locks->exclusive, wanted.first), tree_next, struct lock, lock,
                     among_exclusive) {
        if (lock->range.first > wanted.last)
            break;
        if (lock->owner->among_all.key != key)
            return lock;
    }
    if (wanted.type == SHARED)
        return NULL;
    each_member(struct lock_owner, owner, &locks->sharers, among_sharers) {
        const struct lock *lock = lock_from(owner, wanted.first);
        if (owner->among_all.key != key && lock && lock->range.first <= wanted.last)
            return lock;
    }
    return NULL;
}

static void add(struct locks *locks, struct lock_owner *owner, struct range range) {
    struct lock *lock = allocate(sizeof *lock);
    lock->range = range;
    lock->owner = owner;
    tree_insert(&owner->locks, &lock->of_owner, range.last);
    if (range.type == EXCLUSIVE)
        tree_insert(&locks->exclusive, &lock->among_exclusive, range.last);
    else if (!owner->shared++)
        tree_insert(&locks->sharers, &owner->among_sharers, owner->among_all.key);
}

static void remove(struct locks *locks, struct lock *lock) {
    struct lock_owner *owner = lock->owner;
    tree_remove(&owner->locks, &lock->of_owner);
    tree_remove(&locks->exclusive, &lock->among_exclusive);
    if (lock->range.type == SHARED && !--owner->shared)
        tree_remove(&locks->sharers, &owner->among_sharers);
    release(lock, sizeof *lock);
}

/* Takes in the owner's locks of the same type that touch it, and cuts the others back. */
static void set(struct inode *inode, struct lock_owner *owner, struct range wanted) {
    struct locks *locks = inode->locks;
    struct range joined = wanted;
    u64 from = wanted.first - (wanted.first > 0);
    for (struct lock *lock = lock_from(owner, from); lock && lock->range.first <= wanted.last + 1;
         lock = lock_from(owner, from)) {
        struct range old = lock->range;
        from = old.last + 1;
        remove(locks, lock);
        if (old.type == wanted.type) {
            joined =
                (struct range){min(joined.first, old.first), max(joined.last, old.last), old.type};
            continue;
        }
        if (old.first < wanted.first)
            add(locks, owner, (struct range){old.first, wanted.first - 1, old.type});
        if (old.last > wanted.last)
            add(locks, owner, (struct range){wanted.last + 1, old.last, old.type});
    }
    if (wanted.type != UNLOCKED)
        add(locks, owner, joined);
    if (!owner->locks.root) {
        tree_remove(&locks->owners, &owner->among_all);
        release(owner, sizeof *owner);
    }
    tidy(inode);
}

static struct lock_owner *locks_owned_by(const struct inode *inode, u64 key) {
    return inode->locks
               ? MEMBER_AT(tree_at(&inode->locks->owners, key), struct lock_owner, among_all)
               : NULL;
}

static struct waiter *waiter_of(u64 key) {
    return MEMBER_AT(tree_at(&waiters, key), struct waiter, node);
}

static void stop_waiting(u64 key, const struct inode *inode) {
    struct waiter *waiter = waiter_of(key);
    if (waiter && waiter->inode == inode) {
        tree_remove(&waiters, &waiter->node);
        object_drop(&waiter->inode->object);
        release(waiter, sizeof *waiter);
    }
}

static long begin_waiting(u64 key, struct inode *inode, struct range wanted,
                          const struct lock *other) {
    for (unsigned length = 0; other && length < LONGEST_CHAIN; length++) {
        u64 blocker = other->owner->among_all.key;
        const struct waiter *waiter = waiter_of(blocker);
        if (blocker == key)
            return -EDEADLK;
        other = waiter ? conflict(waiter->inode->locks, blocker, waiter->range) : NULL;
    }
    if (!signals_due(current) && !waiter_of(key)) {
        struct waiter *waiter = allocate(sizeof *waiter);
        waiter->inode = inode_of(object_hold(&inode->object));
        waiter->range = wanted;
        tree_insert(&waiters, &waiter->node, key);
    }
    return 0;
}

struct request {
    u16 type, whence;
    long start, size;
    int process;
};

static long read_range(struct range *range, struct file *file, const struct request *asked) {
    const u64 origins[] = {0, file->position,
                           file->object         ? file->object->size
                           : is_host_file(file) ? file_status(file).size
                                                : 0};
    long from = 0, to = 0;
    if (asked->whence >= COUNT_OF(origins))
        return -EINVAL;
    if (__builtin_add_overflow(file->kind->seek ? (long)origins[asked->whence] : 0, asked->start,
                               &from) ||
        (from >= 0 && __builtin_add_overflow(from, asked->size - (asked->size > 0), &to)))
        return -EOVERFLOW;
    if (from < 0 || to < 0 || asked->type > UNLOCKED)
        return -EINVAL;
    *range = asked->size < 0 ? (struct range){to, from - 1, asked->type}
                             : (struct range){from, asked->size ? to : INT64_MAX, asked->type};
    return 0;
}

static long report(const struct lock *other, struct request asked, u64 address) {
    asked.type = UNLOCKED;
    if (other)
        asked = (struct request){
            other->range.type, SEEK_SET, other->range.first,
            other->range.last == INT64_MAX ? 0 : other->range.last - other->range.first + 1,
            other->owner->process};
    return copy_out(address, &asked, sizeof asked);
}

long lock_range(struct file *file, u32 command, u64 address) {
    bool of_file = command >= F_OFD_GETLK;
    command -= of_file ? F_OFD_GETLK - F_GETLK : 0;
    u64 key = of_file ? (u64)file : (u64)current->descriptors;
    struct inode *inode = inode_for(file);
    struct request asked;
    struct range wanted;
    TRY(copy_in(&asked, address, sizeof asked));
    TRY(command == F_GETLK && asked.type == UNLOCKED ? -EINVAL : read_range(&wanted, file, &asked));
    if (command != F_GETLK && asked.type != UNLOCKED &&
        !(asked.type == SHARED ? is_readable : is_writable)(file))
        return -EBADF;
    if (of_file && asked.process)
        return -EINVAL;
    const struct lock *other = conflict(inode->locks, key, wanted);
    if (command == F_GETLK)
        return report(other, asked, address);
    stop_waiting(key, inode);
    if (other) {
        TRY(command == F_SETLK ? -EAGAIN : of_file ? 0 : begin_waiting(key, inode, wanted, other));
        return file_wait(file, (const void *)&inode->locks);
    }
    struct lock_owner *owner = locks_owned_by(inode, key);
    if (!owner) {
        owner = allocate(sizeof *owner);
        owner->process = of_file ? -1 : (int)current->process->id;
        tree_insert(&locks_of(inode)->owners, &owner->among_all, key);
    }
    set(inode, owner, wanted);
    return 0;
}

void unlock_ranges(struct file *file, const void *key) {
    struct lock_owner *owner = locks_owned_by(inode_of(file->inode), (u64)key);
    stop_waiting((u64)key, inode_of(file->inode));
    if (owner && !(file->flags & O_PATH))
        set(inode_of(file->inode), owner, (struct range){0, INT64_MAX, UNLOCKED});
}

/* A file's `flock` is 1 + its type, or 0. */
static void drop_flock(struct file *file) {
    if (!file->flock)
        return;
    inode_of(file->inode)->locks->flocks[file->flock - 1]--;
    file->flock = 0;
    tidy(inode_of(file->inode));
}

void unlock_file(struct file *file) {
    unlock_ranges(file, file);
    drop_flock(file);
}

/* As under Linux, changing its type first gives up the old lock. */
SYSTEM_CALL(32, flock, u64 descriptor, u64 operation) {
    enum { LOCK_SHARED = 1, LOCK_EXCLUSIVE = 2, NO_WAITING = 4, UNLOCK = 8 };
    u32 wanted = operation & ~NO_WAITING;
    if (!is_power_of_two(wanted) || wanted > UNLOCK)
        return -EINVAL;
    struct file *file = FILE_OF_CALL(descriptor);
    if (wanted != UNLOCK && !is_readable(file) && !is_writable(file))
        return -EBADF;
    drop_flock(file);
    if (wanted == UNLOCK)
        return 0;
    struct inode *inode = inode_for(file);
    u64 *flocks = locks_of(inode)->flocks;
    if (flocks[EXCLUSIVE] || (wanted == LOCK_EXCLUSIVE && flocks[SHARED]))
        return operation & NO_WAITING ? -EAGAIN : file_wait(file, (const void *)&inode->locks);
    file->flock = wanted;
    flocks[wanted - 1]++;
    return 0;
}
