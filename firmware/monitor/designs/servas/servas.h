/* Between the files of this design. Those calls that give a number give an enum sbi_error. */
#pragma once

#include "monitor/core/design.h"
#include "monitor/designs/servas/tweaks.h"

/* images.c */
void images_init(void);
bool load_image(struct enclave *enclave, struct span image);
long check_launch(const struct enclave *caller, u64 digest);
long give_seal_key(const struct enclave *caller, u64 address);
long agree(const struct enclave *caller, u64 peer, u64 address); /* needs the lock */

/* addresses.c. Through the page tables that the enclave last ran on. */
u64 entry_for(const struct enclave *enclave, u64 address); /* as if of a 4 KiB page; 0 if none */
bool copy_virtual(struct named to, struct named from, u64 size);
/* What the running enclave's own access would have raised, if a copy has failed on its memory since
 * this was last asked. The cause is otherwise 0. */
struct fault take_copy_fault(void);

/* pages.c: SERVAS_EPREPARE, SERVAS_EDESTROY and SERVAS_EMOD */
long page_call(struct enclave *caller, u64 function, const u64 *argument);
bool is_valid_view(u64 view, u64 size);

/* swapping.c. Both calls need the lock. */
void swapping_init(void);
long swap_out(struct enclave *enclave, u64 view, u64 frame, u64 ciphertext, u64 record);
long swap_in(const struct enclave *enclave, u64 frame, u64 ciphertext, u64 record);

/* paused.c. These need the lock, and the last four are for the running thread. */
struct user_range {
    u64 base, size, secret[2];
};
void paused_begin(const struct enclave *enclave);
void paused_end(struct enclave *enclave);
void save_range(const struct user_range *range); /* before its registers */
void save_registers(void);
struct user_range saved_range(void);
bool restore_registers(void); /* fails if it has never stopped */

/* switches.c */
void switches_begin(const struct enclave *enclave);
bool load_registers(void);
void enter(struct enclave *enclave);
void leave(void);
/* Stops the running thread with a request. If it `listens`, it gets the host's answer. */
void ask_host(union servas_request request, u64 number, bool listens);

/* traps.c */
void traps_init(void);
void traps_begin(const struct enclave *enclave);
void serve_trap(struct fault fault);
void return_from_upcall(u64 frame);

/* calls.c */
void serve_own_call(void);
