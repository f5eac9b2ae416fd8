/* With runtime.ocalls, the bridge's messages cross in OCALLs. */
#include "runtime/loading/ocalls.h"

#include "common/messages/inbox.h"
#include "runtime/modules/network/sockets.h"

static bool fetch(struct inbox *inbox) {
    u64 size = min((u64)ask_host(OCALL_RECEIVE, 0), OCALL_BYTES);
    inbox_add(inbox, RING_SIZE, OCALL_BUFFER->bytes, size);
    return size;
}

/* The host queues nothing until it has been asked once. */
static void start(struct inbox *) { bridge_receive(); }

static long send(const struct message *, u64 size) { return ask_host(OCALL_SEND, size); }

const struct carrier by_ocall_buffer = {start, send, fetch, OCALL_BUFFER->bytes};
