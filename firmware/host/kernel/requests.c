/* What an enclave asks of its holder. teesim/servas.h describes it. */
#include "common/user_port.h"
#include "host/kernel/holders.h"

/* Within its range the enclave can use only what has its tweak, so any frame is safe there. */
static bool may_map(const struct holder *holder, u64 page, u64 frame, u64 size) {
    if (page == APPLICATION_PAGE || (page < KERNEL_END && page + size > KERNEL_START))
        return false;
    return in_enclave_range(page, size) ||
           within(frame, size, holder->buffer, holder->buffer + holder->buffer_size);
}

static bool map(struct holder *holder, u64 space, u64 page, struct mapping to, u64 protection) {
    if (!is_valid_mapping(page, to, protection) ||
        !may_map(holder, page, untyped(to.frame), to.size))
        return false;
    swap_release(holder, space, page);
    bool mapped = sv39_map_in(&holder->tables, space, page, to, protection, true);
    swap_admit(holder, space, page);
    return mapped;
}

/* The caller fences the other harts. */
static void unmap(struct holder *holder, u64 space, u64 page) {
    if (may_map(holder, page, holder->buffer, PAGE_SIZE)) {
        swap_release(holder, space, page);
        sv39_unmap_in(&holder->tables, space, page);
    }
}

static void hide(struct holder *holder, u64 space, u64 page, struct mapping frames) {
    for (u64 offset = 0; offset < frames.size; offset += PAGE_SIZE) {
        swap_in(holder, page + offset, *sv39_entry_in(&holder->tables, space, page + offset));
        struct mapping found = sv39_lookup_in(&holder->tables, space, page + offset);
        if (untyped(found.frame) + (page + offset) % found.size == frames.frame + offset)
            unmap(holder, space, page + offset);
    }
}

static u64 new_space(struct holder *holder) {
    u64 space = sv39_new_space(&holder->tables);
    if (space && !map_kernel(holder, space)) {
        sv39_free_space(&holder->tables, space);
        return 0;
    }
    return space;
}

static void free_space(struct holder *holder, u64 space) {
    for (u64 thread = 0; thread < MAX_HARTS; thread++)
        if (holder->threads[thread].space == space)
            return;
    swap_release_space(holder, space);
    sv39_free_space(&holder->tables, space);
    fence_all_pages();
}

u64 serve_request(struct holder *holder, u64 thread, union servas_request request, u64 number) {
    u64 page = request.page_number * PAGE_SIZE, space = request.space;
    struct mapping frames = {number, request.pages * PAGE_SIZE};
    if (!sv39_has_space(&holder->tables, space))
        return 0;
    switch (request.wish) {
    case ASK_CYCLES: return csr_read(cycle);
    case ASK_MAP: return map(holder, space, page, frames, request.protection);
    case ASK_NEW_SPACE: return new_space(holder);
    case ASK_SWITCH_SPACE: holder->threads[thread].space = space; return true;
    case ASK_SWAP_IN:
        swap_in(holder, page, *sv39_entry_in(&holder->tables, holder->threads[thread].space, page));
        fence_page(page);
        return true;
    case ASK_UNMAP: unmap(holder, space, page); break;
    case ASK_HIDE: each_space(each, holder) hide(holder, each, page, frames); break;
    case ASK_FREE_SPACE:
        if (space)
            free_space(holder, space);
        break;
    default: return 0;
    }
    fence_holder(holder);
    return true;
}
