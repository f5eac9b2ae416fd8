/* Random calls on sockets. Every address is one that the program itself holds. */
#pragma once

#include "random_files.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { NAMES = 3 };

union address {
    struct sockaddr any;
    struct sockaddr_in inet;
    struct sockaddr_in6 inet6;
    struct sockaddr_un local;
};

static int domain, socket_type, binds[NAMES];
static union address addresses[NAMES];
static socklen_t address_sizes[NAMES];

static void turn_on(long socket, int level, int option) {
    setsockopt((int)socket, level, option, &(int){1}, sizeof(int));
}

/* A port is held for the whole round by a socket that takes nothing in. */
static void choose_addresses(void) {
    for (int index = 0; index < NAMES; index++) {
        union address *address = &addresses[index];
        binds[index] = 0;
        *address = (union address){.local = {domain, ""}};
        if (domain == AF_UNIX) {
            int size = index
                           ? sprintf(address->local.sun_path, "s%d", index) + 1
                           : 1 + sprintf(address->local.sun_path + 1, "random_files%09d", getpid());
            address_sizes[index] = offsetof(struct sockaddr_un, sun_path) + size;
            continue;
        }
        if (domain == AF_INET)
            address->inet.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        else
            address->inet6.sin6_addr = in6addr_loopback;
        address_sizes[index] = domain == AF_INET ? sizeof address->inet : sizeof address->inet6;
        int holder = socket(domain, socket_type, 0);
        CHECK(bind(holder, &address->any, address_sizes[index]) == 0);
        CHECK(getsockname(holder, &address->any, &address_sizes[index]) == 0);
        CHECK(socket_type == SOCK_STREAM ||
              connect(holder, &address->any, address_sizes[index]) == 0);
        turn_on(holder, SOL_SOCKET, SO_REUSEADDR);
        CHECK(dup2(holder, OUT_OF_REACH + index) >= 0 && close(holder) == 0);
    }
}

static int address_number(const union address *address, socklen_t size) {
    for (int index = 0; index < NAMES; index++)
        if (size == address_sizes[index] && memcmp(address, &addresses[index], size) == 0)
            return index;
    return -1;
}

/* Ports differ from one machine to another, so it shows which of its own it is. */
static void show_address(const union address *address, socklen_t size) {
    printf(" size %u is %d", size, address_number(address, size));
}

static long new_socket(void) {
    long made = CALL(socket, domain, socket_type | SOCK_NONBLOCK);
    if (domain != AF_UNIX)
        turn_on(made, SOL_SOCKET, SO_REUSEADDR);
    if (domain != AF_UNIX && socket_type == SOCK_STREAM)
        turn_on(made, IPPROTO_TCP, TCP_NODELAY);
    return made;
}

static bool is_tcp(void) { return domain != AF_UNIX && socket_type == SOCK_STREAM; }

static long with_address(const char *name, long number, long socket, long index) {
    long result =
        call(name, number, (const long[6]){socket, AT(&addresses[index]), address_sizes[index]});
    printf(" at %ld", index);
    return result;
}

/* Of two UDP sockets on one port, either might get a datagram. */
static long bind_once(long socket, long index) {
    if (domain != AF_UNIX && socket_type == SOCK_DGRAM && binds[index]++)
        return -1;
    return with_address("bind", SYS_bind, socket, index);
}

/* Sockets that talk to each other, which chance alone would seldom make. */
static void make_pair(long index) {
    if (domain == AF_UNIX && below(2)) {
        CALL(socketpair, domain, socket_type | SOCK_NONBLOCK, 0, AT((int[2]){}));
        return;
    }
    long server = new_socket();
    if (bind_once(server, index) == 0 && socket_type != SOCK_DGRAM)
        CALL(listen, server, is_tcp() ? 100 : below(3));
    long client = new_socket();
    with_address("connect", SYS_connect, client, index);
    CALL(accept4, server, 0, 0, SOCK_NONBLOCK);
}

static void send_message(long socket, long index) {
    struct iovec pieces[2];
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {.header = {.cmsg_len = CMSG_LEN(sizeof(int)),
                            .cmsg_level = SOL_SOCKET,
                            .cmsg_type = SCM_RIGHTS}};
    struct msghdr message = {.msg_iov = two_pieces(pieces, some_bytes()), .msg_iovlen = 2};
    int file = open(".", O_RDONLY);
    memcpy(CMSG_DATA(&control.header), &file, sizeof file);
    if (domain == AF_UNIX && below(2))
        message.msg_control = &control, message.msg_controllen = sizeof control;
    if (socket_type == SOCK_DGRAM && below(2))
        message.msg_name = &addresses[index], message.msg_namelen = address_sizes[index];
    CALL(sendmsg, socket, AT(&message), RARELY(MSG_NOSIGNAL));
    close(file);
}

