/* Futexes whose word names an owner: those with priority inheritance, and robust ones. Linux lends
 * only real-time priorities, which no thread here can have. */
#include "runtime/modules/futex/futex.h"

#define HAS_WAITERS 0x80000000U
#define OWNER_DIED 0x40000000U
#define OWNER 0x3fffffffU
#define MOST_ROBUST_FUTEXES 2048

static bool any_has_waited;

static bool exchange(struct futex futex, u32 expected, u32 wanted) {
    return __atomic_compare_exchange_n(futex.word, &expected, wanted, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

static u32 word_of(struct futex futex) { return __atomic_load_n(futex.word, __ATOMIC_SEQ_CST); }

static struct thread *first_waiter(struct futex futex) {
    return MEMBER_AT(tree_at(&blocked_threads, futex.key), struct thread, queued);
}

/* Gives whether the thread has the lock now, or a negated errno. If not, the owner will call. */
static long take(struct futex futex, const struct thread *thread) {
    for (;;) {
        u32 word = word_of(futex), owner = word & OWNER;
        if (owner == thread->id)
            return -EDEADLK;
        if (owner && current->retrying && !thread_of(owner)) { /* it ended during the wait */
            __atomic_store_n(futex.word, OWNER_DIED, __ATOMIC_SEQ_CST);
            continue;
        }
        any_has_waited = true;
        u32 taken = (word & OWNER_DIED) | thread->id | (first_waiter(futex) ? HAS_WAITERS : 0);
        if (exchange(futex, word, owner ? word | HAS_WAITERS : taken))
            return !owner ? true : thread_of(owner) ? false : -ESRCH;
    }
}

long lock_pi(struct futex futex, u64 timeout, bool waits) {
    bool expired = TRY(call_expires_at(timeout));
    if (TRY(take(futex, current)))
        return 0;
    if (!waits || expired)
        return waits ? -ETIMEDOUT : -EAGAIN;
    current->progress = FOR_LOCK;
    thread_block(futex.key);
    return BLOCKED_THROUGH_SIGNALS;
}

long unlock_pi(struct futex futex) {
    if ((word_of(futex) & OWNER) != current->id)
        return -EPERM;
    struct thread *next = first_waiter(futex);
    __atomic_store_n(futex.word, next ? HAS_WAITERS | next->id : 0, __ATOMIC_SEQ_CST);
    if (next)
        release_waiter(next);
    return 0;
}

long wait_for_requeue(struct futex futex, u32 expected, u64 timeout, struct futex lock) {
    bool expired = TRY(call_expires_at(timeout));
    if (current->progress == FOR_LOCK)
        return signals_due(current) ? -EAGAIN : lock_pi(lock, timeout, true);
    if (word_of(futex) != expected || expired)
        return expired ? -ETIMEDOUT : -EAGAIN;
    current->progress = FOR_REQUEUE;
    thread_block(futex.key);
    return BLOCKED_THROUGH_SIGNALS;
}

long requeue_to_lock(struct futex futex, int most_moved, struct futex lock) {
    long count = 0;
    each_waiter(thread, futex.key) {
        if (count > most_moved)
            break;
        if (TRY(thread->progress == FOR_REQUEUE ? take(lock, thread) : -EINVAL)) {
            release_waiter(thread);
        } else {
            thread->progress = FOR_LOCK;
            thread_redirect(thread, lock.key);
        }
        count++;
    }
    return count;
}

static void abandon(u64 entry, u64 offset, bool is_pending) {
    bool has_pi = entry & 1;
    struct futex futex;
    if (find_futex(&futex, entry - has_pi + offset, false, PROT_WRITE))
        return;
    u32 word = word_of(futex);
    if (is_pending && !has_pi && !(word & OWNER)) /* it had unlocked, but woken nobody yet */
        wake_waiters(futex, ANY_BIT, 1);
    else if ((word & OWNER) == current->id) {
        __atomic_fetch_or(futex.word, OWNER_DIED, __ATOMIC_SEQ_CST);
        if (__atomic_fetch_and(futex.word, ~OWNER, __ATOMIC_SEQ_CST) & HAS_WAITERS)
            wake_waiters(futex, ANY_BIT, 1);
    }
}

static void abandon_robust_list(void) {
    struct robust_list list;
    if (!current->robust_list || copy_in(&list, current->robust_list, sizeof list))
        return;
    u64 entry = list.first, next;
    for (unsigned count = 0; count < MOST_ROBUST_FUTEXES && entry != current->robust_list &&
                             !copy_in(&next, entry & ~1UL, sizeof next);
         count++, entry = next)
        if (entry != list.pending)
            abandon(entry, list.futex_offset, false);
    if (list.pending)
        abandon(list.pending, list.futex_offset, true);
}

/* No book is kept of who owns which lock, so all that wait for one look again. */
void abandon_futexes(void) {
    forget_watches(current);
    abandon_robust_list();
    if (!any_has_waited)
        return;
    each_member(struct thread, thread, &blocked_threads, queued) {
        if (thread->queued.key % 2 && thread->progress == FOR_LOCK)
            thread_ready(thread);
    }
}
