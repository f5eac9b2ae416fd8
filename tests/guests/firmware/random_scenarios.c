/* Every hart makes random calls at once, as the host and through a few agents. Whether most should
 * succeed depends on the race, so they are left to the checker. One with a wild argument must fail.
 */
#include "common/settings.h"
#include "scenario_host.h"

#define STEPS 400 /* on each hart */
#define SLOTS 4
#define WINDOWS 2
#define DEVICES 0xc000000UL
#define SEGMENTS 3

/* Each letter is an argument, as plausible() makes it. */
struct signature {
    enum call call;
    const char *arguments;
};

/* clang-format off */
static const struct signature host_calls[] = {
    {CALL_ALLOCATE, ""}, {CALL_TRANSFER, "pcC"}, {CALL_TRANSFER, "pcC"}, {CALL_RESIZE_POOL, "P"},
    {CALL_GIVE_DEVICE, "edD"}, {CALL_CHANNEL_SEND, "ebB"}, {CALL_CHANNEL_SEND, "ehB"},
    {CALL_RESUME, "et"}, {CALL_NEXT_READY, ""}, {CALL_READ_INPUT, "b0B"},
    {CALL_GIVE_BUFFER, "euD"}};
static const struct signature enclave_calls[] = {
    {CALL_TRANSFER, "pcC"}, {CALL_CHANNEL_LISTEN, "pbB"}, {CALL_CHANNEL_LISTEN, "pbB"},
    {CALL_CHANNEL_SEND, "ebB"}, {CALL_CHANNEL_STOP, "p"}, {CALL_READ_INPUT, "b0B"},
    {CALL_LOG, "kbB"}, {CALL_INTERRUPT, "t"}, {CALL_FENCE, ""}, {CALL_WAIT, ""},
    {CALL_MAP, "0bDt"}, {CALL_NEW_SPACE, ""}, {CALL_SWITCH_SPACE, "t"}, {CALL_FREE_SPACE, "t"},
    {CALL_DESTROY, "e"}, {CALL_RESIZE_POOL, "P"}, {CALL_RUN_TIME, "t"}, {CALL_RANDOM, ""},
    {CALL_MARK_CODE, "c"}};
static const struct signature segment_calls[] = {
    {CALL_SEGMENT_TRANSFER, "ser"}, {CALL_SEGMENT_SHARE, "s"}, {CALL_SEGMENT_DESTROY, "s"},
    {CALL_SEGMENT_ATTACH, "s"}, {CALL_SEGMENT_FIND, "K"}};
/* clang-format on */

/* Whoever has taken a slot orders its thread 0 about. Any hart may run its other threads. */
static struct slot {
    bool taken;
    u64 threads, offers, segment, chunks[WINDOWS];
    struct agent agent;
} slots[SLOTS];

static u64 tally[CALL_LOG_FOR + 1][2]; /* how often each call succeeded, and failed */
static u64 host_chunks[WINDOWS];
static u64 identity_map[1 << LEVEL_BITS] __attribute__((aligned(PAGE_SIZE)));
static _Alignas(PAGE_SIZE) u8 buffer[PAGE_SIZE];

static u64 below(u64 *random, u64 bound) { return next_random(random) % bound; }

/* In a pinned region, neither the agent nor its page tables reach a chunk's last page. */
static u64 last_page(u64 chunk) { return chunk + chunk_size - PAGE_SIZE; }

static u64 some_chunk(u64 *random, const u64 *likely) {
    u64 chunk = likely[below(random, WINDOWS)];
    return chunk && below(random, 8)
               ? chunk
               : POOL_BASE + below(random, pool_size / chunk_size) * chunk_size;
}

static u64 plausible(u64 *random, char letter, const u64 *chunks) {
    switch (letter) {
    case 'e': return 1 + below(random, SLOTS);                        /* an enclave */
    case 'p': return below(random, 3) ? 1 + below(random, SLOTS) : 0; /* or the host */
    case 'c': return some_chunk(random, chunks);
    case 'C': return chunk_size << !below(random, 4);
    case 'b': return last_page(some_chunk(random, chunks)); /* a buffer */
    case 'h': return (u64)identity_map;                     /* one that is always the host's */
    case 'u': return (u64)buffer;
    case 'B': return 8UL << below(random, 4);
    case 'd': return DEVICES + below(random, 3) * PAGE_SIZE;
    case 'D': return PAGE_SIZE;
    case 'K': return key_of(1, below(random, SEGMENTS));
    case 's': return 1 + below(random, SEGMENTS);
    case 'r': return PROT_READ | (below(random, 4) ? PROT_WRITE : 0);
    case 'k': return RECORD_STDOUT;
    case 'P': return pool_size - below(random, 4) / 2 * below(random, 4) * MEGAPAGE_SIZE;
    case 't': return 1 + below(random, AGENT_THREADS - 1); /* a thread, a space or a protection */
    default: return 0;
    }
}

