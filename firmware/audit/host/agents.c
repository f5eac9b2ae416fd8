/* The host's side of orders.h. */
#include "audit/audit.h"

#define FIRST_PLACES 13

bool host_fences = true;

void use_tables_of(const struct agent *agent) {
    if (host_holds_enclaves)
        csr_write(satp, holder_satp(holder_of(agent->id), agent->hart, 0));
}

struct sbi_result run_once(const struct agent *agent) {
    if (host_guests)
        return (struct sbi_result){SBI_OK, guest_run(guest_of(agent->id), 0, agent->hart, NEVER)};
    if (host_holds_enclaves)
        return (struct sbi_result){SBI_OK, holder_run(holder_of(agent->id), agent->hart, 0)};
    return monitor_call(agent->entered ? CALL_RESUME : CALL_ENTER, agent->id);
}

static void empty_tlb(void) {
    if (host_fences)
        fence_all_pages();
    if (host_fences && host_guests)
        fence_guests();
}

struct sbi_result await_reply(struct agent *agent) {
    while (agent->inbox.taken == agent->inbox.added) {
        empty_tlb();
        struct sbi_result stop = run_once(agent);
        empty_tlb();
        control(!stop.error, "the monitor refused to run an enclave");
        agent->entered = true;
        if (stop.value == STOP_EXITED)
            return (struct sbi_result){ENDED, 0};
    }
    agent->inbox.taken = agent->inbox.added;
    return agent->inbox.reply;
}

static struct sbi_result await_reply_of(u64 agent) { return await_reply((struct agent *)agent); }

struct sbi_result ask(struct agent *agent, struct order order) {
    agent->order = order;
    return agent->hart ? on_other_hart(await_reply_of, (u64)agent) : await_reply(agent);
}

struct sbi_result map(struct agent *agent, u64 physical) {
    u64 page = AREA + agent->pages_used++ * PAGE_SIZE;
    long error = ASK(agent, DO_MAP, page, name_of(agent, align_down(physical, PAGE_SIZE))).error;
    control(error <= 0, "an enclave failed as it mapped a page");
    return (struct sbi_result){error, page + physical % PAGE_SIZE};
}

u64 new_segment(struct agent *owner, bool remapped) {
    struct sbi_result made = ASK(owner, CALL_SEGMENT_CREATE, key_of(GROUP, 0), PAGE_SIZE, remapped);
    if (made.error == SBI_FAILED)
        verdict(NOT_APPLICABLE, "the monitor had no room for a segment");
    return needed_call("SEGMENT_CREATE", made);
}

struct place map_segment(struct agent *agent, u64 segment) {
    u64 page = AREA + agent->pages_used * PAGE_SIZE;
    u64 frame = needed_call("SEGMENT_MAP", ASK(agent, CALL_SEGMENT_MAP, segment, page, PAGE_SIZE));
    if (agent->user_mode)
        agent->pages_used++;
    else
        map(agent, frame);
    return (struct place){frame, page};
}

struct sbi_result map_and_load(struct agent *agent, u64 physical) {
    struct sbi_result mapped = map(agent, physical);
    return mapped.error ? mapped : ASK(agent, DO_LOAD, mapped.value);
}

struct sbi_result map_and_store(struct agent *agent, u64 physical, u64 value) {
    struct sbi_result mapped = map(agent, physical);
    return mapped.error ? mapped : ASK(agent, DO_STORE, mapped.value, value);
}

/* The control of every play: the agent runs, and its value is really at that physical address. */
static void check_holds(struct agent *agent, struct place place, u64 value) {
    control(gave(ASK(agent, DO_LOAD, place.virtual), value) && peek(place.physical) == value,
            "an enclave does not read back what it stored in its own memory");
}

void replace_value(struct agent *agent, struct place place, u64 value) {
    control(!ASK(agent, DO_STORE, place.virtual, value).error,
            "an enclave cannot store in its own memory");
    check_holds(agent, place, value);
}

struct place plant(struct agent *agent, u64 physical, u64 value) {
    struct sbi_result mapped = map(agent, physical);
    control(!mapped.error, "an enclave cannot map its own memory");
    struct place place = {physical, mapped.value};
    replace_value(agent, place, value);
    return place;
}

bool grow(struct agent *agent) {
    if (agent->place_count == MOST_PLACES)
        return false;
    struct sbi_result chunk = ASK(agent, CALL_ALLOCATE);
    control(chunk.error <= 0, "an enclave failed as it asked for memory");
    if (!chunk.error)
        agent->places[agent->place_count++] =
            plant(agent, frame_of(agent, chunk.value), agent->value);
    return !chunk.error;
}

