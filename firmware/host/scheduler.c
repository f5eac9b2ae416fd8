/* Creates every enclave. Then each hart takes them round-robin from one queue, destroying each as
 * it exits. */
#include "common/layout.h"
#include "common/riscv.h"
#include "host/host.h"

static struct task {
    u16 enclave;
    bool started;
} queue[MAX_ENCLAVES];
static u64 head, tail;
static u32 queue_locked, harts_working;

static void lock_queue(void) {
    while (__atomic_exchange_n(&queue_locked, 1, __ATOMIC_ACQUIRE)) {
    }
}

static void unlock_queue(void) { __atomic_store_n(&queue_locked, 0, __ATOMIC_RELEASE); }

static void enqueue(struct task task) {
    lock_queue();
    queue[tail++ % MAX_ENCLAVES] = task;
    unlock_queue();
}

static bool dequeue(struct task *task) {
    lock_queue();
    bool found = head != tail;
    if (found)
        *task = queue[head++ % MAX_ENCLAVES];
    unlock_queue();
    return found;
}

static bool create_all(u64 count) {
    for (u64 turn = 0; turn < count; turn++) {
        struct sbi_result created = host_create(turn);
        if (created.error)
            return false;
        enqueue((struct task){created.value, false});
    }
    return true;
}

/* A hart that finds the queue empty is not needed again, since each that pauses an enclave is then
 * free to resume it. */
static _Noreturn void work(void) {
    for (struct task task; dequeue(&task);) {
        struct sbi_result stop =
            monitor_call(task.started ? CALL_RESUME : CALL_ENTER, task.enclave);
        if (!stop.error && stop.value == STOP_PAUSED)
            enqueue((struct task){task.enclave, true});
        else
            monitor_call(CALL_DESTROY, task.enclave);
    }
    if (__atomic_sub_fetch(&harts_working, 1, __ATOMIC_ACQ_REL) == 0)
        host_finish();
    csr_write(sie, 0);
    for (;;)
        wait_for_interrupt();
}

static void work_when_called(u64 hart) {
    (void)hart;
    csr_write(sie, INTERRUPT_SUPERVISOR_SOFTWARE);
    __atomic_add_fetch(&harts_working, 1, __ATOMIC_RELEASE);
    for (u64 pending = 0; !(pending & INTERRUPT_SUPERVISOR_SOFTWARE); pending = csr_read(sip))
        wait_for_interrupt();
    work();
}

void host_main(u64 hart, u64 device_tree) {
    (void)hart;
    host_init(device_tree);
    /* As under Linux, all harts are up before any enclave is made, and so have to be told of it. */
    u64 harts = host_setting("harts");
    harts_working = 1;
    for (u64 other = 1; other < harts; other++)
        host_start_hart(other, work_when_called);
    while (__atomic_load_n(&harts_working, __ATOMIC_ACQUIRE) < harts) {
    }
    /* After a refusal, which the monitor has explained in the log, there is nothing to measure. */
    if (!create_all(host_setting("enclaves")))
        host_finish();
    if (harts > 1)
        sbi_call(SBI_IPI, 0, (u64[5]){(1UL << harts) - 2});
    work();
}

void host_trap(void) {
    static const char message[] = "the host took a trap";
    monitor_call(CALL_LOG, RECORD_FAILURE, (u64)message, sizeof message - 1);
    host_finish();
}
