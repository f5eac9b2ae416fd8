/* Enclaves' threads: which are ready, the switch to and from one, and its interrupt. */
#pragma once

#include "monitor/core/lifecycle/enclave.h"

void threads_init(void);

/* These need the monitor's lock. */
void threads_begin(struct enclave *enclave, u64 pc, u64 satp); /* makes thread 0 */
struct thread *thread_start(u64 pc, u64 argument);             /* beside the running one, or NULL */
void threads_end(struct enclave *enclave);                     /* as it exits */
void threads_free(struct enclave *enclave);
void thread_interrupt(struct thread *thread);
void host_interrupt(void);
struct thread *thread_next_ready(void);
void thread_enter(struct thread *thread);

/* These act on the running thread, and need the lock too. */
void thread_stop(enum stop stop);
void thread_wait(void);
void threads_fence(void);

bool host_is_called(void); /* on this hart, and has not heard of it */

/* Before returning from a call or an interrupt: gives the running domain what is pending for it. */
void deliver_pending(void);
