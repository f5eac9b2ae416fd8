/* What the hosted port offers beyond port.h. */
#pragma once

#include "common/designs/servas/hosted.h"
#include "runtime/ports/port.h"

static inline u64 ask_host(union servas_request request, u64 number) {
    return monitor_call(SERVAS_EEXIT, request.word, number).value;
}

static inline union servas_request request_for(enum servas_wish wish, u64 space, u64 page,
                                               u64 size) {
    return (union servas_request){
        .wish = wish, .space = space, .pages = size / PAGE_SIZE, .page_number = (long)page >> 12};
}

/* Has the host map physical memory, and does not prepare it. */
static inline bool host_maps(u64 space, u64 view, struct mapping to) {
    union servas_request request = request_for(ASK_MAP, space, page_in(view), to.size);
    request.protection = view & PROT_ALL;
    return ask_host(request, to.frame | type_in(view) << FRAME_TYPE_SHIFT);
}

#define USER_RANGE(field) (RVAS_USER_RANGE + (field))

/* Shared data that load_sharing() opens to this hart, and their next trap to the others. */
extern struct sharing {
    u64 base, size, secret[2];
} sharing;

static inline void load_sharing(void) {
    csr_write(USER_RANGE(RVAS_SID0), sharing.secret[0]);
    csr_write(USER_RANGE(RVAS_SID1), sharing.secret[1]);
    csr_write(USER_RANGE(RVAS_BASE), sharing.base);
    csr_write(USER_RANGE(RVAS_SIZE), sharing.size);
}