/* Says whether it has made an argument wild, which a 0 never is. */
static bool fill(struct order *order, u64 *random, struct signature signature, const u64 *chunks) {
    const u64 wild[] = {MONITOR_BASE, HOST_BASE - 4, POOL_BASE + pool_size,
                        1UL << 62,    -chunk_size,   -8UL};
    u64 count = strlen(signature.arguments), spoilt = below(random, 12);
    *order = (struct order){.action = signature.call};
    for (u64 index = 0; index < count; index++)
        order->argument[index] = plausible(random, signature.arguments[index], chunks);
    if (spoilt >= count || signature.arguments[spoilt] == '0')
        return false;
    order->argument[spoilt] = wild[below(random, COUNT_OF(wild))];
    return true;
}

static struct sbi_result counted(u64 call, struct sbi_result result) {
    if (call < COUNT_OF(tally) && result.error != NO_REPLY)
        __atomic_fetch_add(&tally[call][result.error != 0], 1, __ATOMIC_RELAXED);
    return result;
}

/* Gives NO_REPLY if the agent has ended. */
static struct sbi_result insist(struct agent *agent, struct order order) {
    give_order(agent, 0, order);
    for (;;) {
        struct sbi_result stop = run(agent, 0), result = result_of(agent, 0);
        if (result.error != NO_REPLY || stop.error || stop.value == STOP_EXITED)
            return counted(order.action, result);
    }
}
#define INSIST(agent, action, ...) insist(agent, (struct order){action, {__VA_ARGS__}})

static void act_as_host(u64 *random) {
    struct order order;
    bool wild = fill(&order, random, host_calls[below(random, COUNT_OF(host_calls))], host_chunks);
    struct sbi_result result =
        counted(order.action, sbi_call(SBI_ENCLAVE, order.action, order.argument));
    CHECK(!wild || result.error);
    if (order.action == CALL_ALLOCATE)
        host_chunks[below(random, WINDOWS)] = result.value;
    cause_of_storing(last_page(some_chunk(random, host_chunks)), 1);
    can_read(plausible(random, 'd', NULL));
}

static struct sbi_result make_call(u64 *random, struct slot *slot, struct signature signature) {
    struct order order;
    bool wild = fill(&order, random, signature, slot->chunks);
    if (!wild && signature.arguments[0] == 's' && below(random, 8))
        order.argument[0] = slot->segment;
    struct sbi_result result = insist(&slot->agent, order);
    CHECK(!wild || result.error);
    return result;
}

/* In place of the last, and where the agent's other threads may be writing. */
static struct sbi_result join_segment(u64 *random, struct slot *slot) {
    struct agent *agent = &slot->agent;
    u64 key = plausible(random, 'K', NULL);
    INSIST(agent, CALL_SEGMENT_DETACH, slot->segment);
    INSIST(agent, CALL_SEGMENT_CREATE, key, PAGE_SIZE,
           !(slot->offers & OFFERS_SEGMENTS) || (user_mode && below(random, 2)));
    slot->segment = INSIST(agent, CALL_SEGMENT_FIND, key).value;
    INSIST(agent, CALL_SEGMENT_ATTACH, slot->segment);
    INSIST(agent, DO_UNMAP, AREA);
    struct sbi_result mapped = INSIST(agent, CALL_SEGMENT_MAP, slot->segment, AREA, PAGE_SIZE);
    return mapped.error || user_mode ? mapped
                                     : INSIST(agent, DO_MAP, AREA, mapped.value, PAGE_SIZE);
}

static u64 some_member(u64 *random, u64 segment) {
    for (;;) {
        const struct slot *slot = &slots[below(random, SLOTS)];
        if (slot->segment == segment)
            return slot->agent.id;
    }
}

static struct sbi_result use_segment(u64 *random, struct slot *slot) {
    if (!slot->segment || !below(random, 6))
        return join_segment(random, slot);
    if (!below(random, 3))
        return INSIST(&slot->agent, below(random, 3) ? CALL_SEGMENT_TRANSFER : DO_HAND_OVER,
                      slot->segment, some_member(random, slot->segment),
                      plausible(random, 'r', NULL), AREA);
    return make_call(random, slot, segment_calls[below(random, COUNT_OF(segment_calls))]);
}

