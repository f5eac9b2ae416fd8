/* Connections to a client on the host cross in OCALLs. */
#include "common/messages/inbox.h"
#include "runtime/designs/design.h"
#include "runtime/designs/hyperenclave/ocalls.h"
#include "runtime/modules/network/sockets.h"

static_assert(sizeof(struct message) + LARGEST_MESSAGE == SERVICE_BYTES);

static bool fetch(struct inbox *inbox) {
    u64 size = min(ocall(SERVICE_RECEIVE, 0, 0), SERVICE_BYTES);
    inbox_add(inbox, RING_SIZE, MARSHALLING->bytes, size);
    return size;
}

static void start(struct inbox *) { bridge_receive(); /* so that the host knows that it listens */ }

static long send(const struct message *, u64 size) { return ocall(SERVICE_SEND, 0, size); }

const struct carrier *design_carrier(void) {
    static const struct carrier by_ocalls = {start, send, fetch, MARSHALLING->bytes};
    return makes_ocalls() ? &by_ocalls : NULL;
}
