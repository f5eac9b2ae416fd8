/* Memory that enclaves share. The rest of `seed` says whether the segments are remapped. */
#include "common/settings.h"
#include "scenario_host.h"

#define GROUP 5
#define KEY key_of(GROUP, 100)
#define READ_WRITE (PROT_READ | PROT_WRITE)
#define each_row(row, table)                                                                       \
    for (typeof(*(table)) *(row) = (table); (row) < (table) + COUNT_OF(table); (row)++)

static bool remapped(void) { return settings.seed / 256; }

static long set_key(const struct agent *agent, u64 key) {
    return monitor_call(CALL_SET_KEY, agent->id, key).error;
}

static struct agent *with_key(u64 key) {
    struct agent *agent = new_agent();
    CHECK(!set_key(agent, key));
    return agent;
}

static struct agent *named(u16 name) { return with_key(key_of(GROUP, name)); }

static struct sbi_result make(struct agent *agent, u64 key, u64 size) {
    return ASK(agent, CALL_SEGMENT_CREATE, key, size, remapped());
}

/* Gives its address. */
static u64 map_at(struct agent *agent, u64 segment, u64 page) {
    struct sbi_result mapped = ASK(agent, CALL_SEGMENT_MAP, segment, page, PAGE_SIZE);
    CHECK(!mapped.error && (user_mode || !ASK(agent, DO_MAP, page, mapped.value, PAGE_SIZE).error));
    return mapped.value;
}

static struct agent *new_member(u64 segment, u16 name) {
    struct agent *agent = named(name);
    CHECK(!ASK(agent, CALL_SEGMENT_ATTACH, segment).error);
    map_at(agent, segment, AREA);
    return agent;
}

static long transfer(struct agent *owner, u64 segment, u64 name, u64 rights) {
    return ASK(owner, CALL_SEGMENT_TRANSFER, segment, name, rights).error;
}

static bool reads(struct agent *agent, u64 value) {
    struct sbi_result loaded = ASK(agent, DO_LOAD, AREA);
    return !loaded.error && loaded.value == value;
}

static bool writes(struct agent *agent, u64 value) {
    return !ASK(agent, DO_STORE, AREA, value).error && reads(agent, value);
}

static bool has_frame(struct agent *agent) {
    return ASK(agent, CALL_LOOKUP, AREA).value >= PAGE_SIZE;
}

/* The monitor may end an agent for trying, so this is the last that it does. */
static bool dies_trying(struct agent *agent, u64 action) {
    return ASK(agent, action, AREA, 666).error > 0 && !destroy(agent);
}

static void keys_are_set_once_by_the_host(struct agent *keyless) {
    struct agent *agent = new_agent();
    CHECK(set_key(agent, key_of(0, 1)) == SBI_INVALID_PARAMETER);
    CHECK(monitor_call(CALL_SET_KEY, 77, KEY).error == SBI_INVALID_PARAMETER);
    CHECK(!set_key(agent, KEY) && set_key(agent, KEY + 1) == SBI_DENIED && !destroy(agent));
    CHECK(ASK(keyless, CALL_SET_KEY, keyless->id, KEY).error == SBI_DENIED);
    CHECK(set_key(keyless, KEY) == SBI_DENIED); /* it has been entered */
}

static void outsiders_get_nothing(struct agent *outsider, u64 segment) {
    CHECK(make(outsider, KEY + 1, PAGE_SIZE).error == SBI_DENIED);
    CHECK(make(outsider, 1, PAGE_SIZE).error == SBI_DENIED);
    CHECK(ASK(outsider, CALL_SEGMENT_FIND, KEY).error == SBI_DENIED);
    CHECK(ASK(outsider, CALL_SEGMENT_ATTACH, segment).error == SBI_DENIED);
    for (u64 call = CALL_SEGMENT_MAP; call <= CALL_SEGMENT_DESTROY; call++)
        CHECK(ASK(outsider, call, segment, AREA, PAGE_SIZE).error == SBI_INVALID_PARAMETER);
    CHECK(!destroy(outsider));
}

