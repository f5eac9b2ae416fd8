/* Time, in ticks of the machine's timer since power-on, and timers. */
#pragma once

#include "runtime/linux.h"

#define NANOSECONDS 1000000000L
#define MICROSECONDS 1000000L

struct timer {
    u64 time;
    bool is_set;
    struct timer *next;
    void (*fire)(struct timer *timer); /* once, on whichever hart notices */
};

void timer_set(struct timer *timer, u64 time); /* NEVER cancels it */
u64 next_timer(void);
void fire_timers(void);

/* `parts` is how many of the time's small unit make a second. Ticks are rounded up. */
struct linux_time time_of(u64 ticks, long parts);
long ticks_of(struct linux_time time, long parts); /* or -EINVAL */
long read_ticks(u64 address, long parts);          /* of the program's time, or a negated errno */
/* The program's clocks are ahead of the machine's timer. */
u64 clock_now(void);
u64 deadline_at(u64 shown);
/* Sets the call's deadline from the program's duration, if the address is not 0. Gives whether that
 * has passed, or a negated errno. */
long call_expires_after(u64 address);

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
