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

/* Odd on one side and even on the other, so that both may open connections at once. */
u32 bridge_new_link(void) {
    static u32 links;
    return 2 * ++links + (enclave.id != 0);
}

static void receive(void);

static long send(u64 size) {
    if (makes_ocalls())
        return ocall(SERVICE_SEND, 0, size);
    return by_device
               ? adapter_send(outgoing, size)
               : monitor_call(CALL_CHANNEL_SEND, 0, physical_address((u64)outgoing), size).error;
}

bool bridge_send(enum message_kind kind, u32 link, u32 number, const void *data) {
    u64 size = data ? number : 0;
    for (;;) {
        *outgoing = (struct message){kind, link, number};
        memcpy(outgoing->data, data, size);
        long error = send(sizeof *outgoing + size);
        if (error != SBI_INVALID_STATE)
            return !error;
        receive(); /* the other side may be waiting for room too */
        monitor_call(CALL_PAUSE);
    }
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

static struct socket *linked_by(u32 link) {
    struct socket *socket = sockets;
    while (socket && socket->link != link)
        socket = socket->next;
    return link ? socket : NULL;
}

static void answer_opening(struct message message) {
    struct socket *listener = listener_at(message.number);
    if (listener)
        socket_arrive(listener, message.number >> 16)->link = message.link;
    bridge_send(listener ? ACCEPTED : REFUSED, message.link, 0, NULL);
}

static void act_on(struct message message, struct socket *socket) {
    if (socket->state == CONNECTING) {
        socket->state = message.kind == ACCEPTED ? CONNECTED : UNCONNECTED;
        if (message.kind != ACCEPTED) {
            socket->error = ECONNREFUSED;
            socket->link = 0;
        }
    } else if (message.kind == TAKEN) {
        socket->in_flight -= min(message.number, socket->in_flight);
    } else if (message.kind == FINISHED || message.kind == CLOSED) {
        socket_end_receiving(socket, message.kind == CLOSED);
    }
    file_changed(&socket->file);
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
        struct socket *socket = linked_by(message.link);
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
    for (struct socket *socket = sockets; socket; socket = socket->next)
        if (socket->link)
            bridge_send(CLOSED, socket->link, 0, NULL);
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
