#include "host/builtin/kernel/process.h"

#include "common/fp.h"
#include "common/messages/virtqueue.h"
#include "common/settings.h"
#include "host/builtin/design.h"
#include "host/builtin/kernel/enclaves.h"
#include "host/builtin/kernel/harts.h"
#include "host/builtin/kernel/memory.h"
#include "host/builtin/kernel/switch.h"
#include "teesim/marks.h"

#define EXIT_KILLED 139 /* as by SIGSEGV */

static_assert(offsetof(struct process, host_stack) == offsetof(struct user_context, host_stack));

static struct process processes[MAX_CLIENTS] __attribute__((section(".bss.uncleared")));
static u64 count;

void process_add(struct host_program program, u64 enclave) {
    struct process *process = &processes[count++];
    *process = (struct process){.task = {.process = process, .enclave = enclave},
                                .number = count,
                                .program = program,
                                .timer = NEVER};
    task_add(&process->task);
    if (!enclave)
        mark_phase(process_marked_as(process), PHASE_CREATE);
    else if (host_design->add_client)
        host_design->add_client(process);
}

long process_find_room(const struct process *process, u64 size, struct virtio_descriptor to[2]) {
    const struct inbox *inbox = __atomic_load_n(&process->inbox, __ATOMIC_ACQUIRE);
    if (!inbox || size > process->ring_size)
        return SBI_DENIED;
    if (process->added - __atomic_load_n(&inbox->taken, __ATOMIC_ACQUIRE) >
        process->ring_size - size)
        return SBI_INVALID_STATE;
    u64 offset = process->added % process->ring_size,
        first = min(size, process->ring_size - offset);
    to[0] = for_device((u64)inbox->ring + offset, first, true);
    to[1] = for_device((u64)inbox->ring, size - first, true);
    return SBI_OK;
}

static void announce(struct process *process, u64 size) {
    __atomic_store_n(&process->inbox->added, process->added += size, __ATOMIC_RELEASE);
    processes_collect();
    harts_call(tasks_ready());
    if (process->task.state == TASK_RUNNING)
        sbi_call(SBI_IPI, 0, (u64[5]){1UL << process->last_hart});
}

void process_deliver(struct process *process, u64 size) {
    host_lock();
    announce(process, size);
    host_unlock();
}

long process_receive(struct process *process, const void *bytes, u64 size) {
    struct virtio_descriptor to[2];
    host_lock();
    long error = process_find_room(process, size, to);
    if (!error) {
        memcpy((void *)to[0].address, bytes, to[0].size);
        memcpy((void *)to[1].address, (const u8 *)bytes + to[0].size, to[1].size);
        announce(process, size);
    }
    host_unlock();
    return error;
}

void processes_collect(void) {
    for (struct process *process = processes; process < processes + count; process++) {
        const struct inbox *inbox = __atomic_load_n(&process->inbox, __ATOMIC_ACQUIRE);
        u64 added = inbox ? __atomic_load_n(&inbox->added, __ATOMIC_ACQUIRE) : process->announced;
        if (added == process->announced)
            continue;
        process->announced = added;
        task_wake(&process->task);
    }
}

const struct process *processes_orphan(void) {
    for (const struct process *process = processes; process < processes + count; process++)
        if (process->task.enclave &&
            (process->task.state == TASK_ENDED) != enclave_has_ended(process->task.enclave))
            return process;
    return NULL;
}

void process_listen(struct process *process, enum call call, u64 address, u64 ring_size) {
    struct inbox *inbox = call == CALL_CHANNEL_LISTEN ? (struct inbox *)address : NULL;
    host_lock();
    if (inbox)
        *inbox = (struct inbox){0};
    process->inbox = inbox;
    process->ring_size = ring_size;
    process->added = process->announced = 0;
    host_unlock();
}

u64 process_exit(struct process *process, u64 code) {
    process->exit_code = code;
    host_design->channel(process, CALL_CHANNEL_STOP, 0, 0);
    monitor_call(CALL_LOG, RECORD_CLIENT_EXIT, (u64)&code, sizeof code, process_logged_as(process));
    if (!process->task.enclave)
        mark_phase(process_marked_as(process), PHASE_DONE);
    return STOP_EXITED;
}

