// Linux's TCP, as each side of a connection sees it. It has to pass on a process of Linux too.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "../../../../guests/programs/check.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-unix.StdCLibraryFunctions): a bad descriptor fails the next check
enum { PORT = 8080, CLIENTS_PORT, CLOSED_PORT };

static char message[700000], received[sizeof message];

static struct sockaddr *at(int port) {
    static struct sockaddr_in address;
    address = (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    return (struct sockaddr *)&address;
}

static int listen_at(int port) {
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(!bind(listener, at(port), sizeof *at(0)) && !listen(listener, 4));
    return listener;
}

static int connect_to(int port) {
    int made = socket(AF_INET, SOCK_STREAM, 0);
    return connect(made, at(port), sizeof *at(0)) ? -1 : made;
}

static int is_readable(int socket) { return poll(&(struct pollfd){socket, POLLIN, 0}, 1, 0); }

static void receive_message(int peer) {
    CHECK(recv(peer, received, sizeof received, MSG_WAITALL) == sizeof received);
    CHECK(memcmp(message, received, sizeof message) == 0);
}

static void server(void) {
    int listener = listen_at(PORT), peer, number = 1;
    CHECK(FAILS(bind(socket(AF_INET, SOCK_STREAM, 0), at(PORT), sizeof *at(0)), EADDRINUSE));
    struct sockaddr_in from, again;
    socklen_t size = sizeof from;
    // The first to connect only asks whether it listens.
    while (recv(peer = accept(listener, (void *)&from, &size), received, 2, MSG_PEEK) < 2)
        close(peer);
    CHECK(!getpeername(peer, (void *)&again, &size) && size == sizeof from &&
          from.sin_port == again.sin_port && !is_readable(listener));
    CHECK(!ioctl(peer, FIONREAD, &number) && number == 2);
    CHECK(read(peer, received, 1) == 1 && is_readable(peer));
    CHECK(read(peer, received, 1) == 1 && !is_readable(peer));

    struct timeval brief = {0, 2000};
    CHECK(!setsockopt(peer, SOL_SOCKET, SO_RCVTIMEO, &brief, sizeof brief));
    CHECK(FAILS(read(peer, received, 1), EAGAIN));
    // Only Linux's own sockets have a choice of how they meet congestion.
    size = 16;
    CHECK(!getsockopt(peer, IPPROTO_TCP, TCP_CONGESTION, received, &size) && *received);

    CHECK(FAILS(connect_to(CLOSED_PORT), ECONNREFUSED));
    int back = connect_to(CLIENTS_PORT), file = open("/tmp/message", O_RDWR | O_CREAT, 0600);
    number = 1 << 14;
    CHECK(!setsockopt(back, SOL_SOCKET, SO_SNDBUF, &number, sizeof number));
    CHECK(write(back, message, sizeof message) == sizeof message);
    receive_message(back);
    CHECK(write(file, message, sizeof message) == sizeof message && write(back, message, 5) == 5);
    CHECK(sendfile(back, file, &(off_t){5}, sizeof message) == sizeof message - 5);
    CHECK(!shutdown(back, SHUT_WR) && read(back, received, 1) == 0);
    CHECK(FAILS(send(back, message, 1, MSG_NOSIGNAL), EPIPE));
    CHECK(write(peer, "!", 1) == 1);
    pause();
}

// It reads late, so that the way to it fills up.
static void client(void) {
    int listener = listen_at(CLIENTS_PORT), peer = connect_to(PORT);
    CHECK(write(peer, "ab", 2) == 2);
    int back = accept(listener, NULL, NULL);
    sleep_for(0.01);
    receive_message(back);
    CHECK(write(back, message, sizeof message) == sizeof message);
    receive_message(back);
    CHECK(read(back, received, 1) == 0 && !close(back) && read(peer, received, 1) == 1);
    puts("done");
}

// NOLINTEND(clang-analyzer-unix.StdCLibraryFunctions)

int main(int argc, char **argv) {
    (void)argv;
    for (size_t index = 0; index < sizeof message; index++)
        message[index] = (char)(index % 251);
    (argc > 1 ? client : server)();
    return 0;
}