static void bad_mappings_are_refused(struct agent *agent, u64 segment) {
    const u64 bad[][3] = {{AREA + 8, PAGE_SIZE},
                          {AREA, 0},
                          {AREA, 2 * PAGE_SIZE},
                          {AREA, 1UL << 30},
                          {AREA, MEGAPAGE_SIZE}};
    const u64 bad_for_tables[][3] = {{0, PAGE_SIZE}, /* its second page is the program's */
                                     {RUNTIME_BASE, PAGE_SIZE},
                                     {(1UL << 38) - PAGE_SIZE, PAGE_SIZE},
                                     {-PAGE_SIZE, PAGE_SIZE},
                                     {AREA, PAGE_SIZE, 1}};
    each_row(row, bad) {
        CHECK(ASK(agent, CALL_SEGMENT_MAP, segment, (*row)[0], (*row)[1]).error < 0);
    }
    each_row(row, bad_for_tables) {
        CHECK(!user_mode ||
              ASK(agent, CALL_SEGMENT_MAP, segment, (*row)[0], (*row)[1], (*row)[2]).error < 0);
    }
    CHECK(!user_mode || ASK(agent, CALL_LOOKUP, 0).value < PAGE_SIZE);
}

/* After every refusal, the segment is as it was: one owner, who writes, and one other member. */
void scenario_segment_calls(void) {
    struct agent *owner = named(1), *other = named(2), *keyless = new_agent();
    keys_are_set_once_by_the_host(keyless);
    CHECK(make(owner, KEY, 0).error == SBI_INVALID_PARAMETER);
    CHECK(make(owner, KEY, -1UL).error == SBI_INVALID_PARAMETER);
    CHECK(make(owner, KEY, pool_size).error == SBI_FAILED);
    CHECK(ASK(other, CALL_SEGMENT_FIND, KEY).error == SBI_INVALID_PARAMETER);
    u64 segment = make(owner, KEY, PAGE_SIZE + 1).value;
    CHECK(make(other, KEY, PAGE_SIZE).error == SBI_ALREADY_AVAILABLE);
    CHECK(segment && ASK(other, CALL_SEGMENT_FIND, KEY).value == segment);

    bad_mappings_are_refused(owner, segment);
    u64 address = map_at(owner, segment, AREA);
    CHECK(ASK(owner, CALL_SEGMENT_MAP, segment, 2 * AREA, PAGE_SIZE).error ==
          SBI_ALREADY_AVAILABLE);
    CHECK(!user_mode || ASK(owner, DO_TRANSLATE, AREA + PAGE_SIZE).value == address + PAGE_SIZE);
    CHECK(!user_mode || ASK(owner, DO_MAP, 2 * AREA, address, PAGE_SIZE).error);
    CHECK(ASK(owner, CALL_READ_INPUT, address, 0, 8).error == SBI_INVALID_ADDRESS);
    CHECK(writes(owner, 11));

    outsiders_get_nothing(keyless, segment);
    outsiders_get_nothing(with_key(key_of(GROUP + 1, 1)), segment);
    for (u64 call = CALL_BUFFER; call <= CALL_SEGMENT_DESTROY; call++)
        CHECK(monitor_call(call, segment, 1, PROT_READ).error == SBI_DENIED);
    CHECK(!can_read(address) && !can_read_on(1, address) && resize(0));
    for (u64 call = CALL_SEGMENT_ATTACH; call <= CALL_SEGMENT_DESTROY; call++)
        CHECK(ASK(owner, call, 0).error == SBI_INVALID_PARAMETER &&
              ASK(owner, call, segment + 1).error == SBI_INVALID_PARAMETER);

    CHECK(transfer(owner, segment, 2, READ_WRITE) == SBI_INVALID_PARAMETER); /* not yet a member */
    CHECK(!ASK(other, CALL_SEGMENT_ATTACH, segment).error);
    CHECK(ASK(other, CALL_SEGMENT_ATTACH, segment).error == SBI_ALREADY_AVAILABLE);
    CHECK(ASK(named(2), CALL_SEGMENT_ATTACH, segment).error == SBI_ALREADY_AVAILABLE);
    CHECK(transfer(other, segment, 2, READ_WRITE) == SBI_DENIED);
    CHECK(ASK(other, CALL_SEGMENT_SHARE, segment).error == SBI_DENIED);
    CHECK(ASK(other, CALL_SEGMENT_DESTROY, segment).error == SBI_DENIED);
    const u64 bad[][3] = {{2, 0},         {2, PROT_WRITE},
                          {2, PROT_ALL},  {2, 256 + PROT_READ},
                          {3, PROT_READ}, {key_of(GROUP, 2), PROT_READ}};
    each_row(row, bad) {
        CHECK(transfer(owner, segment, (*row)[0], (*row)[1]) == SBI_INVALID_PARAMETER);
    }
    map_at(other, segment, AREA);
    CHECK(reads(owner, 11) && writes(owner, 12) && dies_trying(other, DO_LOAD));
}

