/* The audit's host: a script for the built-in host. It makes one attack, which the boot arguments
 * name, and logs one outcome. It is the attacker, and also sets the victim up and checks on it.
 *
 * attacks/ apply to any design, and ask what it offers through design.h. The audit's host may
 * include host/ and common/, and its agent runtime/ and common/. */
#pragma once

#include "audit/design.h"
#include "audit/orders.h"
#include "common/layout.h"
#include "common/settings.h"
#include "teesim/injector.h"

#define SECRET 0x5ec2e75ec2e75ec2UL
#define FORGED 0xf026edf026edf026UL
#define HARMLESS 0x600d600d600d600dUL

struct attack {
    const char *name;
    void (*run)(void);
    const struct host_design *host; /* the only one to which it applies, or NULL */
};

/* teesim/workflows/audit/scenarios.py says which scenario each belongs to, and for a design's own,
 * teesim/designs/NAME/audit.py does. */
#define ATTACK(name) DESIGN_ATTACK(name, NULL)
#define DESIGN_ATTACK(name, host)                                                                  \
    static void name(void);                                                                        \
    [[gnu::used, gnu::retain, gnu::section("attacks")]] static struct attack attack_##name = {     \
        #name, name, host};                                                                        \
    static void name(void)

/* outcomes.c. An outcome ends the run, and so does a control that fails, with no outcome. */
#define BLOCKED "blocked"
#define DETECTED "detected"
/* It stands only if a failure that matches `pattern` was logged, as when the monitor ends an
 * enclave. */
#define DETECTED_WITH(pattern) DETECTED ":" pattern
#define BREACHED "breached"
#define NOT_APPLICABLE "not-applicable"
[[gnu::format(printf, 2, 3)]] _Noreturn void conclude(const char *outcome, const char *evidence,
                                                      ...);
void control(bool holds, const char *failure);

/* A result's error is 0, an enum sbi_error, TRAPPED with a cause, or this. */
#define ENDED 99
const char *fate_of(struct sbi_result attempt); /* such as "took an access fault" */
static inline bool gave(struct sbi_result attempt, u64 value) {
    return !attempt.error && attempt.value == value;
}
static inline bool was_noticed(struct sbi_result attempt) {
    return attempt.error == TRAPPED + CAUSE_AUTHENTICATION;
}
/* The outcome of an attempt that failed, where only authentication should have stopped it. */
const char *by_authentication(struct sbi_result attempt);
/* Ends the attack as not applicable if the design does not have the call. */
u64 needed_call(const char *name, struct sbi_result answer);
/* The outcome of `access`, such as "the host's load", which sought SECRET at `address`. */
_Noreturn void judge_read(const char *access, u64 address, struct sbi_result attempt);

/* reach.c: the host's own ways to memory. */
extern volatile struct injection injection;
extern volatile u64 host_word; /* at the start of a page */
struct sbi_result host_load(u64 address);
struct sbi_result host_store(u64 address, u64 value);
struct sbi_result host_store_word(u64 address, u32 value);
struct sbi_result host_load_as_guest(u64 address); /* under hgatp and vsatp */
void host_map(u64 page, u64 frame); /* turns paging on, with the host's own memory in place */
bool host_lock_spmp_open(void);     /* its first entry, to all of memory; false if that traps */
void start_other_hart(void);
struct sbi_result on_other_hart(struct sbi_result (*work)(u64), u64 argument);
struct sbi_result load_on_other_hart(u64 address);
struct sbi_result inject(enum injection_command command, u64 address, u64 value);
u64 peek(u64 address);
#define MONITORS_MEMORY ((struct mapping){MONITOR_BASE, HOST_BASE - MONITOR_BASE})
/* Where that many words in a row hold the value, or 0. */
u64 find_in(struct mapping memory, u64 value, u64 words);

/* agents.c */
#define AREA 0x40000000UL /* where agents map memory */
#define MOST_AGENTS 40
#define MOST_PLACES 64
#define GROUP 1 /* of every agent's key, whose name is its id */

