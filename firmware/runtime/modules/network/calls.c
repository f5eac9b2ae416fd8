/* The socket calls. */
#include "runtime/launch.h"
#include "runtime/modules/network/sockets.h"

#define FIRST_FREE_PORT 32768

enum { AF_UNIX = 1, AF_INET = 2, SOCK_STREAM = 1, SOCK_TYPE = 0xf, LOOPBACK_NETWORK = 127 };
enum { MSG_PEEK = 2, MSG_DONTWAIT = 0x40, MSG_WAITALL = 0x100, MSG_NOSIGNAL = 0x4000 };

struct address {
    u16 family, port; /* the port is big-endian */
    u8 host[4], unused[8];
};

#define SOCKET_AT(descriptor)                                                                      \
    ({                                                                                             \
        struct file *candidate = FILE_AT(descriptor);                                              \
        if (candidate->kind != &socket_kind)                                                       \
            return -ENOTSOCK;                                                                      \
        (struct socket *)candidate;                                                                \
    })

static long check_kind(u64 family, u64 type) {
    if ((int)family != AF_INET && (int)family != AF_UNIX)
        return -EAFNOSUPPORT;
    return (type & SOCK_TYPE) == SOCK_STREAM ? 0 : -EPROTONOSUPPORT;
}

SYSTEM_CALL(198, socket, u64 family, u64 type) {
    return check_kind(family, type) ?: descriptor_add(&socket_new(family, type)->file, type);
}

static void join(struct socket *one, struct socket *other) {
    one->peer = other;
    other->peer = one;
    one->state = other->state = CONNECTED;
}

SYSTEM_CALL(199, socketpair, u64 family, u64 type, u64 protocol, u64 address) {
    (void)protocol;
    TRY(check_kind(family, type));
    struct socket *one = socket_new(family, type), *other = socket_new(family, type);
    join(one, other);
    return descriptor_add_pair(&one->file, &other->file, type, address);
}

/* Gives the port, or `elsewhere` for an address that is not this machine's. */
static long read_port(const struct socket *socket, u64 place, u64 size, long elsewhere) {
    struct address address;
    if (socket->family == AF_UNIX) /* none has a name */
        return -ENOENT;
    TRY((u32)size < sizeof address ? -EINVAL : copy_in(&address, place, sizeof address));
    if (address.family != AF_INET)
        return -EAFNOSUPPORT;
    return address.host[0] == LOOPBACK_NETWORK || !address.host[0] ? __builtin_bswap16(address.port)
                                                                   : elsewhere;
}

/* As much as the program has room for, and then the whole size. */
static long write_sized(u64 place, u64 size_address, const void *value, u32 size) {
    u32 room;
    if (!place)
        return 0;
    TRY(copy_in(&room, size_address, sizeof room));
    return copy_out(place, value, min(room, size)) ?: copy_out(size_address, &size, sizeof size);
}

static long write_address(const struct socket *socket, u16 port, u64 place, u64 size_address) {
    struct address address = {socket->family, __builtin_bswap16(port),
                              .host = {LOOPBACK_NETWORK, 0, 0, 1}};
    return write_sized(place, size_address, &address,
                       socket->family == AF_INET ? sizeof address : sizeof address.family);
}

static void ensure_port(struct socket *socket) {
    static u16 last;
    while (!socket->port) {
        u16 port = FIRST_FREE_PORT | last++;
        socket->port = listener_at(port) ? 0 : port;
    }
}

SYSTEM_CALL(200, bind, u64 descriptor, u64 address, u64 size) {
    struct socket *socket = SOCKET_AT(descriptor);
    u16 port = TRY(read_port(socket, address, size, -EADDRNOTAVAIL));
    if (socket->port || listener_at(port))
        return socket->port ? -EINVAL : -EADDRINUSE;
    socket->port = port;
    ensure_port(socket);
    return 0;
}

SYSTEM_CALL(201, listen, u64 descriptor) {
    struct socket *socket = SOCKET_AT(descriptor);
    if (socket->state != UNCONNECTED)
        return socket->state == LISTENING ? 0 : -EINVAL;
    ensure_port(socket);
    if (listener_at(socket->port))
        return -EADDRINUSE;
    socket->state = LISTENING;
    return 0;
}

SYSTEM_CALL(242, accept4, u64 descriptor, u64 address, u64 size_address, u64 flags) {
    struct socket *listener = SOCKET_AT(descriptor), *socket = listener->backlog;
    if (listener->state != LISTENING)
        return -EINVAL;
    if (!socket)
        return transfer_ended((struct transfer){.file = &listener->file}, 0, -EAGAIN);
    TRY(write_address(socket, socket->peer_port, address, size_address));
    listener->backlog = socket->backlog;
    socket->backlog = NULL;
    socket->file.flags |= flags & O_NONBLOCK;
    return descriptor_add(&socket->file, flags);
}

SYSTEM_CALL(202, accept, u64 descriptor, u64 address, u64 size_address) {
    return sys_accept4(descriptor, address, size_address, 0);
}

static int take_error(struct socket *socket) {
    int error = socket->error;
    socket->error = 0;
    return error;
}

/* A port that nothing here listens on is sought across the boundary. */
static long begin_connecting(struct socket *socket, u16 port) {
    struct socket *listener = listener_at(port);
    ensure_port(socket);
    socket->peer_port = port;
    if (listener) {
        join(socket, socket_arrive(listener, socket->port));
        return 0;
    }
    socket->link = bridge_new_link();
    socket->state = CONNECTING;
    if (launch.has_peer && bridge_send(OPEN, socket->link, (u32)socket->port << 16 | port, NULL))
        return -EINPROGRESS;
    socket->link = 0;
    socket->state = UNCONNECTED;
    return -ECONNREFUSED;
}

