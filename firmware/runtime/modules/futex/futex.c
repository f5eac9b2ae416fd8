#include "runtime/modules/futex/futex.h"

#include "runtime/modules/futex/ipc.h"

enum operation {
    WAIT,
    WAKE,
    REQUEUE = 3,
    COMPARE_AND_REQUEUE,
    WAKE_OP,
    LOCK_PI,
    UNLOCK_PI,
    TRYLOCK_PI,
    WAIT_BITSET,
    WAKE_BITSET,
    WAIT_REQUEUE_PI,
    COMPARE_AND_REQUEUE_PI,
    LOCK_PI2,
    PRIVATE = 0x80,
    REALTIME = 0x100
};

/* A shared word is known by its frame, and any other by its space and address. The two lowest
 * bits tell a key from the address of anything else that a thread can await. */
long find_futex(struct futex *futex, u64 address, bool is_private, u64 access) {
    if (address % 4)
        return -EINVAL;
    if (address >= SPACE_END ||
        ((access || !is_private) && !space_touch(address, 4, access ?: PROT_READ)))
        return -EFAULT;
    *futex = (struct futex){(u32 *)address, current->space->serial << 38 | address | 1};
    if (is_private)
        return 0;
    struct page page = pages_find(&current->space->pages, address);
    if (*page.entry & PAGE_OF_OBJECT && area_from(address)->shared)
        futex->key = (frame_of(page) + address % page.size) | 3;
    return 0;
}

/* One that is tried again without having been woken may have missed a wake, and so looks again. */
static long wait(struct futex futex, u32 expected, u64 timeout, bool absolute, u32 bits) {
    bool expired = TRY(absolute ? call_expires_at(timeout) : call_expires_after(timeout));
    bool is_over = current->retrying && (expired || signals_due(current));
    if (!is_over && __atomic_load_n(futex.word, __ATOMIC_SEQ_CST) != expected)
        return -EAGAIN;
    if (expired)
        return -ETIMEDOUT;
    current->progress = bits;
    thread_block(futex.key);
    return timeout ? BLOCKED_UNTIL_SIGNAL : BLOCKED;
}

void release_waiter(struct thread *thread) {
    thread->progress = WOKEN;
    thread_ready(thread);
}

long wake_waiters(struct futex futex, u32 bits, int most) {
    long woken = 0;
    each_waiter(thread, futex.key) {
        if (thread->progress > ANY_BIT)
            return -EINVAL;
        if (!(thread->progress & bits))
            continue;
        release_waiter(thread);
        if (++woken >= most)
            return woken;
    }
    while (wake_watcher(futex) && ++woken < most) {
    }
    return woken;
}

static long requeue(struct futex futex, int most, int most_moved, struct futex target) {
    long count = most ? TRY(wake_waiters(futex, ANY_BIT, most)) : 0;
    each_waiter(thread, futex.key) {
        if (most_moved-- <= 0)
            break;
        if (target.key != futex.key)
            thread_redirect(thread, target.key);
        count++;
    }
    return count;
}

/* Changes the word as FUTEX_OP() encodes it. Gives whether the old value passes the comparison. */
static long operate(u32 *word, u32 encoded) {
    enum { SET, ADD, OR, AND_NOT, XOR, SHIFTS = 8 };
    int operand = (int)(encoded << 8) >> 20, compared = (int)(encoded << 20) >> 20, old;
    if (encoded >> 28 & SHIFTS)
        operand = 1U << (operand & 31);
    switch (encoded >> 28 & ~SHIFTS) {
    case SET: old = __atomic_exchange_n(word, operand, __ATOMIC_SEQ_CST); break;
    case ADD: old = __atomic_fetch_add(word, operand, __ATOMIC_SEQ_CST); break;
    case OR: old = __atomic_fetch_or(word, operand, __ATOMIC_SEQ_CST); break;
    case AND_NOT: old = __atomic_fetch_and(word, ~operand, __ATOMIC_SEQ_CST); break;
    case XOR: old = __atomic_fetch_xor(word, operand, __ATOMIC_SEQ_CST); break;
    default: return -ENOSYS;
    }
    const bool results[] = {old == compared, old != compared,  (old < compared),
                            old <= compared, (old > compared), old >= compared};
    u32 comparison = encoded >> 24 & 15;
    return comparison < COUNT_OF(results) ? results[comparison] : -ENOSYS;
}

