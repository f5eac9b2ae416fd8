/* Each of SERVAS's enclaves lies in a process of its own: its host application. The kernel keeps
 * the page tables, and changes them as the enclave asks. Nothing here needs the host's lock. */
#pragma once

#include "common/abi.h"
#include "common/designs/servas/hosted.h"
#include "common/riscv.h"
#include "host/builtin/design.h"

#define HOST_APP_PAGE (RUNTIME_BASE + RUNTIME_SIZE)

struct host_app {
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

extern const struct host_design servas_host;

void host_apps_init(void);
struct host_app *host_app_of(u64 id);
void host_app_add(u64 id, struct host_program program);

/* Runs a thread of the enclave, and serves it, until it stops. Gives an enum stop. */
u64 host_app_run(struct host_app *app, u64 hart, u64 thread);
/* The satp for one of its spaces, with nothing of any other left in this hart's TLB. */
u64 host_app_satp(const struct host_app *app, u64 hart, u64 space);
void hart_leaves_host_app(u64 hart); /* since it has used other page tables */

/* What follows is between host_apps.c, requests.c and swap.c, and needs the application's lock. */

#define each_space(space, app)                                                                     \
    for (u64 space = 0; (space) < MAX_SPACES; (space)++)                                           \
        if (sv39_has_space(&(app)->tables, space))

u64 serve_request(struct host_app *app, u64 thread, union servas_request request, u64 number);
bool map_kernel(struct host_app *app, u64 space);
void fence_host_app(const struct host_app *app); /* on the other harts that have its entries */

void swap_init(void);
/* Before a page's entry is changed, and after it has been. */
void swap_release(struct host_app *app, u64 space, u64 page);
void swap_admit(struct host_app *app, u64 space, u64 page);
void swap_in(struct host_app *app, u64 page, u64 entry); /* if that says it is swapped out */
void swap_release_space(struct host_app *app, u64 space);
void swap_end(struct host_app *app); /* as its enclave is destroyed */
