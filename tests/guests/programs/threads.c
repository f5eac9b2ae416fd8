/* Threads, futexes and sleeping, as Linux defines them. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "check.h"

enum { WORKERS = 4, ROUNDS = 500 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static long total, turn;
static _Thread_local long own;

static void on_each_worker(void *(*work)(void *)) {
    pthread_t threads[WORKERS];
    for (long index = 0; index < WORKERS; index++)
        CHECK(pthread_create(&threads[index], NULL, work, (void *)index) == 0);
    for (long index = 0; index < WORKERS; index++) {
        void *result;
        CHECK(pthread_join(threads[index], &result) == 0 && result == (void *)index);
    }
}

static void *count_in_turn(void *index) {
    pthread_barrier_wait(&barrier);
    for (int round = 0; round < ROUNDS; round++) {
        pthread_mutex_lock(&mutex);
        while (round < 20 && turn % WORKERS != (long)index)
            pthread_cond_wait(&changed, &mutex);
        turn += round < 20;
        total++, own++;
        pthread_cond_broadcast(&changed);
        pthread_mutex_unlock(&mutex);
        if (round == 19)
            pthread_barrier_wait(&barrier);
    }
    CHECK(own == ROUNDS);
    return index;
}

/* None gets past the loop unless each is preempted, or has a hart of its own. */
static void *spin_with_own_rounding(void *index) {
    static const int modes[WORKERS] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    static atomic_int arrived;
    fesetround(modes[(long)index]);
    for (arrived++; arrived < WORKERS;) {
    }
    CHECK(fegetround() == modes[(long)index]);
    return index;
}

static void *map_and_unmap(void *index) {
    for (int round = 0; round < 40; round++) {
        long *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(page != MAP_FAILED && *page == 0);
        *page = (long)index + 1;
        sched_yield();
        CHECK(*page == (long)index + 1 && munmap(page, 4096) == 0);
    }
    return index;
}

static void waits_end_on_time(void) {
    sem_t never;
    struct timespec until;
    sem_init(&never, 0, 0);
    double start = seconds(CLOCK_MONOTONIC), used = seconds(CLOCK_PROCESS_CPUTIME_ID);
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec++;
    CHECK(sem_timedwait(&never, &until) == -1 && errno == ETIMEDOUT);
    sleep_for(0.25);
    double passed = seconds(CLOCK_MONOTONIC) - start;
    CHECK(passed >= 1.25 && passed < 1.3 && seconds(CLOCK_PROCESS_CPUTIME_ID) - used < 0.02);
}

static void *outlive_main(void *main_thread) {
    CHECK(pthread_join(*(pthread_t *)main_thread, NULL) == 0);
    puts("done");
    exit(0);
}

int main(void) {
    static pthread_t self, last;
    pthread_barrier_init(&barrier, NULL, WORKERS);
    on_each_worker(count_in_turn);
    CHECK(total == WORKERS * ROUNDS && own == 0);
    on_each_worker(spin_with_own_rounding);
    on_each_worker(map_and_unmap);
    waits_end_on_time();
    self = pthread_self();
    pthread_create(&last, NULL, outlive_main, (void *)&self);
    pthread_exit(NULL);
}
