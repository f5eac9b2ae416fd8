/* Adds by LR and SC, with a long way between them, while another thread or a signal handler adds to
 * the same word. Unless each switch drops the reservation, the SC overwrites what they added. */
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>

#include "check.h"

static long total;
static volatile long others, finished;

static void interfere(int signal) {
    (void)signal;
    __atomic_fetch_add(&total, 1, __ATOMIC_SEQ_CST);
    others++;
}

static void *keep_interfering(void *unused) {
    while (!finished) {
        interfere(0);
        sched_yield();
    }
    return unused;
}

static long add_until_interfered(long times) {
    long added = 0;
    for (long goal = others + times; others < goal; added++)
        __asm__ volatile(
            ".option push; .option norvc\n1: lr.d t0, %0; .rept 12; addi t0, t0, 0; j .+4; .endr\n"
            "addi t0, t0, 1; sc.d t0, t0, %0; bnez t0, 1b; .option pop"
            : "+A"(total)::"t0");
    return added;
}

int main(void) {
    pthread_t other;
    CHECK(!pthread_create(&other, 0, keep_interfering, 0));
    long added = add_until_interfered(5);
    finished = 1;
    pthread_join(other, 0);
    CHECK(total == added + others);

    signal(SIGALRM, interfere);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, 0);
    added += add_until_interfered(20);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, 0);
    CHECK(total == added + others);
    return 0;
}
