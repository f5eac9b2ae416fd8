/* What the monitor, the host and the runtime agree on for an enclave that lies inside a process of
 * the host, on that one's page tables. */
#pragma once

#include "common/abi.h"
#include "common/crypto/crypto.h"
#include "common/paging/sv39.h"
#include "teesim/comm.h"
#include "teesim/servas.h"

static_assert(SERVAS_EXTENSION == SBI_ENCLAVE);

/* MRange runs from RUNTIME_BASE, through address 0, to here. The host's buffer comes next. */
#define RANGE_END (COMM_MESSAGE + COMM_MOST_BYTES)

/* The host's kernel has these addresses in every space. */
#define KERNEL_START HOST_BASE
#define KERNEL_END LOG_BASE

/* Of a page's type in an address, so that it lands in its place in an entry. */
#define FRAME_TYPE_SHIFT (RVAS_TYPE_SHIFT + 2)
#define PTE_SWAPPED 0x200 /* in an entry that is not valid: the fault is for the host to serve */

/* The image holds the runtime's manager. The rest is in the input, which has the standard input as
 * it is, and then all that runtime/loading/launch.h describes in these. Each one's nonce is its
 * number. teesim/designs/servas/images.py makes both. */
#define SEALED_SIZE 512
struct sealed_block {
    u8 bytes[SEALED_SIZE], tag[16];
};

/* The boot blob has room there for the one copy of the code that an image's instances share. */
static inline u64 shared_code_of(u64 image, u64 size) { return align_up(image + size, PAGE_SIZE); }

static inline bool in_enclave_range(u64 address, u64 size) {
    return within(address - RUNTIME_BASE, size, 0, RANGE_END - RUNTIME_BASE);
}

static inline u64 view_of(u64 page, u64 type, u64 protection) {
    return page | type << SERVAS_TYPE_SHIFT | protection |
           (protection & PROT_WRITE ? PROT_READ : 0);
}
static inline u64 page_in(u64 view) { return align_down(view, PAGE_SIZE); }
static inline u64 type_in(u64 view) { return view % PAGE_SIZE >> SERVAS_TYPE_SHIFT; }

static inline u64 untyped(u64 frame) { return frame % (1UL << FRAME_TYPE_SHIFT); }
/* The view that a page's entry gives. */
static inline u64 view_through(u64 pte, u64 page) {
    return view_of(page, pte >> RVAS_TYPE_SHIFT & 7, (pte & PTE_LEAF) >> 1);
}