static long wake_and_operate(struct futex futex, int most, int most_others, struct futex other,
                             u32 encoded) {
    bool wakes_others = TRY(operate(other.word, encoded));
    long woken = TRY(wake_waiters(futex, ANY_BIT, most));
    return woken + (wakes_others ? TRY(wake_waiters(other, ANY_BIT, most_others)) : 0);
}

static u64 access_for(enum operation operation) {
    switch (operation) {
    case WAKE:
    case WAKE_BITSET:
    case WAKE_OP:
    case REQUEUE: return 0;
    case LOCK_PI:
    case LOCK_PI2:
    case TRYLOCK_PI:
    case UNLOCK_PI: return PROT_WRITE;
    default: return PROT_READ;
    }
}

/* `second` is a time-out or a count, and `last` a bitset, an expected value or an operation. */
SYSTEM_CALL(98, futex, u64 address, u64 flags, u64 value, u64 second, u64 other_address, u64 last) {
    enum operation operation = (u32)flags & ~(PRIVATE | REALTIME);
    struct futex futex, other;
    if (current->progress == WOKEN)
        return 0;
    if (operation > LOCK_PI2 || (flags & REALTIME && operation != WAIT_BITSET &&
                                 operation != WAIT_REQUEUE_PI && operation != LOCK_PI2))
        return -ENOSYS;
    TRY(find_futex(&futex, address, flags & PRIVATE, access_for(operation)));
    switch (operation) {
    case WAIT: return wait(futex, value, second, false, ANY_BIT);
    case WAIT_BITSET: return (u32)last ? wait(futex, value, second, true, last) : -EINVAL;
    case WAKE: return wake_waiters(futex, ANY_BIT, value);
    case WAKE_BITSET: return (u32)last ? wake_waiters(futex, last, value) : -EINVAL;
    case LOCK_PI:
    case LOCK_PI2: return lock_pi(futex, second, true);
    case TRYLOCK_PI: return lock_pi(futex, 0, false);
    case UNLOCK_PI: return unlock_pi(futex);
    case REQUEUE:
    case COMPARE_AND_REQUEUE:
        TRY(find_futex(&other, other_address, flags & PRIVATE, 0));
        if ((int)value < 0 || (int)second < 0)
            return -EINVAL;
        return operation == REQUEUE || *futex.word == (u32)last
                   ? requeue(futex, value, second, other)
                   : -EAGAIN;
    case WAKE_OP:
    case WAIT_REQUEUE_PI:
    case COMPARE_AND_REQUEUE_PI: break;
    default: return -ENOSYS;
    }
    TRY(find_futex(&other, other_address, flags & PRIVATE, PROT_WRITE));
    if (operation == WAKE_OP)
        return wake_and_operate(futex, value, second, other, last);
    if (other.key == futex.key)
        return -EINVAL;
    if (operation == WAIT_REQUEUE_PI)
        return wait_for_requeue(futex, value, second, other);
    if ((int)value != 1 || (int)second < 0)
        return -EINVAL;
    return *futex.word == (u32)last ? requeue_to_lock(futex, second, other) : -EAGAIN;
}

static void wake_one(u64 address) {
    struct futex futex;
    if (!find_futex(&futex, address, false, 0))
        wake_waiters(futex, ANY_BIT, 1);
}

void module_start(void) {
    hooks.wake_futex = wake_one;
    hooks.abandon_futexes = abandon_futexes;
    hooks.undo_semaphores = undo_semaphores;
}
