/* The calls of teesim/comm.h and teesim/sdk.h. */
#include "runtime/designs/design.h"
#include "runtime/loading/modules.h"
#include "runtime/modules/comm/links.h"
#include "runtime/modules/comm/message.h"
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"
#include "teesim/edge.h"

[[gnu::weak]] const struct route by_secret = {};
[[gnu::weak]] long open_edge_buffer(void) { return -EOPNOTSUPP; }

enum { BY_BUFFER, BY_CHANNEL, BY_CHUNKS, BY_SEGMENT, BY_SECRET };
static const struct route *const routes[] = {&by_buffer, &by_channel, &by_chunks, &by_segment,
                                             &by_secret};

/* Tells a peer of a message. It goes through the monitor, as the secret does. */
struct note {
    struct {
        u32 sender, count, unused;
    } nonce;
    u8 tag[16];
};

struct terms terms;
static const struct route *route; /* NULL until there is a message */
static enum { AWAY, HELD, PUBLISHED } state;
static bool publishes;
static u16 invited[MAX_ENCLAVES];
static u64 invited_count, space;

#define STEP(name, ...) (route->name ? route->name(__VA_ARGS__) : 0)

static bool has_message(void) { return route && cpu->space == space; }
static bool has_buffer(void) { return monitor_call(CALL_BUFFER).value; }

static long tell(u64 peer, const void *bytes, u64 size) {
    return as(ACTIVITY_SWITCH, link_put(peer, bytes, size));
}

static long hear(u64 peer, void *bytes, u64 size) {
    return as(ACTIVITY_SWITCH, link_take(peer, bytes, size));
}

SYSTEM_CALL(COMM_PARTY, party, void) { return enclave.id - 1; }

SYSTEM_CALL(COMM_LISTEN, listen, u64 peer, u64 size) {
    return link_listen(peer, has_buffer() ? 0 : min(size, COMM_MOST_BYTES));
}

SYSTEM_CALL(COMM_SIGNAL, signal, u64 peer) { return tell(peer, &(u64){0}, sizeof(u64)); }

SYSTEM_CALL(COMM_WAIT, wait, u64 peer) { return hear(peer, &(u64){0}, sizeof(u64)); }

/* Where the design has no route, the monitor says why as the segment is created. */
static u64 route_for(u64 mechanism) {
    if (mechanism == COMM_COPY || mechanism == COMM_COPY_ENCRYPT)
        return has_buffer() ? BY_BUFFER : BY_CHANNEL;
    u64 offers = monitor_call(CALL_OFFERS).value;
    if (mechanism == COMM_SHARED)
        return offers & OFFERS_SECRETS ? BY_SECRET : BY_SEGMENT;
    return (offers & (OFFERS_CHUNKS | OFFERS_REMAPPING)) == OFFERS_CHUNKS && !publishes
               ? BY_CHUNKS
               : BY_SEGMENT;
}

static long open(bool creates) {
    if (terms.mechanism > COMM_SHARED || terms.route >= COUNT_OF(routes) ||
        !routes[terms.route]->open || terms.size == 0 || terms.size > COMM_MOST_BYTES)
        return -EINVAL;
    TRY(routes[terms.route]->open(creates));
    route = routes[terms.route];
    space = cpu->space;
    current->space->holds++; /* since only its page tables know of the message */
    state = creates ? HELD : AWAY;
    return 0;
}

SYSTEM_CALL(COMM_CREATE, create, u64 mechanism, u64 size, u64 group, u64 to_publish) {
    if (route)
        return -EEXIST;
    publishes = to_publish;
    terms = (struct terms){mechanism, route_for(mechanism), size, key_of(group, enclave.id), {}};
    fill_random(terms.secret, sizeof terms.secret);
    return open(true);
}

SYSTEM_CALL(COMM_INVITE, invite, u64 peer) {
    if (!has_message() || invited_count == COUNT_OF(invited))
        return -EINVAL;
    struct terms offered = terms;
    TRY(STEP(mask, offered.secret, peer));
    TRY(tell(peer, &offered, sizeof offered));
    invited[invited_count++] = peer;
    return 0;
}

SYSTEM_CALL(COMM_JOIN, join, u64 peer) {
    if (route)
        return -EEXIST;
    TRY(hear(peer, &terms, sizeof terms));
    TRY(terms.route == BY_SECRET && by_secret.mask ? by_secret.mask(terms.secret, peer) : 0);
    return open(false);
}

static struct note make_note(void) {
    static u32 count;
    struct note note = {{enclave.id, ++count, 0}, {}};
    if (terms.mechanism == COMM_COPY_ENCRYPT) {
        mark_begin(ACTIVITY_ENCRYPTION);
        gcm_encrypt((void *)COMM_MESSAGE, terms.size, terms.secret, (u8 *)&note.nonce, note.tag);
        mark_end();
    }
    return note;
}

static long announce(u64 peer, const struct note *note) {
    TRY(tell(peer, note, sizeof *note));
    return STEP(follow, peer);
}

SYSTEM_CALL(COMM_SEND, send, u64 peer) {
    bool takes_back = enclave_of(peer) == enclave.id;
    if (!has_message() || state != (takes_back ? PUBLISHED : HELD))
        return -EPERM;
    struct note note = takes_back ? (struct note){} : make_note();
    TRY(STEP(give, peer));
    state = takes_back ? HELD : AWAY;
    return takes_back ? 0 : announce(peer, &note);
}

SYSTEM_CALL(COMM_PUBLISH, publish, void) {
    if (!has_message() || state != HELD || !publishes)
        return -EPERM;
    struct note note = make_note();
    TRY(STEP(publish));
    state = PUBLISHED;
    for (u64 index = 0; index < invited_count; index++)
        TRY(announce(invited[index], &note));
    return 0;
}

/* It is decrypted once it is in the enclave, where the host can no longer change it. */
SYSTEM_CALL(COMM_RECEIVE, receive, u64 peer) {
    struct note note;
    if (!has_message())
        return -EPERM;
    TRY(hear(peer, &note, sizeof note));
    TRY(STEP(take, peer));
    if (terms.mechanism == COMM_COPY_ENCRYPT &&
        !as(ACTIVITY_ENCRYPTION, gcm_decrypt((void *)COMM_MESSAGE, terms.size, terms.secret,
                                             (u8 *)&note.nonce, note.tag)))
        program_kill(SIGKILL, "the host altered a message from party %lu: its tag does not hold",
                     peer);
    state = HELD;
    return 0;
}

SYSTEM_CALL(EDGE_OPEN, edge_open, void) { return open_edge_buffer(); }

void module_start(void) {}
