#include "runtime/modules/network/sockets.h"

#include "runtime/modules.h"

struct socket *sockets;

static struct socket *socket_of(struct file *file) { return (struct socket *)file; }

struct socket *socket_new(u16 family, u64 flags) {
    struct socket *socket = file_new(&socket_kind, O_RDWR | (flags & O_NONBLOCK));
    socket->family = family;
    socket->next = sockets;
    return sockets = socket;
}

struct socket *listener_at(u16 port) {
    struct socket *socket = sockets;
    while (socket && (socket->state != LISTENING || socket->port != port))
        socket = socket->next;
    return socket;
}

struct socket *socket_arrive(struct socket *listener, u16 peer_port) {
    struct socket *socket = socket_new(listener->family, 0), *last = listener;
    socket->state = CONNECTED;
    socket->port = listener->port;
    socket->peer_port = peer_port;
    while (last->backlog)
        last = last->backlog;
    last->backlog = socket;
    file_changed(&listener->file);
    return socket;
}

void socket_end_receiving(struct socket *socket, bool peer_gone) {
    socket->received_all = true;
    if (peer_gone) {
        socket->peer_gone = true;
        socket->peer = NULL;
        socket->link = 0;
    }
    file_changed(&socket->file);
}

void socket_end_sending(struct socket *socket) {
    socket->sent_all = true;
    if (socket->peer)
        socket_end_receiving(socket->peer, false);
    if (socket->link)
        bridge_send(FINISHED, socket->link, 0, NULL);
    file_changed(&socket->file);
}

static u64 room(const struct socket *socket) {
    return SOCKET_CAPACITY - (socket->peer ? socket->peer->received.size : socket->in_flight);
}

static long not_connected(const struct socket *socket) {
    return socket->state == CONNECTING ? -EAGAIN : -ENOTCONN;
}

static long read_socket(struct file *file, u64 buffer, u64 size) {
    struct socket *socket = socket_of(file);
    if (socket->state != CONNECTED)
        return not_connected(socket);
    bool was_half_full = socket->received.size >= SOCKET_CAPACITY / 2;
    size = queue_take(&socket->received, (void *)buffer, size);
    if (size == 0)
        return socket->received_all ? 0 : -EAGAIN;
    if (socket->peer && was_half_full)
        file_changed(&socket->peer->file);
    socket->taken += size;
    if (socket->link && socket->taken >= SOCKET_CAPACITY / 4) {
        bridge_send(TAKEN, socket->link, socket->taken, NULL);
        socket->taken = 0;
    }
    return size;
}

static long write_socket(struct file *file, u64 buffer, u64 size) {
    struct socket *socket = socket_of(file);
    if (socket->state != CONNECTED)
        return socket->error ? -socket->error : not_connected(socket);
    if (socket->sent_all || socket->peer_gone)
        return -EPIPE;
    size = min(size, room(socket));
    if (size == 0)
        return -EAGAIN;
    if (socket->peer) {
        queue_add(&socket->peer->received, (const void *)buffer, size);
        file_changed(&socket->peer->file);
        return size;
    }
    size = min(size, LARGEST_MESSAGE);
    socket->in_flight += size;
    if (bridge_send(DATA, socket->link, size, (const void *)buffer))
        return size;
    socket_end_receiving(socket, true);
    return -EPIPE;
}

static u32 poll_socket(struct file *file) {
    const struct socket *socket = socket_of(file);
    switch (socket->state) {
    case LISTENING: return socket->backlog ? POLLIN : 0;
    case CONNECTING: return 0;
    case UNCONNECTED: return POLLOUT | POLLHUP | (socket->error ? POLLIN | POLLERR : 0);
    default:
        return (socket->received.size ? POLLIN : 0) |
               (socket->received_all ? POLLIN | POLLRDHUP : 0) |
               (socket->received_all && socket->sent_all ? POLLHUP : 0) |
               (socket->peer_gone || room(socket) >= SOCKET_CAPACITY / 2 ? POLLOUT : 0);
    }
}

static u64 unread(struct file *file) { return socket_of(file)->received.size; }

static void close_socket(struct file *file) {
    struct socket *socket = socket_of(file), **link = &sockets;
    while (*link != socket)
        link = &(*link)->next;
    *link = socket->next;
    while (socket->state == LISTENING && socket->backlog) {
        struct socket *waiting = socket->backlog;
        socket->backlog = waiting->backlog;
        file_drop(&waiting->file);
    }
    queue_drop(&socket->received, socket->received.size);
    if (socket->peer)
        socket_end_receiving(socket->peer, true);
    if (socket->link)
        bridge_send(CLOSED, socket->link, 0, NULL);
}

const struct file_kind socket_kind = {
    S_IFSOCK, sizeof(struct socket), read_socket, write_socket, poll_socket,
    unread,   .close = close_socket};

static void tell_waiters(struct file *file) {
    wake_pollers(file);
    notify_watches(file);
}

void module_start(void) {
    hooks.file_changed = tell_waiters;
    hooks.file_closing = remove_watches;
    if (launch.has_peer)
        bridge_start();
}
