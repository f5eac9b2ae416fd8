/* Communication between enclaves: the system calls of the runtime's comm module, for a program.
 *
 * The parties are a run's enclaves, from 0. Each has at most one message, at COMM_MESSAGE, which it
 * may touch from when it creates or receives it until it sends or publishes it. What passes from
 * one party to another arrives in order, so the receiver's calls have to mirror the sender's.
 *
 * All calls come from one thread, and give 0 or a negated errno. No signal interrupts one that
 * waits.
 */
#ifndef TEESIM_COMM_H
#define TEESIM_COMM_H

#define COMM_MESSAGE 0x3f00000000UL
#define COMM_MOST_BYTES 0x1000000UL

enum comm_mechanism { COMM_COPY, COMM_COPY_ENCRYPT, COMM_REMAP, COMM_SHARED };

/* The numbers are among those that Linux leaves to each architecture. */
enum comm_call {
    COMM_PARTY = 244, /* () gives the caller's number */
    COMM_LISTEN,      /* (peer, the size of the copies that it will send, or 0) before hearing it */
    COMM_SIGNAL,      /* (peer) */
    COMM_WAIT,        /* (peer) for its signal */
    COMM_CREATE,      /* (mechanism, size, the caller's group from 1, will it be published?) */
    COMM_INVITE,      /* (peer) */
    COMM_JOIN,        /* (the peer that invites) */
    COMM_SEND,        /* (peer); to itself, the creator takes back what it has published */
    COMM_PUBLISH,     /* () to all whom it has invited, who may then read */
    COMM_RECEIVE,     /* (peer) */
};

/* Linux has no such system calls, so a process of a guest gets them linked in. */
#ifdef COMM_IN_LIBRARY
long comm_call(enum comm_call call, const unsigned long arguments[4]);
#else
static inline long comm_call(enum comm_call call, const unsigned long arguments[4]) {
    register unsigned long a0 __asm__("a0") = arguments[0], a1 __asm__("a1") = arguments[1];
    register unsigned long a2 __asm__("a2") = arguments[2], a3 __asm__("a3") = arguments[3];
    register unsigned long a7 __asm__("a7") = call;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a3), "r"(a7) : "memory");
    return (long)a0;
}
#endif
#define comm(call, ...) comm_call(call, (unsigned long[4]){__VA_ARGS__})

#endif
