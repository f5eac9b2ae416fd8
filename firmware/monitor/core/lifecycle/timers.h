/* A hart's one machine timer serves three: the monitor's tick, the running thread and the host. */
#pragma once

#include "common/base.h"

struct thread;

void timers_init(void);

/* Once the hart has been given to a thread, but before the switch; and after the switch back. */
void timers_enter(void);
void timers_leave(struct thread *thread);
u64 run_time_of(const struct thread *thread);

void timer_set_for_thread(u64 time);
void timer_set_for_host(u64 time);
