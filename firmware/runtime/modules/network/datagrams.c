/* Sockets that keep messages apart: UDP, netlink, and two types in the Unix domain. */
#include "runtime/modules/network/sockets.h"

#define OVERHEAD 768 /* about what Linux charges a buffer for each */

static u64 largest(const struct socket *socket, u32 host) {
    return !is_ip(socket) ? socket->options[SEND_BUFFER] - 32 : host == LOOPBACK6 ? 65527 : 65507;
}

struct datagram *datagram_new(const struct socket *sender, u64 size) {
    struct datagram *datagram = try_allocate(sizeof *datagram + size);
    if (datagram)
        *datagram = (struct datagram){
            .source = sender->local, .process = current->process->id, .size = size};
    return datagram;
}

void datagram_release(struct datagram *datagram, u64 size) {
    for (u64 index = 0; index < datagram->file_count; index++)
        file_drop(datagram->files[index]);
    release((void *)datagram->files, datagram->file_count * sizeof(u64));
    release(datagram, sizeof *datagram + size);
}

void datagram_deliver(struct socket *receiver, struct datagram *datagram) {
    if (receiver->options[TIME_STAMP] || receiver->rare)
        datagram->time = clock_now();
    list_append(&receiver->datagrams, &datagram->link);
    receiver->charge += OVERHEAD + datagram->size;
    file_announce(&receiver->file, READABLE);
}

/* Each is taken out first, since closing its files may lead back here. */
static void drop_received(struct socket *socket) {
    for (struct datagram *datagram;
         (datagram = LINKED_AT(socket->datagrams.first, struct datagram, link));) {
        list_remove(&socket->datagrams, &datagram->link);
        datagram_release(datagram, socket->type == SOCK_STREAM ? 0 : datagram->size);
    }
    socket->charge = 0;
}

void drop_datagrams(struct socket *socket) {
    drop_received(socket);
    each_linked(struct datagram, datagram, &socket->undelivered, link)
        datagram_release(datagram, datagram->size);
    if (socket->unfinished)
        datagram_release(socket->unfinished, socket->unfinished->size);
}

static bool has_room(const struct socket *sender, const struct socket *receiver) {
    return receiver->charge < (u64)sender->options[SEND_BUFFER];
}

u32 poll_datagrams(const struct socket *socket) {
    return (socket->datagrams.first ? READABLE : 0) |
           (!socket->peer || has_room(socket, socket->peer) ? WRITABLE | POLLWRBAND : 0);
}

static void made_room(struct socket *socket) {
    wake((u64)&socket->senders);
    each_linked(struct socket, sender, &socket->senders, in_list)
        file_announce(&sender->file, WRITABLE);
    if (has_connections(socket) && socket->peer)
        file_announce(&socket->peer->file, WRITABLE);
}

static long receive(struct socket *socket, struct transfer *transfer) {
    struct datagram *datagram = LINKED_AT(socket->datagrams.first, struct datagram, link);
    if (has_connections(socket) && socket->state != CONNECTED)
        return -ENOTCONN;
    TRY(transfer->flags & MSG_OOB && !is_ip(socket) ? -EOPNOTSUPP : take_error(socket));
    if (!datagram) {
        transfer->awaited = turn_at(&socket->file);
        bool waits = !(transfer->flags & MSG_DONTWAIT) && !(socket->file.flags & O_NONBLOCK);
        return socket->shutdown & NO_RECEIVING && (waits || has_connections(socket)) ? 0 : -EAGAIN;
    }
    long error = transfer_copy(transfer, datagram->bytes, min(datagram->size, transfer->left));
    if (!error && transfer->envelope) {
        static struct address source;
        source = datagram->source;
        transfer->envelope->source = !is_unix(socket) || source.path_size ? &source : NULL;
        transfer->envelope->flags |= transfer->done < datagram->size ? MSG_TRUNC : 0;
        open_envelope(socket, datagram, transfer);
    }
    if (!error && transfer->flags & MSG_TRUNC)
        transfer->done = datagram->size;
    if (transfer->flags & MSG_PEEK)
        return error;
    list_remove(&socket->datagrams, &datagram->link);
    socket->charge -= OVERHEAD + datagram->size;
    if (socket->was_full)
        made_room(socket);
    socket->was_full &= socket->charge > 0;
    datagram_release(datagram, datagram->size);
    return error;
}

