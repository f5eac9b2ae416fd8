/* How harts share the monitor: one lock, and requests that a hart sends to others and waits for.
 * A hart serves requests whenever it waits, so no two can wait for each other. */
#pragma once

#include "monitor/core/binding.h"

/* Guards the enclaves' states, the pool, the log and each design's state. A hart may nest it. */
void monitor_lock(void);
void monitor_unlock(void);

enum request {
    REQUEST_PROTECTION = 1, /* load the host's view again, if the host is running; needs the lock */
    REQUEST_TLB = 2,
    REQUEST_CODE = 4,
    REQUEST_HOST_INTERRUPT = 8,
    REQUEST_FOR_ENCLAVE = 16, /* the others concern the running enclave, and not the host */
    REQUEST_HOLD = 32,
    REQUEST_RELEASE = 64,
};

u64 harts_online(void); /* a bit for each */

/* Returns once each hart in the mask, which may include this one, has done it. */
void harts_request(u64 mask, unsigned requests);
/* Has the other harts in the mask look at what is pending for them, and does not wait. */
void harts_notify(u64 mask);
/* Keeps the other harts in the mask, which run enclaves, in the monitor between two calls or
 * faults. On release all in it load their enclave's view again, and empty their TLBs. Needs the
 * lock. */
void harts_hold(u64 mask);
void harts_release(u64 mask);
/* For a hart that stays long in the monitor. */
void harts_serve(void);

/* Gives an enum sbi_error. */
long hart_start(u64 hart, struct host_start start);
/* On that hart, with the lock held. */
struct host_start hart_come_online(void);
