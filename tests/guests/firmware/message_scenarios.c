/* What passes through the monitor: messages, records and reports. */
#include "common/crypto/crypto.h"
#include "scenario_host.h"

#define RING_SIZE 16
#define RING (AREA + sizeof(struct inbox))
#define TAKEN (AREA + offsetof(struct inbox, taken))

static long send(struct agent *agent, const void *bytes, u64 size) {
    return monitor_call(CALL_CHANNEL_SEND, agent->id, (u64)bytes, size).error;
}

static void bad_listening_is_refused(struct agent *agent, u64 own, u64 foreign) {
    CHECK(ASK(agent, CALL_CHANNEL_LISTEN, 0, foreign, RING_SIZE).error == SBI_INVALID_ADDRESS);
    CHECK(ASK(agent, CALL_CHANNEL_LISTEN, 0, HOST_BASE, RING_SIZE).error == SBI_INVALID_ADDRESS);
    CHECK(ASK(agent, CALL_CHANNEL_LISTEN, 0, own, chunk_size << 6).error == SBI_INVALID_ADDRESS);
    CHECK(ASK(agent, CALL_CHANNEL_LISTEN, 0, own, 1UL << 63).error == SBI_INVALID_ADDRESS);
    CHECK(ASK(agent, CALL_CHANNEL_LISTEN, 0, own + 4, RING_SIZE).error == SBI_INVALID_ADDRESS);
    CHECK(ASK(agent, CALL_CHANNEL_LISTEN, 0, own, 24).error == SBI_INVALID_PARAMETER);
    CHECK(ASK(agent, CALL_CHANNEL_LISTEN, 0, own, 0).error == SBI_INVALID_PARAMETER);
    CHECK(ASK(agent, CALL_CHANNEL_LISTEN, agent->id, own, RING_SIZE).error);
    CHECK(ASK(agent, CALL_CHANNEL_LISTEN, 77, own, RING_SIZE).error == SBI_INVALID_PARAMETER);
    CHECK(monitor_call(CALL_CHANNEL_LISTEN, agent->id, own, RING_SIZE).error ==
          SBI_INVALID_ADDRESS);
    CHECK(ASK(agent, CALL_CHANNEL_STOP, 0).error == SBI_INVALID_PARAMETER);
}

void scenario_channels(void) {
    static const u64 words[] = {11, 22, 33};
    struct agent *one = new_agent(), *other = new_agent();
    u64 own = grow(one, AREA), others = grow(other, AREA);
    bad_listening_is_refused(one, own, others);
    CHECK(send(one, words, 8) == SBI_DENIED);
    CHECK(!ASK(one, CALL_CHANNEL_LISTEN, 0, own, RING_SIZE).error);
    CHECK(ASK(one, CALL_CHANNEL_LISTEN, 0, own, RING_SIZE).error == SBI_ALREADY_AVAILABLE);
    CHECK(send(one, (void *)others, 8) == SBI_INVALID_ADDRESS);
    CHECK(send(one, (void *)MONITOR_BASE, 8) == SBI_INVALID_ADDRESS);
    CHECK(send(one, words, RING_SIZE + 1) == SBI_INVALID_PARAMETER);

    ORDER(one, 0, CALL_WAIT);
    run(one, 0);
    CHECK(ready() == 0 && !send(one, words, 8) && ready() == one->id << 16);
    take_host_interrupt();
    CHECK(run(one, 0).value == STOP_PAUSED && take_host_interrupt()); /* for its reply */
    CHECK(send(one, words + 1, 16) == SBI_INVALID_STATE);
    CHECK(ASK(one, DO_LOAD, AREA).value == 8 && ASK(one, DO_LOAD, RING + 8).value == 0);
    ASK(one, DO_STORE, TAKEN, 8);
    CHECK(!send(one, words + 1, 16));
    CHECK(ASK(one, DO_LOAD, RING + 8).value == 22 && ASK(one, DO_LOAD, RING).value == 33);

    /* Counts that make no sense harm only the listener. */
    ASK(one, DO_STORE, TAKEN, 1UL << 40);
    CHECK(send(one, words, 8) == SBI_INVALID_STATE);
    ASK(one, DO_STORE, TAKEN, 24);
    ASK(one, DO_STORE, AREA, -8UL);
    CHECK(!send(one, words, 8) && ASK(one, DO_LOAD, AREA).value == 32);
    CHECK(ASK(one, DO_LOAD, RING + 8).value == 11 && ASK(one, DO_LOAD, RING + 16).value == 0);

    /* A second peer has a ring of its own, until it is destroyed. */
    ASK(other, DO_STORE, AREA, 44);
    CHECK(ASK(other, CALL_CHANNEL_SEND, one->id, others, 8).error == SBI_DENIED);
    CHECK(!ASK(one, CALL_CHANNEL_LISTEN, other->id, own + 64, RING_SIZE).error);
    CHECK(ASK(one, CALL_CHANNEL_SEND, other->id, own, 8).error == SBI_DENIED);
    CHECK(ASK(other, CALL_CHANNEL_SEND, one->id, own, 8).error == SBI_INVALID_ADDRESS);
    CHECK(!ASK(other, CALL_CHANNEL_SEND, one->id, others, 8).error);
    CHECK(ASK(one, DO_LOAD, RING + 64).value == 44);
    destroy(other);
    struct agent *heir = new_agent();
    CHECK(heir->id == other->id);
    CHECK(ASK(heir, CALL_CHANNEL_SEND, one->id, grow(heir, AREA), 8).error == SBI_DENIED);

    CHECK(!send(one, words, 8) && !ASK(one, CALL_CHANNEL_STOP, 0).error);
    CHECK(send(one, words, 0) == SBI_DENIED);
}

