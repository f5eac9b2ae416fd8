/* In SERVAS's shared data, which opens to whoever has its secret. All parties may write at all
 * times, so nothing is done for a message. */
#include "runtime/designs/design.h"
#include "runtime/designs/servas/hosted/hosted.h"
#include "runtime/modules/comm/links.h"
#include "runtime/modules/comm/message.h"
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"

static_assert(HOST_BUFFER == RANGE_END);

static long agree(u64 other, struct agreement *agreement) {
    return monitor_call(SERVAS_AGREE, other, (u64)agreement).error ? -ESRCH : 0;
}

/* The host chose who is in the group, so only another instance of this image gets the secret. */
static long mask_secret(u8 secret[16], u64 peer) {
    struct agreement own, pair;
    TRY(agree(enclave.id, &own));
    TRY(agree(enclave_of(peer), &pair));
    if (memcmp(own.measurement, pair.measurement, sizeof own.measurement) != 0)
        return -EACCES;
    for (u64 index = 0; index < sizeof terms.secret; index++)
        secret[index] ^= ((const u8 *)pair.secret)[index];
    return 0;
}

static long make_secret(void) {
    struct agreement own;
    TRY(agree(enclave.id, &own));
    memcpy(terms.secret, own.secret, sizeof terms.secret);
    return 0;
}

static long open_shared(bool creates) {
    u64 page = page_for(enclave.chunk_size), size = align_up(terms.size, page);
    u64 view = view_of(COMM_MESSAGE, RVAS_SHARED_DATA, PROT_WRITE);
    u64 frame = ask_host(request_for(ASK_SHARED, 0, size, 0), terms.key);
    if (!frame)
        out_of_memory();
    TRY(creates ? make_secret() : 0);
    sharing = (struct sharing){.base = COMM_MESSAGE, .size = size};
    memcpy(sharing.secret, terms.secret, sizeof sharing.secret);
    load_sharing();
    if (monitor_call(creates ? SERVAS_EPREPARE : SERVAS_ACCEPT, view, SERVAS_OFFERED(frame),
                     align_up(terms.size, PAGE_SIZE))
            .error)
        return -EPERM;
    for (u64 offset = 0; offset < size; offset += page)
        if (!host_maps(cpu->space, view + offset, (struct mapping){frame + offset, page}))
            out_of_tables();
    return 0;
}

const struct route by_secret = {.open = open_shared, .mask = mask_secret};
