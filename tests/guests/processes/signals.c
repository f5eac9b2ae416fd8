#include "cases.h"

#include <fenv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>

#ifndef SS_AUTODISARM /* glibc leaves it to the kernel's headers */
#define SS_AUTODISARM (1U << 31)
#endif

static volatile int calls, taker;
static void count(int, siginfo_t *, void *) { calls++, taker = gettid(); }

CASE(real_time_signals_queue_in_order) {
    sigset_t set = block(SIGRTMIN + 1);
    block(SIGRTMIN), block(SIGUSR1);
    sigaddset(&set, SIGRTMIN), sigaddset(&set, SIGUSR1);
    for (int value = 0; value < 300; value++)
        CHECK(sigqueue(getpid(), value % 3 ? SIGRTMIN + 2 - value % 3 : SIGUSR1,
                       (union sigval){value}) == 0);
    siginfo_t info;
    CHECK(sigwaitinfo(&set, &info) == SIGUSR1 && info.si_value.sival_int == 0);
    for (int index = 0; index < 200; index++) {
        CHECK(sigwaitinfo(&set, &info) == SIGRTMIN + index / 100 && info.si_code == SI_QUEUE);
        CHECK(info.si_value.sival_int == index % 100 * 3 + 2 - index / 100);
    }
    set_limit(RLIMIT_SIGPENDING, 0);
    CHECK(FAILS(sigqueue(getpid(), SIGRTMIN, (union sigval){0}), EAGAIN));
}

CASE(a_descriptor_takes_signals) {
    sigset_t set = block(SIGCHLD);
    int signals = signalfd(-1, &set, SFD_NONBLOCK), watcher = epoll_create1(0);
    struct signalfd_siginfo info;
    struct epoll_event event = {.events = EPOLLIN};
    CHECK(FAILS(read(signals, &info, sizeof info), EAGAIN));
    CHECK(epoll_ctl(watcher, EPOLL_CTL_ADD, signals, &event) == 0);
    pid_t child = CHILD(sleep_for(0.001), _exit(9));
    CHECK(epoll_wait(watcher, &event, 1, -1) == 1 &&
          read(signals, &info, sizeof info) == sizeof info);
    CHECK(info.ssi_pid == (unsigned)child && info.ssi_status == 9 && info.ssi_code == CLD_EXITED);
    CHILD(sleep_for(0.001));
    CHECK(poll(&(struct pollfd){signals, POLLIN, 0}, 1, -1) == 1);
}

static void *signal_process(void *) {
    sleep_for(0.02);
    CHECK(kill(getpid(), SIGUSR1) == 0);
    return NULL;
}

CASE(the_first_thread_takes_a_signal_unless_it_blocks_it) {
    handle(SIGUSR1, count, 0);
    pthread_t sender = start(signal_process, NULL);
    CHECK(FAILS(pause(), EINTR) && taker == getpid() && !finish(sender));
    sender = start(signal_process, NULL);
    block(SIGUSR1);
    CHECK(!finish(sender) && calls == 2 && taker != getpid());
}

static void look_at_stack(int, siginfo_t *, void *) {
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0);
    calls = stack.ss_flags;
    fesetround(FE_DOWNWARD);
    feraiseexcept(FE_OVERFLOW);
}

CASE(a_handler_leaves_its_stack_and_rounding_behind) {
    stack_t stack = {anonymous(16 * PAGE, MAP_PRIVATE), SS_AUTODISARM, 16 * PAGE};
    CHECK(FAILS(syscall(SYS_sigaltstack, &(stack_t){stack.ss_sp, 0, 100}, NULL), ENOMEM));
    CHECK(sigaltstack(&stack, NULL) == 0 && fesetround(FE_UPWARD) == 0);
    handle(SIGUSR1, look_at_stack, SA_ONSTACK);
    CHECK(raise(SIGUSR1) == 0 && calls == SS_DISABLE);
    CHECK(fegetround() == FE_UPWARD && !fetestexcept(FE_OVERFLOW));
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_size == 16 * PAGE);
    CHECK(!ending_of(CHILD(CHECK(fegetround() == FE_UPWARD))));
}

