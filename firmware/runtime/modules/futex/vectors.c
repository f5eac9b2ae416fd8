/* futex_waitv(), which waits on several words at once. */
#include "runtime/modules/futex/futex.h"

#define MOST_WORDS 128

enum { SIZE_32 = 2, PRIVATE = 0x80 };

struct word_watch {
    struct node by_key, by_thread;
    struct thread *thread;
    u32 index;
};

static struct tree by_key, by_thread;

void forget_watches(const struct thread *thread) {
    each_member_at(struct word_watch, watch, &by_thread, by_thread, (u64)thread) {
        tree_remove(&by_key, &watch->by_key);
        tree_remove(&by_thread, &watch->by_thread);
        release(watch, sizeof *watch);
    }
}

bool wake_watcher(struct futex futex) {
    const struct word_watch *watch =
        MEMBER_AT(tree_at(&by_key, futex.key), struct word_watch, by_key);
    if (!watch)
        return false;
    struct thread *thread = watch->thread;
    thread->progress = WOKEN | watch->index;
    forget_watches(thread);
    if (thread->state == THREAD_BLOCKED)
        thread_ready(thread);
    return true;
}

/* Gives whether each word still has its value, or a negated errno. */
static long watch_words(u64 address, u32 count) {
    bool unchanged = true;
    for (u32 index = 0; index < count; index++) {
        struct {
            u64 value, address, flags;
        } asked;
        struct futex futex;
        TRY(copy_in(&asked, address + index * sizeof asked, sizeof asked));
        if ((asked.flags & ~PRIVATE) != SIZE_32)
            return -EINVAL;
        TRY(find_futex(&futex, asked.address, asked.flags & PRIVATE, PROT_READ));
        unchanged &= __atomic_load_n(futex.word, __ATOMIC_SEQ_CST) == asked.value;
        struct word_watch *watch = allocate(sizeof *watch);
        *watch = (struct word_watch){.thread = current, .index = index};
        tree_insert(&by_key, &watch->by_key, futex.key);
        tree_insert(&by_thread, &watch->by_thread, (u64)current);
    }
    return unchanged;
}

SYSTEM_CALL(449, futex_waitv, u64 address, u64 count, u64 flags, u64 timeout, u64 clock) {
    if (current->progress & WOKEN)
        return (u32)current->progress;
    if ((u32)flags || (u32)count - 1 >= MOST_WORDS || !address ||
        (timeout && (u32)clock > CLOCK_MONOTONIC))
        return -EINVAL;
    forget_watches(current);
    bool expired = TRY(call_expires_at(timeout));
    long unchanged = watch_words(address, count);
    if (unchanged <= 0 || expired || signals_due(current))
        forget_watches(current);
    return !TRY(unchanged) ? -EAGAIN : expired ? -ETIMEDOUT : thread_block(0);
}
