/* Making and ending connections. */
#include "runtime/loading/launch.h"
#include "runtime/modules/network/sockets.h"

#define LONGEST_BACKLOG 4096

static struct socket *take_first(struct list *list) {
    struct link *first = list->first;
    list_remove(list, first);
    return LINKED_AT(first, struct socket, in_list);
}

void join(struct socket *one, struct socket *other) {
    one->peer = other;
    other->peer = one;
    one->peer_process = other->process;
    other->peer_process = one->process;
}

struct socket *socket_arrive(struct socket *listener, const struct address *to,
                             const struct address *from) {
    struct socket *socket = socket_new(listener->family, listener->type, 0);
    memcpy(socket->options, listener->options, sizeof socket->options);
    if (listener->rare)
        extra_hooks.inherit_options(socket, listener);
    socket->process = listener->process;
    socket->state = CONNECTED;
    socket->local = *to;
    socket->remote = *from;
    if (is_tcp(socket)) {
        memcpy(socket->file.timeouts, listener->file.timeouts, sizeof socket->file.timeouts);
        socket->linger = listener->linger;
        share_ip_port(socket);
    }
    list_append(&listener->held_up, &socket->in_list);
    return socket;
}

void connection_made(struct socket *socket) {
    socket->state = CONNECTED;
    file_changed(&socket->file);
}

static bool is_backlog_full(const struct socket *listener) {
    return listener->arrived_count > listener->backlog;
}

static void offer(struct socket *listener, struct socket *socket) {
    list_append(&listener->arrived, &socket->in_list);
    listener->arrived_count++;
    file_announce(&listener->file, READABLE);
}

void data_arrived(struct socket *socket) {
    if (socket->deferred_by) {
        timer_set(&socket->timer, NEVER);
        list_remove(&socket->deferred_by->deferred, &socket->in_list);
        offer(socket->deferred_by, socket);
        socket->deferred_by = NULL;
    }
    file_announce(&socket->file, READABLE | POLLPRI | POLLRDBAND);
}

static void offer_in_time(struct timer *timer) {
    data_arrived(CONTAINER_OF(timer, struct socket, timer));
}

static void defer(struct socket *listener, struct socket *socket) {
    list_append(&listener->deferred, &socket->in_list);
    socket->deferred_by = listener;
    socket->timer.fire = offer_in_time;
    timer_set(&socket->timer,
              ticks_now() + listener->options[DEFER_ACCEPT] * launch.timer_frequency);
}

void admit(struct socket *listener) {
    while (!is_backlog_full(listener) && listener->held_up.first) {
        struct socket *socket = take_first(&listener->held_up);
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the link lies inside a socket */
        if (!socket->peer && !is_linked(socket)) { /* its peer gave up */
            file_drop(&socket->file);
            continue;
        }
        (listener->options[DEFER_ACCEPT] ? defer : offer)(listener, socket);
        if (socket->peer)
            connection_made(socket->peer);
        else
            bridge_send(ACCEPTED, socket->by_link.key, 0);
    }
    if (!is_backlog_full(listener))
        wake((u64)&listener->senders);
}

void connection_reset(struct socket *socket) {
    if (has_ended(socket))
        return;
    if (socket->peer_gone && socket->peer_finished)
        end_time_wait(socket->remote.ip_port);
    socket->error = socket->state == CONNECTING ? ECONNREFUSED
                    : socket->peer_finished     ? EPIPE
                                                : ECONNRESET;
    if (socket->state == CONNECTING) {
        socket->state = UNCONNECTED;
        give_up_address(socket);
    }
    socket->is_reset = true;
    socket->shutdown = SHUT_DOWN;
    file_changed(&socket->file);
}

void connection_finished(struct socket *socket) {
    socket->peer_finished = !socket->is_reset;
    socket->shutdown |= NO_RECEIVING;
    uncork(socket);
    data_arrived(socket);
    file_changed(&socket->file);
}

static void part(struct socket *socket, bool abruptly) {
    struct socket *peer = socket->peer;
    if (is_linked(socket))
        bridge_send(CLOSED, socket->by_link.key, abruptly);
    bridge_unlink(socket);
    if (is_tcp(socket) && abruptly && socket->peer_gone && socket->peer_finished &&
        !has_ended(socket))
        end_time_wait(socket->remote.ip_port);
    if (!peer)
        return;
    socket->peer = peer->peer = NULL;
    peer->peer_gone = true;
    if (is_unix(socket)) {
        peer->shutdown = SHUT_DOWN;
        peer->error = abruptly ? ECONNRESET : peer->error;
        file_changed(&peer->file);
    } else if (!has_ended(socket)) {
        (abruptly ? connection_reset : connection_finished)(peer);
    }
}

