/* Waiting on a word of memory. */
#pragma once

#include "runtime/loading/modules.h"
#include "runtime/threads/threads.h"

/* A waiter keeps its bitset in its call's progress, or one of these. */
#define ANY_BIT 0xffffffffUL
#define WOKEN (1UL << 32)       /* with the lock, if it waited for one */
#define FOR_LOCK (1UL << 33)    /* it waits for a lock with priority inheritance */
#define FOR_REQUEUE (1UL << 34) /* it waits to be moved to such a lock */

struct futex {
    u32 *word;
    u64 key; /* what its waiters await */
};

/* `access` is what the caller will do to the word. Gives 0 or a negated errno. */
long find_futex(struct futex *futex, u64 address, bool is_private, u64 access);
void release_waiter(struct thread *thread);
long wake_waiters(struct futex futex, u32 bits, int most); /* at least one; gives how many */

/* vectors.c */
bool wake_watcher(struct futex futex); /* if there is one */
void forget_watches(const struct thread *thread);

/* locks.c */
long lock_pi(struct futex futex, u64 timeout, bool waits);
long unlock_pi(struct futex futex);
long wait_for_requeue(struct futex futex, u32 expected, u64 timeout, struct futex lock);
long requeue_to_lock(struct futex futex, int most_moved, struct futex lock);
void abandon_futexes(void);
