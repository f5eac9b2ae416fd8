/* The enclave's threads, as the monitor calls them: here each is a hart to run the program's on. */
#include "runtime/loading/modules.h"
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"

#define CPU_SIZE 512 /* as in start.S */
#define SPINS_BEFORE_PAUSE 100000
static_assert(sizeof(struct cpu) <= CPU_SIZE);

struct cpu *cpu;
struct thread *current;

static u64 cpu_count = 1, most_cpus;
static u32 locked;

void harts_init(void) {
    cpu = (struct cpu *)&program_frame;
    cpu->next = cpu;
    cpu->timer = NEVER;
    most_cpus = min(launch.harts, MAX_HARTS);
}

u64 all_harts(void) { return (1UL << most_cpus) - 1; }

void runtime_lock(struct cpu *self) {
    if (cpu_count == 1)
        return;
    /* Its owner may have lost its hart, and be waiting for this one. */
    for (u64 spins = 1; __atomic_load_n(&locked, __ATOMIC_RELAXED) ||
                        __atomic_exchange_n(&locked, 1, __ATOMIC_ACQUIRE);
         spins++)
        if (spins % SPINS_BEFORE_PAUSE == 0)
            monitor_call(CALL_PAUSE);
    cpu = self;
    current = self->thread;
}

void runtime_unlock(void) {
    if (cpu_count > 1)
        __atomic_store_n(&locked, 0, __ATOMIC_RELEASE);
}

void enter_space(u64 space) {
    if (cpu->space != space)
        port_switch_space(space);
    cpu->space = space;
}

static bool is_entered_elsewhere(u64 space) {
    each_other_cpu {
        if (other->space == space)
            return true;
    }
    return false;
}

bool is_entered(u64 space) { return cpu->space == space || is_entered_elsewhere(space); }

void fence_space(u64 space) {
    if (is_entered_elsewhere(space))
        monitor_call(CALL_FENCE);
}

void fence_code_everywhere(void) {
    fence_code();
    if (cpu_count > 1)
        monitor_call(CALL_FENCE);
}

static void add_cpu(void) {
    u8 *stack = allocate(HART_STACK_SIZE);
    struct cpu *added = (struct cpu *)(stack + HART_STACK_SIZE - CPU_SIZE);
    added->timer = NEVER;
    locked = 1;
    cpu_count++;
    /* It starts in this address space, and must keep no other from being freed. */
    u64 space = cpu->space;
    enter_space(0);
    struct sbi_result started = port_start_hart(&added->frame);
    enter_space(space);
    if (started.error) {
        most_cpus = --cpu_count;
        return release(stack, HART_STACK_SIZE);
    }
    added->number = started.value;
    added->next = cpu->next;
    cpu->next = added;
}

void call_for_hart(u64 wanted) {
    bool found = false;
    each_other_cpu {
        if (!(wanted >> other->number & 1))
            continue;
        if (other->thread && wanted != all_harts() && other->timer > other->turn_end) {
            other->timer = 0; /* it has to hear that it is wanted, to end its turn */
            monitor_call(CALL_INTERRUPT, other->number);
        } else if (!other->thread && !found) {
            if (other->idle) /* or else it is on its way */
                monitor_call(CALL_INTERRUPT, other->number);
            other->idle = false;
            found = true;
        }
    }
    if (!found && cpu_count < most_cpus && wanted >> cpu_count)
        add_cpu();
}

void interrupt_busy_harts(void) {
    each_other_cpu {
        if (other->thread)
            monitor_call(CALL_INTERRUPT, other->number);
    }
}

void interrupt_hart_of(const struct thread *thread) {
    each_other_cpu {
        if (other->thread == thread)
            monitor_call(CALL_INTERRUPT, other->number);
    }
}

static void call_unlocked(enum call call) {
    struct cpu *self = cpu;
    runtime_unlock();
    monitor_call(call);
    runtime_lock(self);
}

void wait_for_work(bool some_are_ready) {
    bool hopeless = !some_are_ready && next_timer() == NEVER && !launch.has_peer;
    each_other_cpu { hopeless &= !other->thread; }
    if (hopeless)
        program_kill(SIGKILL, "deadlock: every thread waits, the last at pc 0x%lx", cpu->frame.pc);
    if (cpu_count > 1)
        enter_space(0);
    cpu->timer = machine_time(next_timer());
    monitor_call(CALL_SET_TIMER, cpu->timer);
    cpu->idle = true;
    call_unlocked(CALL_WAIT);
    cpu->idle = false;
    attend_to_events();
}

void yield_to_host(void) { call_unlocked(CALL_PAUSE); }

/* A message interrupts only the first hart. */
void wait_for_message(void) {
    call_unlocked(cpu->number ? CALL_PAUSE : CALL_WAIT);
    attend_to_events();
}
