/* What the runtime stands on. The rest of it touches no privileged state, and so runs the same in
 * supervisor mode, where it keeps its own page tables, and in user mode, where the monitor does.
 * Calls to the monitor, and through it to the host, are monitor_call() on both. */
#pragma once

#include "common/abi.h"
#include "common/riscv.h"
#include "common/sv39.h"

/* As the monitor starts the enclave. */
struct enclave_info {
    u64 id, pinned_base, pinned_size, chunk_size;
};

/* A port provides these. Mapping a page again changes its protection. */
bool port_map(u64 page, struct mapping to, u64 protection);
void port_unmap(u64 page);
struct mapping port_lookup(u64 address);
_Noreturn void port_run(void); /* continues the program from program_frame */

static inline u64 port_time(void) { return csr_read(time); }

static inline u64 physical_address(u64 address) {
    struct mapping page = port_lookup(address);
    return page.frame + (address & (page.size - 1));
}

/* The runtime provides these. A port calls runtime_main() at RUNTIME_BASE, with paging on. */
_Noreturn void runtime_main(struct enclave_info info);
void runtime_upcall(u64 cause, u64 address); /* the program trapped */

/* The program's registers. The runtime's stack lies just below. */
extern struct frame program_frame;
