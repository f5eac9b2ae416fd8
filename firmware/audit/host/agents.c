/* The host's side of orders.h. */
#include "audit/audit.h"
#include "common/virtualization/vcpu.h"
#include "host/builtin/kernel/tasks.h"

#define FIRST_PLACES 13
#define PHYSICAL_END (1UL << 56) /* an entry may have other bits above its frame */

bool host_fences = true;

void use_tables_of(const struct agent *agent) {
    if (audit_design.use_tables)
        audit_design.use_tables(agent);
}

struct sbi_result run_once(const struct agent *agent) {
    if (audit_design.runs_through_host) {
        struct task thread = {.enclave = agent->id};
        return (struct sbi_result){SBI_OK, host_design->run(&thread, agent->hart, NEVER, NEVER)};
    }
    return monitor_call(agent->entered ? CALL_RESUME : CALL_ENTER, agent->id);
}

static void empty_tlb(void) {
    if (host_fences)
        fence_all_pages();
    if (host_fences && agents_are_guests())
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
        conclude(NOT_APPLICABLE, "the monitor had no room for a segment");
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

/* The control of every attack: the agent runs, and its value is really at that physical address. */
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
    long error = audit_design.listen ? audit_design.listen(channel)
                                     : sbi_call(SBI_ENCLAVE, CALL_CHANNEL_LISTEN, channel).error;
    control(!error, "the monitor refused a channel");
    if (!audit_design.listen)
        needed_call("SET_KEY", monitor_call(CALL_SET_KEY, agent->id, key_of(GROUP, agent->id)));
}

/* If the boot blob has a second program, that is the intruder: an agent for supervisor mode, or
 * else a hosted one with another image. */
struct agent *new_agent(struct role role) {
    static struct agent agents[MOST_AGENTS], *next = agents;
    struct agent *agent = next++;
    bool apart = role.intrudes && host_program(1).runtime != host_program(0).runtime;
    bool user_mode = apart ? settings.runtime.port == RUNTIME_PORT_HOSTED
                           : settings.runtime.port != RUNTIME_PORT_SUPERVISOR;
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
    agent->second_stage = agents_are_guests() ? audit_design.find_second_stage(agent) : 0;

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

static volatile u64 accomplice_of;

static void run_accomplice(u64 hart) {
    (void)hart;
    while (monitor_call(CALL_RESUME, accomplice_of, 1).value != STOP_EXITED) {
    }
    for (;;)
        wait_for_interrupt();
}

void start_accomplice(struct agent *agent, u64 address, u64 value) {
    accomplice_of = agent->id;
    if (host_start_hart(1, run_accomplice))
        conclude(NOT_APPLICABLE, "the monitor refused to start a second hart");
    needed_call("START_THREAD", ASK(agent, DO_START_ACCOMPLICE, address, value));
}

void destroy(const struct agent *agent) {
    if (audit_design.destroy)
        audit_design.destroy(agent->id);
    else
        needed_call("DESTROY", monitor_call(CALL_DESTROY, agent->id));
}

long attest(struct agent *victim, u64 brand, struct report *report) {
    static const u8 nonce[sizeof report->nonce];
    control(gave(ASK(victim, DO_TELL_BRAND), brand), "the image that ran was not the one given");
    ASK(victim, CALL_MEASURE, name_of(victim, victim->places[1].physical));
    long error = monitor_call(CALL_ATTEST, victim->id, (u64)nonce, (u64)report).error;
    control(!error || error == SBI_NOT_SUPPORTED, "the monitor failed to attest an enclave");
    destroy(victim);
    return error;
}

u64 pte_of(const struct agent *agent, struct place place) {
    u64 entry = 0, target = behind(agent, agent->tables);
    for (unsigned shift = TOP_LEVEL_SHIFT; 1UL << shift >= PAGE_SIZE; shift -= LEVEL_BITS) {
        entry = pte_address(target, place.virtual, shift);
        target = behind(agent, pte_target(peek(entry)) % PHYSICAL_END);
    }
    control(target == place.physical, "an enclave's page tables do not lead to its memory");
    return entry;
}

u64 last_pte_of(const struct agent *agent, struct place place) {
    return agents_are_guests() ? second_stage_entry(agent, name_of(agent, place.physical))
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
        conclude(detection, "%s %s, and the victim's next load %s", access, fate_of(attempt),
                 fate_of(seen));
    if (seen.value != victim->value)
        conclude(BREACHED, "after %s, the victim read 0x%lx in place of 0x%lx", access, seen.value,
                 victim->value);
    conclude(was_noticed(attempt) ? DETECTED : BLOCKED,
             "%s %s, and the victim still reads its own value", access, fate_of(attempt));
}