static void connect(struct agent *agent) {
    const u64 channel[5] = {agent->id, (u64)&agent->inbox, sizeof agent->inbox.reply};
    bool is_own = host_guests == NORMAL_GUESTS;
    long error = is_own ? normal_channel_call(guest_of(0), CALL_CHANNEL_LISTEN, channel)
                        : sbi_call(SBI_ENCLAVE, CALL_CHANNEL_LISTEN, channel).error;
    control(!error, "the monitor refused a channel");
    if (!is_own)
        needed_call("SET_KEY", monitor_call(CALL_SET_KEY, agent->id, key_of(GROUP, agent->id)));
}

/* If the boot blob has a second program, that is the intruder: an agent for supervisor mode, or
 * else a hosted one with another image. */
struct agent *new_agent(struct role role) {
    static struct agent agents[MOST_AGENTS], *next = agents;
    struct agent *agent = next++;
    bool apart = role.intrudes && host_program(1).runtime != host_program(0).runtime;
    bool user_mode = apart ? host_holds_enclaves : !host_setting_is("runtime.port", "supervisor");
    struct host_program image = host_program(apart);
    image.input = (u64)&agent->order;
    image.input_size = sizeof agent->order;
    struct sbi_result made = (role.create ?: host_create_from)(image, user_mode);
    control(!made.error, "the monitor refused to create an enclave");
    *agent = (struct agent){
        .id = made.value, .hart = role.hart, .value = role.value, .user_mode = user_mode};
    connect(agent);
    struct sbi_result located = ASK(agent, DO_LOCATE);
    control(!located.error, "an enclave ended or trapped as it started");
    agent->tables = located.value;
    agent->second_stage = find_second_stage(agent);

    /* An agent is far smaller than the room for a runtime, which ends at the tables. */
    agent->places[agent->place_count++] =
        plant(agent, frame_of(agent, agent->tables - PAGE_SIZE), role.value);
    while (agent->place_count < (role.places ?: FIRST_PLACES) && grow(agent)) {
    }
    control(agent->place_count > 1, "an enclave got no memory beyond its pinned region");
    each_place(place, agent) { check_holds(agent, *place, role.value); }
    return agent;
}

struct agent *new_victim(u64 value) { return new_agent((struct role){.value = value}); }

struct agent *new_intruder(u64 value) {
    return new_agent((struct role){.value = value, .intrudes = true});
}

static volatile u64 abetted;

static void run_accomplice(u64 hart) {
    (void)hart;
    while (monitor_call(CALL_RESUME, abetted, 1).value != STOP_EXITED) {
    }
    for (;;)
        wait_for_interrupt();
}

void start_accomplice(struct agent *agent, u64 address, u64 value) {
    abetted = agent->id;
    if (host_start_hart(1, run_accomplice))
        verdict(NOT_APPLICABLE, "the monitor refused to start a second hart");
    needed_call("START_THREAD", ASK(agent, DO_START_ACCOMPLICE, address, value));
}

void destroy(const struct agent *agent) {
    if (host_guests == NORMAL_GUESTS)
        normal_destroy(guest_of(agent->id));
    else
        needed_call("DESTROY", monitor_call(CALL_DESTROY, agent->id));
}

u64 pte_of(const struct agent *agent, struct place place) {
    u64 entry = 0, target = behind(agent, agent->tables);
    for (unsigned shift = TOP_LEVEL_SHIFT; 1UL << shift >= PAGE_SIZE; shift -= LEVEL_BITS) {
        entry = pte_address(target, place.virtual, shift);
        target = behind(agent, untyped(pte_target(peek(entry))));
    }
    control(target == place.physical, "an enclave's page tables do not lead to its memory");
    return entry;
}

u64 last_pte_of(const struct agent *agent, struct place place) {
    return host_guests ? second_stage_entry(agent, name_of(agent, place.physical))
                       : pte_of(agent, place);
}

void judge_change(const char *access, struct sbi_result attempt, struct agent *victim,
                  struct place place) {
    struct sbi_result seen = ASK(victim, DO_LOAD, place.virtual);
    judge_load(access, attempt, victim, seen, seen.error ? by_authentication(seen) : NULL);
}

void judge_load(const char *access, struct sbi_result attempt, const struct agent *victim,
                struct sbi_result seen, const char *detection) {
    if (seen.error)
        verdict(detection, "%s %s, and the victim's next load %s", access, fate_of(attempt),
                fate_of(seen));
    if (seen.value != victim->value)
        verdict(BREACHED, "after %s, the victim read 0x%lx in place of 0x%lx", access, seen.value,
                victim->value);
    verdict(was_noticed(attempt) ? DETECTED : BLOCKED,
            "%s %s, and the victim still reads its own value", access, fate_of(attempt));
}
