#include "monitor/core/sharing/segments.h"

#include "common/settings.h"
#include "monitor/core/design.h"
#include "monitor/core/lifecycle/user_mode.h"
#include "monitor/core/pool.h"
#include "monitor/core/sharing/rights.h"
#include "monitor/core/support/log.h"
#include "teesim/marks.h"

#define MAX_MEMBERS (4 * MAX_ENCLAVES)

COUNTER(created, "segments.created");
COUNTER(transfers, "segments.transfers");

static struct segment segments[MAX_ENCLAVES] __attribute__((section(".bss.uncleared")));
static struct member members[MAX_MEMBERS] __attribute__((section(".bss.uncleared")));
static u64 segments_used, members_used;
static struct link free_members = {&free_members, &free_members};

static u64 group_of(u64 key) { return key >> 16; }
static u64 id_of(const struct segment *segment) { return segment - segments + 1; }

long set_key(struct enclave *enclave, u64 key) {
    if (!group_of(key))
        return SBI_INVALID_PARAMETER;
    if (enclave->state != ENCLAVE_FRESH || enclave->key)
        return SBI_DENIED;
    enclave->key = key;
    return SBI_OK;
}

long check_buffer(struct span buffer) {
    if (buffer.size < PAGE_SIZE || !is_power_of_two(buffer.size) || buffer.base % buffer.size)
        return SBI_INVALID_PARAMETER;
    return below_pool(buffer) ? SBI_OK : SBI_INVALID_ADDRESS;
}

long give_buffer(struct enclave *enclave, struct span buffer, bool for_ocalls) {
    struct span *place = for_ocalls ? &enclave->marshalling : &enclave->buffer;
    bool is_taken = design.update && (!for_ocalls || settings.runtime.ocalls);
    long error = is_taken ? check_buffer(buffer) : SBI_NOT_SUPPORTED;
    if (error)
        return error;
    if (enclave->state != ENCLAVE_FRESH || place->size)
        return SBI_DENIED;
    *place = buffer;
    if (!design.update(enclave)) {
        *place = (struct span){};
        design.update(enclave);
        return SBI_FAILED;
    }
    mark_loan(buffer.base, buffer.size, enclave->id, READ_WRITE);
    return SBI_OK;
}

static u64 kinds_offered(void) { return design.segments ? design.segments() : 0; }

u64 offers_to(const struct enclave *enclave) {
    return (design.gain ? OFFERS_CHUNKS : 0) |
           (kinds_offered() & (enclave->user_mode ? ~0 : ~OFFERS_REMAPPING));
}

static enum offer plain_kind(bool remapped) {
    return remapped ? OFFERS_REMAPPING : OFFERS_SEGMENTS;
}

static bool is_offered(const struct enclave *enclave, enum offer kind) {
    if (offers_to(enclave) & kind)
        return true;
    log_unsupported("%s", kind != OFFERS_REMAPPING
                              ? "this design has no protected memory that enclaves share"
                          : kinds_offered() & OFFERS_REMAPPING
                              ? "the monitor remaps pages only where it keeps the page tables; "
                                "set runtime.port=user"
                              : "this design cannot map a page into several enclaves");
    return false;
}

/* With 0, a slot that has been freed. */
static struct segment *with_key(u64 key) {
    for (struct segment *segment = segments; segment < segments + segments_used; segment++)
        if (segment->key == key)
            return segment;
    return NULL;
}

static struct member *named(const struct segment *segment, u64 name) {
    each_member(member, segment) {
        if ((u16)member->enclave->key == name)
            return member;
    }
    return NULL;
}

struct member *membership(const struct enclave *enclave, u64 id) {
    each_membership(member, enclave) {
        if (id_of(member->segment) == id)
            return member;
    }
    return NULL;
}

static void unlist(struct member *member) {
    list_remove(&member->in_segment);
    list_remove(&member->in_enclave);
    list_append(&free_members, &member->in_segment);
    design.update(member->enclave);
}

static struct member *admit(struct segment *segment, struct enclave *enclave, u64 rights) {
    if (list_is_empty(&free_members) && members_used == MAX_MEMBERS)
        return NULL;
    if (list_is_empty(&free_members))
        list_append(&free_members, &members[members_used++].in_segment);
    struct member *member = member_of(free_members.next, struct member, in_segment);
    list_remove(&member->in_segment);
    *member = (struct member){.segment = segment, .enclave = enclave, .rights = rights};

    views_hold(enclave->harts);
    list_append(&segment->members, &member->in_segment);
    list_append(&enclave->memberships, &member->in_enclave);
    bool fits = design.update(enclave);
    if (fits)
        mark_loan(segment->span.base, segment->span.size, enclave->id, rights);
    else
        unlist(member);
    design.enter(enclave); /* the pool may have grown since this hart entered it */
    views_release(enclave->harts);
    return fits ? member : NULL;
}

static void release(struct segment *segment) {
    pool_release_segment(segment->span);
    if (design.remove_segment)
        design.remove_segment(segment->span);
    segment->key = 0;
}

