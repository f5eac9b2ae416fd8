/* Addresses as the program writes them, and which socket has which. */
#include "runtime/loading/modules.h"
#include "runtime/modules/hash.h"
#include "runtime/modules/network/sockets.h"

#define FIRST_FREE_PORT 32768
#define FREE_PORTS 28232
#define LONGEST_PATH 108
#define LOOPBACK_BROADCAST 0x7fffffff

/* Ports and hosts are big-endian. */
union written {
    struct {
        u16 family, port;
        u32 host, zeros[2];
    } inet;
    struct {
        u16 family, port;
        u32 flow, host[4], scope;
    } inet6;
    struct {
        u16 family;
        char path[LONGEST_PATH + 1];
    } local;
    struct {
        u16 family, unused;
        u32 port, groups;
    } netlink;
    u8 storage[128];
};

/* By port; by the inode, or the hash of the abstract name. */
static struct tree ip_ports, names;

static u32 read_host4(u32 written) {
    u32 host = __builtin_bswap32(written);
    return !host || host >> 24 == LOOPBACK >> 24 || is_multicast(host) ? host : ELSEWHERE;
}

static u32 read_host6(const u32 words[4]) {
    u32 kind = __builtin_bswap32(words[2]), last = __builtin_bswap32(words[3]);
    if (words[0] || words[1])
        return ELSEWHERE;
    return kind == 0xffff     ? read_host4(words[3])
           : kind || last > 1 ? ELSEWHERE
           : last             ? LOOPBACK6
                              : ANY6;
}

static bool is_ipv6(u32 host) { return host == ANY6 || host == LOOPBACK6; }

void write_host6(u8 bytes[16], u32 host) {
    u32 words[] = {0, 0, is_ipv6(host) ? 0 : __builtin_bswap32(0xffff),
                   __builtin_bswap32(is_ipv6(host) ? host == LOOPBACK6 : host)};
    memcpy(bytes, words, sizeof words);
}

long read_address(struct address *address, const struct socket *socket, struct vector name) {
    union written written = {};
    u32 size = name.size;
    TRY(size > sizeof written ? -EINVAL : copy_in(&written, name.buffer, size));
    *address = (struct address){.ip_port = __builtin_bswap16(written.inet.port)};
    u16 family = written.inet.family;
    if (is_unix(socket)) {
        if (family != AF_UNIX || size < sizeof family || size > sizeof family + LONGEST_PATH)
            return -EINVAL;
        address->path_size =
            *written.local.path ? strlen(written.local.path) + 1 : size - sizeof family;
        memcpy(address->path, written.local.path, address->path_size);
        return 0;
    }
    if (socket->family == AF_NETLINK) {
        address->host = written.netlink.port;
        return size < sizeof written.netlink || family != AF_NETLINK ? -EINVAL : 0;
    }
    bool as_ipv4 = socket->family == AF_INET || (family == AF_INET && socket->type == SOCK_DGRAM);
    if (size < (as_ipv4 ? sizeof written.inet : offsetof(union written, inet6.scope)))
        return -EINVAL;
    address->host = as_ipv4 ? read_host4(written.inet.host) : read_host6(written.inet6.host);
    return family == (as_ipv4 ? AF_INET : AF_INET6) ? 0 : -EAFNOSUPPORT;
}

long write_address(const struct socket *socket, const struct address *address, u64 place,
                   u64 size_address) {
    union written written = {};
    int size = 0, room;
    TRY(copy_in(&room, size_address, sizeof room) ?: room < 0 ? -EINVAL : 0);
    written.inet.family = socket->family;
    if (address && is_ip(socket))
        written.inet.port = __builtin_bswap16(address->ip_port);
    switch (address ? socket->family : AF_UNSPEC) {
    case AF_UNIX:
        memcpy(written.local.path, address->path, address->path_size);
        size = sizeof written.local.family + address->path_size;
        break;
    case AF_INET:
        written.inet.host = __builtin_bswap32(address->host), size = sizeof written.inet;
        break;
    case AF_INET6:
        write_host6((u8 *)written.inet6.host, address->host), size = sizeof written.inet6;
        break;
    case AF_NETLINK: written.netlink.port = address->host, size = sizeof written.netlink; break;
    default:;
    }
    return copy_out(place, &written, min(room, size)) ?: copy_out(size_address, &size, sizeof size);
}

