#include "monitor/core/sharing/rights.h"

#include "monitor/core/design.h"
#include "monitor/core/lifecycle/user_mode.h"
#include "monitor/core/support/harts.h"
#include "teesim/marks.h"

#define LOWER_HALF (1UL << 38)

static u64 other_harts(u64 harts) { return harts & ~(1UL << this_hart()->id); }

void views_hold(u64 harts) {
    if (!other_harts(harts))
        return;
    mark_begin(ACTIVITY_FENCE);
    harts_hold(other_harts(harts));
    mark_end();
}

void views_release(u64 harts) {
    mark_begin(ACTIVITY_FENCE);
    if (other_harts(harts))
        harts_release(other_harts(harts));
    if (harts != other_harts(harts))
        fence_all_pages();
    mark_end();
}

static bool is_unmapped(const struct page_tables *tables, u64 space, u64 page, u64 end) {
    while (page < end) {
        struct mapping found = sv39_lookup_in(tables, space, page);
        if (found.frame)
            return false;
        page = align_down(page, found.size) + found.size;
    }
    return true;
}

/* Unmaps every page that the member had, and then maps every one that it now has. Whatever it has
 * put in their place meanwhile stays, to its own loss. views_release() shoots the TLBs down. */
static void remap(const struct member *member, u64 old_rights) {
    const struct segment *segment = member->segment;
    struct page_tables *tables = &member->enclave->tables;
    u64 step = member->page_size;
    if (!step || !sv39_has_space(tables, member->space))
        return;
    mark_begin(ACTIVITY_MAPPING);
    for (u64 offset = 0; old_rights && offset < segment->size; offset += step)
        sv39_clear_in(tables, member->space, member->page + offset,
                      (struct mapping){segment->span.base + offset, step});
    for (u64 offset = 0; member->rights && offset < segment->size; offset += step)
        sv39_fill_in(tables, member->space, member->page + offset,
                     (struct mapping){segment->span.base + offset, step}, member->rights);
    mark_end();
}

/* Pages without rights are mapped too, for a moment, so that a transfer finds their tables. */
static long map_pages(const struct member *member, u64 page, u64 page_size, u64 space) {
    const struct segment *segment = member->segment;
    struct page_tables *tables = &member->enclave->tables;
    u64 size = align_up(segment->size, page_size);
    if (!sv39_has_space(tables, space))
        return SBI_INVALID_PARAMETER;
    if (!within(page, size, 0, LOWER_HALF) || !is_unmapped(tables, space, page, page + size))
        return SBI_INVALID_ADDRESS;
    for (u64 offset = 0; offset < size; offset += page_size) {
        struct mapping to = {segment->span.base + offset, page_size};
        if (!sv39_map_in(tables, space, page + offset, to,
                         segment->remapped ? member->rights : READ_WRITE, true)) {
            user_mode_forget(member->enclave, segment->span);
            fence_all_pages();
            return SBI_FAILED;
        }
    }
    return SBI_OK;
}

long member_map(struct member *member, u64 page, u64 page_size, u64 space) {
    struct span span = member->segment->span;
    if (member->page_size)
        return SBI_ALREADY_AVAILABLE;
    if (!is_valid_mapping(page, (struct mapping){span.base, page_size}, 0) || page_size > span.size)
        return SBI_INVALID_PARAMETER;
    enclave_lock(member->enclave);
    long error = member->enclave->user_mode ? map_pages(member, page, page_size, space) : SBI_OK;
    if (!error) {
        member->page = page;
        member->page_size = page_size;
        member->space = space;
        if (member->segment->remapped && !member->rights)
            remap(member, READ_WRITE);
    }
    enclave_unlock(member->enclave);
    return error;
}

static void set_rights(struct member *member, u64 rights) {
    const struct segment *segment = member->segment;
    u64 old_rights = member->rights;
    if (old_rights == rights)
        return;
    member->rights = rights;
    mark_loan(segment->span.base, segment->span.size, member->enclave->id, rights);
    if (segment->remapped)
        remap(member, old_rights);
    else if (design.change_rights)
        design.change_rights(member);
    else
        design.update(member->enclave);
}

void assign_rights(struct segment *segment, u64 to_owner, u64 to_others) {
#define DUE(member) ((member) == segment->owner ? to_owner : to_others)
    u64 harts = 0;
    each_member(member, segment) {
        harts |= member->rights == DUE(member) ? 0 : member->enclave->harts;
    }
    views_hold(harts);
    each_member(member, segment) { set_rights(member, member->rights & DUE(member)); }
    each_member(member, segment) { set_rights(member, DUE(member)); }
    segment->common = to_others;
    views_release(harts);
}
