/* Waiting on a word of memory. */
#include "runtime/modules.h"
#include "runtime/threads.h"

enum {
    WAIT,
    WAKE,
    REQUEUE = 3,
    COMPARE_AND_REQUEUE,
    WAIT_BITSET = 9,
    WAKE_BITSET,
    PRIVATE = 0x80,
    REALTIME = 0x100
};

/* A waiter keeps its bitset in its call's progress, until it is woken. */
#define WOKEN (1UL << 32)
#define ANY_BIT (~0U)

/* A shared word is known by its frame, and any other by its space and address. The two lowest
 * bits tell a key from the address of anything else that a thread can await. */
static long find_key(u64 address, u64 *key) {
    if (address % 4)
        return -EINVAL;
    if (!space_touch(address, 4, PROT_READ))
        return -EFAULT;
    struct page page = pages_find(&current->space->pages, address);
    bool shared = *page.entry & PAGE_BORROWED && area_from(address)->shared;
    *key = (shared ? frame_of(page) + address % page.size : current->space->id << 40 | address) | 1;
    return 0;
}

static long wait(u64 address, u32 expected, u64 timeout, bool absolute, u32 bits) {
    if (current->progress == WOKEN)
        return 0;
    u64 key;
    TRY(find_key(address, &key));
    bool expired = absolute && timeout
                       ? call_expires(deadline_at(TRY(read_ticks(timeout, NANOSECONDS))))
                       : TRY(call_expires_after(timeout));
    if (!current->retrying && *(volatile u32 *)address != expected)
        return -EAGAIN;
    if (expired)
        return -ETIMEDOUT;
    /* A signal that another thread took left it out of the queue, where it may have missed a wake.
     */
    if (current->retrying && !signals_due(current))
        return 0;
    current->progress = bits;
    thread_block(key);
    return timeout ? BLOCKED_UNTIL_SIGNAL : BLOCKED;
}

/* Wakes up to `most`, and moves up to `most_moved` of the rest to `target`. */
static long wake_waiters(u64 address, u32 bits, int most, int most_moved, u64 target) {
    u64 key;
    long woken = 0, moved = 0;
    TRY(find_key(address, &key));
    for (struct thread *thread = next_waiting(NULL, key), *next; thread; thread = next) {
        next = next_waiting(thread, key);
        if (woken < most && thread->progress & bits) {
            thread->progress = WOKEN;
            thread_ready(thread);
            woken++;
        } else if (moved < most_moved) {
            thread->awaited = target;
            moved++;
        }
    }
    return woken + moved;
}

SYSTEM_CALL(98, futex, u64 address, u64 operation, u64 value, u64 timeout, u64 other, u64 last) {
    u64 target;
    u32 found;
    switch ((u32)operation & ~(PRIVATE | REALTIME)) {
    case WAIT: return wait(address, value, timeout, false, ANY_BIT);
    case WAIT_BITSET: return (u32)last ? wait(address, value, timeout, true, last) : -EINVAL;
    case WAKE: return wake_waiters(address, ANY_BIT, value, 0, 0);
    case WAKE_BITSET: return wake_waiters(address, last, value, 0, 0);
    case COMPARE_AND_REQUEUE:
        TRY(copy_in(&found, address, sizeof found));
        if (found != (u32)last)
            return -EAGAIN;
        [[fallthrough]];
    case REQUEUE:
        TRY(find_key(other, &target));
        return wake_waiters(address, ANY_BIT, value, timeout, target);
    default: return -ENOSYS;
    }
}

static void wake_one(u64 address) { wake_waiters(address, ANY_BIT, 1, 0, 0); }

void module_start(void) { hooks.wake_futex = wake_one; }
