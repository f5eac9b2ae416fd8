/* Between the files of this design. Those calls that give a number give an enum sbi_error. */
#pragma once

#include "monitor/designs/servas/tweaks.h"

/* images.c */
void images_init(void);
bool load_image(struct enclave *enclave, struct span image);
long decrypt_input(const struct enclave *caller, u64 address, u64 offset, u64 size);
long check_launch(const struct enclave *caller, u64 digest);
long give_seal_key(const struct enclave *caller, u64 address);
long agree(const struct enclave *caller, u64 peer, u64 address); /* needs the lock */

/* addresses.c. Through the page tables that the enclave runs on, or else was created on. */
struct entry {
    u64 pte;  /* as if of a 4 KiB page; 0 if there is none */
    u64 rest; /* of the real page, from the address on */
};
struct entry entry_for(const struct enclave *enclave, u64 address);
/* The first of the contiguous frames that the process may write there as normal memory, or 0. */
u64 offered_frames(const struct enclave *enclave, struct span pages);
bool copy_virtual(struct named to, struct named from, u64 size);
/* What the running enclave's own access would have raised, if a copy has failed on its memory since
 * this was last asked. The cause is otherwise 0. */
struct fault take_copy_fault(void);

/* frames.c */
bool is_hosts_ram(struct span frames);
bool may_initialise(struct span frames, u64 alignment); /* whether they may get a new tweak */
void return_frames(struct span frames);                 /* as normal zeroes */
long reclaim_frames(struct span frames);
bool take_for_metadata(u64 page); /* needs the lock */
/* For a block that checks frames and then gives them a tweak, without the lock. No page becomes
 * metadata meanwhile. The block must not wait for the lock. */
#define RETAGGING [[gnu::cleanup(retagging_end), maybe_unused]] const bool began = retagging_begin()
bool retagging_begin(void);
void retagging_end(const bool *began);
void mark_taken(struct span frames, u64 owner);
void mark_zeroed(struct span frames);

/* pages.c: SERVAS_EPREPARE to SERVAS_ACCEPT */
long page_call(const struct enclave *caller, u64 function, const u64 *argument);
bool is_valid_view(const struct enclave *enclave, u64 view, u64 size);

/* swapping.c. Both calls need the lock. */
void swapping_init(void);
long swap_out(struct enclave *enclave, u64 view, u64 frame, u64 ciphertext, u64 record);
long swap_in(const struct enclave *enclave, u64 frame, u64 ciphertext, u64 record);

/* switches.c */
void enter(struct enclave *enclave);
void leave(void);
bool keeps_tlb(struct enclave *enclave, bool entering);
/* Stops the running thread with a request. If it `listens`, it gets the host's answer. */
void ask_host(union servas_request request, u64 number, bool listens);

/* traps.c */
void traps_init(void);
bool punish_failure(void); /* gives whether a running enclave has had its last attempt */
void serve_trap(struct fault fault);
void return_from_upcall(u64 frame);

/* calls.c */
void serve_own_call(void);
