/* Times four threads that share nothing. */
#include <pthread.h>

#include "check.h"

static void *work(void *steps) {
    for (long left = (long)steps; left > 0; left--)
        __asm__ volatile("");
    return NULL;
}

static double time_four(long steps) {
    pthread_t threads[4];
    double start = seconds(CLOCK_MONOTONIC);
    for (int index = 0; index < 4; index++)
        CHECK(pthread_create(&threads[index], NULL, work, (void *)steps) == 0);
    for (int index = 0; index < 4; index++)
        CHECK(pthread_join(threads[index], NULL) == 0);
    return seconds(CLOCK_MONOTONIC) - start;
}

int main(void) {
    time_four(100000); /* which loads the modules */
    printf("metric work_seconds %f\n", time_four(10000000));
    return 0;
}
