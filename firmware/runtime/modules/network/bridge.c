/* Carries connections between an enclave and a process of the host's, as messages: on the monitor's
 * channels, on a guest's network device, or in a design's own way. Each side calls the other peer
 * 0, and trusts nothing that it sends. */
#include "common/messages/inbox.h"
#include "runtime/designs/design.h"
#include "runtime/loading/modules.h"
#include "runtime/modules/network/sockets.h"
#include "runtime/runtime.h"

static struct inbox *inbox;
static struct message *outgoing;
static const struct carrier *carrier;
static struct tree linked;

static void listen_on_channel(struct inbox *ring) {
    if (monitor_call(CALL_CHANNEL_LISTEN, 0, physical_address((u64)ring), RING_SIZE).error)
        program_kill(SIGKILL, "the monitor refused it a channel to its peer");
}

static long send_on_channel(const struct message *message, u64 size) {
    return monitor_call(CALL_CHANNEL_SEND, 0, physical_address((u64)message), size).error;
}

static const struct carrier by_channel = {.start = listen_on_channel, .send = send_on_channel};

[[gnu::weak]] const struct carrier *design_carrier(void) { return NULL; }

/* Receiving may use the same buffer, so each try fills it anew. */
static long send_message(struct message message, struct transfer *data) {
    for (;;) {
        struct transfer after = data ? *data : (struct transfer){};
        *outgoing = message;
        TRY(data ? transfer_copy(&after, outgoing->data, message.number) : 0);
        long error = carrier->send(outgoing, sizeof *outgoing + (data ? message.number : 0));
        if (data && !error)
            *data = after;
        if (error != SBI_INVALID_STATE)
            return error ? -EPIPE : 0;
        bridge_receive(); /* the other side may be waiting for room too */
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
    bool sent = bridge_send(OPEN, socket->by_link.key,
                            (u32)socket->local.ip_port << 16 | socket->remote.ip_port);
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
        struct address to = {host, .ip_port = message.number},
                       from = {host, .ip_port = message.number >> 16};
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

static bool has_message(void) {
    while (__atomic_load_n(&inbox->added, __ATOMIC_ACQUIRE) <= inbox->taken)
        if (!carrier->fetch || !carrier->fetch(inbox))
            return false;
    return true;
}

void bridge_receive(void) {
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
    carrier = design_carrier()
                  ?: launch.makes_ocalls                           ? &by_ocall_buffer
                 : monitor_call(CALL_OFFERS).value & OFFERS_VIRTIO ? &by_adapter
                                                                   : &by_channel;
    outgoing = carrier->outgoing ?: allocate(sizeof *outgoing + LARGEST_MESSAGE);
    carrier->start(inbox);
    hooks.receive = bridge_receive;
    hooks.hang_up = hang_up;
}
