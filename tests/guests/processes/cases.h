/* Each case runs in a process of its own, here and on Linux. */
#pragma once

#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../programs/check.h"

#define PAGE 4096L
#define MIB (1L << 20)
#define RW (PROT_READ | PROT_WRITE)

void add_case(const char *file, const char *name, void (*run)(void));
extern long parameter; /* the second argument: a seed or a count */

#define CASE(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void) { add_case(__FILE__, #name, name); } \
    static void name(void)

/* Forks a child that runs the statements, and gives its id. */
#define CHILD(...)                                                                                 \
    ({                                                                                             \
        pid_t forked = fork();                                                                     \
        CHECK(forked >= 0);                                                                        \
        if (!forked) {                                                                             \
            __VA_ARGS__;                                                                           \
            _exit(0);                                                                              \
        }                                                                                          \
        forked;                                                                                    \
    })

static inline int opened(int descriptor) {
    CHECK(descriptor >= 0);
    return descriptor;
}

/* The child's exit code, or its signal negated. */
int ending_of(pid_t child);
char *anonymous(long size, int flags);
int scratch_file(long size);
sigset_t block(int signal);
void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags);
void burn(double cpu_seconds);
pthread_t start(void *(*run)(void *), void *argument);
void *finish(pthread_t thread);
void set_limit(int resource, rlim_t soft);
int is_readable(const void *address);