void process_map_host(struct process *process, u64 space) {
    for (u64 at = HOST_WINDOW; at < HOST_WINDOW_END; at += 1UL << TOP_LEVEL_SHIFT)
        sv39_map_in(&process->tables, space, at, (struct mapping){at, 1UL << TOP_LEVEL_SHIFT},
                    PROT_ALL, false);
}

void process_enter_space(const struct process *process) {
    csr_write(satp, sv39_satp_of(&process->tables, process->space));
    fence_all_pages();
}

static bool load(struct process *process) {
    u64 pinned_size = settings.memory.pinned;
    u64 pinned = memory_claim(process->number, pinned_size);
    if (!pinned)
        return false;
    memcpy((void *)pinned, (const void *)process->program.runtime, process->program.runtime_size);
    map_runtime(&process->tables, pinned, pinned_size);
    process_map_host(process, 0);
    process->frame = (struct frame){
        .pc = RUNTIME_BASE, .a = {process_marked_as(process), pinned, pinned_size, MEGAPAGE_SIZE}};
    return true;
}

bool process_take_interrupt(struct process *process) {
    bool rang = process->timer != NEVER && csr_read(time) >= process->timer;
    if (rang)
        process->timer = NEVER;
    return __atomic_exchange_n(&process->task.interrupted, false, __ATOMIC_ACQ_REL) || rang;
}

static u64 reflect_or_end(struct process *process, u64 cause, u64 address) {
    if (reflect(&process->upcall, &process->frame, cause, address))
        return KEEP_RUNNING;
    host_fail("%s %lu: its runtime cannot take trap %lu at 0x%lx", NAME_OF(process), cause,
              process->frame.pc);
    return process_exit(process, EXIT_KILLED);
}

/* Runs it as far as its next trap. */
static u64 step(struct process *process, u64 hart, u64 until, void (*collect)(void)) {
    bool in_program = (long)process->frame.pc >= 0;
    if (in_program && process_take_interrupt(process))
        return reflect_or_end(process, CAUSE_INTERRUPT, 0);
    /* The runtime goes back to the program by a call, so until then the timer would do nothing. */
    bool held_back = !in_program && process->timer <= csr_read(time);
    hart_set_timer(hart, held_back ? until : min(until, process->timer));

    run_in_user_mode(&process->frame);
    u64 cause = csr_read(scause);
    if (cause == CAUSE_INTERRUPT) {
        collect();
        return KEEP_RUNNING;
    }
    if ((long)cause < 0)
        return csr_read(time) >= until ? STOP_PAUSED : KEEP_RUNNING;
    if (cause == CAUSE_USER_ECALL && process->frame.a[7] == SBI_ENCLAVE)
        return process_call(process);
    return reflect_or_end(process, cause, csr_read(stval));
}

u64 process_run(struct process *process, u64 hart, u64 until, void (*collect)(void)) {
    if (!process->task.started && !load(process)) {
        host_fail("the host has no room for %s %lu; lower memory.pinned", NAME_OF(process));
        return process_exit(process, EXIT_KILLED);
    }
    if (!process->task.started || process->last_hart != hart)
        fence_code();
    process->task.started = true;
    process->last_hart = hart;
    if (process->waiting)
        process_take_interrupt(process);
    process->waiting = false;

    csr_write(scounteren, ALL_COUNTERS);
    csr_clear(sstatus, STATUS_SPP);
    csr_set(sstatus, STATUS_FS);
    fp_load(process->fp);
    process_enter_space(process);
    if (host_design->enter_process)
        host_design->enter_process(hart);
    if (!process->task.enclave)
        mark_domain(process_marked_as(process));
    u64 stop;
    process->run_time -= csr_read(time);
    while ((stop = step(process, hart, until, collect)) == KEEP_RUNNING) {
    }
    process->run_time += csr_read(time);
    if (!process->task.enclave)
        mark_domain(MARK_HOST);
    csr_write(satp, 0);
    fp_save(process->fp);
    return stop;
}
