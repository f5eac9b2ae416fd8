/* Loopback TCP, poll(), select() and epoll, as Linux defines them. With an argument, it is only
 * the `server` or the `client` of an echo. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

#include "check.h"

enum { PORT = 47001, CLOSED_PORT };

static char message[700000], echoed[sizeof message];

static int at_port(int (*call)(int, const struct sockaddr *, socklen_t), int socket, int port) {
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    return call(socket, (const struct sockaddr *)&address, sizeof address);
}

static int bind_to(int socket, const struct sockaddr *address, socklen_t size) {
    return bind(socket, address, size);
}
static int connect_to(int socket, const struct sockaddr *address, socklen_t size) {
    return connect(socket, address, size);
}
static int tcp(void) {
    int made = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(made >= 0);
    return made;
}

static void *serve(void *unused) {
    static char piece[5000];
    int listener = tcp();
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    CHECK(at_port(bind_to, listener, PORT) == 0 && listen(listener, 1) == 0);
    CHECK(FAILS(at_port(bind_to, tcp(), PORT), EADDRINUSE));
    int peer = accept(listener, NULL, NULL);
    for (ssize_t size; (size = read(peer, piece, sizeof piece)) > 0;)
        CHECK(write(peer, piece, size) == size);
    return unused;
}

static void *send_all(void *socket) {
    CHECK(write(*(int *)socket, message, sizeof message) == sizeof message);
    CHECK(shutdown(*(int *)socket, SHUT_WR) == 0);
    return NULL;
}

/* It reads late, so that both ways fill up. */
static int call_server(void) {
    static int peer;
    pthread_t sender;
    for (size_t index = 0; index < sizeof message; index++)
        message[index] = (char)(index % 251);
    for (peer = tcp(); at_port(connect_to, peer, PORT); sleep_for(0.001))
        CHECK(errno == ECONNREFUSED);
    CHECK(FAILS(at_port(connect_to, tcp(), CLOSED_PORT), ECONNREFUSED));
    pthread_create(&sender, NULL, send_all, &peer);
    sleep_for(0.05);
    CHECK(recv(peer, echoed, sizeof echoed, MSG_WAITALL) == sizeof echoed);
    CHECK(memcmp(message, echoed, sizeof message) == 0 && pthread_join(sender, NULL) == 0);
    return peer;
}

static void ends_see_each_other(void) {
    char bytes[4];
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 &&
          FAILS(recv(ends[0], bytes, 1, MSG_DONTWAIT), EAGAIN));
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 1000},
                     sizeof(struct timeval)) == 0);
    CHECK(FAILS(read(ends[0], bytes, 1), EAGAIN) && write(ends[1], "ab", 2) == 2);
    CHECK(recv(ends[0], bytes, 4, MSG_PEEK) == 2 && close(ends[1]) == 0);
    CHECK(read(ends[0], bytes, 4) == 2 && read(ends[0], bytes, 4) == 0);
    CHECK(FAILS(send(ends[0], "x", 1, MSG_NOSIGNAL), EPIPE));
}

static void *count_later(void *counter) {
    sleep_for(0.01);
    eventfd_write(*(int *)counter, 3);
    return NULL;
}

static void each_way_of_waiting_wakes(void) {
    int counter = eventfd(0, 0), epoll = epoll_create1(0);
    struct epoll_event event = {EPOLLIN, {.u64 = 99}};
    CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, counter, &event) == 0 &&
          epoll_wait(epoll, &event, 1, 1) == 0);
    for (int way = 0; way < 3; way++) {
        pthread_t thread;
        eventfd_t count;
        fd_set set;
        FD_ZERO(&set);
        FD_SET(counter, &set);
        pthread_create(&thread, NULL, count_later, &counter);
        CHECK(way != 0 || poll(&(struct pollfd){counter, POLLIN, 0}, 1, -1) == 1);
        CHECK(way != 1 ||
              (select(counter + 1, &set, NULL, NULL, NULL) == 1 && FD_ISSET(counter, &set)));
        CHECK(way != 2 || (epoll_wait(epoll, &event, 1, -1) == 1 && event.data.u64 == 99));
        CHECK(eventfd_read(counter, &count) == 0 && count == 3 && pthread_join(thread, NULL) == 0);
    }
}

static int reports(int epoll) { return epoll_wait(epoll, (struct epoll_event[4]){0}, 4, 0); }

static void levels_repeat_and_edges_do_not(void) {
    const unsigned modes[] = {0, EPOLLET, EPOLLONESHOT};
    int epoll = epoll_create1(0), ends[2], copies[3];
    CHECK(pipe(ends) == 0);
    for (int index = 0; index < 3; index++) {
        copies[index] = dup(ends[0]);
        CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, copies[index],
                        &(struct epoll_event){EPOLLIN | modes[index], {0}}) == 0);
    }
    CHECK(FAILS(epoll_ctl(epoll, EPOLL_CTL_ADD, copies[0], &(struct epoll_event){0}), EEXIST));
    CHECK(write(ends[1], "a", 1) == 1 && reports(epoll) == 3 && reports(epoll) == 1);
    CHECK(write(ends[1], "b", 1) == 1 && reports(epoll) == 2);
    CHECK(close(ends[0]) + close(copies[0]) + close(copies[1]) + close(copies[2]) == 0 &&
          reports(epoll) == 0);
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "server") == 0)
        return serve(NULL) != NULL;
    if (argc > 1) {
        CHECK(read(call_server(), echoed, 1) == 0); /* once the server has exited */
    } else {
        pthread_t server;
        pthread_create(&server, NULL, serve, NULL);
        call_server();
        ends_see_each_other();
        each_way_of_waiting_wakes();
        levels_repeat_and_edges_do_not();
    }
    puts("done");
    return 0;
}
