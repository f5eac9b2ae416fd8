/* With runtime.port=hosted, each enclave lies in a process of its own: its holder. The host keeps
 * the page tables, and changes them as the enclave asks. Nothing here needs the host's lock. */
#pragma once

#include "common/abi.h"
#include "common/designs/servas/hosted.h"
#include "common/riscv.h"
#include "host/host.h"

#define APPLICATION_PAGE (RUNTIME_BASE + RUNTIME_SIZE)

struct holder {
    u64 id;
    u32 locked;
    bool entered;
    struct page_tables tables;
    u64 buffer, buffer_size; /* all that the enclave may map outside its range */
    struct {
        u64 answer;
        u8 space;
    } threads[MAX_HARTS];
    /* For swapping. */
    u64 resident, next_space, next_page;
};

void holders_init(void);
struct holder *holder_of(u64 id);
void holder_add(u64 id, struct host_program program);

/* Runs a thread of the enclave, and serves it, until it stops. Gives an enum stop. */
u64 holder_run(struct holder *holder, u64 hart, u64 thread);
/* The satp for one of its spaces, with nothing of any other left in this hart's TLB. */
u64 holder_satp(const struct holder *holder, u64 hart, u64 space);
void hart_leaves_holder(u64 hart); /* since it has used other page tables */

/* What follows is between holders.c, requests.c and swap.c, and needs the holder's lock. */

#define each_space(space, holder)                                                                  \
    for (u64 space = 0; (space) < MAX_SPACES; (space)++)                                           \
        if (sv39_has_space(&(holder)->tables, space))

u64 serve_request(struct holder *holder, u64 thread, union servas_request request, u64 number);
bool map_kernel(struct holder *holder, u64 space);
void fence_holder(const struct holder *holder); /* on the other harts that have its entries */

void swap_init(void);
/* Before a page's entry is changed, and after it has been. */
void swap_release(struct holder *holder, u64 space, u64 page);
void swap_admit(struct holder *holder, u64 space, u64 page);
void swap_in(struct holder *holder, u64 page, u64 entry); /* if that says it is swapped out */
void swap_release_space(struct holder *holder, u64 space);
void swap_end(struct holder *holder); /* as its enclave is destroyed */
