/* The host's record of its enclaves. Those functions that do not say otherwise need its lock. */
#pragma once

#include "host/builtin/kernel/tasks.h"

void enclaves_init(void);
void enclave_add(u64 id);
bool enclave_has_ended(u64 id); /* needs no lock, since it never changes back */
u64 enclaves_first_live(void);  /* 0 if all have ended */

/* Wakes each thread that the monitor names, or adds it if it is new. */
void threads_collect(void);

void thread_announce(u64 id, u64 thread); /* likewise, for one */

/* Without the lock. Gives an enum stop, by `alarm` at the latest. */
u64 thread_run(struct task *thread, u64 hart, u64 alarm, u64 slice_end);

/* For a thread that has ended. Gives whether it was the enclave's last. */
bool thread_ended(const struct task *thread);

/* Without the lock. Has it attested if attestation.nonce asks for that, and destroys it. */
void enclave_finish(u64 id);