long route(const struct socket *socket, struct address *to) {
    u32 own = socket->local.host;
    if (to->host == ANY || to->host == ANY6)
        to->host = to->host == ANY6 ? LOOPBACK6 : own >= ELSEWHERE ? own : LOOPBACK;
    if (to->host == ELSEWHERE)
        return refuse(ENETUNREACH);
    if (is_multicast(to->host) && is_tcp(socket))
        return -ENETUNREACH;
    if (to->host == LOOPBACK_BROADCAST && !socket->options[BROADCAST])
        return -EACCES;
    bool only_ipv6 = own == LOOPBACK6 || socket->options[ONLY_IPV6];
    return (is_ipv6(to->host) ? !is_ipv6(own) : only_ipv6) ? -ENETUNREACH : 0;
}

u32 source_for(const struct socket *socket, u32 destination) {
    return socket->local.host > ANY6 && !is_multicast(socket->local.host) ? socket->local.host
           : is_ipv6(destination)                                         ? LOOPBACK6
                                                                          : LOOPBACK;
}

/* Those that share a listener's port come after all others on it, so that no search meets them. */
static u64 ip_port_key(enum socket_type type, u16 ip_port) {
    return (u64)type << 17 | ip_port << 1;
}

bool covers(u32 bound, bool only_ipv6, u32 host) {
    return bound == host || (bound == ANY && !is_ipv6(host)) ||
           (bound == ANY6 && (is_ipv6(host) || !only_ipv6));
}

static bool is_bound_to(const struct socket *socket, u32 host) {
    return covers(socket->local.host, socket->options[ONLY_IPV6], host);
}

bool is_ip_port_taken(const struct socket *socket) {
    u64 key = ip_port_key(socket->type, socket->local.ip_port);
    each_member_from(tree_from(&ip_ports, key), tree_next, struct socket, other, by_name) {
        if (other->by_name.key > key + 1)
            break;
        bool shared = (socket->options[REUSE_PORT] && other->options[REUSE_PORT]) ||
                      (socket->options[REUSE_ADDRESS] && other->options[REUSE_ADDRESS] &&
                       other->state != LISTENING);
        if (other != socket && !shared &&
            (is_bound_to(socket, other->local.host) || is_bound_to(other, socket->local.host)))
            return true;
    }
    return false;
}

static long take_free_ip_port(struct socket *socket) {
    static u64 turn;
    for (u64 tries = 0; tries < FREE_PORTS; tries++) {
        u16 ip_port = FIRST_FREE_PORT + turn++ % FREE_PORTS;
        const struct node *found = tree_from(&ip_ports, ip_port_key(socket->type, ip_port));
        if (!found || found->key > ip_port_key(socket->type, ip_port) + 1) {
            tree_insert(&ip_ports, &socket->by_name,
                        ip_port_key(socket->type, socket->local.ip_port = ip_port));
            return 0;
        }
    }
    return -EADDRINUSE;
}

static long bind_ip_port(struct socket *socket, const struct address *address) {
    if (address->host == ELSEWHERE)
        return refuse(EADDRNOTAVAIL);
    if (socket->by_name.height || socket->state != UNCONNECTED ||
        (socket->options[ONLY_IPV6] && !is_ipv6(address->host)))
        return -EINVAL;
    struct address before = socket->local;
    socket->local = *address;
    if (address->ip_port ? is_ip_port_taken(socket) || meets_time_wait(socket)
                         : take_free_ip_port(socket) != 0) {
        socket->local = before;
        return -EADDRINUSE;
    }
    if (address->ip_port)
        tree_insert(&ip_ports, &socket->by_name, ip_port_key(socket->type, address->ip_port));
    socket->chose_host = address->host > ANY6;
    socket->chose_ip_port = address->ip_port;
    return 0;
}

void share_ip_port(struct socket *socket) {
    tree_insert(&ip_ports, &socket->by_name, ip_port_key(socket->type, socket->local.ip_port) + 1);
}

static struct socket *abstract_socket(enum socket_type type, const struct address *address) {
    each_member_at(struct socket, socket, &names, by_name,
                   hash_of(address->path, address->path_size)) {
        if (socket->type == type && socket->local.path_size == address->path_size &&
            memcmp(socket->local.path, address->path, address->path_size) == 0)
            return socket;
    }
    return NULL;
}

