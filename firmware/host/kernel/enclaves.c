#include "host/kernel/enclaves.h"

#include "common/crypto.h"
#include "common/layout.h"
#include "host/host.h"
#include "host/kernel/edge/edge.h"
#include "host/kernel/guests/guests.h"
#include "host/kernel/harts.h"
#include "host/kernel/holders.h"

/* By id. Each is cleared as it is used, so that booting does not touch them all. */
static struct task threads[MAX_HARTS][MAX_ENCLAVES + 1] __attribute__((section(".bss.uncleared")));
static struct {
    u16 live; /* a bit for each thread */
    bool exited;
} enclaves[MAX_ENCLAVES + 1] __attribute__((section(".bss.uncleared")));
static_assert(MAX_HARTS <= 16);
static u64 oldest = 1, newest;

static u8 nonce[DIGEST_SIZE];
static bool attests;

void enclaves_init(void) {
    struct property text = host_text("attestation.nonce");
    attests = text.size;
    if (attests)
        sha256(text.bytes, text.size, nonce);
}

static struct task *new_thread(u64 id, u64 thread) {
    enclaves[id].live |= 1 << thread;
    threads[thread][id] = (struct task){.enclave = id, .thread = thread, .started = thread > 0};
    return &threads[thread][id];
}

void enclave_add(u64 id) {
    newest = id;
    enclaves[id].live = 0;
    enclaves[id].exited = false;
    task_add(new_thread(id, 0));
}

bool enclave_has_ended(u64 id) { return !enclaves[id].live; }

u64 enclaves_first_live(void) {
    while (oldest <= newest && enclave_has_ended(oldest))
        oldest++;
    return oldest <= newest ? oldest : 0;
}

void thread_announce(u64 id, u64 thread) {
    if (enclaves[id].exited)
        return;
    if (enclaves[id].live >> thread & 1)
        task_wake(&threads[thread][id]);
    else
        task_add(new_thread(id, thread));
}

void threads_collect(void) {
    if (host_guests == NORMAL_GUESTS)
        return;
    for (u64 named; (named = monitor_call(CALL_NEXT_READY).value);)
        thread_announce(named >> 16, named & 0xffff);
}

u64 thread_run(struct task *thread, u64 hart, u64 alarm, u64 slice_end) {
    /* The monitor knows of every interrupt so far, and will not let it sleep through one. */
    __atomic_store_n(&thread->interrupted, false, __ATOMIC_SEQ_CST);
    if (host_guests)
        return guest_run(guest_of(thread->enclave), thread->thread, hart, min(alarm, slice_end));
    hart_set_timer(hart, alarm);
    if (host_is_demoted)
        return application_run(application_of(thread->enclave), thread->thread, slice_end);
    if (host_holds_enclaves)
        return holder_run(holder_of(thread->enclave), hart, thread->thread);
    u64 call = thread->started ? CALL_RESUME : CALL_ENTER;
    thread->started = true;
    struct sbi_result stop = monitor_call(call, thread->enclave, thread->thread);
    return stop.error ? STOP_EXITED : stop.value;
}

/* The others end in their turn, as the monitor refuses to resume them. */
bool thread_ended(const struct task *thread) {
    u64 id = thread->enclave;
    enclaves[id].exited = true;
    enclaves[id].live &= ~(1 << thread->thread);
    for (u64 left = enclaves[id].live, other = 0; left; left >>= 1, other++)
        if (left & 1)
            task_wake(&threads[other][id]);
    return enclave_has_ended(id);
}

static void attest(u64 id) {
    struct {
        u64 enclave;
        struct report report;
    } record = {.enclave = id};
    long error = monitor_call(CALL_ATTEST, id, (u64)nonce, (u64)&record.report).error;
    if (error == SBI_NOT_SUPPORTED)
        host_fail("attestation.nonce needs a measured enclave; set runtime.verify=true");
    else if (error)
        host_fail("enclave %lu cannot be attested: it ended before it was measured", id);
    else
        monitor_call(CALL_LOG, RECORD_REPORT, (u64)&record, sizeof record);
}

void enclave_finish(u64 id) {
    if (attests)
        attest(id);
    if (host_holds_enclaves)
        swap_end(holder_of(id));
    if (host_guests)
        guest_destroy(guest_of(id));
    else
        monitor_call(CALL_DESTROY, id);
}
