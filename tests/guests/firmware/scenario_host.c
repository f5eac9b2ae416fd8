#include "scenario_host.h"
#include "common/settings.h"

#include "common/boot_info.h"

bool user_mode;
u64 chunk_size, pool_size;

static struct agent agents[2048];
static u64 agents_used, runtime, runtime_size;

static struct job {
    struct agent *agent; /* or NULL, to call `task` */
    u64 (*task)(u64);
    u64 operand;
    struct sbi_result result;
    bool given;
} jobs[AGENT_THREADS];

bool create(struct agent *agent) {
    agent->id = monitor_call(CALL_CREATE, runtime, runtime_size, (u64)agent->orders,
                             sizeof agent->orders, user_mode)
                    .value;
    if (!agent->id)
        return false;
    CHECK(
        !monitor_call(CALL_CHANNEL_LISTEN, agent->id, (u64)&agent->inbox, sizeof agent->inbox.ring)
             .error);
    return true;
}

struct agent *new_agent(void) {
    return create(&agents[agents_used]) ? &agents[agents_used++] : NULL;
}

long destroy(struct agent *agent) { return monitor_call(CALL_DESTROY, agent->id).error; }

void give_order(struct agent *agent, u64 thread, struct order order) {
    agent->orders[thread] = order;
    agent->results[thread] = (struct sbi_result){NO_REPLY, 0};
}

struct sbi_result run(struct agent *agent, u64 thread) {
    u64 function = agent->entered ? CALL_RESUME : CALL_ENTER;
    agent->entered = true;
    return monitor_call(function, agent->id, thread);
}

struct sbi_result result_of(struct agent *agent, u64 thread) {
    while (agent->inbox.taken != __atomic_load_n(&agent->inbox.added, __ATOMIC_ACQUIRE)) {
        struct reply reply = agent->inbox.ring[agent->inbox.taken / sizeof reply % AGENT_THREADS];
        agent->results[reply.thread] = reply.result;
        __atomic_store_n(&agent->inbox.taken, agent->inbox.taken + sizeof reply, __ATOMIC_RELEASE);
    }
    return agent->results[thread];
}

struct sbi_result carry_out(struct agent *agent, u64 thread, struct order order) {
    give_order(agent, thread, order);
    run(agent, thread);
    return result_of(agent, thread);
}

u64 grow(struct agent *agent, u64 page) {
    u64 chunk = ASK(agent, CALL_ALLOCATE).value;
    CHECK(!ASK(agent, DO_MAP, page, chunk, chunk_size < MEGAPAGE_SIZE ? PAGE_SIZE : MEGAPAGE_SIZE)
               .error);
    return chunk;
}

void add_thread(struct agent *agent, u64 thread) {
    CHECK(ASK(agent, DO_START, thread).value == thread);
    CHECK(ready() == (agent->id << 16 | thread));
}

static void do_jobs(u64 hart) {
    struct job *job = &jobs[hart];
    csr_write(sie, INTERRUPT_SUPERVISOR_SOFTWARE);
    for (;;) {
        take_host_interrupt();
        if (!__atomic_load_n(&job->given, __ATOMIC_ACQUIRE)) {
            wait_for_interrupt();
            continue;
        }
        job->result = job->agent ? run(job->agent, job->operand)
                                 : (struct sbi_result){0, job->task(job->operand)};
        __atomic_store_n(&job->given, false, __ATOMIC_RELEASE);
    }
}

void run_on(u64 hart, struct agent *agent, u64 thread) {
    jobs[hart].agent = agent;
    jobs[hart].operand = thread;
    __atomic_store_n(&jobs[hart].given, true, __ATOMIC_RELEASE);
    while (sbi_call(SBI_IPI, 0, (u64[5]){1, hart}).error) { /* until it is up */
    }
}

void call_on(u64 hart, u64 (*task)(u64), u64 operand) {
    jobs[hart].task = task;
    run_on(hart, NULL, operand);
}

struct sbi_result join_hart(u64 hart) {
    while (__atomic_load_n(&jobs[hart].given, __ATOMIC_ACQUIRE)) {
    }
    return jobs[hart].result;
}

static u64 try_reading(u64 address) { return can_read(address); }

bool can_read_on(u64 hart, u64 address) {
    call_on(hart, try_reading, address);
    return join_hart(hart).value;
}

void see_it_watch(struct agent *agent, u64 address) {
    for (u64 first = ASK(agent, DO_LOAD, address).value;
         ASK(agent, DO_LOAD, address).value == first;) {
    }
}

u64 cause_of_storing(u64 address, u64 value) {
    csr_write(scause, 0);
    __asm__ volatile("lla t0, 1f; csrrw t1, stvec, t0; sd %1, (%0)\n"
                     ".balign 4\n1: csrw stvec, t1" ::"r"(address),
                     "r"(value)
                     : "t0", "t1", "memory");
    return csr_read(scause);
}

void pass_time(u64 ticks) {
    for (u64 until = now() + ticks; now() < until;) {
    }
}

bool take_host_interrupt(void) {
    u64 pending = csr_read(sip);
    csr_clear(sip, INTERRUPT_SUPERVISOR_SOFTWARE);
    return pending & INTERRUPT_SUPERVISOR_SOFTWARE;
}

void host_main(u64 hart, u64 device_tree) {
    host_init(device_tree);
    u64 blob = blob_of(device_tree);
    const u8 *row = tree_find(blob, "programs", "table").bytes;
    runtime = blob + big_endian(row, 8);
    runtime_size = big_endian(row + 8, 8);
    user_mode = settings.runtime.port == RUNTIME_PORT_USER;
    chunk_size = settings.memory.chunk;
    pool_size = settings.memory.pool;
    while (++hart < settings.harts)
        host_start_hart(hart, do_jobs);

    u64 chosen = settings.seed % 256;
#define RUN(name)                                                                                  \
    if (chosen-- == 0) {                                                                           \
        scenario_##name();                                                                         \
        SAY(RECORD_STDOUT, #name);                                                                 \
    }
    SCENARIOS(RUN)
    host_finish();
}

void host_trap(void) {
    SAY(RECORD_FAILURE, "the host trapped");
    host_finish();
}