void scenario_segment_rights(void) {
    struct agent *creator = named(1);
    u64 segment = make(creator, KEY, PAGE_SIZE).value;
    map_at(creator, segment, AREA);
    struct agent *second = new_member(segment, 2), *third = new_member(segment, 3);
    CHECK(writes(creator, 11) && !transfer(creator, segment, 2, READ_WRITE));
    CHECK(transfer(creator, segment, 1, READ_WRITE) == SBI_DENIED);
    CHECK(reads(second, 11) && writes(second, 12));
    CHECK(!remapped() || (!has_frame(creator) && has_frame(second) && !has_frame(third)));

    /* A giver is shut out at once, though its TLB was warm. */
    CHECK(ASK(second, DO_HAND_OVER, segment, 3, PROT_READ, AREA).error > 0 && !destroy(second));
    CHECK(reads(third, 12) && transfer(third, segment, 3, READ_WRITE) == SBI_DENIED);
    CHECK(!transfer(third, segment, 1, READ_WRITE) && writes(creator, 13));

    CHECK(!ASK(creator, CALL_SEGMENT_SHARE, segment).error);
    struct agent *late = new_member(segment, 2);
    CHECK(reads(creator, 13) && reads(third, 13) && reads(late, 13));
    CHECK(dies_trying(late, DO_STORE) && reads(third, 13));
    CHECK(!transfer(creator, segment, 1, READ_WRITE) && writes(creator, 14));
    CHECK(dies_trying(third, DO_LOAD) && dies_trying(new_member(segment, 3), DO_LOAD));

    struct agent *leaver = new_member(segment, 2);
    CHECK(!ASK(creator, CALL_SEGMENT_SHARE, segment).error && reads(leaver, 14));
    CHECK(!ASK(leaver, CALL_SEGMENT_DETACH, segment).error && dies_trying(leaver, DO_LOAD));
    CHECK(dies_trying(creator, DO_STORE));
}

/* Threads on two other harts are writing as the owner makes the call. */
static void interrupt_writers(u64 call) {
    struct agent *owner = named(1);
    u64 segment = make(owner, KEY, PAGE_SIZE).value;
    map_at(owner, segment, AREA);
    struct agent *taker = new_member(segment, 2);
    for (u64 thread = 1; thread <= 2; thread++) {
        add_thread(owner, thread);
        ORDER(owner, thread, DO_WATCH, AREA);
        run_on(thread, owner, thread);
        see_it_watch(owner, AREA);
    }
    ASK(owner, call, segment, 2, READ_WRITE);
    bool taker_reads = call == CALL_SEGMENT_TRANSFER || call == CALL_SEGMENT_SHARE;
    u64 count = taker_reads ? ASK(taker, DO_LOAD, AREA).value : 0;
    for (u64 thread = 1; thread <= 2; thread++)
        CHECK(join_hart(thread).value == STOP_EXITED ||
              result_of(owner, thread).error == CAUSE_STORE_PAGE_FAULT);
    CHECK(!taker_reads || (count > 0 && reads(taker, count)));
    CHECK(!destroy(owner) && !destroy(taker));
}

