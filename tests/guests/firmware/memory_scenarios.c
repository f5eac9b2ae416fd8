/* Memory and devices that change hands, and the pool's boundary. */
#include "scenario_host.h"

#define PLIC_PRIORITIES 0xc000000UL /* registers that keep what is written */

static long give(u64 peer, u64 address, u64 size) {
    return monitor_call(CALL_TRANSFER, peer, address, size).error;
}

/* A supervisor's own mapping outlives the memory, so the monitor ends it. Otherwise that goes. */
static bool has_lost(struct agent *agent, u64 address) {
    return ASK(agent, DO_LOAD, address).error == (user_mode ? CAUSE_LOAD_PAGE_FAULT : NO_REPLY);
}

static void bad_transfers_are_refused(struct agent *agent, u64 own, u64 foreign) {
    u64 pinned = ASK(agent, DO_TRANSLATE, RUNTIME_BASE).value;
    const u64 bad[][3] = {
        {0, pinned, chunk_size}, {0, foreign, chunk_size},   {0, own, 0},
        {0, own, PAGE_SIZE},     {0, own + 8, chunk_size},   {0, own, 64 * chunk_size},
        {0, own, -chunk_size},   {0, HOST_BASE, chunk_size}, {agent->id, own, chunk_size},
        {77, own, chunk_size}};
    for (u64 row = 0; row < COUNT_OF(bad); row++)
        CHECK(ASK(agent, CALL_TRANSFER, bad[row][0], bad[row][1], bad[row][2]).error < 0);
    CHECK(give(agent->id, foreign, chunk_size) && give(0, own, chunk_size));
    CHECK(give(agent->id, HOST_BASE, chunk_size) && !can_read(own));
}

/* A chunk goes from the middle of one enclave's region to another, to the host, and back. */
void scenario_transfers(void) {
    struct agent *one = new_agent(), *other = new_agent();
    u64 chunks[3];
    for (u64 index = 0; index < 3; index++) {
        chunks[index] = grow(one, AREA + index * MEGAPAGE_SIZE);
        ASK(one, DO_STORE, AREA + index * MEGAPAGE_SIZE + 512, 10 + index);
    }
    u64 chunk = chunks[1], place = AREA + MEGAPAGE_SIZE;
    bad_transfers_are_refused(one, chunks[0], grow(other, AREA));

    CHECK(!ASK(one, CALL_CHANNEL_LISTEN, 0, chunk, 64).error);
    CHECK(!ASK(one, DO_GIVE, other->id, chunk, chunk_size, place).error);
    CHECK(monitor_call(CALL_CHANNEL_SEND, one->id, HOST_BASE, 8).error == SBI_DENIED);
    CHECK(ASK(one, CALL_TRANSFER, 0, chunk, chunk_size).error == SBI_INVALID_ADDRESS);
    CHECK(ASK(one, DO_LOAD, AREA + 512).value == 10);
    CHECK(ASK(one, DO_LOAD, place + MEGAPAGE_SIZE + 512).value == 12);
    ASK(other, DO_MAP, place, chunk, MEGAPAGE_SIZE);
    CHECK(ASK(other, DO_LOAD, place + 512).value == 11 && !can_read(chunk));

    CHECK(!ASK(other, CALL_TRANSFER, 0, chunk, chunk_size).error);
    CHECK(word_at(chunk + 512) == 11 && can_read_on(1, chunk) && !can_read(chunks[0]));
    CHECK(has_lost(other, place));
    ASK(other, CALL_EXIT);
    CHECK(give(other->id, chunk, chunk_size) == SBI_DENIED && can_read(chunk));
    *(volatile u64 *)chunk = 5;
    CHECK(!give(one->id, chunk, chunk_size) && !can_read(chunk) && !can_read_on(1, chunk));
    ASK(one, DO_MAP, place, chunk, MEGAPAGE_SIZE);
    CHECK(ASK(one, DO_LOAD, place).value == 5);

    /* Several at once; and the host can get one of its own, and return it scrubbed. */
    CHECK(!ASK(one, CALL_TRANSFER, 0, chunks[0], 3 * chunk_size).error);
    CHECK(word_at(chunks[2] + 512) == 12 && has_lost(one, AREA));
    CHECK(!destroy(one) && word_at(chunk) == 5);
    chunk = monitor_call(CALL_ALLOCATE).value;
    *(volatile u64 *)chunk = 6;
    CHECK(!give(0, chunk, chunk_size) && !can_read(chunk) && give(0, chunk, chunk_size));
    CHECK(monitor_call(CALL_ALLOCATE).value == chunk && word_at(chunk) == 0);
}

