/* Creates every enclave, then runs them round-robin, destroying each as it exits. */
#include "common/layout.h"
#include "host/host.h"

static struct task {
    u16 enclave;
    bool started;
} queue[MAX_ENCLAVES];
static u64 head, tail;

static void enqueue(struct task task) { queue[tail++ % MAX_ENCLAVES] = task; }
static struct task dequeue(void) { return queue[head++ % MAX_ENCLAVES]; }

static bool create_all(u64 count) {
    for (u64 turn = 0; turn < count; turn++) {
        struct sbi_result created = host_create(turn);
        if (created.error)
            return false;
        enqueue((struct task){created.value, false});
    }
    return true;
}

void host_main(u64 hart, u64 device_tree) {
    (void)hart;
    host_init(device_tree);
    /* After a refusal, which the monitor has explained in the log, there is nothing to measure. */
    if (!create_all(host_setting("enclaves")))
        host_finish();
    while (head != tail) {
        struct task task = dequeue();
        struct sbi_result stop =
            monitor_call(task.started ? CALL_RESUME : CALL_ENTER, task.enclave);
        if (!stop.error && stop.value == STOP_PAUSED)
            enqueue((struct task){task.enclave, true});
        else
            monitor_call(CALL_DESTROY, task.enclave);
    }
    host_finish();
}

void host_trap(void) {
    static const char message[] = "the host took a trap";
    monitor_call(CALL_LOG, RECORD_FAILURE, (u64)message, sizeof message - 1);
    host_finish();
}
