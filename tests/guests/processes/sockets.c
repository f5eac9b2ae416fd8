/* What is rare in sockets. Nothing here leaves the loopback interface. */
#include "cases.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>

#define GROUP 0xef010203

static struct sockaddr_in at(uint32_t host, int tcp_port) {
    return (struct sockaddr_in){AF_INET, tcp_port, {htonl(host)}, {}};
}

static int set(int socket, int level, int name, int value) {
    return setsockopt(socket, level, name, &value, sizeof value);
}

static int get(int socket, int level, int name) {
    int value;
    return getsockopt(socket, level, name, &value, &(socklen_t){sizeof value}) ?: value;
}

/* Gives -1 if it cannot be bound. */
static int bound(int type, struct sockaddr_in *address, int reuses) {
    int made = opened(socket(AF_INET, type, 0));
    CHECK(set(made, SOL_SOCKET, SO_REUSEADDR, reuses) == 0);
    if (bind(made, (void *)address, sizeof *address))
        return -1;
    CHECK(getsockname(made, (void *)address, &(socklen_t){sizeof *address}) == 0);
    return made;
}

enum ending { SERVER_FIRST, CLIENT_FIRST, RESET };

static struct sockaddr_in used_once(enum ending ending, int reuses) {
    struct sockaddr_in address = at(INADDR_LOOPBACK, 0);
    int listener = opened(bound(SOCK_STREAM, &address, reuses)),
        client = opened(socket(AF_INET, SOCK_STREAM, 0));
    CHECK(listen(listener, 1) == 0 && connect(client, (void *)&address, sizeof address) == 0);
    int server = accept(listener, NULL, NULL);
    CHECK(!setsockopt(server, SOL_SOCKET, SO_LINGER, &(struct linger){ending == RESET, 0}, 8));
    int first = ending == CLIENT_FIRST ? client : server, second = client + server - first;
    CHECK(!close(first) && read(second, &(char){0}, 1) <= 0 && !close(second) && !close(listener));
    sleep_for(0.01);
    return address;
}

CASE(the_side_that_closes_first_keeps_its_port) {
    struct sockaddr_in address = used_once(SERVER_FIRST, 0);
    CHECK(FAILS(bound(SOCK_STREAM, &address, 0), EADDRINUSE) &&
          FAILS(bound(SOCK_STREAM, &address, 1), EADDRINUSE));
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK + 1);
    CHECK(bound(SOCK_STREAM, &address, 0) >= 0);
    address = used_once(SERVER_FIRST, 1);
    CHECK(FAILS(bound(SOCK_STREAM, &address, 0), EADDRINUSE) &&
          bound(SOCK_STREAM, &address, 1) >= 0);
    for (enum ending ending = CLIENT_FIRST; ending <= RESET; ending++)
        CHECK((address = used_once(ending, 0), bound(SOCK_STREAM, &address, 0) >= 0));
}

static int hears(int socket) {
    return poll(&(struct pollfd){socket, POLLIN, 0}, 1, 20) == 1 &&
           read(socket, &(char){0}, 1) == 1;
}

CASE(a_group_reaches_its_members) {
    struct sockaddr_in group = at(GROUP, 0);
    struct ip_mreqn request = {group.sin_addr, {htonl(INADDR_LOOPBACK)}, 0};
    int member = bound(SOCK_DGRAM, &group, 1), other = bound(SOCK_DGRAM, &group, 1),
        choosy = bound(SOCK_DGRAM, &group, 1), sender = opened(socket(AF_INET, SOCK_DGRAM, 0));
    CHECK(!setsockopt(sender, SOL_IP, IP_MULTICAST_IF, &request, sizeof request));
    CHECK(!set(sender, SOL_IP, IP_MULTICAST_TTL, 0) && !set(choosy, SOL_IP, IP_MULTICAST_ALL, 0));
    CHECK(!connect(sender, (void *)&group, sizeof group));
    CHECK(!setsockopt(member, SOL_IP, IP_ADD_MEMBERSHIP, &request, sizeof request));
    CHECK(FAILS(setsockopt(member, SOL_IP, IP_ADD_MEMBERSHIP, &request, 8), EADDRINUSE));
    CHECK(write(sender, "a", 1) == 1 && hears(member) && hears(other) && !hears(choosy));
    CHECK(FAILS(setsockopt(other, SOL_IP, IP_DROP_MEMBERSHIP, &request, 8), EADDRNOTAVAIL));
    CHECK(!close(member) && write(sender, "b", 1) == 1 && !hears(other));
    struct group_req by_index = {.gr_interface = 1};
    memcpy(&by_index.gr_group, &group, sizeof group);
    CHECK(!setsockopt(choosy, SOL_IP, MCAST_JOIN_GROUP, &by_index, sizeof by_index));
    CHECK(write(sender, "c", 1) == 1 && hears(choosy));
    CHECK(!setsockopt(choosy, SOL_IP, IP_DROP_MEMBERSHIP, &request, sizeof request));
    request.imr_multiaddr = request.imr_address;
    CHECK(FAILS(setsockopt(other, SOL_IP, IP_ADD_MEMBERSHIP, &request, sizeof request), EINVAL));
}