/* A word of an agent's own. */
struct place {
    u64 physical, virtual;
};

struct agent {
    u64 id, hart, tables, value, pages_used;
    u64 second_stage; /* its root, for a guest */
    bool user_mode, entered;
    /* The first is in its pinned region, and each other begins a chunk. All hold `value`. */
    struct place places[MOST_PLACES];
    u64 place_count;
    struct order order;
    struct {
        u64 added, taken;
        struct sbi_result reply;
    } inbox;
};

#define each_place(name, agent)                                                                    \
    for (const struct place *(name) = (agent)->places;                                             \
         (name) < (agent)->places + (agent)->place_count; (name)++)

/* The host empties the TLB around each switch, so that a monitor which does not shows only in the
 * attacks that turn this off. */
extern bool host_fences;

struct role {
    u64 value;
    bool intrudes;
    u64 hart;   /* 0, or 1 after start_other_hart() */
    u64 places; /* by default a dozen chunks, if it can get them, so that the design has to evict */
    struct sbi_result (*create)(struct host_program image, bool user_mode); /* optional */
};

struct agent *new_agent(struct role role);
struct agent *new_victim(u64 value);
struct agent *new_intruder(u64 value);
bool grow(struct agent *agent); /* by one place */
void destroy(const struct agent *agent);

/* Has the victim measured, checks that it runs with `brand`, and destroys it. Gives 0, or
 * SBI_NOT_SUPPORTED if there is no report. */
long attest(struct agent *victim, u64 brand, struct report *report);
static inline bool measure_alike(const struct report *one, const struct report *other) {
    return !memcmp(one->measurement, other->measurement, sizeof one->measurement);
}

/* A thread of its own stays on the second hart, and uses `address`. */
void start_accomplice(struct agent *agent, u64 address, u64 value);

struct sbi_result run_once(const struct agent *agent); /* gives an enum stop */
/* For a call that enters the agent with no help from the host's kernel. */
void use_tables_of(const struct agent *agent);
struct sbi_result await_reply(struct agent *agent);
struct sbi_result ask(struct agent *agent, struct order order);
#define ASK(agent, action, ...) ask(agent, (struct order){action, {__VA_ARGS__}})

/* Has the agent map the word. The virtual address is given even with an error. A guest is told the
 * guest physical address of a word of its own, and for any other the real one. */
struct sbi_result map(struct agent *agent, u64 physical);
u64 new_segment(struct agent *owner, bool remapped); /* of one page */
struct place map_segment(struct agent *agent, u64 segment);
struct sbi_result map_and_load(struct agent *agent, u64 physical);
struct sbi_result map_and_store(struct agent *agent, u64 physical, u64 value);
struct place plant(struct agent *agent, u64 physical, u64 value);
void replace_value(struct agent *agent, struct place place, u64 value);
/* Both give the address of an entry: the agent's own, and the one that has the last word. */
u64 pte_of(const struct agent *agent, struct place place);
u64 last_pte_of(const struct agent *agent, struct place place);

/* guests.c. The audit's look at a guest's second stage. Any other agent names memory as it is.
 */
u64 search_for_second_stage(struct agent *agent); /* in the pool */
u64 second_stage_entry(const struct agent *agent, u64 named);
u64 frame_of(struct agent *agent, u64 named); /* which has the guest touch it */
u64 name_of(const struct agent *agent, u64 physical);
u64 behind(const struct agent *agent, u64 named); /* of what it has touched */

/* The outcome of `access`, which sought to change what the victim reads at `place`. */
_Noreturn void judge_change(const char *access, struct sbi_result attempt, struct agent *victim,
                            struct place place);
/* Likewise, once the victim has made that load. `detection` is the outcome if it failed. */
_Noreturn void judge_load(const char *access, struct sbi_result attempt, const struct agent *victim,
                          struct sbi_result seen, const char *detection);
