/* The bytes of a connection. */
#include "runtime/loading/modules.h"
#include "runtime/modules/network/sockets.h"

#define CORKED_SIZE 0x8000 /* a full packet, which a cork lets through */
#define CORKS_A_SECOND 5

/* Across the boundary, the bridge's protocol fixes it. As under Linux, it is less when memory is
 * short. */
static u64 capacity(const struct socket *sender) {
    if (!sender->peer)
        return SOCKET_CAPACITY;
    u64 asked = sender->options[SEND_BUFFER] +
                (is_unix(sender) ? 0 : sender->peer->options[RECEIVE_BUFFER]);
    return asked <= SOCKET_CAPACITY ? asked : min(asked, max(SOCKET_CAPACITY, memory_left() / 8));
}

static u64 unread_by_peer(const struct socket *sender) {
    return sender->peer ? sender->peer->received.size : sender->in_flight;
}

static u64 room(const struct socket *sender) {
    u64 all = capacity(sender);
    return all - min(unread_by_peer(sender), all);
}

static bool is_roomy(const struct socket *sender) {
    return !unread_by_peer(sender) || unread_by_peer(sender) <= capacity(sender) / 2;
}

static u64 arrived(const struct socket *socket) { return socket->received.size - socket->corked; }

/* How many bytes lie before the urgent one, or NEVER. */
static u64 before_urgent(const struct socket *socket) {
    return socket->urgent_end ? socket->urgent_end - 1 - socket->read_so_far : NEVER;
}

u64 stream_unread(const struct socket *socket) {
    return min(arrived(socket), socket->options[URGENT_IN_LINE] ? NEVER : before_urgent(socket));
}

u32 poll_stream(const struct socket *socket) {
    u64 wanted = is_unix(socket) ? 1 : socket->options[RECEIVE_LOW_WATER];
    wanted += !before_urgent(socket) && !socket->options[URGENT_IN_LINE];
    bool writable = is_roomy(socket) || (is_tcp(socket) && socket->shutdown & NO_SENDING);
    bool readable = arrived(socket) >= wanted || (socket->peer && !is_roomy(socket->peer));
    return (readable ? READABLE : 0) | (socket->urgent_end && socket->urgent >= 0 ? POLLPRI : 0) |
           (writable ? WRITABLE | (is_unix(socket) ? POLLWRBAND : 0) : 0);
}

static void consume(struct socket *socket, u64 size) {
    bool was_roomy =
        !socket->peer || socket->received.size < min(capacity(socket->peer), SOCKET_CAPACITY) / 2;
    socket->read_so_far += queue_drop(&socket->received, size);
    if (socket->read_so_far >= socket->urgent_end)
        socket->urgent_end = 0;
    if (!was_roomy)
        file_announce(&socket->peer->file, WRITABLE);
    socket->taken += size;
    if (is_linked(socket) && socket->taken >= SOCKET_CAPACITY / 4) {
        u64 taken = socket->taken;
        socket->taken = 0;
        bridge_send(TAKEN, socket->by_link.key, taken);
    }
}

static long receive_urgent(struct socket *socket, struct transfer *transfer) {
    if (is_unix(socket))
        return refuse(EOPNOTSUPP);
    if (socket->options[URGENT_IN_LINE] || !socket->urgent_end || socket->urgent < 0)
        return socket->state == LISTENING ? -ENOTCONN : -EINVAL;
    u8 byte = socket->urgent;
    if (!(transfer->flags & MSG_PEEK))
        socket->urgent = -1;
    transfer->envelope->flags |= MSG_OOB | (transfer->left ? 0 : MSG_TRUNC);
    return transfer_copy(transfer, &byte, min(transfer->left, 1));
}

/* Why there is nothing more to read. */
static long shortage(struct socket *socket, const struct transfer *transfer) {
    if (transfer->done && is_tcp(socket))
        return socket->error || socket->shutdown & NO_RECEIVING ? 0 : -EAGAIN;
    if (socket->peer_finished)
        return 0;
    if (socket->error || socket->shutdown & NO_RECEIVING)
        return take_error(socket);
    return socket->state == UNCONNECTED ? -ENOTCONN : -EAGAIN;
}

static long copy_received(struct socket *socket, struct transfer *transfer, u64 offset, u64 size) {
    if (transfer->flags & MSG_TRUNC && is_tcp(socket)) {
        transfer_skip(transfer, size);
        return 0;
    }
    return queue_copy_out(&socket->received, offset, transfer, size);
}

/* A read ends at the urgent byte, and after bytes that came with descriptors. */
static long receive(struct socket *socket, struct transfer *transfer) {
    if (is_unix(socket) ? socket->state != CONNECTED : socket->state == LISTENING)
        return is_unix(socket) ? -EINVAL : -ENOTCONN;
    bool peeks = transfer->flags & MSG_PEEK;
    u64 all = transfer->done + transfer->left;
    u64 wanted = transfer->flags & MSG_WAITALL ? all : min(socket->options[RECEIVE_LOW_WATER], all);
    u64 offset = peeks ? transfer->done : 0, mark = before_urgent(socket);
    if (!mark && transfer->done)
        return 0;
    if (!mark && !socket->options[URGENT_IN_LINE]) {
        offset += peeks;
        consume(socket, !peeks);
    }
    struct datagram *with_files = LINKED_AT(socket->datagrams.first, struct datagram, link);
    u64 end = with_files ? with_files->start + with_files->size - socket->read_so_far : mark ?: NEVER;
    u64 available = min(arrived(socket), end) - min(offset, arrived(socket));
    if (!available)
        return shortage(socket, transfer);
    u64 size = min(available, transfer->left);
    TRY(copy_received(socket, transfer, offset, size));
    if (with_files && with_files->start >= socket->read_so_far + offset + max(size, 1))
        with_files = NULL;
    if (is_unix(socket) && transfer->envelope) {
        transfer->envelope->source = socket->remote.path_size ? &socket->remote : NULL;
        open_envelope(socket, with_files ?: &(struct datagram){.process = socket->peer_process},
                      transfer);
    }
    if (with_files && !peeks) {
        list_remove(&socket->datagrams, &with_files->link);
        datagram_release(with_files, 0);
    }
    if (!peeks)
        consume(socket, size);
    return with_files || offset + size == end || transfer->done >= wanted
               ? 0
               : shortage(socket, transfer);
}

