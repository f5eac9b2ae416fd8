/* Each fills a table with `parameter` entries and uses every one. The metric is the time taken. */
#include "cases.h"

#include <semaphore.h>

#define TIMED(name)                                                                                \
    static void fill_##name(long count);                                                           \
    CASE(name) {                                                                                   \
        for (long count = parameter / 10; count <= parameter; count *= 10) {                       \
            ending_of(CHILD(fill_##name(1))); /* loads the modules */                              \
            double begun = seconds(CLOCK_MONOTONIC);                                               \
            CHECK(!ending_of(CHILD(fill_##name(count))));                                          \
            printf("metric " #name "_%s %f\n", count < parameter ? "few" : "many",                 \
                   seconds(CLOCK_MONOTONIC) - begun);                                              \
        }                                                                                          \
    }                                                                                              \
    static void fill_##name(long count)

TIMED(mappings) {
    count *= 10;
    char **pages = (char **)calloc(count, sizeof *pages);
    for (long index = 0; index < count; index++) {
        pages[index] = anonymous(2 * PAGE, MAP_PRIVATE);
        CHECK(munmap(pages[index], PAGE) == 0); /* a gap that no other fits in */
    }
    for (long index = 0; index < count; index++)
        CHECK(mprotect(pages[index] + PAGE, PAGE, PROT_READ) == 0);
    for (long index = 0; index < count; index++)
        CHECK(munmap(pages[index] + PAGE, PAGE) == 0);
    free((void *)pages);
}

static void *wait_on(void *semaphore) {
    CHECK(sem_timedwait(semaphore, &(struct timespec){1L << 32, 0}) == 0);
    return NULL;
}

TIMED(waiters) {
    struct {
        sem_t semaphore;
        pthread_t thread;
    } *each = calloc(count, sizeof *each);
    for (long index = 0; index < count; index++)
        each[index].thread = start(wait_on, &each[index].semaphore);
    sleep_for(0.0001), sched_yield();
    for (size_t index = count; index-- > 0;)
        CHECK(!pthread_kill(each[index].thread, 0) && !sem_post(&each[index].semaphore) &&
              !finish(each[index].thread));
    free(each);
}

TIMED(timers) {
    timer_t timer;
    for (long index = 0; index < 10 * count; index++) {
        CHECK(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0);
        CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value = {100 + index, 0}}, NULL) ==
              0);
    }
}

TIMED(queued_signals) {
    sigset_t set = block(SIGRTMIN);
    for (long index = 0; index < 10 * count; index++)
        CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){0}) == 0);
    for (long index = 0; index < 10 * count; index++)
        CHECK(sigwaitinfo(&set, NULL) == SIGRTMIN);
}

TIMED(processes) {
    pid_t *children = calloc(count, sizeof *children);
    for (long index = 0; index < count; index++)
        children[index] = CHILD(pause());
    for (long index = 0; index < count; index++)
        CHECK(kill(children[index], SIGTERM) == 0 && wait(NULL) == children[index]);
    free(children);
}
