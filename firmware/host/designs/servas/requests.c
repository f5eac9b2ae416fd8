/* What an enclave asks of its host application. teesim/servas.h describes it. */
#include "common/paging/user_port.h"
#include "host/designs/servas/apps.h"

static bool is_hosts_own(u64 page, u64 size) {
    return page == HOST_APP_PAGE || (page < KERNEL_END && page + size > KERNEL_START);
}

/* Within its range the enclave can use only what has its tweak, so any frame is safe there. But a
 * normal page would offer it the frame. */
static bool may_map(const struct host_app *app, u64 page, u64 frame, u64 size) {
    if (is_hosts_own(page, size))
        return false;
    return (in_enclave_range(page, size) && frame != untyped(frame)) ||
           within(untyped(frame), size, app->buffer, app->buffer + app->buffer_size);
}

static bool map(struct host_app *app, u64 space, u64 page, struct mapping to, u64 protection) {
    if (!is_valid_mapping(page, to, protection) || !may_map(app, page, to.frame, to.size))
        return false;
    swap_release(app, space, page);
    bool mapped = sv39_map_in(&app->tables, space, page, to, protection, true);
    swap_admit(app, space, page);
    return mapped;
}

/* The caller fences the other harts. */
static void unmap(struct host_app *app, u64 space, u64 page) {
    if (!is_hosts_own(page, PAGE_SIZE)) {
        swap_release(app, space, page);
        sv39_unmap_in(&app->tables, space, page);
    }
}

static void hide(struct host_app *app, u64 space, u64 page, struct mapping frames) {
    for (u64 offset = 0; offset < frames.size; offset += PAGE_SIZE) {
        swap_in(app, page + offset, *sv39_entry_in(&app->tables, space, page + offset));
        struct mapping found = sv39_lookup_in(&app->tables, space, page + offset);
        if (untyped(found.frame) + (page + offset) % found.size == frames.frame + offset)
            unmap(app, space, page + offset);
    }
}

static u64 new_space(struct host_app *app) {
    u64 space = sv39_new_space(&app->tables);
    if (space && !os_map_own(app, space)) {
        sv39_free_space(&app->tables, space);
        return 0;
    }
    return space;
}

static void free_space(struct host_app *app, u64 space) {
    for (u64 thread = 0; thread < MAX_HARTS; thread++)
        if (app->threads[thread].space == space)
            return;
    swap_release_space(app, space);
    sv39_free_space(&app->tables, space);
    fence_all_pages();
}

static u64 serve_request(struct host_app *app, u64 thread, union servas_request request,
                         u64 number) {
    u64 page = request.page_number * PAGE_SIZE, space = request.space;
    struct mapping frames = {number, request.pages * PAGE_SIZE};
    if (!sv39_has_space(&app->tables, space))
        return 0;
    switch (request.wish) {
    case ASK_CYCLES: return csr_read(cycle);
    case ASK_MAP: return map(app, space, page, frames, request.protection);
    case ASK_CHUNK: return give_chunk(app);
    case ASK_SHARED: return give_shared(app, number, page);
    case ASK_NEW_SPACE: return new_space(app);
    case ASK_SWITCH_SPACE: app->threads[thread].space = space; return true;
    case ASK_SWAP_IN:
        swap_in(app, page, *sv39_entry_in(&app->tables, app->threads[thread].space, page));
        fence_page(page);
        return true;
    case ASK_UNMAP: unmap(app, space, page); break;
    case ASK_HIDE: each_space(each, app) hide(app, each, page, frames); break;
    case ASK_FREE_SPACE:
        if (space)
            free_space(app, space);
        break;
    default: return 0;
    }
    os_fence(app);
    return true;
}

bool host_app_serve(struct host_app *app, u64 thread, struct sbi_result stop) {
    union servas_request request = {stop.value};
    if (stop.error < 0 || request.stop != STOP_ASKING)
        return false;
    os_lock(&app->locked);
    app->threads[thread].answer = serve_request(app, thread, request, stop.error);
    os_unlock(&app->locked);
    return true;
}
