/* What the cases of file_features.c share. */
#pragma once

#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <ifaddrs.h>
#include <mqueue.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <pty.h>
#include <pwd.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "check.h"

#define PAGE 4096L
#define IN_CHILD(...)                                                                              \
    ({                                                                                             \
        pid_t child_ = fork();                                                                     \
        if (!child_) {                                                                             \
            __VA_ARGS__;                                                                           \
            _exit(0);                                                                              \
        }                                                                                          \
        child_;                                                                                    \
    })

static char text[1 << 16];
static volatile sig_atomic_t signals[NSIG];

static inline void count_signal(int signal) { signals[signal]++; }
static inline void catch (int signal) {
    sigaction(signal, &(struct sigaction){.sa_handler = count_signal}, NULL);
}

static inline int status_of(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    return status;
}

static inline int create(const char *path, const char *content) {
    int file = open(path, O_CREAT | O_RDWR | O_TRUNC, 0644);
    CHECK(file >= 0 && write(file, content, strlen(content)) == (ssize_t)strlen(content));
    return file;
}

static inline int gives(int file, const char *expected) {
    return read(file, text, sizeof text) == (ssize_t)strlen(expected) &&
           memcmp(text, expected, strlen(expected)) == 0;
}

static inline const char *content_of(const char *path) {
    int file = open(path, O_RDONLY);
    ssize_t size = read(file, text, sizeof text - 1);
    CHECK(size > 0 && close(file) == 0);
    text[size] = 0;
    return text;
}