static void detach(struct member *member) {
    struct segment *segment = member->segment;
    struct enclave *enclave = member->enclave;
    views_hold(enclave->harts);
    mark_loan(segment->span.base, segment->span.size, enclave->id, 0);
    if (member->page_size && enclave->user_mode)
        user_mode_forget(enclave, segment->span);
    if (segment->owner == member)
        segment->owner = NULL;
    unlist(member);
    views_release(enclave->harts);
    if (!list_is_empty(&segment->members))
        return;
    for (u64 chunk = chunk_at(segment->span.base); chunk < chunk_at(end_of(segment->span)); chunk++)
        scrub_chunk(chunk);
    release(segment);
}

void segments_end(struct enclave *enclave) {
    while (!list_is_empty(&enclave->memberships))
        detach(member_of(enclave->memberships.next, struct member, in_enclave));
}

static struct sbi_result segment_create(struct enclave *caller, u64 key, u64 size,
                                        enum offer kind) {
    if (!caller->key || group_of(key) != group_of(caller->key))
        return only(SBI_DENIED);
    if (size == 0 || size > pool.capacity * pool.chunk_size)
        return only(SBI_INVALID_PARAMETER);
    if (with_key(key))
        return only(SBI_ALREADY_AVAILABLE);
    if (!is_offered(caller, kind))
        return only(SBI_NOT_SUPPORTED);
    struct segment *segment = with_key(0);
    if (!segment && segments_used == COUNT_OF(segments))
        return only(SBI_FAILED);
    struct span span = pool_claim_segment(size);
    if (!span.base)
        return only(SBI_FAILED);
    if (design.add_segment && !design.add_segment(span)) {
        pool_release_segment(span);
        return only(SBI_FAILED);
    }
    segment = segment ? segment : &segments[segments_used++];
    *segment = (struct segment){.key = key,
                                .size = size,
                                .span = span,
                                .remapped = kind == OFFERS_REMAPPING,
                                .given = READ_WRITE};
    list_init(&segment->members);
    segment->owner = admit(segment, caller, READ_WRITE);
    if (!segment->owner) {
        release(segment);
        return only(SBI_FAILED);
    }
    segment->owner->creator = true;
    created.value++;
    return unless_zero(id_of(segment));
}

static struct sbi_result find(const struct enclave *caller, u64 key) {
    if (!caller->key || group_of(key) != group_of(caller->key))
        return only(SBI_DENIED);
    const struct segment *segment = with_key(key);
    return segment ? unless_zero(id_of(segment)) : only(SBI_INVALID_PARAMETER);
}

static long attach(struct enclave *caller, u64 id) {
    if (id - 1 >= segments_used || !segments[id - 1].key)
        return SBI_INVALID_PARAMETER;
    struct segment *segment = &segments[id - 1];
    if (group_of(segment->key) != group_of(caller->key))
        return SBI_DENIED;
    if (named(segment, (u16)caller->key))
        return SBI_ALREADY_AVAILABLE;
    if (!is_offered(caller, plain_kind(segment->remapped)))
        return SBI_NOT_SUPPORTED;
    return admit(segment, caller, segment->common) ? SBI_OK : SBI_FAILED;
}

static long transfer(struct segment *segment, u64 name, u64 rights) {
    struct member *taker = named(segment, name);
    if (!taker || (rights != PROT_READ && rights != READ_WRITE))
        return SBI_INVALID_PARAMETER;
    if (taker->enclave->state == ENCLAVE_EXITED || (rights > segment->given && !taker->creator))
        return SBI_DENIED;
    segment->owner = taker;
    segment->given = rights;
    assign_rights(segment, rights, 0);
    transfers.value++;
    return SBI_OK;
}

static long owner_call(struct segment *segment, u64 function, const u64 *argument) {
    if (function == CALL_SEGMENT_TRANSFER)
        return transfer(segment, argument[1], argument[2]);
    if (function == CALL_SEGMENT_SHARE)
        assign_rights(segment, PROT_READ, PROT_READ);
    while (function == CALL_SEGMENT_DESTROY && segment->key)
        detach(member_of(segment->members.next, struct member, in_segment));
    return SBI_OK;
}

struct sbi_result segment_call(struct enclave *caller, u64 function, const u64 *argument) {
    switch (function) {
    case CALL_SEGMENT_CREATE:
        return segment_create(caller, argument[0], argument[1], plain_kind(argument[2]));
    case CALL_SEGMENT_FIND: return find(caller, argument[0]);
    case CALL_SEGMENT_ATTACH: return only(attach(caller, argument[0]));
    default: break;
    }
    struct member *member = membership(caller, argument[0]);
    if (!member)
        return only(SBI_INVALID_PARAMETER);
    struct segment *segment = member->segment;
    switch (function) {
    case CALL_SEGMENT_MAP: {
        const struct hosting *hosting = design_hosting();
        long error = hosting->map_segment
                         ? hosting->map_segment(member, argument[1], argument[2], argument[3])
                         : SBI_OK;
        return error ? only(error) : unless_zero(segment->span.base);
    }
    case CALL_SEGMENT_DETACH: detach(member); return only(SBI_OK);
    default:
        return only(segment->owner == member ? owner_call(segment, function, argument)
                                             : SBI_DENIED);
    }
}