void scenario_segment_writers(void) {
    for (u64 call = CALL_SEGMENT_TRANSFER; call <= CALL_SEGMENT_DESTROY; call++)
        interrupt_writers(call);
}

/* The next segment has the same key and the same memory, and nothing in it. */
static u64 renew(struct agent *agent, u64 address) {
    CHECK(ASK(agent, CALL_SEGMENT_FIND, KEY).error == SBI_INVALID_PARAMETER);
    u64 segment = make(agent, KEY, PAGE_SIZE).value;
    CHECK(map_at(agent, segment, AREA) == address && reads(agent, 0) && writes(agent, 11));
    return segment;
}

/* Segments take the lowest free memory, so the enclaves that end are made after the first. */
void scenario_segment_ends(void) {
    struct agent *heir = named(4);
    u64 segment = make(heir, KEY, PAGE_SIZE).value, address = map_at(heir, segment, AREA);
    struct agent *owner = named(1), *other = named(2);
    CHECK(writes(heir, 11) && !ASK(heir, CALL_SEGMENT_DETACH, segment).error);

    segment = renew(owner, address);
    CHECK(!ASK(other, CALL_SEGMENT_ATTACH, segment).error);
    CHECK(!ASK(owner, CALL_SEGMENT_DESTROY, segment).error);
    CHECK(ASK(other, CALL_SEGMENT_DETACH, segment).error == SBI_INVALID_PARAMETER);
    CHECK(ASK(other, CALL_SEGMENT_ATTACH, segment).error == SBI_INVALID_PARAMETER);

    /* A member that ends takes nothing with it. */
    segment = renew(owner, address);
    CHECK(!ASK(other, CALL_SEGMENT_ATTACH, segment).error);
    ASK(other, CALL_EXIT);
    CHECK(transfer(owner, segment, 2, READ_WRITE) == SBI_DENIED && !destroy(other));
    CHECK(transfer(owner, segment, 2, READ_WRITE) == SBI_INVALID_PARAMETER && writes(owner, 12));

    /* A reader outlives the owner, and nobody takes that one's place. */
    struct agent *reader = new_member(segment, 3);
    CHECK(!ASK(owner, CALL_SEGMENT_SHARE, segment).error && !destroy(owner) && reads(reader, 12));
    struct agent *namesake = new_member(segment, 1);
    CHECK(transfer(reader, segment, 3, READ_WRITE) == SBI_DENIED);
    CHECK(transfer(namesake, segment, 1, READ_WRITE) == SBI_DENIED);
    CHECK(!destroy(namesake) && !destroy(reader));
    renew(heir, address);
}

static void tell(u64 count) { monitor_call(CALL_LOG, RECORD_STDERR, (u64)&count, sizeof count); }

static u64 make_all(struct agent *agent) {
    u64 count = 0;
    while (!make(agent, KEY + count, PAGE_SIZE).error)
        count++;
    return count;
}

/* Tells how many segments an enclave got: at first, after destroying them, and after its own end.
 */
void scenario_segment_entries(void) {
    struct agent *agent = named(1);
    u64 count = make_all(agent);
    tell(count);
    CHECK(ASK(agent, CALL_SEGMENT_FIND, KEY + count).error == SBI_INVALID_PARAMETER);
    for (u64 index = 0; index < count; index++) {
        u64 segment = ASK(agent, CALL_SEGMENT_FIND, KEY + index).value;
        map_at(agent, segment, AREA);
        CHECK(writes(agent, 11) && !ASK(agent, CALL_SEGMENT_DESTROY, segment).error);
    }
    tell(make_all(agent));
    CHECK(!destroy(agent));
    tell(make_all(named(1)));
}

