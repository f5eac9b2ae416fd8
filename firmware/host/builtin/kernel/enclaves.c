#include "host/builtin/kernel/enclaves.h"

#include "common/crypto/crypto.h"
#include "common/layout.h"
#include "common/settings.h"
#include "host/builtin/design.h"
#include "host/host.h"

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
    struct property text = setting_text(settings.attestation.nonce);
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
    if (host_design->announces_threads)
        return;
    for (u64 named; (named = monitor_call(CALL_NEXT_READY).value);)
        thread_announce(named >> 16, named & 0xffff);
}

u64 thread_run(struct task *thread, u64 hart, u64 alarm, u64 slice_end) {
    /* The monitor knows of every interrupt so far, and will not let it sleep through one. */
    __atomic_store_n(&thread->interrupted, false, __ATOMIC_SEQ_CST);
    return host_design->run(thread, hart, alarm, slice_end);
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
    host_design->destroy(id);
}