/* Threads on two other harts are writing to a chunk as it is given away. */
void scenario_revocation(void) {
    struct agent *agent = new_agent();
    u64 chunk = grow(agent, AREA);
    for (u64 thread = 1; thread <= 2; thread++) {
        add_thread(agent, thread);
        ORDER(agent, thread, DO_WATCH, AREA + 8 * thread);
        run_on(thread, agent, thread);
        see_it_watch(agent, AREA + 8 * thread);
    }
    ASK(agent, CALL_TRANSFER, 0, chunk, chunk_size);
    u64 sum = word_at(chunk + 8) + word_at(chunk + 16);
    for (u64 thread = 1; thread <= 2; thread++) {
        CHECK(join_hart(thread).value == (user_mode ? STOP_PAUSED : STOP_EXITED));
        CHECK(result_of(agent, thread).error == (user_mode ? CAUSE_STORE_PAGE_FAULT : NO_REPLY));
    }
    CHECK(sum > 0 && word_at(chunk + 8) + word_at(chunk + 16) == sum);
}

static long give_device(struct agent *agent, u64 address, u64 size) {
    return monitor_call(CALL_GIVE_DEVICE, agent->id, address, size).error;
}

void scenario_devices(void) {
    struct agent *one = new_agent(), *other = new_agent();
    const u64 device = PLIC_PRIORITIES, nothing = 0x20000000;
    const u64 bad[][2] = {{CLINT_BASE, PAGE_SIZE},   {CLINT_BASE - PAGE_SIZE, 2 * PAGE_SIZE},
                          {MONITOR_BASE, PAGE_SIZE}, {MONITOR_BASE - PAGE_SIZE, 2 * PAGE_SIZE},
                          {HOST_BASE, PAGE_SIZE},    {POOL_BASE, PAGE_SIZE},
                          {device, -PAGE_SIZE},      {device, 0},
                          {device + 8, PAGE_SIZE}};
    for (u64 row = 0; row < COUNT_OF(bad); row++)
        CHECK(give_device(one, bad[row][0], bad[row][1]));
    CHECK(!can_read(CLINT_BASE + 0x4000) && !can_read(nothing));
    *(volatile u64 *)(device + 8) = 3;
    CHECK(can_read_on(1, device));

    CHECK(!give_device(one, device, 3 * PAGE_SIZE));
    CHECK(give_device(other, device + PAGE_SIZE, PAGE_SIZE) == SBI_DENIED);
    CHECK(!can_read(device) && !can_read_on(1, device) && can_read(device + 0x200000));
    CHECK(!ASK(one, DO_MAP, 2 * AREA, device, PAGE_SIZE).error);
    for (u64 index = 0; index < 8; index++) { /* so that its entry is evicted */
        grow(one, AREA + index * MEGAPAGE_SIZE);
        ASK(one, DO_COUNT, AREA, index + 1, 1);
        CHECK(ASK(one, DO_LOAD, 2 * AREA + 8).value == 3);
    }
    ASK(one, DO_STORE, 2 * AREA + 8, 5);
    CHECK(ASK(other, DO_MAP, AREA, device, PAGE_SIZE).error ==
          (user_mode ? SBI_INVALID_ADDRESS : 0));
    CHECK(has_lost(other, AREA));

    CHECK(!give_device(one, UART_BASE, PAGE_SIZE));
    CHECK(sbi_call(SBI_CONSOLE, 0, (u64[5]){1, HOST_BASE}).error == SBI_DENIED);
    CHECK(!destroy(one) && word_at(device + 8) == 5);
}

/* With no enclave in the way: give, take back and give again. */
void scenario_boundary(void) {
    u64 smaller = pool_size - 2 * chunk_size, edge = POOL_BASE + smaller;
    CHECK(resize(pool_size + chunk_size) && resize(PAGE_SIZE) && resize(-chunk_size));
    for (int round = 0; round < 2; round++) {
        CHECK(!resize(smaller) && !resize(smaller));
        CHECK(word_at(edge) == 0 && can_read_on(1, POOL_BASE + pool_size - 8));
        CHECK(!can_read(edge - 8) && !can_read(POOL_BASE + pool_size));
        *(volatile u64 *)edge = 9;
        struct agent *agent = new_agent();
        CHECK(give(agent->id, edge, chunk_size) == SBI_INVALID_ADDRESS);
        CHECK(!monitor_call(CALL_CHANNEL_STOP, agent->id).error);
        CHECK(!monitor_call(CALL_CHANNEL_LISTEN, agent->id, edge + 64, 64).error);
        CHECK(!resize(pool_size) && !can_read(edge) && !can_read_on(1, edge + chunk_size));
        CHECK(monitor_call(CALL_CHANNEL_STOP, agent->id).error); /* closed with its memory */
        destroy(agent);
    }
    CHECK(!resize(0) && !new_agent() && monitor_call(CALL_ALLOCATE).error);
    CHECK(!resize(2 * MEGAPAGE_SIZE) && new_agent() && new_agent() && !new_agent());
}

static bool is_scrubbed(u64 address, u64 end) {
    for (; address < end; address += 512)
        if (word_at(address))
            return false;
    return true;
}

