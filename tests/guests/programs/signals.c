/* Signals and timers, as Linux defines them. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "check.h"

static volatile sig_atomic_t calls;
static siginfo_t last;
static char *last_stack;
static int pipe_ends[2];
static sigjmp_buf recovery;

static void note(int signal, siginfo_t *info, void *context) {
    (void)signal;
    volatile double clobbering = 1.5;
    clobbering *= calls++;
    last = *info;
    last_stack = context;
}

static void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags) {
    calls = 0;
    CHECK(sigaction(signal,
                    &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags},
                    NULL) == 0);
}

static sigset_t only(int signal) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

static void alarm_in(long microseconds, long period) {
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, period}, {0, microseconds}}, NULL) == 0);
}

static void a_blocked_signal_waits(void) {
    sigset_t set = only(SIGUSR1), none = only(SIGUSR2), pending;
    handle(SIGUSR1, note, 0);
    sigprocmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGUSR1);
    CHECK(calls == 0 && sigpending(&pending) == 0 && sigismember(&pending, SIGUSR1));
    CHECK(sigsuspend(&none) == -1 && errno == EINTR && calls == 1 && last.si_pid == getpid());
    raise(SIGUSR1);
    CHECK(calls == 1 && sigwaitinfo(&set, NULL) == SIGUSR1);
    CHECK(sigtimedwait(&set, NULL, &(struct timespec){0, 1000}) == -1 && errno == EAGAIN);
    raise(SIGUSR1);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    CHECK(calls == 2);
}

static void a_timer_interrupts_work_and_leaves_it_whole(void) {
    double sum = 0;
    long count = 0;
    handle(SIGALRM, note, 0);
    for (alarm_in(200, 200); calls < 5; count++)
        sum += 0.5;
    alarm_in(0, 0);
    CHECK(sum * 2 == (double)count);
}

static void feed_pipe(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info, (void)context;
    CHECK(write(pipe_ends[1], "x", 1) == 1);
}

static void calls_fail_or_restart(void) {
    char byte;
    struct timespec left;
    CHECK(pipe(pipe_ends) == 0);
    handle(SIGALRM, note, 0);
    alarm_in(20000, 0);
    CHECK(read(pipe_ends[0], &byte, 1) == -1 && errno == EINTR);
    handle(SIGALRM, feed_pipe, SA_RESTART);
    alarm_in(20000, 0);
    CHECK(read(pipe_ends[0], &byte, 1) == 1);
    alarm_in(20000, 0);
    CHECK(nanosleep(&(struct timespec){5, 0}, &left) == -1 && errno == EINTR && left.tv_sec == 4);
    alarm_in(20000, 0);
    CHECK(poll(NULL, 0, -1) == -1 && errno == EINTR);

    handle(SIGPIPE, note, 0);
    close(pipe_ends[0]);
    CHECK(write(pipe_ends[1], "x", 1) == -1 && errno == EPIPE && calls == 1);
}

static void recover(int signal, siginfo_t *info, void *context) {
    note(signal, info, context);
    siglongjmp(recovery, 1);
}

static void a_fault_is_handled_on_its_own_stack(void) {
    static char stack[1 << 16];
    volatile char *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    handle(SIGSEGV, recover, SA_ONSTACK);
    if (!sigsetjmp(recovery, 1))
        page[5] = 1;
    CHECK(calls == 1 && last.si_addr == page + 5 && last.si_code == SEGV_ACCERR);
    CHECK(last_stack > stack && last_stack < stack + sizeof stack);
}

static void timers_count_their_periods(void) {
    timer_t timer;
    unsigned long periods;
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR2, .sigev_value.sival_int = 7};
    handle(SIGUSR2, note, 0);
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 20000000}, NULL) == 0);
    CHECK(pause() == -1 && last.si_value.sival_int == 7 && timer_delete(timer) == 0);

    int file = timerfd_create(CLOCK_MONOTONIC, 0);
    CHECK(timerfd_settime(file, 0, &(struct itimerspec){{0, 100000000}, {0, 100000000}}, NULL) ==
          0);
    sleep_for(0.35);
    CHECK(read(file, &periods, sizeof periods) == sizeof periods && periods == 3 &&
          close(file) == 0);
}

static void *spin_until_signalled(void *unused) {
    while (!calls) {
    }
    pause();
    return unused;
}

static void a_signal_reaches_a_busy_thread(void) {
    pthread_t thread;
    void *result;
    handle(SIGUSR1, note, 0);
    pthread_create(&thread, NULL, spin_until_signalled, NULL);
    sleep_for(0.001);
    CHECK(pthread_kill(thread, SIGUSR1) == 0);
    sleep_for(0.001);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 &&
          result == PTHREAD_CANCELED);
}

int main(void) {
    a_blocked_signal_waits();
    a_timer_interrupts_work_and_leaves_it_whole();
    calls_fail_or_restart();
    a_fault_is_handled_on_its_own_stack();
    timers_count_their_periods();
    a_signal_reaches_a_busy_thread();
    puts("done");
    return 0;
}
