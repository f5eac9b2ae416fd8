/* What the runtime stands on. The rest of it touches no privileged state, and so runs the same in
 * supervisor mode, where it keeps its own page tables, and in user mode, where the monitor does.
 * Calls to the monitor, and through it to the host, are monitor_call() on both.
 *
 * The monitor may move the enclave's memory whenever the runtime is not running, so no physical
 * address is kept anywhere but in the page tables. */
#pragma once

#include "common/abi.h"
#include "common/paging/sv39.h"
#include "common/riscv.h"

/* As the monitor starts the enclave. */
struct enclave_info {
    u64 id, pinned_base, pinned_size, chunk_size;
};

/* A port provides these. Spaces are as in sv39.h. Mapping a page again changes its protection. */
bool port_map(u64 space, u64 page, struct mapping to, u64 protection);
void port_unmap(u64 space, u64 page);
struct mapping port_lookup(u64 space, u64 address);
u64 port_new_space(void); /* or 0 */
void port_free_space(u64 space);
void port_switch_space(u64 space);

/* Each hart's view of the program is a frame, with the runtime's stack just below. */
_Noreturn void port_run(struct frame *frame);
/* Starts one more of the enclave's threads, as if by an interrupt. Gives its number, or an error.
 */
struct sbi_result port_start_hart(struct frame *frame);

static inline u64 port_time(void) { return csr_read(time); }
static inline u64 port_cycle(void) { return csr_read(cycle); }

/* The runtime provides these. A port calls runtime_main() at RUNTIME_BASE, with paging on. */
_Noreturn void runtime_main(struct enclave_info info);
void runtime_upcall(struct frame *frame, u64 cause, u64 address); /* the program trapped */

/* The first hart's. */
extern struct frame program_frame;