static long receiving_flags(void) {
    return RARELY(MSG_PEEK) | RARELY(MSG_WAITALL) | RARELY(MSG_DONTWAIT);
}

static void receive_message(long socket) {
    struct iovec pieces[2];
    union address source;
    long control[8];
    struct msghdr message = {.msg_name = &source,
                             .msg_namelen = sizeof source,
                             .msg_iov = two_pieces(pieces, received),
                             .msg_iovlen = 2,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    /* In peeking at a stream, Linux also gives the descriptors that lie past the bytes. */
    long size = CALL(recvmsg, socket, AT(&message),
                     receiving_flags() & ~(socket_type == SOCK_STREAM ? MSG_PEEK : 0));
    show_bytes(size);
    if (size <= 0)
        return;
    printf(" flags %d control %d", message.msg_flags, (int)message.msg_controllen);
    show_address(&source, message.msg_namelen);
}

static void show_option(long socket) {
    int value = -1;
    CALL(getsockopt, socket, SOL_SOCKET,
         ONE_OF(SO_ERROR, SO_ERROR, SO_TYPE, SO_ACCEPTCONN, SO_DOMAIN, SO_KEEPALIVE, SO_RCVLOWAT),
         AT(&value), AT(&(socklen_t){sizeof value}));
    printf(" value %d", value);
}

static void socket_call(void) {
    long socket = any_descriptor(), index = below(NAMES);
    union address address;
    socklen_t size = sizeof address;
    int kind = 0;
    switch (below(23)) {
    case 0: new_socket(); break;
    case 1 ... 2: make_pair(index); break;
    case 3: /* a TCP socket has its address before it listens, so only loopback reaches it */
        socket = new_socket();
        if (bind_once(socket, index) == 0 && below(4))
            CALL(listen, socket, is_tcp() ? 100 : below(3));
        break;
    case 4:
        if (!is_tcp())
            CALL(listen, socket, below(3));
        break;
    case 5: /* Linux would remember a connection between two of the ports for a minute */
        if (!is_tcp() || getsockname((int)socket, &address.any, &size) != 0 ||
            address_number(&address, size) < 0)
            with_address("connect", SYS_connect, socket, index);
        break;
    case 6:
        if (CALL(accept4, socket, AT(&address), AT(&size), SOCK_NONBLOCK) >= 0)
            show_address(&address, size);
        break;
    case 7: /* Linux remembers it for a socket that connects later, in ways that vary */
        if (!is_tcp() || getpeername((int)socket, &address.any, &size) == 0 ||
            (getsockopt((int)socket, SOL_SOCKET, SO_ACCEPTCONN, &kind, &(socklen_t){sizeof kind}) ==
                 0 &&
             kind))
            CALL(shutdown, socket, below(4));
        break;
    case 8:
        if ((below(2) ? CALL(getsockname, socket, AT(&address), AT(&size))
                      : CALL(getpeername, socket, AT(&address), AT(&size))) == 0)
            show_address(&address, size);
        break;
    case 9 ... 11:
        CALL(sendto, socket, AT(some_bytes()), any_size() + (socket_type == SOCK_SEQPACKET),
             RARELY(MSG_NOSIGNAL));
        break;
    case 12 ... 13: send_message(socket, index); break;
    case 14 ... 16:
        show_bytes(CALL(recvfrom, socket, AT(received), any_size(), receiving_flags()));
        break;
    case 17 ... 18: receive_message(socket); break;
    case 19: show_option(socket); break;
    case 20:
        if (is_tcp() && below(2))
            CALL(setsockopt, socket, SOL_SOCKET, SO_LINGER, AT(&((struct linger){1, 0})),
                 sizeof(struct linger));
        else
            CALL(setsockopt, socket, SOL_SOCKET, SO_KEEPALIVE, AT(&(int){below(3)}), sizeof(int));
        break;
    case 21:
        if (domain == AF_UNIX)
            CALL(unlinkat, AT_FDCWD, AT(index ? addresses[index].local.sun_path : "none"), 0);
        break;
    default: CALL(recvfrom, socket, AT(received), 1 + any_size(), MSG_TRUNC);
    }
}
