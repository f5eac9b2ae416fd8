/* ECALLs and OCALLs for a Linux program in an enclave, and for its client on the host: the
 * application. Each side has one thread, and an OCALL makes no ECALL. Include this in one file.
 *
 * A call passes one buffer, and gives what the function gave. It gives -EINVAL if there is no such
 * function, -EFAULT if the buffer is out of place, -ENOMEM if it does not fit the marshalling
 * buffer, and -EPIPE if the other side is not there. */
#ifndef TEESIM_SDK_H
#define TEESIM_SDK_H

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "teesim/edge.h"
#include "teesim/edge_linux.h"

/* As the caller sees it. With EDGE_USER_CHECK, the address is passed as it is. */
enum edge_direction { EDGE_USER_CHECK, EDGE_IN, EDGE_OUT, EDGE_IN_OUT };

/* A call's number is its place in a table of these. An OCALL's direction is the enclave's to give.
 */
struct edge_entry {
    long (*function)(void *buffer, size_t size);
    enum edge_direction direction;
};

#define EDGE_SHARED ((volatile struct edge_shared *)EDGE_BUFFER)
#define EDGE_STOP (~0UL)

static struct {
    size_t size; /* of the marshalling buffer */
    unsigned long target;
    const struct edge_entry *ocalls;
    size_t ocall_count;
    int driver; /* under Linux; or else 0 */
} edge;

static inline long edge_system_call(long number, const void *first, size_t second) {
    register long a0 __asm__("a0") = (long)first, a1 __asm__("a1") = (long)second;
    register long a7 __asm__("a7") = number;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a7) : "memory");
    return a0;
}

static inline long edge_open(void) {
    long size = edge_system_call(EDGE_OPEN, NULL, 0);
    edge.size = size < 0 ? 0 : (size_t)size;
    return size < 0 ? size : 0;
}

/* From NULL, it clears. It moves words, as some C libraries for RISC-V do not. */
static inline void edge_copy(void *to, const void *from, size_t size) {
    typedef volatile unsigned long __attribute__((may_alias)) word;
    size_t words = ((size_t)to | (size_t)from) % sizeof(word) ? 0 : size / sizeof(word);
    for (size_t index = 0; index < words; index++)
        ((word *)to)[index] = from ? ((const word *)from)[index] : 0;
    size_t done = words * sizeof(word);
    if (from)
        memcpy((char *)to + done, (const char *)from + done, size - done);
    else
        memset((char *)to + done, 0, size - done);
}

static inline int edge_is_shared(unsigned long address, size_t size) {
    unsigned long offset = address - EDGE_BUFFER;
    return offset >= EDGE_RESERVED && offset <= edge.size && size <= edge.size - offset;
}

/* The rest of the marshalling buffer, or NULL if that is too small. */
static inline void *edge_room(size_t size) {
    unsigned long address = EDGE_BUFFER + EDGE_SHARED->used;
    return edge_is_shared(address, size) ? (void *)address : NULL;
}

/* In the enclave. */

static inline struct edge_answer edge_exit(enum edge_stop stop) {
    struct edge_answer entered = EDGE_CALL(EDGE_INSTRUCTION, EDGE_EEXIT, stop, edge.target);
    edge.target = entered.value;
    return entered;
}

/* The function works on a copy, which the application cannot change. */
static inline long edge_dispatch(const struct edge_entry *entry, struct edge_parameters given) {
    if (entry->direction == EDGE_USER_CHECK || !given.size)
        return entry->function(entry->direction ? NULL : (void *)given.address, given.size);
    if (!edge_is_shared(given.address, given.size))
        return -EFAULT;
    void *own = malloc(given.size);
    if (!own)
        return -ENOMEM;
    if (entry->direction & EDGE_IN)
        edge_copy(own, (const void *)given.address, given.size);
    else
        edge_copy(own, NULL, given.size);
    long result = entry->function(own, given.size);
    if (entry->direction & EDGE_OUT)
        edge_copy((void *)given.address, own, given.size);
    free(own);
    return result;
}

/* Serves ECALLs until the application calls edge_stop(). Gives 0, or a negated errno. */
static inline long edge_serve(const struct edge_entry *ecalls, size_t count) {
    long error = edge_open();
    while (!error && !(error = edge_exit(EDGE_RETURNED).error)) {
        struct edge_parameters given = EDGE_SHARED->ecall;
        if (given.number == EDGE_STOP)
            break;
        EDGE_SHARED->ecall.result =
            given.number < count ? edge_dispatch(&ecalls[given.number], given) : -EINVAL;
    }
    return error;
}

/* During an ECALL. */
static inline long ocall(unsigned long number, enum edge_direction direction, void *buffer,
                         size_t size) {
    if (!edge.target)
        return -EPIPE;
    void *outside = direction ? edge_room(size) : buffer;
    if (direction && !outside)
        return -ENOMEM;
    if (direction & EDGE_IN)
        edge_copy(outside, buffer, size);
    else if (direction)
        edge_copy(outside, NULL, size);
    EDGE_SHARED->ocall = (struct edge_parameters){number, (unsigned long)outside, size, 0};
    edge_exit(EDGE_OCALL);
    if (direction & EDGE_OUT)
        edge_copy(buffer, outside, size);
    return EDGE_SHARED->ocall.result;
}

