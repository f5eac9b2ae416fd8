/* The host's side of an enclave: its host application. The host chooses its frames, keeps its page
 * tables, and changes them as the enclave asks. Both hosts share this; os.h has what differs. */
#pragma once

#include "common/designs/servas/hosted.h"
#include "common/riscv.h"
#include "host/designs/servas/os.h"

#define HOST_APP_PAGE (RUNTIME_BASE + RUNTIME_SIZE)

struct host_app {
    u64 id;
    u32 locked;
    bool entered;
    struct page_tables tables;
    u64 chunks;              /* as in frames.h */
    u64 shared_key, shared;  /* the data that it shares, and the first frame of that; or 0 */
    u64 buffer, buffer_size; /* all that the enclave may map outside its range */
    struct {
        u64 answer;
        u8 space;
    } threads[MAX_HARTS];
    /* For swapping. */
    u64 resident, next_space, next_page;
};

/* apps.c */
struct host_app *host_app_of(u64 id);
struct sbi_result host_app_create(u64 image, u64 image_size, u64 input, u64 input_size);
void host_app_destroy(u64 id);

/* Serves what a thread has stopped for, if that is a request, and says whether it was. */
bool host_app_serve(struct host_app *app, u64 thread, struct sbi_result stop);

/* What follows is between apps.c, requests.c and swap.c, and needs the application's lock. */

#define each_space(space, app)                                                                     \
    for (u64 space = 0; (space) < MAX_SPACES; (space)++)                                           \
        if (sv39_has_space(&(app)->tables, space))

/* Both offer the frames, and give the first or 0. */
u64 give_chunk(struct host_app *app);
u64 give_shared(struct host_app *app, u64 key, u64 size);

/* Before a page's entry is changed, and after it has been. */
void swap_release(struct host_app *app, u64 space, u64 page);
void swap_admit(struct host_app *app, u64 space, u64 page);
void swap_in(struct host_app *app, u64 page, u64 entry); /* if that says it is swapped out */
void swap_release_space(struct host_app *app, u64 space);
void swap_end(struct host_app *app); /* as its enclave is destroyed */
