/* The enclave's memory. Each chunk that the monitor grants is mapped at the end of one window, and
 * is halved until it fits a request. A frame is known by its address there. */
#pragma once

#include "runtime/ports/port.h"

#define HEAP_WINDOW (RUNTIME_BASE + (1UL << 36))

/* Sizes are rounded up to a power of two. A block no larger than a chunk is physically contiguous.
 */
void *allocate(u64 size); /* zeroed; ends the enclave if there is none */
void *allocate_uncleared(u64 size);
void release(void *block, u64 size);

/* For the program's data, which may be refused. Keeps a little back for the runtime's own needs.
 * Gives a block with anything in it, or NULL. */
void *try_allocate(u64 size);

/* The most that try_allocate() can still give; less if other enclaves have taken the pool. */
u64 memory_left(void);

/* port_map() for a frame in the window, ending the enclave if the page tables are full. */
void frame_map(u64 space, u64 page, u64 frame, u64 size, u64 protection);
void frame_clear(u64 frame, u64 size); /* a new one, that is about to be mapped */
_Noreturn void out_of_memory(void);
_Noreturn void out_of_tables(void);
