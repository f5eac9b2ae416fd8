/* Takes memory.reclaim back from the pool, while no enclave has a hart. */
#include <pthread.h>
#include <sys/mman.h>

#include "host/linux/launcher.h"

#include "host/reclaiming.h"

/* The C library prefers readers, so the writer first shuts a gate before them. */
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t harts = PTHREAD_RWLOCK_INITIALIZER;
static bool is_wanted;
static u64 refusals;

static void sleep_for(u64 nanoseconds) {
    nanosleep(&(struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)},
              NULL);
}

/* With the gate shut. */
static void try_reclaiming(void) {
    u64 size = settings.memory.reclaim, kept = settings.memory.pool - size;
    pthread_rwlock_wrlock(&harts);
    long error = call(CALL_RESIZE_POOL, kept).error;
    pthread_rwlock_unlock(&harts);
    is_wanted = error == SBI_INVALID_STATE;
    refusals += is_wanted;
    if (error)
        return explain_refusal(is_wanted ? SBI_OK : error, log_failure);
    require(mmap((void *)(POOL_BASE + kept), size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                 open("/dev/mem", O_RDWR | O_CLOEXEC), (off_t)(POOL_BASE + kept)) != MAP_FAILED,
            "mapping what the monitor gave back");
    use_reclaimed(log_failure);
}

static void *reclaim(void *) {
    for (u64 pause = settings.memory.reclaim_at; is_wanted; pause = settings.scheduler.tick) {
        sleep_for(pause);
        pthread_mutex_lock(&gate);
        try_reclaiming();
        pthread_mutex_unlock(&gate);
    }
    return NULL;
}

void reclaim_start(void) {
    is_wanted = settings.memory.reclaim;
    if (is_wanted)
        start_thread(reclaim, NULL);
}

void reclaim_hold_off(void) {
    if (!settings.memory.reclaim)
        return;
    pthread_mutex_lock(&gate);
    pthread_rwlock_rdlock(&harts);
    pthread_mutex_unlock(&gate);
}

void reclaim_allow(void) {
    if (settings.memory.reclaim)
        pthread_rwlock_unlock(&harts);
}

/* The gate stays shut. */
void reclaim_finish(void) {
    pthread_mutex_lock(&gate);
    if (is_wanted)
        explain_early_end(refusals, log_failure);
}