static void turn_away(struct list *list) {
    while (list->first) {
        struct socket *socket = take_first(list);
        part(socket, true);
        file_drop(&socket->file);
    }
}

void end_connection(struct socket *socket) {
    turn_away(&socket->arrived);
    turn_away(&socket->held_up);
    turn_away(&socket->deferred);
    timer_set(&socket->timer, NEVER);
    socket->corked = 0;
    socket->arrived_count = 0;
    bool abruptly = socket->received.size || socket->datagrams.first ||
                    (is_tcp(socket) && socket->linger.on && !socket->linger.seconds);
    if (is_tcp(socket) && (socket->peer || is_linked(socket) || socket->peer_gone) &&
        socket->state == CONNECTED && !socket->is_reset &&
        (socket->peer_finished ? socket->finished_first : !abruptly))
        begin_time_wait(socket);
    part(socket, abruptly);
}

/* A TCP socket is as new again, but for its options and the address that it chose. */
static long disconnect(struct socket *socket) {
    if (socket->state == CONNECTING || (socket->state == CONNECTED && !has_ended(socket)))
        socket->error = ECONNRESET;
    part(socket, true);
    socket->peer_gone = socket->finished_first = false;
    end_connection(socket);
    give_up_address(socket);
    queue_drop(&socket->received, socket->received.size);
    socket->state = UNCONNECTED;
    socket->shutdown = STILL_OPEN;
    socket->urgent_end = socket->in_flight = socket->taken = 0;
    socket->finished = socket->peer_finished = socket->is_reset = false;
    socket->connect_unanswered = false;
    file_changed(&socket->file);
    return 0;
}

static long connect_unix(struct socket *socket, const struct address *address) {
    struct socket *listener;
    TRY(socket->options[PASS_CREDENTIALS] ? ensure_bound(socket) : 0);
    TRY(find_named(&listener, socket, address));
    if (listener->state != LISTENING || listener->shutdown & NO_RECEIVING)
        return -ECONNREFUSED;
    if (is_backlog_full(listener))
        return transfer_ended(
            &(struct transfer){&socket->file, true, .awaited = &listener->senders}, -EAGAIN);
    if (socket->state != UNCONNECTED)
        return socket->state == CONNECTED ? -EISCONN : -EINVAL;
    socket->remote = listener->local;
    socket->process = current->process->id;
    join(socket, socket_arrive(listener, &socket->remote, &socket->local));
    admit(listener);
    return 0;
}

/* A port that nothing here listens on is sought across the boundary. */
static long begin_connecting(struct socket *socket, struct address *to) {
    TRY(route(socket, to) ?: (ensure_bound(socket) ? -EADDRNOTAVAIL : 0));
    socket->local.host = source_for(socket, to->host);
    socket->remote = *to;
    socket->state = CONNECTING;
    socket->connect_unanswered = true;
    socket->error = 0;
    struct socket *listener = receiver_at(SOCK_STREAM, to, &socket->local);
    if (listener) {
        join(socket, socket_arrive(listener, to, &socket->local));
        admit(listener);
    } else if (!bridge_open(socket)) {
        connection_reset(socket);
    }
    return 0;
}

static long connect_tcp(struct socket *socket, struct vector name) {
    bool waits = !(socket->file.flags & O_NONBLOCK);
    if (!socket->connect_unanswered) {
        struct address address;
        TRY(socket->state == UNCONNECTED ? read_address(&address, socket, name) : -EISCONN);
        TRY(begin_connecting(socket, &address) ?: waits ? 0 : -EINPROGRESS);
    }
    if (socket->state == CONNECTING) {
        long result = transfer_ended(&(struct transfer){&socket->file, .writing = true}, -EAGAIN);
        return result != -EAGAIN ? result : waits ? -EINPROGRESS : -EALREADY;
    }
    socket->connect_unanswered = false;
    if (!has_ended(socket))
        return 0;
    long error = take_error(socket) ?: -ECONNABORTED;
    disconnect(socket);
    return error;
}

SYSTEM_CALL(203, connect, u64 descriptor, u64 place, u64 size) {
    enum { LARGEST_ADDRESS = 128 };
    struct file *file = FILE_OF_CALL(descriptor);
    struct vector name = {place, size};
    struct address address;
    u16 family;
    TRY((u32)size > LARGEST_ADDRESS                ? -EINVAL
        : space_touch(place, (u32)size, PROT_READ) ? 0
                                                   : -EFAULT);
    struct socket *socket = AS_OWN_SOCKET(file);
    TRY((u32)size < sizeof family ? -EINVAL : copy_in(&family, place, sizeof family));
    if (!has_connections(socket))
        return connect_datagrams(socket, family ? name : (struct vector){});
    if (is_unix(socket))
        return read_address(&address, socket, name) ?: connect_unix(socket, &address);
    return family ? connect_tcp(socket, name) : disconnect(socket);
}