static struct sbi_result act_as_enclave(u64 *random, struct slot *slot) {
    struct agent *agent = &slot->agent;
    u64 window = below(random, WINDOWS), page = AREA + window * PAGE_SIZE;
    if (slot->offers & (OFFERS_SEGMENTS | OFFERS_REMAPPING) && below(random, 2))
        return use_segment(random, slot);
    /* An agent first gets memory, and a thread that keeps using it. */
    switch (!slot->chunks[window] && below(random, 4) ? 0
            : slot->threads == 1                      ? 5
                                                      : below(random, 12)) {
    case 0 ... 1:
        slot->chunks[window] = INSIST(agent, CALL_ALLOCATE).value;
        INSIST(agent, CALL_CHANNEL_LISTEN, plausible(random, 'p', NULL),
               last_page(slot->chunks[window]), 512);
        return slot->chunks[window]
                   ? INSIST(agent, DO_MAP, page, last_page(slot->chunks[window]), PAGE_SIZE)
                   : INSIST(agent, DO_UNMAP, page);
    case 2:
        return INSIST(agent, DO_MAP, page,
                      plausible(random, "bbbbdu"[below(random, 6)], slot->chunks), PAGE_SIZE);
    case 3: return INSIST(agent, DO_STORE, page + 128, agent->id);
    case 4:
        return INSIST(agent, DO_GIVE, plausible(random, 'p', NULL), slot->chunks[window],
                      chunk_size, page);
    case 5:
        if (slot->threads == AGENT_THREADS)
            return INSIST(agent, below(random, 4) ? CALL_FENCE : CALL_EXIT);
        ORDER(agent, slot->threads, DO_WATCH, page + 256);
        slot->threads++;
        return INSIST(agent, DO_START, slot->threads - 1);
    default: return make_call(random, slot, enclave_calls[below(random, COUNT_OF(enclave_calls))]);
    }
}

/* Most are in one group, and are named by their numbers. */
static void start(u64 *random, struct slot *slot) {
    struct agent *agent = &slot->agent;
    slot->threads = 1;
    if (counted(CALL_CREATE, (struct sbi_result){!create(agent), 0}).error)
        return;
    monitor_call(CALL_SET_KEY, agent->id, key_of(1 + !below(random, 8), agent->id));
    if (below(random, 2))
        counted(CALL_GIVE_BUFFER,
                monitor_call(CALL_GIVE_BUFFER, agent->id, (u64)buffer, PAGE_SIZE));
    slot->offers = INSIST(agent, CALL_OFFERS).value;
}

static void empty(struct slot *slot) {
    if (!counted(CALL_DESTROY, (struct sbi_result){destroy(&slot->agent), 0}).error)
        *slot = (struct slot){.taken = true};
}

static u64 act(u64 seed) {
    u64 *random = &seed;
    set_state(seed | 1);
    if (seed % 2)
        csr_write(satp, SATP_SV39 | (u64)identity_map / PAGE_SIZE);
    for (u64 step = 0; step < STEPS; step++) {
        struct slot *slot = &slots[below(random, SLOTS)];
        if (!below(random, 3)) {
            act_as_host(random);
            continue;
        }
        if (__atomic_exchange_n(&slot->taken, true, __ATOMIC_ACQUIRE)) {
            monitor_call(CALL_RESUME, slot->agent.id, 1 + below(random, 4) / 3);
            continue;
        }
        if (!slot->agent.id) {
            start(random, slot);
        } else if (!below(random, 64) || act_as_enclave(random, slot).error == NO_REPLY) {
            empty(slot);
        }
        __atomic_store_n(&slot->taken, false, __ATOMIC_RELEASE);
    }
    return 0;
}

/* Logs the tally. At the end nothing is lost: as many enclaves as `enclaves` says fit again. */
void scenario_random_calls(void) {
    u64 harts = settings.harts, seed = settings.seed;
    for (u64 gib = 0; gib < 8; gib++)
        identity_map[gib] = leaf(gib << TOP_LEVEL_SHIFT);
    for (u64 hart = 1; hart < harts; hart++)
        call_on(hart, act, seed * MAX_HARTS + hart);
    act(seed * MAX_HARTS);
    for (u64 hart = 1; hart < harts; hart++)
        join_hart(hart);
    monitor_call(CALL_LOG, RECORD_STDERR, (u64)tally, sizeof tally);

    for (struct slot *slot = slots; slot < slots + SLOTS; slot++)
        CHECK(!slot->agent.id || !destroy(&slot->agent));
    CHECK(!resize(0) && !resize(pool_size));
    u64 capacity = 0;
    while (new_agent())
        capacity++;
    CHECK(capacity == settings.enclaves);
}
