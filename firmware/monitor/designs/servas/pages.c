/* eprepare, edestroy and emod. */
#include "monitor/core/pool.h"
#include "monitor/core/sharing/segments.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/servas/servas.h"

enum { PREPARED, DESTROYED, MODIFIED, CALLS };
HART_COUNTERS(counted, "servas.prepared_pages", "servas.destroyed_pages", "servas.modified_pages",
              "servas.page_calls");

static bool in_user_range(u64 page, u64 size) {
    return within(page - csr_read(RVAS_USER_RANGE + RVAS_BASE), size, 0,
                  csr_read(RVAS_USER_RANGE + RVAS_SIZE));
}

/* The paper's Table 1. */
bool is_valid_view(u64 view, u64 size) {
    u64 page = page_in(view), type = type_in(view);
    if (view != view_of(page, type, view & PROT_ALL) || !in_enclave_range(page, size))
        return false;
    return type == RVAS_ENCLAVE || (type == RVAS_SHARED_CODE && !(view & PROT_WRITE)) ||
           (type == RVAS_SHARED_DATA && !(view & PROT_EXEC) && in_user_range(page, size));
}

static bool in_joined_segment(const struct enclave *enclave, struct span frames) {
    each_membership(member, enclave) {
        if (within(frames.base, frames.size, member->segment->span.base,
                   end_of(member->segment->span)))
            return true;
    }
    return false;
}

/* No line of a page can be moved without the rest, so one word shows where the page is. */
static bool serve_page(u64 function, struct tweaked page, u64 new_view) {
    u8 contents[PAGE_SIZE];
    if (function != SERVAS_EPREPARE &&
        !tweaked_read(contents, page, 0, function == SERVAS_EMOD ? PAGE_SIZE : sizeof(u64)))
        return false;
    if (function == SERVAS_EMOD)
        tweaked_fill((struct tweaked){page.enclave, new_view, page.frame}, contents, PAGE_SIZE);
    else
        tweaked_zero(function == SERVAS_EPREPARE ? page : normal(page.frame), PAGE_SIZE);
    return true;
}

static long serve_pages(const struct enclave *caller, u64 function, const u64 *argument) {
    struct tweaked first = {caller, argument[0], argument[1]};
    for (u64 offset = 0; offset < argument[2]; offset += PAGE_SIZE) {
        if (!serve_page(function, further(first, offset), argument[3] + offset))
            return SBI_DENIED;
        counted[this_hart()->id][function - SERVAS_EPREPARE].value++;
        harts_serve();
    }
    return SBI_OK;
}

long page_call(struct enclave *caller, u64 function, const u64 *argument) {
    struct span frames = {argument[1], argument[2]};
    if ((frames.base | frames.size) % PAGE_SIZE || !is_valid_view(argument[0], frames.size) ||
        (function == SERVAS_EMOD && !is_valid_view(argument[3], frames.size)))
        return SBI_INVALID_PARAMETER;
    counted[this_hart()->id][CALLS].value++;
    bool own = may_use_frames(caller, frames);
    if (own && (function != SERVAS_EMOD || caller->thread_count == 1))
        return serve_pages(caller, function, argument);

    /* A store by another thread to a line that had been read would be lost. */
    monitor_lock();
    u64 others = caller->harts & ~(1UL << this_hart()->id);
    harts_hold(others);
    long error = own || in_joined_segment(caller, frames) ? serve_pages(caller, function, argument)
                                                          : SBI_INVALID_ADDRESS;
    harts_release(others);
    monitor_unlock();
    return error;
}