CASE(timers_count_their_overruns) {
    sigset_t set = block(SIGRTMIN);
    timer_t timer;
    struct sigevent event = {.sigev_signo = SIGRTMIN, .sigev_notify = SIGEV_SIGNAL};
    for (event.sigev_value.sival_int = 0; event.sigev_value.sival_int < 40;
         event.sigev_value.sival_int++)
        CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1000000}}, NULL) == 0);
    sleep_for(0.0105);
    siginfo_t info;
    CHECK(sigwaitinfo(&set, &info) == SIGRTMIN && info.si_value.sival_int == 39);
    CHECK(info.si_overrun >= 9 && timer_getoverrun(timer) == info.si_overrun);
}

static void count_periods(int, siginfo_t *info, void *) {
    calls += 1 + info->si_overrun;
    if (calls >= 2000)
        _exit(0);
}

CASE(a_very_fast_timer_lets_its_handler_run) {
    timer_t timer;
    handle(SIGALRM, count_periods, 0);
    CHECK(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){{0, 1000}, {0, 1000}}, NULL) == 0);
    for (;;)
        pause();
}

CASE(timers_of_cpu_time_stand_still_in_sleep) {
    timer_t timer;
    handle(SIGVTALRM, count, 0), handle(SIGPROF, count, 0), handle(SIGALRM, count, 0);
    struct itimerval soon = {.it_value = {0, 3000}};
    CHECK(setitimer(ITIMER_VIRTUAL, &soon, NULL) == 0 && setitimer(ITIMER_PROF, &soon, NULL) == 0);
    CHECK(timer_create(CLOCK_THREAD_CPUTIME_ID, NULL, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 3000000}}, NULL) == 0);
    sleep_for(0.03);
    CHECK(calls == 0);
    while (calls < 3) {
    }
    CHECK(seconds(CLOCK_PROCESS_CPUTIME_ID) >= 0.003);
}

static void *burn_on(void *) {
    while (!calls) {
    }
    return NULL;
}

CASE(one_thread_sleeps_on_anothers_cpu_time) {
    clockid_t clock;
    pthread_t busy = start(burn_on, NULL);
    CHECK(pthread_getcpuclockid(busy, &clock) == 0);
    CHECK(clock_nanosleep(CLOCK_PROCESS_CPUTIME_ID, 0, &(struct timespec){0, 4000000}, NULL) == 0);
    CHECK(seconds(clock) > 0.003 && seconds(CLOCK_THREAD_CPUTIME_ID) < 0.003);
    calls = 1;
    CHECK(!finish(busy) && FAILS(clock_gettime(10, &(struct timespec){0}), EINVAL));
}

static void note_call(int, siginfo_t *info, void *) {
    calls = info->si_syscall, taker = info->si_errno;
}

/* For that call, if twice its first argument is above 10. */
static int add_filter(int call, unsigned verdict) {
    struct sock_filter program[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 6),
                                    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 16),
                                    BPF_STMT(BPF_ST, 3),
                                    BPF_STMT(BPF_LDX | BPF_MEM, 3),
                                    BPF_STMT(BPF_ALU | BPF_ADD | BPF_X, 0),
                                    BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, 10, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, verdict),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    CHECK(FAILS(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){8, program}),
                EINVAL));
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){9, program});
}

CASE(a_filter_fails_traps_or_kills) {
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
          add_filter(SYS_getppid, SECCOMP_RET_ERRNO | EDOM) == 0);
    CHECK(syscall(SYS_getppid, 5) > 0 && FAILS(syscall(SYS_getppid, 6), EDOM));
    handle(SIGSYS, note_call, 0);
    CHECK(add_filter(SYS_getppid, SECCOMP_RET_TRAP | 7) == 0 &&
          add_filter(SYS_getuid, SECCOMP_RET_KILL_PROCESS) == 0);
    syscall(SYS_getppid, 6);
    CHECK(calls == SYS_getppid && taker == 7 &&
          ending_of(CHILD(syscall(SYS_getuid, 6))) == -SIGSYS);
}
