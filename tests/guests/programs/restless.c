/* Keeps state in every kind of memory, and goes on checking and changing it from three threads and
 * a child, for as many milliseconds as its argument says. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

#define THREADS 3
#define PAGES 1024L
#define PAGE_WORDS 512

static long *heap, *shared, until;

static long milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Each has a word of its own in every page, and maps a new page in each round. */
static void *churn(void *argument) {
    long own = (long)argument, round = 0;
    for (; milliseconds() < until; round++) {
        long *fresh = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(*fresh == 0);
        *fresh = 1;
        for (long page = 0; page < PAGES; page++)
            CHECK(heap[page * PAGE_WORDS + 8 * own]++ == round);
        munmap(fresh, 4096);
        usleep(1000);
    }
    __atomic_fetch_add(shared, round > 10, __ATOMIC_RELAXED);
    return NULL;
}

int main(int count, char **words) {
    CHECK(count == 2);
    int protection = PROT_READ | PROT_WRITE, file = open("/kept", O_CREAT | O_RDWR, 0600);
    heap = mmap(0, PAGES * 4096, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    shared = mmap(0, 4096, protection, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(write(file, "kept", 4) == 4);
    until = milliseconds() + strtol(words[1], NULL, 10);
    if (fork() == 0) {
        churn(0);
        return 0;
    }
    pthread_t threads[THREADS];
    for (long index = 0; index < THREADS; index++)
        CHECK(!pthread_create(&threads[index], NULL, churn, (void *)index));
    for (long index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
    int status;
    char text[5] = {0};
    CHECK(wait(&status) > 0 && status == 0 && pread(file, text, 4, 0) == 4);
    printf("%s by %ld\n", text, *shared);
}