SYSTEM_CALL(203, connect, u64 descriptor, u64 address, u64 size) {
    struct socket *socket = SOCKET_AT(descriptor);
    bool waits = !(socket->file.flags & O_NONBLOCK);
    if (socket->state == UNCONNECTED && !socket->error) {
        long result = begin_connecting(socket, TRY(read_port(socket, address, size, -ENETUNREACH)));
        socket->connect_unanswered = result == -EINPROGRESS;
        if (result != -EINPROGRESS || !waits)
            return result;
    }
    if (socket->state == CONNECTING)
        return waits ? thread_block((u64)socket) : -EALREADY;
    bool first_answer = socket->connect_unanswered;
    socket->connect_unanswered = false;
    return socket->error ? -take_error(socket) : first_answer ? 0 : -EISCONN;
}

SYSTEM_CALL(204, getsockname, u64 descriptor, u64 address, u64 size_address) {
    const struct socket *socket = SOCKET_AT(descriptor);
    return write_address(socket, socket->port, address, size_address);
}

SYSTEM_CALL(205, getpeername, u64 descriptor, u64 address, u64 size_address) {
    const struct socket *socket = SOCKET_AT(descriptor);
    return socket->state == CONNECTED
               ? write_address(socket, socket->peer_port, address, size_address)
               : -ENOTCONN;
}

SYSTEM_CALL(210, shutdown, u64 descriptor, u64 how) {
    enum { RECEIVING, SENDING, BOTH };
    struct socket *socket = SOCKET_AT(descriptor);
    if (socket->state != CONNECTED || (u32)how > BOTH)
        return (u32)how > BOTH ? -EINVAL : -ENOTCONN;
    if ((u32)how != SENDING)
        socket_end_receiving(socket, false);
    if ((u32)how != RECEIVING)
        socket_end_sending(socket);
    return 0;
}

enum {
    SOL_SOCKET = 1,
    SO_TYPE = 3,
    SO_ERROR = 4,
    SO_SNDBUF = 7,
    SO_RCVBUF = 8,
    SO_RCVTIMEO = 20,
    SO_SNDTIMEO = 21
};

/* With no packets, only the time limits change anything. */
SYSTEM_CALL(208, setsockopt, u64 descriptor, u64 level, u64 option, u64 value) {
    struct socket *socket = SOCKET_AT(descriptor);
    if (level == SOL_SOCKET && (option == SO_RCVTIMEO || option == SO_SNDTIMEO))
        socket->file.patience[option == SO_SNDTIMEO] = TRY(read_ticks(value, MICROSECONDS));
    return 0;
}

SYSTEM_CALL(209, getsockopt, u64 descriptor, u64 level, u64 option, u64 place, u64 size_address) {
    struct socket *socket = SOCKET_AT(descriptor);
    int value;
    switch (level == SOL_SOCKET ? option : 0) {
    case SO_TYPE: value = SOCK_STREAM; break;
    case SO_ERROR: value = take_error(socket); break;
    case SO_SNDBUF:
    case SO_RCVBUF: value = SOCKET_CAPACITY; break;
    default: return -ENOPROTOOPT;
    }
    return write_sized(place, size_address, &value, sizeof value);
}

static struct transfer transfer_for(struct socket *socket, bool writing, u64 flags) {
    return (struct transfer){&socket->file, writing, flags & MSG_DONTWAIT, flags & MSG_NOSIGNAL,
                             flags & MSG_WAITALL};
}

SYSTEM_CALL(206, sendto, u64 descriptor, u64 buffer, u64 size, u64 flags) {
    return transfer_buffer(transfer_for(SOCKET_AT(descriptor), true, flags), buffer, size);
}

SYSTEM_CALL(207, recvfrom, u64 descriptor, u64 buffer, u64 size, u64 flags, u64 address,
            u64 size_address) {
    struct socket *socket = SOCKET_AT(descriptor);
    TRY(write_sized(address, size_address, "", 0));
    if (!(flags & MSG_PEEK) || !socket->received.size)
        return transfer_buffer(transfer_for(socket, false, flags), buffer, size);
    size = min(size, socket->received.size);
    return space_touch(buffer, size, PROT_WRITE)
               ? (long)queue_peek(&socket->received, (void *)buffer, size)
               : -EFAULT;
}

static long transfer_message(u64 descriptor, u64 address, u64 flags, bool writing) {
    struct socket *socket = SOCKET_AT(descriptor);
    struct {
        u64 name, name_size, vectors, count, control, control_size, flags;
    } message;
    TRY(copy_in(&message, address, sizeof message));
    if (flags & MSG_PEEK || (writing && message.control_size))
        return -EOPNOTSUPP;
    long result =
        transfer_vectors(transfer_for(socket, writing, flags), message.vectors, message.count);
    message.name_size = message.control_size = message.flags = 0;
    return writing || result < 0 ? result : copy_out(address, &message, sizeof message) ?: result;
}

SYSTEM_CALL(211, sendmsg, u64 descriptor, u64 address, u64 flags) {
    return transfer_message(descriptor, address, flags, true);
}
SYSTEM_CALL(212, recvmsg, u64 descriptor, u64 address, u64 flags) {
    return transfer_message(descriptor, address, flags, false);
}