/* In a pool of 16 megapages, `moving` and `fresh` begin in the half that the host takes back. */
void scenario_migration(void) {
    const u64 half = POOL_BASE + pool_size / 2, across = MEGAPAGE_SIZE - 32;
    struct agent *staying = new_agent(), *moving = new_agent();
    CHECK(!destroy(new_agent()));
    struct agent *fresh = new_agent();
    u64 base = ASK(moving, CALL_ALLOCATE).value, kept = grow(staying, AREA);
    for (u64 size = chunk_size; size < 2 * MEGAPAGE_SIZE; size += chunk_size)
        CHECK(ASK(moving, CALL_ALLOCATE).value == base + size);
    ASK(moving, DO_MAP, AREA, base, MEGAPAGE_SIZE);
    ASK(moving, DO_MAP, AREA + MEGAPAGE_SIZE, base + MEGAPAGE_SIZE, PAGE_SIZE);
    ASK(moving, DO_STORE, AREA + 512, 1234);
    CHECK(base > half && !ASK(moving, CALL_CHANNEL_LISTEN, 0, base + across, 64).error);
    add_thread(moving, 1);
    add_thread(moving, 2);
    ORDER(moving, 1, CALL_WAIT);
    run(moving, 1);
    set_host_timer(now() + 300);
    CHECK(ASK_THREAD(moving, 2, DO_WATCH, AREA).error == NO_REPLY); /* preempted in its program */
    set_host_timer(NEVER);

    CHECK(resize(5 * MEGAPAGE_SIZE) == SBI_FAILED);
    CHECK(ASK(moving, DO_TRANSLATE, AREA).value == base);
    CHECK(!resize(pool_size / 2));
    CHECK(is_scrubbed(half, POOL_BASE + pool_size));

    CHECK(ASK(staying, DO_TRANSLATE, AREA).value == kept);
    CHECK(ASK(fresh, DO_TRANSLATE, RUNTIME_BASE).value - POOL_BASE < pool_size / 2);
    CHECK(ASK(moving, DO_TRANSLATE, AREA).value - POOL_BASE < pool_size / 2);
    CHECK(ASK(moving, DO_LOAD, AREA + 512).value == 1234);
    static const u64 words[] = {1, 2, 3};
    CHECK(!monitor_call(CALL_CHANNEL_SEND, moving->id, (u64)words, sizeof words).error);
    CHECK(ASK(moving, DO_LOAD, AREA + MEGAPAGE_SIZE).value == 3);
    CHECK(run(moving, 1).value == STOP_PAUSED && !result_of(moving, 1).error);
    run_on(1, moving, 2);
    see_it_watch(moving, AREA);
    ASK(moving, CALL_INTERRUPT, 2);
    join_hart(1);
    CHECK(result_of(moving, 2).error == (long)CAUSE_INTERRUPT);

    /* Of the 8 megapages, one chunk and 5 megapages are taken; the failure lost none. */
    u64 free = 0;
    while (!ASK(staying, CALL_ALLOCATE).error)
        free += chunk_size;
    CHECK(free == 3 * MEGAPAGE_SIZE - chunk_size);
}

void scenario_migration_waits(void) {
    new_agent();
    struct agent *agent = new_agent();
    grow(agent, AREA);
    add_thread(agent, 1);
    ORDER(agent, 1, DO_WATCH, AREA);
    run_on(1, agent, 1);
    see_it_watch(agent, AREA);
    CHECK(resize(pool_size / 2) == SBI_INVALID_STATE);
    ASK(agent, CALL_INTERRUPT, 1);
    join_hart(1);

    set_host_timer(now() + 100);
    CHECK(ASK(agent, DO_SPIN, now() + 200).error == NO_REPLY);
    set_host_timer(NEVER);
    CHECK(resize(pool_size / 2) == SBI_INVALID_STATE && !can_read(POOL_BASE + pool_size - 8));
    CHECK(run(agent, 0).value == STOP_PAUSED && !resize(pool_size / 2));
    CHECK(ASK(agent, DO_LOAD, AREA).value > 0);
}

/* For a design whose enclaves cannot be moved. */
void scenario_fixed_regions(void) {
    struct agent *low = new_agent(), *high = new_agent();
    CHECK(ASK(low, CALL_TRANSFER, 0, grow(low, AREA), chunk_size).error == SBI_NOT_SUPPORTED);
    CHECK(monitor_call(CALL_ALLOCATE).error == SBI_NOT_SUPPORTED);
    CHECK(give_device(low, PLIC_PRIORITIES, PAGE_SIZE) == SBI_NOT_SUPPORTED);
    CHECK(resize(pool_size / 2) == SBI_NOT_SUPPORTED && !ASK(high, DO_SPIN).error);
    CHECK(!destroy(high) && !resize(pool_size / 2));
    for (struct agent *agent; (agent = new_agent());)
        CHECK(ASK(agent, DO_TRANSLATE, RUNTIME_BASE).value < POOL_BASE + pool_size / 2);
}
