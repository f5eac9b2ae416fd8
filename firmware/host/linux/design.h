/* What a design may change in the launcher. The C files in firmware/host/designs/NAME/linux/ are
 * linked into it, only for that design.
 *
 * All of these are optional: design.c has a weak definition of each. */
#pragma once

#include "host/linux/launcher.h"

/* Runs the boot blob's programs: by default with run_processes() or run_enclaves(). */
void design_run(void);

/* For run_enclaves(). By default each is one call to the monitor. */
struct sbi_result design_create(u64 turn); /* gives the enclave; a failure is in the log */
/* Runs a thread, inside one of Linux's, and gives an enum stop. After an error it has ended. */
struct sbi_result design_resume(u64 enclave, u64 thread, bool is_first);
void design_destroy(u64 enclave);
/* In the network of the enclave's client, before that starts. By default, a port gets a bridge. */
void design_connect(u64 enclave, u16 port);
/* A design that has more to wait for may do a thread's waiting, and then says so. It lasts at most
 * that long, or with NULL for ever, and ends at design_wake(). */
bool design_wait(u64 enclave, u64 thread, const struct timespec *patience);
void design_wake(u64 enclave, u64 thread);

/* The monitor has been told that the enclave shares this with its group. */
void design_give_buffer(u64 enclave, u64 address, u64 size);
