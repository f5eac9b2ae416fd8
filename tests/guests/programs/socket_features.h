/* The cases of file_features.c that use the network. */
#pragma once

#include "file_features.h"

static void names(void) {
    struct addrinfo *found;
    struct ifaddrs *interfaces;
    CHECK(getaddrinfo("localhost", "80",
                      &(struct addrinfo){.ai_flags = AI_ADDRCONFIG, .ai_family = AF_INET},
                      &found) == 0);
    CHECK(((struct sockaddr_in *)found->ai_addr)->sin_addr.s_addr == htonl(INADDR_LOOPBACK));
    freeaddrinfo(found);
    CHECK(strcmp(getpwuid(0)->pw_name, "root") == 0 && getgrnam("root")->gr_gid == 0);
    CHECK(getifaddrs(&interfaces) == 0 && strcmp(interfaces->ifa_name, "lo") == 0 &&
          if_nametoindex("lo") == 1);
    freeifaddrs(interfaces);
}

static int bound(int type, struct sockaddr_in *address) {
    int made = socket(AF_INET, type, 0);
    *address = (struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    CHECK(made >= 0 && bind(made, (void *)address, sizeof *address) == 0 &&
          getsockname(made, (void *)address, &(socklen_t){sizeof *address}) == 0);
    return made;
}

static int connected(int type, const struct sockaddr_in *address) {
    int made = socket(AF_INET, type, 0);
    CHECK(made >= 0 &&
          (connect(made, (const void *)address, sizeof *address) == 0 || errno == EINPROGRESS));
    return made;
}

static short events_of(int file) {
    struct pollfd request = {file, POLLIN | POLLOUT | POLLPRI, 0};
    CHECK(poll(&request, 1, 0) >= 0);
    return request.revents;
}

static void sockets(void) {
    struct sockaddr_in address;
    int listener = bound(SOCK_STREAM, &address), ends[2];
    CHECK(listen(listener, 0) == 0);
    int client = connected(SOCK_STREAM, &address),
        held_up = connected(SOCK_STREAM | SOCK_NONBLOCK, &address);
    CHECK(events_of(held_up) == 0 && close(held_up) == 0);
    int server = accept(listener, NULL, NULL);
    CHECK(server >= 0 && send(client, "abc", 3, MSG_OOB) == 3 && send(client, "d", 1, 0) == 1 &&
          poll(&(struct pollfd){server, POLLPRI, 0}, 1, 1000) == 1);
    CHECK(recv(server, text, 9, MSG_OOB) == 1 && *text == 'c' && gives(server, "ab") &&
          sockatmark(server) == 1 && gives(server, "d"));
    CHECK(setsockopt(server, SOL_SOCKET, SO_RCVLOWAT, &(int){3}, sizeof(int)) == 0 &&
          write(client, "e", 1) == 1 && events_of(server) == POLLOUT);
    pid_t child = IN_CHILD(CHECK(FAILS(accept(listener, NULL, NULL), EINVAL)));
    sleep_for(0.01);
    CHECK(shutdown(listener, SHUT_RDWR) == 0 && status_of(child) == 0);

    int receiver = bound(SOCK_DGRAM, &address), sender = connected(SOCK_DGRAM, &address);
    struct mmsghdr messages[2] = {{{.msg_iov = &(struct iovec){text, 9}, .msg_iovlen = 1}, 0},
                                  {{.msg_iov = &(struct iovec){text + 9, 9}, .msg_iovlen = 1}, 0}};
    CHECK(send(sender, "ab", 2, MSG_MORE) == 2 && send(sender, "c", 1, 0) == 1);
    child = IN_CHILD(sleep_for(0.01); CHECK(send(sender, "d", 1, 0) == 1));
    CHECK(recvmmsg(receiver, messages, 2, 0, NULL) == 2 && messages[0].msg_len == 3 &&
          text[9] == 'd' && status_of(child) == 0);

    struct ucred peer;
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    CHECK(getsockopt(ends[0], SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
          peer.pid == getpid());
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &(int){5000}, sizeof(int)) == 0);
    ssize_t fitted = write(ends[0], text, sizeof text);
    CHECK(fitted >= 5000 && fitted <= 20000);
}

static void options(void) {
    struct sockaddr_in address;
    int listener = bound(SOCK_STREAM, &address), on = 1, off = 0;
    CHECK(setsockopt(listener, IPPROTO_TCP, TCP_DEFER_ACCEPT, &(int){9}, sizeof on) == 0 &&
          listen(listener, 1) == 0);
    int client = connected(SOCK_STREAM, &address);
    CHECK(events_of(listener) == 0 && write(client, "a", 1) == 1);
    int server = accept(listener, NULL, NULL);
    CHECK(server >= 0 && gives(server, "a") &&
          setsockopt(client, IPPROTO_TCP, TCP_CORK, &on, sizeof on) == 0);
    CHECK(write(client, "b", 1) == 1 && events_of(server) == POLLOUT && gives(server, "b") &&
          write(client, "c", 1) == 1);
    CHECK(setsockopt(client, IPPROTO_TCP, TCP_CORK, &off, sizeof off) == 0 &&
          events_of(server) & POLLIN);
    for (int index = 0; index < 16; index++)
        CHECK(write(server, text, sizeof text) == sizeof text);

    /* It takes datagrams only from itself. */
    int deaf = bound(SOCK_DGRAM, &address), sender = connected(SOCK_DGRAM, &address);
    struct {
        size_t size;
        int level, type;
        int error, rest[7];
    } control;
    struct msghdr message = {.msg_iov = &(struct iovec){text, 9},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    CHECK(connect(deaf, (void *)&address, sizeof address) == 0 &&
          setsockopt(sender, IPPROTO_IP, IP_RECVERR, &on, sizeof on) == 0);
    CHECK(write(sender, "ab", 2) == 2 && events_of(sender) & POLLERR &&
          recvmsg(sender, &message, MSG_ERRQUEUE) == 2);
    CHECK(control.error == ECONNREFUSED && message.msg_flags == MSG_ERRQUEUE &&
          events_of(sender) == POLLOUT);
}
