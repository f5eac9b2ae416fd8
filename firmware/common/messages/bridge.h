/* The messages that carry connections between an enclave and its client on the host. */
#pragma once

#include "common/base.h"

#define RING_SIZE 0x20000UL
#define SOCKET_CAPACITY 0x40000 /* the most that may be sent and not yet TAKEN */
#define LARGEST_MESSAGE (0x4000 - 12)

enum message_kind { OPEN, ACCEPTED, REFUSED, DATA, TAKEN, FINISHED, CLOSED };

/* `number` is a count of bytes, or for OPEN the sender's TCP port << 16 | the listener's. */
struct message {
    u32 kind, link, number;
    u8 data[];
};