static long bind_name(struct socket *socket, const struct address *address) {
    if (*address->path)
        need(MODULE_VFS);
    if (socket->local.path_size)
        return *address->path && !file_hooks.find_socket(address->path, &(struct object *){})
                   ? -EADDRINUSE
                   : -EINVAL;
    if (*address->path) {
        long error = file_hooks.make_socket(address->path, &socket->inode);
        TRY(error == -EEXIST ? -EADDRINUSE : error);
    } else if (abstract_socket(socket->type, address)) {
        return -EADDRINUSE;
    }
    socket->local = *address;
    if (socket->peer && socket->peer->peer == socket)
        socket->peer->remote = *address;
    tree_insert(&names, &socket->by_name,
                (u64)socket->inode ?: hash_of(address->path, address->path_size));
    return 0;
}

long bind_to(struct socket *socket, const struct address *address) {
    if (is_ip(socket))
        return bind_ip_port(socket, address);
    if (is_unix(socket) && address->path_size)
        return bind_name(socket, address);
    if (!is_unix(socket) && !socket->local.host)
        socket->local.host = address->host;
    return ensure_bound(socket);
}

/* A Unix socket gets an abstract name of five hexadecimal digits. */
long ensure_bound(struct socket *socket) {
    static u32 serial;
    if (is_ip(socket))
        return socket->by_name.height ? 0 : take_free_ip_port(socket);
    if (!is_unix(socket) && !socket->local.host)
        socket->local.host = current->process->id;
    while (is_unix(socket) && !socket->local.path_size) {
        struct address address = {.path_size = 6};
        for (u32 index = 1, rest = ++serial; index < address.path_size; index++, rest /= 16)
            address.path[index] = "0123456789abcdef"[rest % 16];
        bind_name(socket, &address);
    }
    return 0;
}

void unbind(struct socket *socket) {
    tree_remove(is_unix(socket) ? &names : &ip_ports, &socket->by_name);
    object_drop(socket->inode);
}

void give_up_address(struct socket *socket) {
    if (!socket->chose_host)
        socket->local.host = socket->family == AF_INET6 ? ANY6 : ANY;
    if (!socket->chose_ip_port)
        tree_remove(&ip_ports, &socket->by_name);
}

static int fitness(const struct socket *socket, const struct address *to,
                   const struct address *from) {
    bool aimed = socket->type == SOCK_DGRAM && socket->state == CONNECTED;
    if (!is_bound_to(socket, to->host) ||
        (socket->type == SOCK_STREAM && socket->state != LISTENING) ||
        (aimed && (socket->remote.host != from->host || socket->remote.ip_port != from->ip_port)))
        return 0;
    return 1 + (socket->family == AF_INET) + 2 * (socket->local.host == to->host) + 4 * aimed;
}

/* Equals that reuse the port take turns by the sender's port. Otherwise the latest gets it. */
struct socket *receiver_at(enum socket_type type, const struct address *to,
                           const struct address *from) {
    struct socket *best = NULL;
    int highest = 1;
    u64 equals = 0, random = from->ip_port;
    each_member_at(struct socket, socket, &ip_ports, by_name, ip_port_key(type, to->ip_port)) {
        int found = fitness(socket, to, from);
        if (found < highest)
            continue;
        equals = found > highest ? 1 : equals + 1;
        highest = found;
        if (!socket->options[REUSE_PORT] || next_random(&random) % equals == 0)
            best = socket;
    }
    return best;
}

void deliver_to_group(const struct socket *sender, const struct datagram *datagram) {
    struct address to = {datagram->destination, .ip_port = datagram->ip_port};
    u64 size = sizeof *datagram + datagram->size;
    need(MODULE_EXTRAS);
    each_member_at(struct socket, socket, &ip_ports, by_name, ip_port_key(SOCK_DGRAM, to.ip_port)) {
        bool hears = fitness(socket, &to, &datagram->source) &&
                     socket->charge <= (u64)socket->options[RECEIVE_BUFFER] &&
                     extra_hooks.hears_group(socket, sender, to.host);
        struct datagram *copy = hears ? try_allocate(size) : NULL;
        if (copy)
            datagram_deliver(socket, memcpy(copy, datagram, size));
    }
}

long find_named(struct socket **found, const struct socket *socket, const struct address *address) {
    struct object *inode;
    if (!address->path_size)
        return -EINVAL;
    if (*address->path) {
        need(MODULE_VFS);
        TRY(file_hooks.find_socket(address->path, &inode));
        *found = MEMBER_AT(tree_at(&names, (u64)inode), struct socket, by_name);
    } else {
        *found = abstract_socket(socket->type, address);
    }
    return !*found ? -ECONNREFUSED : (*found)->type == socket->type ? 0 : -EPROTOTYPE;
}