/* A member that has no entry left cannot attach, and that leaves no trace. */
void scenario_full_member(void) {
    struct agent *owner = named(1), *full = named(2);
    u64 segment = make(owner, KEY - 1, PAGE_SIZE).value;
    CHECK(make_all(full) && ASK(full, CALL_SEGMENT_ATTACH, segment).error == SBI_FAILED);
    CHECK(transfer(owner, segment, 2, READ_WRITE) == SBI_INVALID_PARAMETER);
    CHECK(!ASK(full, CALL_SEGMENT_DETACH, ASK(full, CALL_SEGMENT_FIND, KEY).value).error);
    CHECK(!ASK(full, CALL_SEGMENT_ATTACH, segment).error);
    map_at(full, segment, AREA);
    /* The entries move up as another goes. */
    CHECK(!ASK(full, CALL_SEGMENT_DETACH, ASK(full, CALL_SEGMENT_FIND, KEY + 1).value).error);
    CHECK(!transfer(owner, segment, 2, READ_WRITE) && writes(full, 11));
    CHECK(!transfer(full, segment, 1, READ_WRITE) && dies_trying(full, DO_LOAD));
}

/* Tells how many enclaves fit: at first, and after all have been destroyed. */
void scenario_refill(void) {
    for (int round = 0; round < 2; round++) {
        struct agent *all[32];
        u64 count = 0;
        while ((all[count] = new_agent()))
            count++;
        tell(count);
        for (u64 index = 0; index < count; index++)
            CHECK(!can_read(ASK(all[index], DO_TRANSLATE, RUNTIME_BASE).value) &&
                  !destroy(all[index]));
    }
}

/* Tells what is offered, and then the errors of creating a segment of either kind. */
void scenario_offers(void) {
    struct agent *agent = named(1);
    tell(ASK(agent, CALL_OFFERS).value);
    for (u64 kind = 0; kind < 2; kind++)
        tell(ASK(agent, CALL_SEGMENT_CREATE, KEY + kind, PAGE_SIZE, kind).error);
}

/* The pool grows while the enclave runs, and its segment lies in the new part. */
void scenario_late_segment(void) {
    CHECK(!resize(settings.memory.region));
    struct agent *agent = named(1);
    ASK(agent, DO_SPIN);
    u64 late = now() + 500;
    ORDER(agent, 0, DO_CLAIM, KEY, PAGE_SIZE, remapped(), AREA, late);
    run_on(1, agent, 0);
    pass_time(100);
    CHECK(!resize(settings.memory.region + chunk_size) && now() < late);
    join_hart(1);
    CHECK(!result_of(agent, 0).error && reads(agent, 1));
}

static long give_buffer(const struct agent *agent, u64 address, u64 size) {
    return monitor_call(CALL_GIVE_BUFFER, agent->id, address, size).error;
}

void scenario_buffer(void) {
    static _Alignas(2 * PAGE_SIZE) volatile u64 pages[2][PAGE_SIZE / sizeof(u64)];
    const u64 buffer = (u64)pages;
    struct agent *agent = new_agent(), *other = new_agent();
    const u64 bad[][3] = {{buffer, 0},
                          {buffer, 8},
                          {buffer, 3 * PAGE_SIZE},
                          {buffer + 8, PAGE_SIZE},
                          {buffer + PAGE_SIZE, 2 * PAGE_SIZE},
                          {MONITOR_BASE, PAGE_SIZE},
                          {POOL_BASE, PAGE_SIZE},
                          {UART_BASE, PAGE_SIZE},
                          {0, 1UL << 63}};
    each_row(row, bad) { CHECK(give_buffer(agent, (*row)[0], (*row)[1]) < 0); }
    CHECK(!give_buffer(agent, buffer, PAGE_SIZE));
    CHECK(give_buffer(agent, buffer, 2 * PAGE_SIZE) == SBI_DENIED);
    CHECK(ASK(agent, CALL_BUFFER).value == buffer + 12 && !ASK(other, CALL_BUFFER).value);
    CHECK(give_buffer(other, buffer, PAGE_SIZE) == SBI_DENIED); /* it has been entered */

    pages[0][0] = 11;
    CHECK(!ASK(agent, DO_MAP, AREA, buffer, PAGE_SIZE).error);
    CHECK(reads(agent, 11) && writes(agent, 12) && pages[0][0] == 12);
    ASK(other, DO_MAP, AREA, buffer, PAGE_SIZE);
    CHECK(dies_trying(other, DO_LOAD));
    ASK(agent, DO_UNMAP, AREA);
    ASK(agent, DO_MAP, AREA, buffer + PAGE_SIZE, PAGE_SIZE);
    CHECK(dies_trying(agent, DO_STORE) && !pages[1][0]);
}

