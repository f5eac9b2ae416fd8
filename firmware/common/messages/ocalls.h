/* With runtime.ocalls, or where a design always does so, an enclave's output and its client's
 * messages cross in a buffer of the host's. The enclave fills it in and makes CALL_OCALL, and the
 * host answers there and resumes it. Neither trusts what the other leaves in it. */
#pragma once

#include "common/messages/bridge.h"

#define OCALL_BUFFER_SIZE 0x8000
#define OCALL_BYTES (sizeof(struct message) + LARGEST_MESSAGE)

enum ocall_function {
    OCALL_WRITE,     /* `size` bytes of a record, whose kind is the `argument` */
    OCALL_SEND,      /* one message for its client; fails as CALL_CHANNEL_SEND does */
    OCALL_RECEIVE,   /* gives the size of one from its client, or 0 */
    OCALL_FUNCTIONS, /* from which a design may number more */
};

struct ocall_buffer {
    u64 function, argument, size;
    long answer;
    u64 detail; /* a further argument */
    _Alignas(64) u8 bytes[OCALL_BYTES];
};
static_assert(sizeof(struct ocall_buffer) <= OCALL_BUFFER_SIZE);
