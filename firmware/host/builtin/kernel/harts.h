/* The host's locks, and how its harts sleep and wake each other. */
#pragma once

#include "common/base.h"

static inline void spin_lock(u32 *lock) {
    while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE))
        while (__atomic_load_n(lock, __ATOMIC_RELAXED)) {
        }
}
static inline void spin_unlock(u32 *lock) { __atomic_store_n(lock, 0, __ATOMIC_RELEASE); }

void host_lock(void);
void host_unlock(void);

/* Starts the other harts in `main`, and returns once all of them are idle. */
void harts_start(u64 count, void (*main)(u64 hart));

/* The rest need the lock. */

/* Sleeps, without the lock, until another hart or the monitor calls. One idle hart is back at
 * `due`. */
void hart_idle(u64 hart, u64 due);
bool others_are_idle(u64 hart);

/* Sees to it that `count` idle harts are on their way, or as many as there are. */
void harts_call(u64 count);

/* For a hart that is about to work. Sees to it that an idle hart is back at `due`, or failing that
 * a busy one, though not before `soonest`. Gives when this one has to be: `latest` at most. */
u64 hart_set_alarm(u64 hart, u64 due, u64 soonest, u64 latest);

/* Sets the timer and leaves the alarm, so `time` must be no later than that. It needs no lock. */
void hart_set_timer(u64 hart, u64 time);
