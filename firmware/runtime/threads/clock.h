/* Time, in ticks of the machine's timer, and timers. */
#pragma once

#include "runtime/calls/linux.h"
#include "runtime/ports/port.h"
#include "runtime/support/tree.h"

#define NANOSECONDS 1000000000L
#define MICROSECONDS 1000000L

/* Of CPU time. Where a clock is NULL, the time is that of ticks_now(). */
struct clock {
    u64 ticks;
    struct tree timers;
};

struct timer {
    u64 time;
    bool is_set;
    struct clock *clock; /* changed only while it is not set */
    struct node node;
    void (*fire)(struct timer *timer); /* once, on whichever hart notices */
};

extern u64 timers_set;

/* The runtime's time stands still during one-off work, as the `run` phase of a result does. */
extern u64 setup_ticks, setup_began; /* the second is NEVER outside such work */
static inline u64 ticks_now(void) { return min(port_time(), setup_began) - setup_ticks; }
/* For the machine's timer. */
static inline u64 machine_time(u64 time) { return time == NEVER ? time : time + setup_ticks; }

u64 ticks_on(const struct clock *clock);
void timer_set(struct timer *timer, u64 time); /* NEVER cancels it */
u64 next_timer(void);                          /* of those with no clock */
void fire_timers(struct clock *clock);
void cancel_timers(struct clock *clock); /* whose thread or process has gone */

enum clock_id {
    CLOCK_REALTIME,
    CLOCK_MONOTONIC,
    CLOCK_PROCESS,
    CLOCK_THREAD,
    CLOCK_MONOTONIC_RAW,
    CLOCK_REALTIME_COARSE,
    CLOCK_MONOTONIC_COARSE,
    CLOCK_BOOTTIME,
    CLOCK_REALTIME_ALARM,
    CLOCK_BOOTTIME_ALARM,
    CLOCK_TAI = 11
};

/* Both give 0 or a negated errno. The second is for a clock that has to take a timer. */
long find_clock(int id, struct clock **clock);
long find_timer_clock(int id, struct clock **clock);

/* `parts` is how many of the time's small unit make a second. Ticks are rounded up. */
struct linux_time time_of(u64 ticks, long parts);
long ticks_of(struct linux_time time, long parts); /* or -EINVAL */
long read_ticks(u64 address, long parts);          /* of the program's time, or a negated errno */
u64 hundredths(u64 ticks);                         /* of a second, as in a clock_t */
/* The program's clocks are ahead of the machine's timer. */
u64 clock_now(void);
u64 deadline_at(u64 shown);
/* Sets the call's deadline from the program's duration, if the address is not 0. Gives whether that
 * has passed, or a negated errno. */
long call_expires_after(u64 address);
long call_expires_at(u64 address); /* likewise, from a time on its clocks */

/* A timer of the program's, which may repeat. */
struct interval_timer {
    struct timer timer;
    u64 period;
};

/* For its fire(): sets it again if it repeats, and gives how many periods have ended. */
u64 interval_elapsed(struct interval_timer *timer);
/* Each address is of a period and then a time, or is 0. Gives 0 or a negated errno. */
long interval_exchange(struct interval_timer *timer, u64 wanted, u64 previous, bool absolute,
                       long parts);
