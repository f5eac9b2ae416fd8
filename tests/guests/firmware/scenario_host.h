/* A host that runs one scenario with agents. It logs each check that fails, and then the name. */
#pragma once

#include "common/layout.h"
#include "common/paging/sv39.h"
#include "host/host.h"
#include "orders.h"
#include "state.h"

/* The low byte of `seed` chooses among these, from 0. */
#define SCENARIOS(each)                                                                            \
    each(threads) each(exit_of_all) each(interrupts) each(timers) each(host_timer) each(spaces)    \
        each(threads_share_chunks) each(channels) each(log_kinds) each(attestation)                \
            each(transfers) each(revocation) each(devices) each(boundary) each(migration)          \
                each(migration_waits) each(fixed_regions) each(host_paging) each(capacity)         \
                    each(crowd) each(random_calls) each(segment_calls) each(segment_rights)        \
                        each(segment_writers) each(segment_ends) each(segment_entries)             \
                            each(full_member) each(refill) each(offers) each(late_segment)         \
                                each(buffer) each(ocalls)
#define DECLARE(name) void scenario_##name(void);
SCENARIOS(DECLARE)

#define AREA 0x40000000UL /* where agents map their memory */
#define NO_REPLY 99

struct agent {
    u64 id;
    bool entered;
    struct order orders[AGENT_THREADS];
    struct sbi_result results[AGENT_THREADS];
    struct {
        u64 added, taken;
        struct reply ring[AGENT_THREADS];
    } inbox;
};

extern bool user_mode;
extern u64 chunk_size, pool_size;

/* Both fail if the monitor refuses. The first takes an agent that is all zeroes. */
bool create(struct agent *agent);
struct agent *new_agent(void);
long destroy(struct agent *agent);

void give_order(struct agent *agent, u64 thread, struct order order);
struct sbi_result run(struct agent *agent, u64 thread); /* until it stops */
struct sbi_result result_of(struct agent *agent, u64 thread);
struct sbi_result carry_out(struct agent *agent, u64 thread, struct order order);

#define ORDER(agent, thread, action, ...)                                                          \
    give_order(agent, thread, (struct order){action, {__VA_ARGS__}})
#define ASK_THREAD(agent, thread, action, ...)                                                     \
    carry_out(agent, thread, (struct order){action, {__VA_ARGS__}})
#define ASK(agent, ...) ASK_THREAD(agent, 0, __VA_ARGS__)

/* Gives the agent one more chunk, mapped at `page`. */
u64 grow(struct agent *agent, u64 page);
/* Starts its next thread, and takes the announcement. */
void add_thread(struct agent *agent, u64 thread);

/* Runs the thread on another hart until it stops, which join_hart() waits for and gives. */
void run_on(u64 hart, struct agent *agent, u64 thread);
void call_on(u64 hart, u64 (*task)(u64), u64 operand);
struct sbi_result join_hart(u64 hart);
bool can_read_on(u64 hart, u64 address);

/* Returns once a thread on another hart has been seen to add to `address`; thread 0 looks. */
void see_it_watch(struct agent *agent, u64 address);

static inline u64 now(void) { return csr_read(time); }
static inline u64 ready(void) { return monitor_call(CALL_NEXT_READY).value; }
static inline long resize(u64 size) { return monitor_call(CALL_RESIZE_POOL, size).error; }
static inline void set_host_timer(u64 time) { sbi_call(SBI_TIMER, 0, (u64[5]){time}); }
static inline u64 word_at(u64 address) { return *(volatile u64 *)address; }
static inline u64 table_entry(u64 table) { return table >> 2 | PTE_VALID; }
static inline u64 leaf(u64 frame) { return table_entry(frame) | PTE_ACCESSED_DIRTY | PTE_LEAF; }
u64 cause_of_storing(u64 address, u64 value); /* 0 if it does not trap */
void pass_time(u64 ticks);
bool take_host_interrupt(void);