/* The datagram comes back, with what ICMP would have said: that its port is unreachable. */
long receive_error(struct socket *socket, struct transfer *transfer) {
    enum {
        IP_RECVERR = 11,
        IPV6_RECVERR = 25,
        FROM_ICMP = 2 | 3 << 8 | 3 << 16,
        FROM_ICMP6 = 3 | 1 << 8 | 4 << 16
    };
    static struct address destination;
    struct datagram *datagram = LINKED_AT(socket->undelivered.first, struct datagram, link);
    if (!datagram)
        return -EAGAIN;
    list_remove(&socket->undelivered, &datagram->link);
    socket->charge -= OVERHEAD + datagram->size;
    socket->error = socket->undelivered.first ? ECONNREFUSED : 0;
    destination = (struct address){datagram->destination, .ip_port = datagram->ip_port};
    bool is_ipv4 = socket->family == AF_INET;
    u32 report[11] = {ECONNREFUSED, destination.host == LOOPBACK6 ? FROM_ICMP6 : FROM_ICMP, 0, 0,
                      socket->family};
    if (is_ipv4)
        report[5] = __builtin_bswap32(destination.host);
    else
        write_host6((u8 *)&report[6], destination.host);
    add_control(transfer->envelope, is_ipv4 ? SOL_IP : SOL_IPV6,
                is_ipv4 ? IP_RECVERR : IPV6_RECVERR, report, is_ipv4 ? 32 : sizeof report);
    transfer->envelope->source = &destination;
    transfer->envelope->flags |= MSG_ERRQUEUE | (transfer->left < datagram->size ? MSG_TRUNC : 0);
    long error = transfer_copy(transfer, datagram->bytes, min(datagram->size, transfer->left));
    datagram_release(datagram, datagram->size);
    return error;
}

/* With `earlier`'s bytes first, if there is one. */
static long compose(struct datagram **made, const struct socket *socket, struct transfer *transfer,
                    const struct datagram *earlier) {
    u64 start = earlier ? earlier->size : 0;
    struct datagram *datagram = *made = datagram_new(socket, start + transfer->left);
    if (!datagram)
        return -ENOBUFS;
    if (earlier)
        memcpy(datagram->bytes, earlier->bytes, start);
    long error = transfer_copy(transfer, datagram->bytes + start, transfer->left);
    if (error)
        datagram_release(datagram, datagram->size);
    return error;
}

/* Gives 1 if the call names where to send, and 0 if not. */
static long read_destination(struct address *to, const struct socket *socket,
                             const struct transfer *transfer) {
    if (!transfer->envelope || !transfer->envelope->name.size || has_connections(socket))
        return 0;
    return read_address(to, socket, transfer->envelope->name) ?: 1;
}

void aim_at(struct socket *socket, struct socket *peer) {
    if (socket->peer)
        list_remove(&socket->peer->senders, &socket->in_list);
    if (peer) {
        list_append(&peer->senders, &socket->in_list);
        socket->remote = peer->local;
    }
    socket->peer = peer;
    socket->peer_gone = false;
    socket->state = peer ? CONNECTED : UNCONNECTED;
}

/* What it had from the peer that it leaves is dropped, and that peer learns of it. */
static void change_peer(struct socket *socket, struct socket *peer) {
    struct socket *old = socket->peer;
    if (socket->state == CONNECTED && (old != peer || !old) && socket->datagrams.first) {
        drop_received(socket);
        made_room(socket);
        if (old && old != socket && old->peer == socket) {
            old->error = ECONNRESET;
            file_changed(&old->file);
        }
    }
    aim_at(socket, peer);
}

static bool may_send(const struct socket *sender, const struct socket *receiver) {
    return receiver->state != CONNECTED || receiver->peer == sender;
}

static long send_unix(struct socket *socket, struct transfer *transfer) {
    struct socket *receiver = socket->peer;
    struct datagram *datagram;
    struct address to;
    if (has_connections(socket))
        TRY(take_error(socket) ?: socket->state == CONNECTED ? 0 : -ENOTCONN);
    bool named =
        TRY(transfer->flags & MSG_OOB ? -EOPNOTSUPP : read_destination(&to, socket, transfer));
    TRY(socket->options[PASS_CREDENTIALS] ? ensure_bound(socket) : 0);
    if (transfer->left > largest(socket, ANY))
        return -EMSGSIZE;
    TRY(take_error(socket) ?: socket->shutdown & NO_SENDING ? -EPIPE : 0);
    if (named) {
        TRY(find_named(&receiver, socket, &to));
    } else if (!receiver) {
        long error = socket->peer_gone ? -ECONNREFUSED : -ENOTCONN;
        change_peer(socket, NULL);
        return error;
    }
    if (!may_send(socket, receiver) || receiver->shutdown & NO_RECEIVING)
        return may_send(socket, receiver) ? -EPIPE : -EPERM;
    transfer->awaited = &receiver->senders;
    TRY(has_room(socket, receiver) ? compose(&datagram, socket, transfer, NULL) : -EAGAIN);
    if (transfer->envelope)
        attach_files(datagram, transfer->envelope);
    datagram_deliver(receiver, datagram);
    receiver->was_full |= !has_room(socket, receiver);
    return 0;
}

