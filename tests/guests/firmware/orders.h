/* An agent is an enclave that does as its host says. Each thread reads an order from the input,
 * carries it out, sends the result through a channel, and pauses. A trap ends the order, with the
 * cause as its error. */
#pragma once

#include "common/abi.h"

#define AGENT_THREADS 4

/* Lesser numbers are the monitor's own calls. */
enum action {
    DO_MAP = 100, /* (page, frame, size) */
    DO_UNMAP,     /* (page) */
    DO_TRANSLATE, /* (address) */
    DO_LOAD,      /* (address) */
    DO_STORE,     /* (address, value) */
    DO_START,     /* (the number that the thread will get) */
    DO_SPIN,      /* (time) until then, inside the runtime */
    DO_WATCH,     /* (address) adds to it for ever, as a program in user mode */
    DO_COUNT,     /* (address, megapages, rounds) adds 1 to the first word of each, in turn */
    DO_REMAP,     /* (page, frame, rounds) maps, finds and unmaps pages on from there */
    DO_GIVE,      /* (peer, chunk, size, address) stores there, and transfers with the TLB warm */
    DO_HAND_OVER, /* (segment, name, rights, address) adds 0 there, transfers, and adds 1 */
    DO_CLAIM, /* (key, size, remapped?, page, time) at that time makes a segment, and stores 1 */
};

struct order {
    u64 action, argument[5];
};

struct reply {
    u64 thread, padding;
    struct sbi_result result;
};