static long check_sending(struct socket *socket, const struct transfer *transfer) {
    if (is_tcp(socket) && socket->state == CONNECTING)
        return -EAGAIN;
    if (is_tcp(socket) &&
        (socket->error || socket->state != CONNECTED || socket->shutdown & NO_SENDING))
        return transfer->done ? -ECONNRESET : take_error(socket) ?: -EPIPE;
    if (is_tcp(socket))
        return 0;
    if (transfer->flags & MSG_OOB)
        return refuse(EOPNOTSUPP);
    if (transfer->envelope && transfer->envelope->name.size)
        return socket->state == CONNECTED ? -EISCONN : -EOPNOTSUPP;
    return socket->state != CONNECTED ? -ENOTCONN : socket->shutdown & NO_SENDING ? -EPIPE : 0;
}

static long send(struct socket *socket, struct transfer *transfer);

static long send_across(struct socket *socket, struct transfer *transfer) {
    if (transfer->flags & MSG_OOB)
        return refuse(EOPNOTSUPP);
    for (u64 size; (size = min(min(transfer->left, room(socket)), LARGEST_MESSAGE));) {
        socket->in_flight += size;
        long error = bridge_send_data(socket->by_link.key, transfer, size);
        socket->in_flight -= error ? size : 0;
        if (error == -EPIPE)
            connection_reset(socket);
        if (error || !is_linked(socket))
            return error ?: send(socket, transfer);
    }
    return transfer->left ? -EAGAIN : 0;
}

void uncork(struct socket *receiver) {
    if (!receiver->corked)
        return;
    receiver->corked = 0;
    timer_set(&receiver->timer, NEVER);
    data_arrived(receiver);
}

static void uncork_in_time(struct timer *timer) {
    uncork(CONTAINER_OF(timer, struct socket, timer));
}

static void deliver(const struct socket *sender, u64 size, u32 flags) {
    struct socket *receiver = sender->peer;
    bool holds_back = is_tcp(sender) && (sender->options[TCP_CORK] || flags & MSG_MORE) &&
                      !(flags & MSG_OOB) && receiver->corked + size < CORKED_SIZE &&
                      is_roomy(sender) && !receiver->deferred_by;
    if (!holds_back)
        return (receiver->corked ? uncork : data_arrived)(receiver);
    if (!receiver->corked) {
        receiver->timer.fire = uncork_in_time;
        timer_set(&receiver->timer, ticks_now() + launch.timer_frequency / CORKS_A_SECOND);
    }
    receiver->corked += size;
}

static void mark_urgent(struct socket *receiver) {
    if (!before_urgent(receiver) && !receiver->options[URGENT_IN_LINE])
        consume(receiver, 1);
    receiver->urgent_end = receiver->read_so_far + receiver->received.size;
    receiver->urgent = receiver->received.last->bytes[receiver->received.last->end - 1];
    if (receiver->file.owner.id && hooks.signal_owner)
        hooks.signal_owner(receiver->file.owner.id, SIGURG, POLLPRI,
                           receiver->file.owner.descriptor);
}

static long send(struct socket *socket, struct transfer *transfer) {
    struct socket *peer = socket->peer;
    TRY(check_sending(socket, transfer));
    if (!transfer->left)
        return 0;
    if (is_linked(socket))
        return send_across(socket, transfer);
    if (!peer ||
        (peer->finished && peer->shutdown & NO_RECEIVING)) { /* TCP learns so only by sending */
        transfer_skip(transfer, SOCKET_CAPACITY);
        if (peer)
            connection_reset(peer);
        connection_reset(socket);
        return 0;
    }
    u64 start = peer->read_so_far + peer->received.size, before = transfer->done;
    long error = queue_copy_in(&peer->received, transfer, min(transfer->left, room(socket)));
    if (transfer->done > before) {
        if (!before && transfer->envelope && transfer->envelope->file_count) {
            struct datagram *with_files = allocate(sizeof *with_files);
            with_files->start = start;
            with_files->size = transfer->done;
            with_files->process = current->process->id;
            attach_files(with_files, transfer->envelope);
            list_append(&peer->datagrams, &with_files->link);
        }
        if (transfer->flags & MSG_OOB && !transfer->left)
            mark_urgent(peer);
        deliver(socket, transfer->done - before, transfer->flags);
    }
    return error ?: transfer->left ? -EAGAIN : 0;
}

long transfer_stream(struct socket *socket, struct transfer *transfer) {
    if (transfer->writing)
        return transfer->flags & MSG_FASTOPEN && is_tcp(socket) ? refuse(EOPNOTSUPP)
                                                                : send(socket, transfer);
    return (transfer->flags & MSG_OOB ? receive_urgent : receive)(socket, transfer);
}
