/* eprepare, edestroy and emod, and an enclave's acknowledgement of shared data. */
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/servas/servas.h"
#include "teesim/marks.h"

enum { PREPARED, DESTROYED, MODIFIED, CALLS };
HART_COUNTERS(counted, "servas.prepared_pages", "servas.destroyed_pages", "servas.modified_pages",
              "servas.page_calls");

static bool in_user_range(u64 page, u64 size) {
    return within(page - csr_read(RVAS_USER_RANGE + RVAS_BASE), size, 0,
                  csr_read(RVAS_USER_RANGE + RVAS_SIZE));
}

/* The paper's Table 1. */
bool is_valid_view(const struct enclave *enclave, u64 view, u64 size) {
    u64 page = page_in(view), type = type_in(view);
    if (view != view_of(page, type, view & PROT_ALL) || !in_range(enclave, page, size))
        return false;
    return type == RVAS_ENCLAVE || (type == RVAS_SHARED_CODE && !(view & PROT_WRITE)) ||
           (type == RVAS_SHARED_DATA && !(view & PROT_EXEC) && in_user_range(page, size));
}

/* To the checker, shared data is the monitor's, which lends it. */
static u64 owner_of(struct tweaked pages) {
    return type_in(pages.view) == RVAS_SHARED_DATA ? MARK_MONITOR : pages.enclave->id;
}

static void mark_if_shared(struct tweaked pages, u64 size) {
    if (type_in(pages.view) == RVAS_SHARED_DATA)
        mark_loan(pages.frame, size, pages.enclave->id, (pages.view & PROT_ALL) | LOAN_JOINT);
}

static long prepare(struct tweaked pages, u64 size) {
    struct span frames = {pages.frame, size};
    RETAGGING;
    if (!may_initialise(frames, PAGE_SIZE))
        return SBI_DENIED;
    for (u64 offset = 0; offset < size; offset += PAGE_SIZE, harts_serve())
        tweaked_zero(further(pages, offset), PAGE_SIZE);
    mark_zeroed(frames);
    mark_taken(frames, owner_of(pages));
    mark_if_shared(pages, size);
    return SBI_OK;
}

/* No line of a page can be moved without the rest, so one word shows where the page is. */
static bool all_open(struct tweaked pages, u64 size) {
    for (u64 offset = 0; offset < size; offset += PAGE_SIZE)
        if (!opens(further(pages, offset)))
            return false;
    return true;
}

static long destroy_pages(struct tweaked pages, u64 size) {
    RETAGGING;
    if (!all_open(pages, size))
        return SBI_DENIED;
    return_frames((struct span){pages.frame, size});
    return SBI_OK;
}

static long accept(struct tweaked pages, u64 size) {
    if (!all_open(pages, size))
        return SBI_DENIED;
    mark_if_shared(pages, size);
    return SBI_OK;
}

static long modify(struct tweaked pages, u64 size, u64 new_view) {
    struct tweaked moved = {pages.enclave, new_view, pages.frame};
    u8 contents[PAGE_SIZE];
    RETAGGING;
    for (u64 offset = 0; offset < size; offset += PAGE_SIZE, harts_serve()) {
        if (!tweaked_read(contents, pages, offset, PAGE_SIZE))
            return SBI_DENIED;
        tweaked_fill(further(moved, offset), contents, PAGE_SIZE);
    }
    if (owner_of(moved) != owner_of(pages)) {
        mark_offer(pages.frame, size, owner_of(pages));
        mark_owner(pages.frame, size, owner_of(moved));
    }
    mark_if_shared(moved, size);
    return SBI_OK;
}

/* A store by another thread to a line that had been read would be lost. */
static long modify_alone(struct tweaked pages, u64 size, u64 new_view) {
    if (pages.enclave->thread_count == 1)
        return modify(pages, size, new_view);
    monitor_lock();
    u64 others = pages.enclave->harts & ~(1UL << this_hart()->id);
    harts_hold(others);
    long error = modify(pages, size, new_view);
    harts_release(others);
    monitor_unlock();
    return error;
}

long page_call(const struct enclave *caller, u64 function, const u64 *argument) {
    u64 view = argument[0], size = argument[2];
    if ((argument[1] | size) % PAGE_SIZE || !is_valid_view(caller, view, size) ||
        (function == SERVAS_EMOD && !is_valid_view(caller, argument[3], size)))
        return SBI_INVALID_PARAMETER;
    struct tweaked pages = {caller, view, offered_frames(caller, (struct span){argument[1], size})};
    if (!pages.frame)
        return SBI_INVALID_ADDRESS;
    struct counter *counters = counted[this_hart()->id];
    counters[CALLS].value++;
    if (function == SERVAS_ACCEPT)
        return accept(pages, size);
    long error = function == SERVAS_EPREPARE   ? prepare(pages, size)
                 : function == SERVAS_EDESTROY ? destroy_pages(pages, size)
                                               : modify_alone(pages, size, argument[3]);
    counters[function - SERVAS_EPREPARE].value += error ? 0 : size / PAGE_SIZE;
    return error;
}
