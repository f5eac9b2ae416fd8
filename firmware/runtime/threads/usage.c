/* CPU time, and the rest of what getrusage() tells. */
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"
#include "teesim/marks.h"

/* No other enclave's turn fits in a shorter stretch, which is not worth a call to the monitor. */
#define STRETCHES_A_SECOND 20000
#define LOOKS_A_SECOND 1000 /* while a timer of CPU time is set */
#define FRACTION_BITS 16

void begin_accounting(void) {
    cpu->accounted.time = port_time();
    cpu->accounted.cycle = cpu->accounted.trap_cycle = port_cycle();
    cpu->accounted.runtime_cycles = 0;
}

/* How much of the time since it was last accounted the enclave had that hart for. */
static u64 ticks_run(struct cpu *hart) {
    u64 now = port_time(), ticks = now - hart->accounted.time;
    hart->accounted.time = now;
    if (ticks < launch.timer_frequency / STRETCHES_A_SECOND) {
        hart->accounted.run_time += ticks;
        return ticks;
    }
    u64 before = hart->accounted.run_time;
    hart->accounted.run_time = monitor_call(CALL_RUN_TIME, hart->number).value;
    return min(ticks, hart->accounted.run_time - min(before, hart->accounted.run_time));
}

/* A tick is longer than most calls, so the runtime's share of them goes by cycles. */
static u64 system_part(struct accounting *accounted, u64 ticks) {
    u64 cycle = port_cycle(), cycles = max(cycle - accounted->cycle, 1);
    if (accounted == &cpu->accounted) {
        accounted->runtime_cycles += cycle - accounted->trap_cycle;
        accounted->trap_cycle = cycle;
    }
    u64 share = (min(accounted->runtime_cycles, cycles) << FRACTION_BITS) / cycles;
    u64 system = accounted->system_fraction + ticks * share;
    accounted->system_fraction = system % (1 << FRACTION_BITS);
    accounted->cycle = cycle;
    accounted->runtime_cycles = 0;
    return system >> FRACTION_BITS;
}

static void charge(struct usage *usage, u64 ticks, u64 user_ticks) {
    usage->total.ticks += ticks;
    usage->user.ticks += user_ticks;
}

static void account(struct cpu *hart) {
    struct thread *thread = hart->thread;
    if (!thread)
        return;
    u64 ticks = ticks_run(hart), user_ticks = ticks - system_part(&hart->accounted, ticks);
    charge(&thread->usage, ticks, user_ticks);
    charge(&thread->process->usage, ticks, user_ticks);
}

static bool has_timers(const struct usage *usage) {
    return usage->total.timers.root || usage->user.timers.root;
}

static bool is_timed(void) {
    return has_timers(&current->usage) || has_timers(&current->process->usage);
}

void account_own_time(void) { account(cpu); }

void fire_cpu_timers(void) {
    if (!current || !is_timed())
        return;
    account(cpu);
    fire_timers(&current->usage.total);
    fire_timers(&current->usage.user);
    fire_timers(&current->process->usage.total);
    fire_timers(&current->process->usage.user);
}

void account_time(void) {
    account_own_time();
    each_other_cpu { account(other); }
}

static u64 setup_depth;

void begin_setup(void) {
    mark_chore_begin(CHORE_SETUP);
    if (setup_depth++ || !first_process.started || !current)
        return;
    account_own_time();
    setup_began = cpu->accounted.time;
}

/* The clocks go on if another hart has been running the program, which would else seem to have
 * worked in no time. */
void end_setup(void) {
    if (!--setup_depth && setup_began != NEVER) {
        ticks_run(cpu); /* nobody is charged for it */
        system_part(&cpu->accounted, 0);
        u64 ticks = cpu->accounted.time - setup_began;
        each_other_cpu { ticks = other->thread ? 0 : ticks; }
        setup_ticks += ticks;
        setup_began = NEVER;
    }
    mark_chore_end(CHORE_SETUP);
}

u64 next_accounting(void) {
    u64 step = launch.timer_frequency / LOOKS_A_SECOND;
    return is_timed() ? (cpu->accounted.time / step + 1) * step : NEVER;
}

void usage_add(struct usage *sum, const struct usage *part) {
    charge(sum, part->total.ticks, part->user.ticks);
    sum->faults += part->faults;
    sum->waits += part->waits;
    sum->preemptions += part->preemptions;
    sum->most_resident = max(sum->most_resident, part->most_resident);
}

struct usage usage_of(const struct process *process) {
    struct usage usage = process->usage;
    const struct space *space = space_of(process);
    if (space)
        usage.most_resident =
            max(usage.most_resident, max(space->most_resident, space->pages.resident));
    return usage;
}

long write_usage(u64 address, const struct usage *usage) {
    struct {
        struct linux_time user, system;
        u64 most_resident, unused[3], faults, also_unused[7], waits, preemptions;
    } told = {time_of(usage->user.ticks, MICROSECONDS),
              time_of(usage->total.ticks - usage->user.ticks, MICROSECONDS),
              usage->most_resident >> 10,
              .faults = usage->faults,
              .waits = usage->waits,
              .preemptions = usage->preemptions};
    return copy_out_if_asked(address, &told, sizeof told);
}

SYSTEM_CALL(165, getrusage, u64 who, u64 address) {
    enum { CHILDREN = -1, SELF, THREAD };
    if ((int)who < CHILDREN || (int)who > THREAD)
        return -EINVAL;
    account_time();
    struct usage own = usage_of(current->process), thread = current->usage;
    thread.most_resident = own.most_resident;
    const struct usage *usages[] = {&current->process->children_usage, &own, &thread};
    return address ? write_usage(address, usages[(int)who - CHILDREN]) : -EFAULT;
}

SYSTEM_CALL(153, times, u64 address) {
    account_time();
    const struct usage *own = &current->process->usage,
                       *children = &current->process->children_usage;
    u64 times[] = {own->user.ticks, own->total.ticks - own->user.ticks, children->user.ticks,
                   children->total.ticks - children->user.ticks};
    for (unsigned index = 0; index < COUNT_OF(times); index++)
        times[index] = hundredths(times[index]);
    return copy_out_if_asked(address, times, sizeof times) ?: (long)hundredths(clock_now());
}