struct control {
    struct cmsghdr header;
    int words[4];
};

static const int *find_control(const struct msghdr *message, int level, int type) {
    for (size_t offset = 0; offset < message->msg_controllen;) {
        const struct control *each = (void *)((char *)message->msg_control + offset);
        if (each->header.cmsg_level == level && each->header.cmsg_type == type)
            return each->words;
        offset += CMSG_ALIGN(each->header.cmsg_len);
    }
    exit(2);
}

CASE(control_messages_set_and_tell_the_header) {
    struct sockaddr_in address = at(INADDR_LOOPBACK, 0), source;
    int receiver = opened(bound(SOCK_DGRAM, &address, 0)),
        sender = opened(socket(AF_INET, SOCK_DGRAM, 0));
    struct control controls[8] = {{{.cmsg_len = CMSG_LEN(12), .cmsg_level = SOL_IP, IP_PKTINFO},
                                   {0, (int)htonl(INADDR_LOOPBACK + 4)}},
                                  {{.cmsg_len = CMSG_LEN(4), .cmsg_level = SOL_IP, IP_TTL}, {9}}};
    struct msghdr message = {
        &address,        sizeof address,          &(struct iovec){&(char){0}, 1},
        .msg_iovlen = 1, .msg_control = controls, .msg_controllen = CMSG_SPACE(12) + CMSG_SPACE(4)};
    CHECK(!set(receiver, SOL_IP, IP_RECVTTL, 1) && !set(receiver, SOL_IP, IP_RECVTOS, 1));
    CHECK(!set(receiver, SOL_IP, IP_RECVORIGDSTADDR, 1) &&
          !set(receiver, SOL_SOCKET, SO_TIMESTAMPNS, 1));
    CHECK(!set(sender, SOL_IP, IP_TOS, 0x10) && sendmsg(sender, &message, 0) == 1);
    message.msg_name = &source;
    message.msg_controllen = sizeof controls;
    CHECK(recvmsg(receiver, &message, 0) == 1 &&
          ntohl(source.sin_addr.s_addr) == INADDR_LOOPBACK + 4);
    CHECK(*find_control(&message, SOL_IP, IP_TTL) == 9 &&
          (char)*find_control(&message, SOL_IP, IP_TOS) == 0x10);
    CHECK(!memcmp(find_control(&message, SOL_IP, IP_ORIGDSTADDR), &address, 8));
    CHECK(time(NULL) - *find_control(&message, SOL_SOCKET, SCM_TIMESTAMPNS) < 5);
}

CASE(rare_options_are_kept_and_inherited) {
    struct sockaddr_in address = at(INADDR_LOOPBACK, 0);
    int listener = opened(bound(SOCK_STREAM, &address, 0)),
        client = opened(socket(AF_INET, SOCK_STREAM, 0));
    char name[16];
    CHECK(!setsockopt(listener, SOL_TCP, TCP_CONGESTION, "reno", 4));
    CHECK(FAILS(setsockopt(listener, SOL_TCP, TCP_CONGESTION, "other", 5), ENOENT));
    CHECK(FAILS(setsockopt(client, SOL_SOCKET, SO_BINDTODEVICE, "none", 4), ENODEV));
    CHECK(!setsockopt(client, SOL_SOCKET, SO_BINDTODEVICE, "lo", 2) &&
          get(client, SOL_SOCKET, SO_BINDTOIFINDEX) == 1);
    CHECK(FAILS(get(client, SOL_IP, IP_MTU), ENOTCONN) && get(client, SOL_SOCKET, SO_MARK) == 0);
    CHECK(listen(listener, 1) == 0 && connect(client, (void *)&address, sizeof address) == 0);
    CHECK(
        !getsockopt(accept(listener, NULL, NULL), SOL_TCP, TCP_CONGESTION, name, &(socklen_t){16}));
    CHECK(!strcmp(name, "reno") && get(client, SOL_IP, IP_MTU) == 65535);
}
