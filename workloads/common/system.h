// Other programs, files and loopback TCP, for a driver. A failure ends it.
#pragma once

#include "driver.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static inline _Noreturn void fail_on(const char *path, int error) {
    fprintf(stderr, "error: %s: %s\n", path, strerror(error));
    exit(1);
}

static inline void write_all(int file, const char *bytes, size_t size) {
    for (ssize_t written; size; bytes += written, size -= written)
        require((written = write(file, bytes, size)) > 0, "a write failed");
}

// Reads to the end, and closes the file. The text gets a NUL; `size` may be NULL.
static inline char *read_all(int file, size_t *size) {
    size_t used = 0, room = 8192;
    char *text = allocate(room + 1);
    for (ssize_t got; (got = read(file, text + used, room - used)) != 0;) {
        require(got > 0, "a read failed");
        used += got;
        if (used == room) {
            char *larger = realloc(text, (room *= 2) + 1);
            require(larger != NULL, "out of memory");
            text = larger;
        }
    }
    close(file);
    text[used] = '\0'; // NOLINT(clang-analyzer-security.ArrayBound): used < room
    if (size)
        *size = used;
    return text;
}

static inline char *contents_of(const char *path, size_t *size) {
    int file = open(path, O_RDONLY);
    if (file < 0)
        fail_on(path, errno);
    return read_all(file, size);
}

static inline void write_file(const char *path, const char *bytes, size_t size) {
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    if (file < 0)
        fail_on(path, errno);
    write_all(file, bytes, size);
    close(file);
}

// `actions` may be NULL.
static inline pid_t start(char *const command[], const posix_spawn_file_actions_t *actions) {
    pid_t child;
    int error = posix_spawn(&child, command[0], actions, NULL, command, environ);
    if (error)
        fail_on(command[0], error);
    return child;
}

// As a shell gives it.
static inline int exit_code(int status) {
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

// The standard output of a command that succeeds.
static inline char *output_of(char *const command[]) {
    int ends[2], status;
    posix_spawn_file_actions_t actions;
    require(pipe2(ends, O_CLOEXEC) == 0, "there is no pipe");
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t child = start(command, &actions);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    char *output = read_all(ends[0], NULL);
    require(waitpid(child, &status, 0) == child, "a child was lost");
    if (status) {
        fprintf(stderr, "%serror: %s ended with %d\n", output, command[0], exit_code(status));
        exit(1);
    }
    return output;
}

static inline double number_after(const char *text, const char *label) {
    const char *found = strstr(text, label);
    if (!found) {
        fprintf(stderr, "%serror: that output lacks \"%s\"\n", text, label);
        exit(1);
    }
    return strtod(found + strlen(label), NULL);
}

static inline struct sockaddr_in loopback(size_t port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return address;
}

static inline int new_socket(void) {
    int made = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    require(made >= 0, "there is no socket");
    return made;
}

// Gives -1 if nothing listens there.
static inline int try_connect(size_t port) {
    struct sockaddr_in address = loopback(port);
    int connection = new_socket(), on = 1;
    if (connect(connection, (struct sockaddr *)&address, sizeof address) != 0) {
        close(connection);
        return -1;
    }
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return connection;
}

static inline int connect_to(size_t port) {
    int connection = try_connect(port);
    require(connection >= 0, "the server refused a connection");
    return connection;
}
