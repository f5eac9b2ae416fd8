/* The program's address space: its areas, and the zeroed pages behind them.
 *
 * Pages of 4 KiB come on demand. With runtime.pages=2MiB, every aligned 2 MiB of a new accessible
 * area gets a megapage at once. Ranges are [start, end), in whole pages. */
#pragma once

#include "common/layout.h"
#include "runtime/port.h"

#define STACK_SIZE 0x800000UL

/* Replaces whatever was there. Fails, leaving the range empty, if memory runs out. `asked_end` is
 * below `end` where the program's request was rounded up to whole megapages. */
bool space_map(u64 start, u64 end, u64 asked_end, u64 protection);
void space_unmap(u64 start, u64 end);
/* These two fail if part of the range is not mapped. */
bool space_protect(u64 start, u64 end, u64 protection);
bool space_discard(u64 start, u64 end); /* its pages read as zero again */

bool space_is_free(u64 start, u64 end);
/* The highest free range below the stack, or 0. */
u64 space_find(u64 size, u64 alignment);

/* Where a range ends, once it takes in any rounding that follows it. */
u64 space_rounded(u64 end);

/* Makes the bytes present if the program may use them so, and otherwise fails. */
bool space_touch(u64 address, u64 size, u64 protection);

/* Copies a result to the program, and gives 0 or -EFAULT. */
long copy_out(u64 address, const void *bytes, u64 size);

/* Where brk() starts, which the loader sets. */
extern u64 heap_start;