/* It follows from the platform's root key and the measurement. Fails without runtime.verify. */
static inline long edge_sealing_key(unsigned long key[4]) {
    for (unsigned long word = 0; word < 4; word++) {
        struct edge_answer given = EDGE_CALL(EDGE_INSTRUCTION, EDGE_EGETKEY, word, 0);
        if (given.error)
            return -EOPNOTSUPP;
        key[word] = given.value;
    }
    return 0;
}

/* Gives -EPERM outside a P enclave. teesim/edge.h says what the code may do. */
static inline long edge_set_handler(const void *code, size_t size) {
    return edge_system_call(EDGE_SET_HANDLER, code, size);
}

/* In the application. */

static inline long edge_open_driver(void) {
    struct edge_buffer buffer;
    int driver = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (driver < 0)
        return -EOPNOTSUPP;
    int memory = open("/dev/mem", O_RDWR | O_CLOEXEC);
    int opened = memory >= 0 &&
                 !connect(driver, (struct sockaddr *)&EDGE_DRIVER, sizeof EDGE_DRIVER) &&
                 recv(driver, &buffer, sizeof buffer, 0) == sizeof buffer &&
                 mmap((void *)EDGE_BUFFER, buffer.size, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_FIXED, memory, (off_t)buffer.address) != MAP_FAILED;
    if (memory >= 0)
        close(memory);
    if (!opened) {
        close(driver);
        return -EOPNOTSUPP;
    }
    edge.driver = driver;
    edge.size = buffer.size;
    edge_take_exceptions();
    return 0;
}

/* Comes first. Gives 0, or a negated errno. Under Linux it takes SIGILL for itself. */
static inline long edge_connect(const struct edge_entry *ocalls, size_t count) {
    edge.ocalls = ocalls;
    edge.ocall_count = count;
    long error = edge_open();
    return error == -ENOSYS ? edge_open_driver() : error;
}

/* Memory that the enclave can reach, for EDGE_USER_CHECK; or NULL. It is never freed. */
static inline void *edge_share(size_t size) {
    void *room = edge_room(size);
    EDGE_SHARED->used += room ? (size + 63) & ~63UL : 0;
    return room;
}

/* The application's own memory. Where the kernel does not marshal, the enclave can reach it, as
 * it could all of it under SGX, and so it is passed without a copy. */
static inline void *edge_allocate(size_t size) {
    return EDGE_SHARED->marshals ? malloc(size) : edge_share(size);
}

static inline void edge_serve_ocall(void) {
    struct edge_parameters given = EDGE_SHARED->ocall;
    EDGE_SHARED->ocall.result =
        given.number < edge.ocall_count
            ? edge.ocalls[given.number].function((void *)given.address, given.size)
            : -EINVAL;
}

/* It is never inlined, so that the enclave has one exit target. */
__attribute__((noinline, unused)) static struct edge_answer edge_enter(unsigned long function) {
    return EDGE_CALL(EDGE_INSTRUCTION, function, EDGE_SHARED->enclave, 0);
}

static inline struct edge_answer edge_forward(struct edge_answer stop) {
    if (!edge.driver)
        return EDGE_CALL(0x73 /* ecall */, EDGE_FORWARD, stop.error, stop.value);
    if (stop.value == EDGE_HANDLED && !stop.error)
        return (struct edge_answer){0, EDGE_ERESUME};
    ssize_t size = send(edge.driver, &stop, sizeof stop, MSG_NOSIGNAL);
    while (size > 0 && (size = recv(edge.driver, &stop, sizeof stop, 0)) < 0 && errno == EINTR)
        size = 1;
    return size > 0 ? stop : (struct edge_answer){-EPIPE, 0};
}

static inline long edge_run(void) {
    for (struct edge_answer next = {0, EDGE_EENTER}; !next.error;) {
        struct edge_answer stop = edge_enter(next.value);
        if (!stop.error && stop.value == EDGE_RETURNED)
            return EDGE_SHARED->ecall.result;
        if (!stop.error && stop.value == EDGE_OCALL) {
            edge_serve_ocall();
            next.value = EDGE_EENTER;
        } else {
            next = edge_forward(stop);
        }
    }
    return -EPIPE;
}

static inline long ecall(unsigned long number, enum edge_direction direction, void *buffer,
                         size_t size) {
    if (!edge.size)
        return -EPIPE;
    unsigned long used = EDGE_SHARED->used;
    int staged = direction && !edge_is_shared((unsigned long)buffer, size);
    void *passed = staged ? edge_share(size) : buffer;
    if (staged && !passed)
        return -ENOMEM;
    if (staged && direction & EDGE_IN)
        edge_copy(passed, buffer, size);
    EDGE_SHARED->ecall = (struct edge_parameters){number, (unsigned long)passed, size, 0};
    long result = edge_run();
    if (staged && direction & EDGE_OUT)
        edge_copy(buffer, passed, size);
    EDGE_SHARED->used = used;
    return result;
}

/* Returns once the enclave has ended. */
static inline void edge_stop(void) { ecall(EDGE_STOP, EDGE_USER_CHECK, NULL, 0); }

#endif
