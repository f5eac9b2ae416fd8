/* Carries connections between an enclave and a process of the host's, as messages: on the monitor's
 * channels, on a guest's network device, or in OCALLs. Each side calls the other peer 0, and trusts
 * nothing that it sends. */
#include "common/inbox.h"
#include "runtime/modules.h"
#include "runtime/modules/network/sockets.h"
#include "runtime/ocalls.h"
#include "runtime/runtime.h"

static_assert(sizeof(struct message) + LARGEST_MESSAGE == SERVICE_BYTES);

static struct inbox *inbox;
static struct message *outgoing;
static bool by_device;
static struct tree linked;

static void receive(void);

static long send(u64 size) {
    if (makes_ocalls())
        return ocall(SERVICE_SEND, 0, size);
    return by_device
               ? adapter_send(outgoing, size)
               : monitor_call(CALL_CHANNEL_SEND, 0, physical_address((u64)outgoing), size).error;
}

/* Receiving may use the same buffer, so each try fills it anew. */
static long send_message(struct message message, struct transfer *data) {
    for (;;) {
        struct transfer after = data ? *data : (struct transfer){};
        *outgoing = message;
        TRY(data ? transfer_copy(&after, outgoing->data, message.number) : 0);
        long error = send(sizeof *outgoing + (data ? message.number : 0));
        if (data && !error)
            *data = after;
        if (error != SBI_INVALID_STATE)
            return error ? -EPIPE : 0;
        receive(); /* the other side may be waiting for room too */
        monitor_call(CALL_PAUSE);
    }
}

bool bridge_send(enum message_kind kind, u32 link, u32 number) {
    return !send_message((struct message){kind, link, number}, NULL);
}

long bridge_send_data(u32 link, struct transfer *transfer, u64 size) {
    return send_message((struct message){DATA, link, size}, transfer);
}

void bridge_unlink(struct socket *socket) { tree_remove(&linked, &socket->by_link); }

/* Links are odd on one side and even on the other, so that both may open connections at once. */
bool bridge_open(struct socket *socket) {
    static u32 links;
    if (!launch.has_peer)
        return false;
    tree_insert(&linked, &socket->by_link, 2 * ++links + (enclave.id != 0));
    bool sent =
        bridge_send(OPEN, socket->by_link.key, (u32)socket->local.port << 16 | socket->remote.port);
    if (!sent)
        bridge_unlink(socket);
    return sent;
}

/* Hands the ring's next bytes to a queue, or to a buffer, or to neither. */
static void take(u64 size, struct queue *queue, u8 *buffer) {
    for (u64 done = 0, piece; done < size; done += piece) {
        u64 offset = (inbox->taken + done) % RING_SIZE;
        piece = min(size - done, RING_SIZE - offset);
        if (queue)
            queue_add(queue, inbox->ring + offset, piece);
        if (buffer)
            memcpy(buffer + done, inbox->ring + offset, piece);
    }
    __atomic_store_n(&inbox->taken, inbox->taken + size, __ATOMIC_RELEASE);
}

/* A message names no host, so either loopback address will do. */
static void answer_opening(struct message message) {
    for (u32 host = LOOPBACK; host; host = host == LOOPBACK ? LOOPBACK6 : 0) {
        struct address to = {host, .port = message.number},
                       from = {host, .port = message.number >> 16};
        struct socket *listener = receiver_at(SOCK_STREAM, &to, &from);
        if (listener) {
            tree_insert(&linked, &socket_arrive(listener, &to, &from)->by_link, message.link);
            return admit(listener);
        }
    }
    bridge_send(REFUSED, message.link, 0);
}

static void act_on(struct message message, struct socket *socket) {
    if (socket->state == CONNECTING && message.kind == ACCEPTED) {
        connection_made(socket);
    } else if (socket->state == CONNECTING || message.kind == CLOSED) {
        bridge_unlink(socket);
        (socket->state == CONNECTING || message.number ? connection_reset
                                                       : connection_finished)(socket);
    } else if (message.kind == TAKEN) {
        socket->in_flight -= min(message.number, socket->in_flight);
        file_announce(&socket->file, WRITABLE);
    } else if (message.kind == FINISHED) {
        connection_finished(socket);
    } else {
        data_arrived(socket);
    }
}

/* Into the empty inbox, unless the monitor fills that. */
static bool fetch(void) {
    if (!makes_ocalls())
        return by_device && adapter_receive(inbox, RING_SIZE);
    u64 size = min(ocall(SERVICE_RECEIVE, 0, 0), SERVICE_BYTES);
    inbox_add(inbox, RING_SIZE, MARSHALLING->bytes, size);
    return size;
}

static bool has_message(void) {
    while (__atomic_load_n(&inbox->added, __ATOMIC_ACQUIRE) <= inbox->taken)
        if (!fetch())
            return false;
    return true;
}

static void receive(void) {
    while (has_message()) {
        struct message message;
        take(sizeof message, NULL, (u8 *)&message);
        struct socket *socket = MEMBER_AT(tree_at(&linked, message.link), struct socket, by_link);
        bool wanted = socket && socket->received.size <= SOCKET_CAPACITY;
        if (message.kind == DATA)
            take(min(message.number, LARGEST_MESSAGE), wanted ? &socket->received : NULL, NULL);
        if (socket)
            act_on(message, socket);
        else if (message.kind == OPEN && message.link)
            answer_opening(message);
    }
}

/* The other side must not wait for a program that has ended. */
static void hang_up(void) {
    for (struct node *node; (node = tree_first(&linked));) {
        tree_remove(&linked, node);
        bridge_send(CLOSED, node->key, 0);
    }
}

void bridge_start(void) {
    if (enclave.chunk_size < 2 * RING_SIZE)
        program_kill(SIGKILL, "a client on the host needs a memory.chunk of %lu KiB or more",
                     2 * RING_SIZE >> 10);
    inbox = allocate(sizeof *inbox + RING_SIZE);
    outgoing =
        makes_ocalls() ? (void *)MARSHALLING->bytes : allocate(sizeof *outgoing + LARGEST_MESSAGE);
    by_device = monitor_call(CALL_OFFERS).value & OFFERS_VIRTIO;
    if (by_device)
        adapter_start();
    else if (makes_ocalls())
        receive(); /* so that the host knows that it listens */
    else if (monitor_call(CALL_CHANNEL_LISTEN, 0, physical_address((u64)inbox), RING_SIZE).error)
        program_kill(SIGKILL, "the monitor refused it a channel to its peer");
    hooks.receive = receive;
    hooks.hang_up = hang_up;
}
