/* What the two halves of random_files.c share. */
#pragma once

#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { FIRST = 3, DESCRIPTORS = 9, OUT_OF_REACH = 100 };

static uint64_t state;
static volatile sig_atomic_t last_signal;
static char pattern[70000], received[sizeof pattern];

static inline long below(long limit) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (long)(state >> 33) % limit;
}

#define ONE_OF(...)                                                                                \
    ((const long[]){__VA_ARGS__})[below(sizeof((long[]){__VA_ARGS__}) / sizeof(long))]
#define RARELY(flag) (below(8) ? 0 : (flag))

static inline long any_descriptor(void) { return FIRST + below(DESCRIPTORS); }
static inline long any_size(void) { return ONE_OF(0, 1, 1, 7, 8, 8, 100, 100, 3000, 4096, 5000); }
static inline const char *some_bytes(void) { return pattern + below(200); }

/* Arguments that are not addresses are shown. */
static inline long call(const char *name, long number, const long arguments[6]) {
    long result = syscall(number, arguments[0], arguments[1], arguments[2], arguments[3],
                          arguments[4], arguments[5]);
    result = result < 0 ? -errno : result;
    printf("\n%s", name);
    for (int index = 0; index < 6; index++)
        if (arguments[index] < 0x10000)
            printf(" %ld", arguments[index]);
    printf(" = %ld%s", result, last_signal ? " and a signal" : "");
    last_signal = 0;
    return result;
}

#define CALL(name, ...) call(#name, SYS_##name, (const long[6]){__VA_ARGS__})
#define AT(pointer) ((long)(pointer))

static inline void show_bytes(long size) {
    unsigned sum = 0;
    for (long index = 0; index < size; index++)
        sum = sum * 31 + (unsigned char)received[index];
    printf(" sum %u", sum);
}

static inline struct iovec *two_pieces(struct iovec pieces[2], const char *bytes) {
    pieces[0] = (struct iovec){(void *)bytes, 1 + any_size()};
    pieces[1] = (struct iovec){(void *)(bytes + pieces[0].iov_len), any_size()};
    return pieces;
}
