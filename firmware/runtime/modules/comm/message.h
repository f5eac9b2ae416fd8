/* A party's message, and the routes by which one can reach another party. */
#pragma once

#include "common/abi.h"
#include "teesim/comm.h"
#include "teesim/marks.h"

#define HOST_BUFFER (COMM_MESSAGE + COMM_MOST_BYTES)

/* What the creator decides, and tells those whom it invites. */
extern struct terms {
    u64 mechanism, route, size, key;
    u8 secret[16];
} terms;

/* Each function is optional, and gives 0 or a negated errno. */
struct route {
    long (*open)(bool creates);
    long (*give)(u64 peer);   /* before the peer is told */
    long (*publish)(void);    /* likewise; give() to itself ends that */
    long (*follow)(u64 peer); /* after it is told */
    long (*take)(u64 peer);
    long (*mask)(u8 secret[16], u64 peer); /* hides it from all but the peer, or shows it again */
};

extern const struct route by_buffer, by_channel, by_chunks, by_segment;

u64 page_for(u64 memory_size); /* the size of the pages that map it */

/* Gives what `work` gives, and has its cycles counted as that activity's. */
#define as(activity, work)                                                                         \
    ({                                                                                             \
        mark_begin(activity);                                                                      \
        auto outcome = (work);                                                                     \
        mark_end();                                                                                \
        outcome;                                                                                   \
    })
