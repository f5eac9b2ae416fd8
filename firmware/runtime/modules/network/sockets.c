/* A socket as a file. */
#include "runtime/modules/network/sockets.h"

#include "runtime/loading/modules.h"
#include "runtime/modules/network/waiting.h"

#define SOCK_TYPE 0xf

struct socket *socket_new(enum domain family, enum socket_type type, u64 flags) {
    struct socket *socket = file_new(&socket_kind, O_RDWR | (flags & O_NONBLOCK));
    socket->family = family;
    socket->type = type;
    socket->local.host = family == AF_INET6 ? ANY6 : ANY;
    set_default_options(socket);
    return socket;
}

static long transfer_socket(struct transfer *transfer) {
    struct socket *socket = socket_of(transfer->file);
    if (!transfer->writing && !transfer->envelope && !transfer->left)
        return 0;
    if (!transfer->writing && transfer->flags & MSG_ERRQUEUE && is_ip(socket)) {
        transfer->flags |= MSG_DONTWAIT;
        return receive_error(socket, transfer);
    }
    return (socket->type == SOCK_STREAM ? transfer_stream : transfer_datagram)(socket, transfer);
}

static u32 poll_socket(struct file *file) {
    const struct socket *socket = socket_of(file);
    if (socket->state == LISTENING && is_tcp(socket))
        return socket->arrived.first ? READABLE : 0;
    bool hung_up =
        socket->shutdown == SHUT_DOWN || (has_connections(socket) && socket->state == UNCONNECTED);
    u32 events = (socket->error || socket->undelivered.first ? POLLERR : 0) |
                 (hung_up ? POLLHUP : 0) |
                 (socket->shutdown & NO_RECEIVING ? READABLE | POLLRDHUP : 0);
    if (socket->state == LISTENING || socket->state == CONNECTING)
        return events | (socket->arrived.first ? READABLE : 0);
    return events | (socket->type == SOCK_STREAM ? poll_stream : poll_datagrams)(socket);
}

static u64 unread(const struct socket *socket) {
    u64 size = socket->type == SOCK_STREAM ? stream_unread(socket) : 0;
    each_linked(struct datagram, datagram, &socket->datagrams, link) {
        if (socket->type != SOCK_SEQPACKET)
            return socket->type == SOCK_STREAM ? size : datagram->size;
        size += datagram->size;
    }
    return size;
}

static long control_socket(struct file *file, u32 request, u64 address) {
    enum { SIOCATMARK = 0x8905 };
    const struct socket *socket = socket_of(file);
    int value;
    switch (request) {
    case FIONREAD: value = TRY(socket->state == LISTENING ? -EINVAL : (long)unread(socket)); break;
    case TIOCOUTQ:
        value = is_unix(socket) && socket->peer ? unread(socket->peer) : socket->in_flight;
        break;
    case SIOCATMARK: value = socket->urgent_end == socket->read_so_far + 1; break;
    default: return control_interface(request, address);
    }
    return copy_out(address, &value, sizeof value);
}

static void close_socket(struct file *file) {
    struct socket *socket = socket_of(file);
    unbind(socket);
    if (has_connections(socket))
        end_connection(socket);
    else
        aim_at(socket, NULL);
    each_linked(struct socket, sender, &socket->senders, in_list) {
        sender->peer = NULL;
        sender->peer_gone = true;
        file_announce(&sender->file, WRITABLE);
    }
    wake((u64)&socket->senders);
    queue_drop(&socket->received, socket->received.size);
    drop_datagrams(socket);
    if (socket->rare)
        extra_hooks.drop_options(socket);
}

const struct file_kind socket_kind = {S_IFSOCK,
                                      sizeof(struct socket),
                                      .poll = poll_socket,
                                      .transfer = transfer_socket,
                                      .ioctl = control_socket,
                                      .close = close_socket};

/* Gives the type that it will have. */
static long check_kind(u32 family, u32 type, u32 protocol) {
    enum { FAMILIES = 46, TYPES = 11, ICMP = 1, ICMP6 = 58, PROTOCOLS = 263 };
    if (type & ~(SOCK_TYPE | O_NONBLOCK | O_CLOEXEC) ||
        (family < FAMILIES && (type & SOCK_TYPE) >= TYPES))
        return -EINVAL;
    type &= SOCK_TYPE;
    switch (family) {
    case AF_UNIX:
        return protocol > AF_UNIX                              ? -EPROTONOSUPPORT
               : type == SOCK_DGRAM || type == SOCK_RAW        ? SOCK_DGRAM
               : type == SOCK_STREAM || type == SOCK_SEQPACKET ? (long)type
                                                               : -ESOCKTNOSUPPORT;
    case AF_INET:
    case AF_INET6:
        if (protocol >= PROTOCOLS)
            return -EINVAL;
        if (type == SOCK_RAW ||
            (type == SOCK_DGRAM && protocol == (family == AF_INET ? ICMP : ICMP6)))
            return refuse(type == SOCK_RAW ? EPERM : EACCES);
        if (type != SOCK_STREAM && type != SOCK_DGRAM)
            return -ESOCKTNOSUPPORT;
        return !protocol || protocol == (type == SOCK_STREAM ? SOL_TCP : SOL_UDP)
                   ? (long)type
                   : -EPROTONOSUPPORT;
    case AF_NETLINK:
        return type != SOCK_RAW && type != SOCK_DGRAM ? -ESOCKTNOSUPPORT
               : protocol                             ? refuse(EPROTONOSUPPORT)
                                                      : (long)type;
    case AF_PACKET: return refuse(EPERM);
    default: return family && family < FAMILIES ? refuse(EAFNOSUPPORT) : -EAFNOSUPPORT;
    }
}

[[gnu::weak]] bool design_starts_sockets(void) { return false; }
[[gnu::weak]] long design_tcp_socket(enum domain, u64) { return -EAFNOSUPPORT; }
[[gnu::weak]] bool design_socket_call(struct socket *, long *) { return false; }

static bool has_designs_sockets;

SYSTEM_CALL(198, socket, u64 family, u64 flags, u64 protocol) {
    enum socket_type type = TRY(check_kind(family, flags, protocol));
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): it has just been checked
    enum domain domain = family;
    if (has_designs_sockets && type == SOCK_STREAM && domain != AF_UNIX)
        return design_tcp_socket(domain, flags);
    return descriptor_add(&socket_new(domain, type, flags)->file, flags);
}

SYSTEM_CALL(199, socketpair, u64 family, u64 flags, u64 protocol, u64 address) {
    enum socket_type type = TRY(check_kind(family, flags, protocol));
    if ((u32)family != AF_UNIX)
        return -EOPNOTSUPP;
    struct socket *one = socket_new(AF_UNIX, type, flags),
                  *other = socket_new(AF_UNIX, type, flags);
    one->process = other->process = current->process->id;
    one->state = other->state = CONNECTED;
    join(one, other);
    if (type == SOCK_DGRAM) {
        list_append(&one->senders, &other->in_list);
        list_append(&other->senders, &one->in_list);
    }
    return descriptor_add_pair(&one->file, &other->file, flags, address);
}

static void tell_waiters(struct file *file, u32 events) {
    wake_pollers(file);
    notify_watches(file, events);
}

static void forget_waiters(struct file *file) {
    wake_pollers(file);
    remove_watches(file);
}

void module_start(void) {
    file_hooks.tell_waiters = tell_waiters;
    file_hooks.forget_waiters = forget_waiters;
    has_designs_sockets = design_starts_sockets();
    if (launch.has_peer && !has_designs_sockets)
        bridge_start();
}