/* One that finds no room is lost. If it finds no socket, the one at its source may hear of it. */
long send_unfinished(struct socket *socket) {
    struct datagram *datagram = socket->unfinished;
    struct address to = {datagram->destination, .ip_port = datagram->ip_port};
    socket->unfinished = NULL;
    if (is_multicast(to.host)) {
        deliver_to_group(socket, datagram);
        datagram_release(datagram, datagram->size);
        return 0;
    }
    struct socket *receiver = receiver_at(SOCK_DGRAM, &to, &datagram->source);
    if (receiver && receiver->charge <= (u64)receiver->options[RECEIVE_BUFFER]) {
        datagram_deliver(receiver, datagram);
        return 0;
    }
    struct socket *told = receiver ? NULL : receiver_at(SOCK_DGRAM, &datagram->source, &to);
    bool keeps = told && told->options[to.host == LOOPBACK6 ? RECEIVE_ERRORS6 : RECEIVE_ERRORS];
    if (keeps && told->charge <= (u64)told->options[RECEIVE_BUFFER]) {
        list_append(&told->undelivered, &datagram->link);
        told->charge += OVERHEAD + datagram->size;
    } else {
        datagram_release(datagram, datagram->size);
    }
    if (keeps || (told && told->state == CONNECTED)) {
        told->error = ECONNREFUSED;
        file_changed(&told->file);
    }
    return 0;
}

static long send_udp(struct socket *socket, struct transfer *transfer) {
    struct datagram *earlier = socket->unfinished, *datagram;
    struct address to = socket->remote;
    TRY(ensure_bound(socket) ? -EAGAIN : transfer->flags & MSG_OOB ? -EOPNOTSUPP : 0);
    if (earlier)
        to = (struct address){earlier->destination, .ip_port = earlier->ip_port};
    else if (TRY(read_destination(&to, socket, transfer)))
        TRY(to.ip_port ? route(socket, &to) : -EINVAL);
    else if (socket->state != CONNECTED)
        return -EDESTADDRREQ;
    if ((earlier ? earlier->size : 0) + transfer->left > largest(socket, to.host))
        return -EMSGSIZE;
    TRY(take_error(socket) ?: socket->shutdown & NO_SENDING ? -EPIPE : 0);
    TRY(compose(&datagram, socket, transfer, earlier));
    if (earlier)
        datagram_release(earlier, earlier->size);
    static const struct envelope plain;
    const struct envelope *chosen = transfer->envelope ?: &plain;
    bool is_ipv6 = to.host == LOOPBACK6;
    datagram->source.host = (is_ipv6 ? 0 : chosen->source_host) ?: source_for(socket, to.host);
    datagram->hops = chosen->hops ? chosen->hops - 1
                                  : socket->options[is_ipv6                 ? HOP_LIMIT
                                                    : is_multicast(to.host) ? MULTICAST_TTL
                                                                            : TIME_TO_LIVE];
    datagram->class = chosen->class ? chosen->class - 1
                                    : socket->options[is_ipv6 ? TRAFFIC_CLASS : TYPE_OF_SERVICE];
    datagram->destination = to.host;
    datagram->ip_port = to.ip_port;
    socket->unfinished = datagram;
    return transfer->flags & MSG_MORE || socket->options[UDP_CORK] ? 0 : send_unfinished(socket);
}

static long send_netlink(struct socket *socket, struct transfer *transfer) {
    struct datagram *request;
    struct address to = {};
    TRY(read_destination(&to, socket, transfer));
    TRY(to.host                                 ? refuse(EPERM)
        : transfer->left > largest(socket, ANY) ? -EMSGSIZE
                                                : ensure_bound(socket));
    TRY(compose(&request, socket, transfer, NULL));
    long error = answer_netlink(socket, request);
    datagram_release(request, request->size);
    return error;
}

long transfer_datagram(struct socket *socket, struct transfer *transfer) {
    transfer->flags |= MSG_NOSIGNAL;
    if (!transfer->writing)
        return receive(socket, transfer);
    return (is_unix(socket) ? send_unix
            : is_ip(socket) ? send_udp
                            : send_netlink)(socket, transfer);
}

/* With no name, it parts from its peer. */
long connect_datagrams(struct socket *socket, struct vector name) {
    struct socket *peer = NULL;
    struct address to = {};
    TRY(name.size && !is_unix(socket) ? ensure_bound(socket) : 0);
    TRY(name.size ? read_address(&to, socket, name) : 0);
    if (is_unix(socket)) {
        if (name.size)
            TRY(find_named(&peer, socket, &to) ?: may_send(socket, peer) ? 0 : -EPERM);
        change_peer(socket, peer);
        return 0;
    }
    if (is_ip(socket) && name.size) {
        TRY(route(socket, &to));
        if (!is_multicast(socket->local.host))
            socket->local.host = source_for(socket, to.host);
    } else if (is_ip(socket)) {
        give_up_address(socket);
        socket->local.ip_port *= socket->chose_ip_port;
    }
    socket->remote = to;
    socket->state = name.size ? CONNECTED : UNCONNECTED;
    return 0;
}
