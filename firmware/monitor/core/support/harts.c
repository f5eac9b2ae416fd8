#include "monitor/core/support/harts.h"

#include "common/settings.h"
#include "monitor/core/design.h"
#include "monitor/core/support/log.h"

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define TAKE_NUMBER(place) __atomic_fetch_add(&(place), 1, __ATOMIC_ACQ_REL)

HART_COUNTERS(served, "harts.pmp_updates", "harts.tlb_shootdowns", "harts.code_fences",
              "harts.host_interrupts");

static struct mailbox {
    u64 requests; /* a set of enum request */
    u64 sent, answered;
    struct host_start start;
} __attribute__((aligned(64))) mailboxes[MAX_HARTS];

/* By ticket, so that harts get it in the order in which they ask. */
static struct {
    u64 next, serving;
} __attribute__((aligned(64))) lock;

static u64 started = 1, online;

u64 harts_online(void) { return LOAD(online); }

void monitor_lock(void) {
    if (this_hart()->lock_depth++)
        return;
    for (u64 ticket = TAKE_NUMBER(lock.next); LOAD(lock.serving) != ticket;)
        harts_serve();
}

void monitor_unlock(void) {
    if (--this_hart()->lock_depth == 0)
        STORE(lock.serving, lock.serving + 1);
}

/* Unless it is hosted, an enclave's view does not depend on the host's, and leaving it empties the
 * TLB. */
static void carry_out(u64 requests) {
    bool in_host = !this_hart()->enclave;
    requests |= lies_in_processes() ? REQUEST_FOR_ENCLAVE : 0;
    if (requests & REQUEST_PROTECTION && in_host)
        design.leave();
    if (requests & REQUEST_RELEASE)
        design.enter(this_hart()->enclave);
    if (requests & (REQUEST_PROTECTION | REQUEST_TLB) &&
        (in_host || requests & REQUEST_FOR_ENCLAVE))
        context_fence();
    if (requests & REQUEST_CODE)
        fence_code();
    if (requests & REQUEST_HOST_INTERRUPT)
        context_interrupt_host();
}

static u64 serve_mailbox(void) {
    unsigned id = this_hart()->id;
    struct mailbox *mailbox = &mailboxes[id];
    ipi_poll();
    u64 sent = LOAD(mailbox->sent);
    if (sent == mailbox->answered)
        return 0;
    u64 requests = __atomic_exchange_n(&mailbox->requests, 0, __ATOMIC_ACQ_REL);
    carry_out(requests);
    for (unsigned bit = 0; bit < COUNT_OF(served[id]); bit++)
        served[id][bit].value += requests >> bit & 1;
    STORE(mailbox->answered, sent);
    return requests;
}

void harts_serve(void) {
    if (serve_mailbox() & REQUEST_HOLD)
        while (!(serve_mailbox() & REQUEST_RELEASE)) {
        }
}

void harts_notify(u64 mask) {
    for (u64 left = mask & ~(1UL << this_hart()->id), hart = 0; left; left >>= 1, hart++)
        if (left & 1)
            ipi_send(hart);
}

void harts_request(u64 mask, unsigned requests) {
    u64 self = 1UL << this_hart()->id, others = mask & ~self, numbers[MAX_HARTS];
    for (u64 left = others, hart = 0; left; left >>= 1, hart++) {
        if (left & 1) {
            __atomic_fetch_or(&mailboxes[hart].requests, requests, __ATOMIC_RELEASE);
            numbers[hart] = TAKE_NUMBER(mailboxes[hart].sent);
            ipi_send(hart);
        }
    }
    if (mask & self)
        carry_out(requests);
    for (u64 left = others, hart = 0; left; left >>= 1, hart++)
        while (left & 1 && LOAD(mailboxes[hart].answered) <= numbers[hart])
            harts_serve();
}

void harts_hold(u64 mask) { harts_request(mask, REQUEST_HOLD); }

void harts_release(u64 mask) {
    harts_request(mask, REQUEST_RELEASE | REQUEST_PROTECTION | REQUEST_FOR_ENCLAVE);
}

long hart_start(u64 hart, struct host_start start) {
    if (hart >= settings.harts)
        return SBI_INVALID_PARAMETER;
    if (__atomic_fetch_or(&started, 1UL << hart, __ATOMIC_ACQ_REL) >> hart & 1)
        return SBI_ALREADY_AVAILABLE;
    mailboxes[hart].start = start;
    ipi_send(hart);
    return SBI_OK;
}

struct host_start hart_come_online(void) {
    STORE(online, online | 1UL << this_hart()->id);
    return mailboxes[this_hart()->id].start;
}
