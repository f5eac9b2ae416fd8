/* The script of every run. It creates all enclaves and their clients. Then each hart takes tasks
 * round-robin, and destroys each enclave as it exits. */
#include "common/riscv.h"
#include "common/settings.h"
#include "host/builtin/kernel/enclaves.h"
#include "host/builtin/kernel/ending.h"
#include "host/builtin/kernel/groups.h"
#include "host/builtin/kernel/harts.h"
#include "host/builtin/kernel/process.h"
#include "host/builtin/kernel/reclaim.h"
#include "host/host.h"

static u64 tick, slice;

/* Readies each task that has been interrupted or is due. The monitor tells every hart of the
 * former. */
static void collect(void) {
    csr_clear(sip, INTERRUPT_SUPERVISOR_SOFTWARE);
    threads_collect();
    processes_collect();
    tasks_wake_due(csr_read(time));
}

static void collect_for_others(void) {
    host_lock();
    collect();
    harts_call(tasks_ready());
    host_unlock();
}

/* Unlocks, and leaves what is ready or falls due to other harts if it can. Gives when this hart has
 * to be back: not within a tick, which bounds the switches, except for a reclaim. */
static u64 go_to_work(u64 hart, u64 now) {
    harts_call(tasks_ready());
    u64 alarm = hart_set_alarm(hart, tasks_next_due(), now + tick, reclaim_due());
    host_unlock();
    return alarm;
}

/* Likewise, for work during which this hart hears no alarm. */
static void go_to_chore(u64 hart) {
    harts_call(tasks_ready() + (tasks_next_due() != NEVER));
    hart_set_alarm(hart, NEVER, NEVER, NEVER);
    host_unlock();
}

static void run(struct task *task, u64 hart, u64 now) {
    u64 alarm = go_to_work(hart, now), stop;
    if (task->process)
        stop = process_run(task->process, hart, min(alarm, now + slice), collect_for_others);
    else
        stop = thread_run(task, hart, alarm, now + slice);
    host_lock();
    task_stopped(task, stop);
    if (stop != STOP_EXITED)
        return;
    note_ending();
    if (!task->process && thread_ended(task)) {
        if (!enclaves_first_live())
            reclaim_finish();
        go_to_chore(hart);
        enclave_finish(task->enclave);
        host_lock();
    }
}

/* The last hart to come off its task asks for the memory. */
static void reclaim(u64 hart) {
    if (!others_are_idle(hart)) {
        hart_idle(hart, NEVER);
    } else if (reclaim_try()) {
        go_to_chore(hart);
        reclaim_use();
        host_lock();
    }
}

/* With the lock. */
static _Noreturn void work(u64 hart) {
    for (;;) {
        collect();
        u64 now = csr_read(time);
        u64 reclaim_at = reclaim_due();
        struct task *task = now < reclaim_at ? tasks_take(now) : NULL;
        if (task) {
            run(task, hart, now);
        } else if (now >= reclaim_at) {
            reclaim(hart);
        } else {
            u64 due = tasks_next_due();
            if (others_are_idle(hart))
                end_if_over(now, due);
            hart_idle(hart, min(due, reclaim_at));
        }
    }
}

static void work_when_called(u64 hart) {
    host_lock();
    hart_idle(hart, NEVER);
    work(hart);
}

static bool create_all(void) {
    for (u64 turn = 0; turn < settings.enclaves; turn++) {
        if (settings.place == PLACE_HOST) {
            process_add(host_program(turn), 0);
            continue;
        }
        struct sbi_result created = host_create(turn);
        if (created.error || !group_add(created.value, turn))
            return false;
        enclave_add(created.value);
        struct host_program client = host_client(turn);
        if (client.runtime_size)
            process_add(client, created.value);
    }
    return true;
}

void host_main(u64 hart, u64 device_tree) {
    host_init(device_tree);
    tick = host_ticks(settings.scheduler.tick);
    slice = tick * settings.scheduler.slice;
    tasks_init(tick);
    enclaves_init();
    groups_init();
    reclaim_init(tick);
    /* As under Linux, all harts are up before any enclave is made, and so have to be told of it. */
    harts_start(settings.harts, work_when_called);
    host_lock();
    /* After a refusal, which the monitor has explained in the log, there is nothing to measure. */
    if (!create_all())
        host_finish();
    reclaim_start();
    work(hart);
}

void host_trap(void) {
    host_fail("the host took trap %lu on 0x%lx at pc 0x%lx", csr_read(scause), csr_read(stval),
              csr_read(sepc));
    host_finish();
}