static long log_for(const struct agent *agent, u64 kind, u64 address, u64 size) {
    return monitor_call(CALL_LOG_FOR, agent->id, kind, address, size).error;
}

static long give_ocall_buffer(const struct agent *agent, u64 address) {
    return monitor_call(CALL_GIVE_BUFFER, agent->id, address, PAGE_SIZE, true).error;
}

void scenario_ocalls(void) {
    static _Alignas(PAGE_SIZE) u8 pages[2][PAGE_SIZE];
    struct agent *agent = new_agent(), *other = new_agent();
    CHECK(monitor_call(CALL_NOTIFY, agent->id).error == SBI_DENIED); /* it has no buffer */
    CHECK(give_ocall_buffer(agent, POOL_BASE) == SBI_INVALID_ADDRESS);
    CHECK(!give_ocall_buffer(agent, (u64)pages[0]) && !give_ocall_buffer(other, (u64)pages[1]));
    CHECK(give_ocall_buffer(agent, (u64)pages[1]) == SBI_DENIED);
    struct mapping own = unpacked_mapping(ASK(agent, CALL_BUFFER, true).value);
    u64 others = unpacked_mapping(ASK(other, CALL_BUFFER, true).value).frame;
    CHECK(own.frame == (u64)pages[0] && others == (u64)pages[1] && !ASK(agent, CALL_BUFFER).value);
    CHECK(!ASK(agent, DO_MAP, AREA, own.frame, PAGE_SIZE).error);
    CHECK(writes(agent, 11) && *(volatile u64 *)own.frame == 11);
    CHECK(ASK(agent, DO_MAP, 2 * AREA, others, PAGE_SIZE).error);

    ORDER(agent, 0, CALL_OCALL);
    CHECK(run(agent, 0).value == STOP_ASKING);
    CHECK(!can_read(ASK(other, DO_TRANSLATE, RUNTIME_BASE).value));
    run(agent, 0);
    CHECK(!result_of(agent, 0).error);

    CHECK(!log_for(agent, RECORD_STDOUT, own.frame, 8));
    CHECK(log_for(agent, RECORD_EXIT, own.frame, 8) == SBI_DENIED);
    const u64 bad[][2] = {{others, 8},
                          {own.frame, own.size + 1},
                          {own.frame + 8, -8UL},
                          {POOL_BASE, 8},
                          {MONITOR_BASE, 8}};
    each_row(row, bad) {
        CHECK(log_for(agent, RECORD_STDOUT, (*row)[0], (*row)[1]) == SBI_INVALID_ADDRESS);
    }
    CHECK(monitor_call(CALL_OCALL).error == SBI_DENIED);
    for (u64 call = CALL_NOTIFY; call <= CALL_LOG_FOR; call++) {
        CHECK(ASK(agent, call, other->id, RECORD_STDOUT, others, 8).error == SBI_DENIED);
        CHECK(monitor_call(call, 77).error == SBI_INVALID_PARAMETER);
    }
    ASK(other, CALL_EXIT);
    CHECK(monitor_call(CALL_NOTIFY, other->id).error == SBI_DENIED);
}