/* Fills the log with output, and then writes all that 4,096 enclaves would need room for. */
void scenario_log_kinds(void) {
    struct agent *agent = new_agent();
    u64 own = grow(agent, AREA);
    for (u64 kind = 0; kind <= RECORD_CPU_TIME + 1; kind++) {
        bool monitors = kind >= RECORD_UNSUPPORTED && kind <= RECORD_COUNTERS;
        if (kind == 0 || monitors || kind >= RECORD_REPORT)
            CHECK(ASK(agent, CALL_LOG, kind, own, 8).error == SBI_INVALID_PARAMETER);
        if (kind == 0 || monitors || kind > RECORD_CPU_TIME)
            CHECK(monitor_call(CALL_LOG, kind, HOST_BASE, 8).error == SBI_INVALID_PARAMETER);
    }
    monitor_call(CALL_LOG, RECORD_FILE, (u64) "/big", 4);
    monitor_call(CALL_LOG, RECORD_FILE_DATA, POOL_BASE - LOG_SIZE, LOG_OUTPUT_SIZE - 64);
    monitor_call(CALL_LOG, RECORD_FILE_DATA, POOL_BASE - LOG_SIZE, 64);
    monitor_call(CALL_LOG, RECORD_FILE, (u64) "/", 1); /* would fit, but after a gap */
    for (u64 count = 0; count < MAX_ENCLAVES; count++) {
        for (int module = 0; module < 6; module++)
            monitor_call(CALL_LOG, RECORD_MODULE, (u64) "allocator", 9);
        monitor_call(CALL_LOG, RECORD_REPORT, HOST_BASE, sizeof(u64) + sizeof(struct report));
        monitor_call(CALL_LOG, RECORD_CLIENT_EXIT, HOST_BASE, sizeof(u64));
    }
    ASK(agent, CALL_EXIT, 5);
    csr_write(sie, 0);
    __asm__ volatile("1: wfi; j 1b"); /* the console would take too long over all that */
}

/* The digest is a word of 7 and then zeros, and the report goes to standard error. */
void scenario_attestation(void) {
    static struct report report;
    static u8 nonce[32];
    struct agent *agent = new_agent();
    u64 own = grow(agent, AREA), id = agent->id;
    sha256("fresh ✓", sizeof "fresh ✓" - 1, nonce);
    ASK(agent, DO_STORE, AREA, 7);
    CHECK(monitor_call(CALL_ATTEST, id, (u64)nonce, (u64)&report).error == SBI_INVALID_STATE);
    CHECK(ASK(agent, CALL_MEASURE, HOST_BASE).error == SBI_INVALID_ADDRESS);
    CHECK(!ASK(agent, CALL_MEASURE, own).error);
    CHECK(ASK(agent, CALL_MEASURE, own + 8).error == SBI_ALREADY_AVAILABLE);
    CHECK(monitor_call(CALL_ATTEST, id, own, (u64)&report).error == SBI_INVALID_ADDRESS);
    CHECK(monitor_call(CALL_ATTEST, id, (u64)nonce, own).error == SBI_INVALID_ADDRESS);
    CHECK(monitor_call(CALL_ATTEST, id, (u64)nonce, POOL_BASE - 8).error == SBI_INVALID_ADDRESS);
    CHECK(monitor_call(CALL_ATTEST, id + 1, (u64)nonce, (u64)&report).error);
    ASK(agent, CALL_EXIT);
    CHECK(!monitor_call(CALL_ATTEST, id, (u64)nonce, (u64)&report).error);
    monitor_call(CALL_LOG, RECORD_STDERR, (u64)&report, sizeof report);
    destroy(agent);
    CHECK(monitor_call(CALL_ATTEST, id, (u64)nonce, (u64)&report).error);
}
