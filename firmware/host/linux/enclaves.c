/* Each thread of an enclave runs inside a thread of the launcher, which Linux schedules. */
#include <pthread.h>
#include <semaphore.h>
#include <time.h>

#include "common/settings.h"
#include "host/linux/design.h"

struct thread {
    u16 enclave, number;
    bool started;
    sem_t woken;
};

static struct enclave {
    struct thread threads[MAX_HARTS];
    unsigned live;
    bool exited;
} enclaves[MAX_ENCLAVES + 1];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of `enclaves` */
static sem_t ended;
static u64 ticks_a_second, live_threads;

static void *run_thread(void *argument);

/* With the lock. */
static void start_or_wake(u64 id, u64 number) {
    struct thread *thread = &enclaves[id].threads[number];
    if (thread->started) {
        sem_post(&thread->woken);
        design_wake(id, number);
    } else if (!enclaves[id].exited) {
        *thread = (struct thread){.enclave = id, .number = number, .started = true};
        sem_init(&thread->woken, 0, 0);
        enclaves[id].live++;
        live_threads++;
        start_thread(run_thread, thread);
    }
}

void wake_ready_threads(void) {
    for (u64 named; (named = call(CALL_NEXT_READY).value);) {
        pthread_mutex_lock(&lock);
        start_or_wake(named >> 16, named & 0xffff);
        pthread_mutex_unlock(&lock);
    }
}

static void sleep_until(struct thread *thread, u64 due) {
    bool for_ever = due == NEVER >> STOP_BITS;
    u64 ticks = due - min(due, csr_read(time));
    struct timespec left = {(time_t)(ticks / ticks_a_second),
                            (long)(ticks % ticks_a_second * SECOND / ticks_a_second)};
    if (design_wait(thread->enclave, thread->number, for_ever ? NULL : &left))
        return;
    if (for_ever) {
        sem_wait(&thread->woken);
    } else if (ticks) {
        struct timespec time;
        clock_gettime(CLOCK_REALTIME, &time);
        u64 nanoseconds = time.tv_nsec + left.tv_nsec;
        time.tv_sec += left.tv_sec + (time_t)(nanoseconds / SECOND);
        time.tv_nsec = (long)(nanoseconds % SECOND);
        sem_timedwait(&thread->woken, &time);
    }
}

void attest(u64 id) {
    struct property nonce = from_blob("linux", "nonce");
    if (!nonce.size)
        return;
    struct {
        u64 enclave;
        struct report report;
    } *record = (void *)(HOST_BASE + MEGAPAGE_SIZE + 256 * id);
    record->enclave = id;
    long error = call(CALL_ATTEST, id, (u64)nonce.bytes, (u64)&record->report).error;
    if (error == SBI_NOT_SUPPORTED)
        log_failure("attestation.nonce needs a measured enclave; set runtime.verify=true");
    else if (error)
        log_failure("enclave %lu cannot be attested: it ended before it was measured", id);
    else
        call(CALL_LOG, RECORD_REPORT, (u64)record, sizeof *record);
}

/* The others end in their turn, as the monitor refuses to resume them. */
static void end_thread(u64 id) {
    pthread_mutex_lock(&lock);
    enclaves[id].exited = true;
    for (u64 number = 0; number < MAX_HARTS; number++)
        start_or_wake(id, number);
    bool last = --enclaves[id].live == 0;
    bool last_of_all = --live_threads == 0;
    pthread_mutex_unlock(&lock);
    if (!last)
        return;
    if (last_of_all)
        reclaim_finish();
    attest(id);
    design_destroy(id);
    sem_post(&ended);
}

static void *run_thread(void *argument) {
    struct thread *thread = argument;
    for (bool is_first = !thread->number;; is_first = false) {
        /* The monitor knows of every interrupt so far, and will not let it sleep through one. */
        while (!sem_trywait(&thread->woken)) {
        }
        reclaim_hold_off();
        struct sbi_result stop = design_resume(thread->enclave, thread->number, is_first);
        reclaim_allow();
        if (settings.runtime.ocalls && !stop.error && stop.value == STOP_ASKING)
            ocalls_answer(thread->enclave);
        wake_ready_threads();
        bridge_notify(thread->enclave);
        if (stop.error || stop.value == STOP_EXITED)
            break;
        if ((u8)stop.value == STOP_WAITING)
            sleep_until(thread, stop.value >> STOP_BITS);
        else if (stop.value != STOP_ASKING && __atomic_load_n(&live_threads, __ATOMIC_RELAXED) > 1)
            sched_yield(); /* it may have paused for another's sake */
    }
    end_thread(thread->enclave);
    return NULL;
}

/* The enclaves of a group get one key, and for copies one buffer, if the design takes one. */
static bool join_group(u64 id, u64 turn) {
    static void *buffer;
    u64 members = settings.comm.group, size = settings.comm.buffer;
    if (members)
        call(CALL_SET_KEY, id, key_of(turn / members + 1, turn));
    if (!members || !size)
        return true;
    size = max(size, MEGAPAGE_SIZE);
    if (turn % members == 0)
        buffer = shared_memory(size);
    long error = call(CALL_GIVE_BUFFER, id, (u64)buffer, size).error;
    design_give_buffer(id, (u64)buffer, size);
    if (!buffer && error != SBI_NOT_SUPPORTED)
        log_failure("the host has room for only %lu buffers of %lu MiB; lower comm.parties or "
                    "comm.size",
                    turn / members, size >> 20);
    return !error || error == SBI_NOT_SUPPORTED;
}

void run_enclaves(void) {
    u64 count = settings.enclaves;
    bool grouped = settings.comm.group;
    ticks_a_second = settings.timer.frequency;
    sem_init(&ended, 0, 0);
    for (u64 turn = 0; turn < count; turn++)
        if (program_for("clients", turn).input_size)
            prepare_process(turn + 1, program_for("clients", turn));
    struct property ports = from_blob("linux", "ports");
    for (u64 turn = 0; turn < count; turn++) {
        struct sbi_result made = design_create(turn);
        /* The monitor has explained a refusal in the log. */
        if (made.error || (settings.runtime.ocalls && !ocalls_add(made.value)) ||
            (grouped && !join_group(made.value, turn)))
            return;
        if (ports.size)
            start_client(made.value, big_endian(ports.bytes + 8 * turn % ports.size, 8));
    }
    reclaim_start();
    pthread_mutex_lock(&lock);
    for (u64 id = 1; id <= count; id++)
        start_or_wake(id, 0);
    pthread_mutex_unlock(&lock);
    for (u64 left = count; left; left--)
        sem_wait(&ended);
    finish_clients();
}