SYSTEM_CALL(200, bind, u64 descriptor, u64 place, u64 size) {
    struct socket *socket = AS_OWN_SOCKET(FILE_AT(descriptor));
    struct address address;
    return read_address(&address, socket, (struct vector){place, size})
               ?: bind_to(socket, &address);
}

SYSTEM_CALL(201, listen, u64 descriptor, u64 backlog) {
    struct socket *socket = AS_OWN_SOCKET(FILE_AT(descriptor));
    if (!has_connections(socket))
        return -EOPNOTSUPP;
    if (socket->state > LISTENING || socket->connect_unanswered ||
        (is_unix(socket) && !socket->local.path_size))
        return -EINVAL;
    if (is_tcp(socket) && socket->state != LISTENING) {
        TRY(ensure_bound(socket) ?: is_ip_port_taken(socket) ? -EADDRINUSE : 0);
        socket->error = 0;
    }
    socket->state = LISTENING;
    socket->process = current->process->id;
    socket->backlog = min((u32)backlog, LONGEST_BACKLOG);
    admit(socket);
    return 0;
}

SYSTEM_CALL(242, accept4, u64 descriptor, u64 place, u64 size_address, u64 flags) {
    struct file *file = FILE_OF_CALL(descriptor);
    TRY((u32)flags & ~(O_NONBLOCK | O_CLOEXEC) ? -EINVAL : descriptor_free(0));
    struct socket *listener = AS_OWN_SOCKET(file);
    if (listener->state != LISTENING)
        return has_connections(listener) ? -EINVAL : -EOPNOTSUPP;
    if (!listener->arrived.first && is_unix(listener) && listener->shutdown & NO_RECEIVING &&
        !(file->flags & O_NONBLOCK))
        return -EINVAL;
    if (!listener->arrived.first)
        return transfer_ended(&(struct transfer){file, .awaited = turn_at(file)}, -EAGAIN);
    struct socket *socket = take_first(&listener->arrived);
    listener->arrived_count--;
    admit(listener);
    socket->file.flags |= flags & O_NONBLOCK;
    long error = place ? write_address(socket, &socket->remote, place, size_address) : 0;
    if (!error)
        return descriptor_add(&socket->file, flags);
    file_drop(&socket->file);
    return error;
}

SYSTEM_CALL(202, accept, u64 descriptor, u64 place, u64 size_address) {
    return sys_accept4(descriptor, place, size_address, 0);
}

SYSTEM_CALL(204, getsockname, u64 descriptor, u64 place, u64 size_address) {
    const struct socket *socket = AS_OWN_SOCKET(FILE_AT(descriptor));
    return write_address(socket, &socket->local, place, size_address);
}

SYSTEM_CALL(205, getpeername, u64 descriptor, u64 place, u64 size_address) {
    const struct socket *socket = AS_OWN_SOCKET(FILE_AT(descriptor));
    if (socket->family != AF_NETLINK && (socket->state != CONNECTED || has_ended(socket)))
        return -ENOTCONN;
    return write_address(socket, &socket->remote, place, size_address);
}

static void finish_sending(struct socket *socket) {
    socket->finished = true;
    socket->finished_first = !socket->peer_finished;
    if (socket->peer)
        connection_finished(socket->peer);
    if (is_linked(socket))
        bridge_send(FINISHED, socket->by_link.key, 0);
}

SYSTEM_CALL(210, shutdown, u64 descriptor, u64 how) {
    struct socket *socket = AS_OWN_SOCKET(FILE_AT(descriptor));
    enum shutdown added = how + 1;
    if ((u32)how >= SHUT_DOWN || socket->family == AF_NETLINK)
        return socket->family == AF_NETLINK ? -EOPNOTSUPP : -EINVAL;
    if (is_tcp(socket) && (socket->state == LISTENING || socket->state == CONNECTING))
        return socket->state == CONNECTING || added & NO_RECEIVING ? disconnect(socket) : 0;
    bool connected = socket->state == CONNECTED && !has_ended(socket);
    socket->connect_unanswered &= !connected;
    socket->shutdown |= added;
    if (is_tcp(socket) && connected && added & NO_SENDING && !socket->finished)
        finish_sending(socket);
    if (is_unix(socket) && has_connections(socket) && socket->peer) {
        socket->peer->shutdown |= added == SHUT_DOWN ? added : SHUT_DOWN - added;
        file_changed(&socket->peer->file);
    }
    file_changed(&socket->file);
    return connected || is_unix(socket) ? 0 : -ENOTCONN;
}
