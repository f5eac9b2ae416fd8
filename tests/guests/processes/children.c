#include "cases.h"

#include <sys/times.h>

static int news_of(pid_t child, int options) {
    int status;
    CHECK(waitpid(child, &status, options) == child);
    return status;
}

CASE(children_are_accounted_once_they_are_waited_for) {
    struct rusage one, all;
    pid_t child = CHILD(ending_of(CHILD(burn(0.012))), memset(anonymous(MIB, MAP_PRIVATE), 1, MIB));
    CHECK(waitid(P_PID, child, &(siginfo_t){0}, WEXITED | WNOWAIT) == 0);
    CHECK(getrusage(RUSAGE_CHILDREN, &all) == 0 && !timerisset(&all.ru_utime));
    CHECK(wait4(child, NULL, 0, &one) == child && getrusage(RUSAGE_CHILDREN, &all) == 0);
    CHECK(one.ru_utime.tv_usec + one.ru_stime.tv_usec >= 11000 && one.ru_maxrss >= 512);
    CHECK(all.ru_utime.tv_usec + all.ru_stime.tv_usec >= 11000 && all.ru_minflt >= 256);
    CHECK(seconds(CLOCK_PROCESS_CPUTIME_ID) < 0.011 && times(&(struct tms){0}) > 0);
}

CASE(a_stopped_process_does_nothing) {
    volatile long *counter = (long *)anonymous(PAGE, MAP_SHARED);
    pid_t child = CHILD(for (;; sleep_for(0.0002))++ * counter);
    CHECK(kill(child, SIGSTOP) == 0 && WSTOPSIG(news_of(child, WUNTRACED)) == SIGSTOP);
    long before = *counter;
    sleep_for(0.005);
    CHECK(*counter == before && waitpid(child, NULL, WUNTRACED | WNOHANG) == 0);
    CHECK(kill(child, SIGCONT) == 0 && WIFCONTINUED(news_of(child, WCONTINUED)));
    while (*counter == before)
        sleep_for(0.001);
    CHECK(kill(child, SIGSTOP) == 0 && WIFSTOPPED(news_of(child, WUNTRACED)));
    CHECK(kill(child, SIGKILL) == 0 && ending_of(child) == -SIGKILL);
}

CASE(a_stop_does_not_lengthen_a_sleep) {
    pid_t child = CHILD(sleep_for(0.3));
    sleep_for(0.05);
    CHECK(kill(child, SIGSTOP) == 0);
    sleep_for(0.3);
    double continued = seconds(CLOCK_MONOTONIC);
    CHECK(kill(child, SIGCONT) == 0 && !ending_of(child));
    CHECK(seconds(CLOCK_MONOTONIC) - continued < 0.24);
}

CASE(groups_and_sessions_have_their_rules) {
    CHECK(setsid() == getpid() && FAILS(setsid(), EPERM) && FAILS(setpgid(0, 0), EPERM));
    CHECK(!ending_of(CHILD(raise(SIGTSTP)))); /* its group is orphaned */
    pid_t leader = CHILD(pause()), member = CHILD(pause());
    CHECK(FAILS(setpgid(member, leader), EPERM) && FAILS(setpgid(getppid(), 0), ESRCH));
    CHECK(setpgid(leader, 0) == 0 && setpgid(member, leader) == 0 && getsid(member) == getpid());
    CHECK(kill(-leader, SIGTSTP) == 0 && WSTOPSIG(news_of(member, WUNTRACED)) == SIGTSTP);
    CHECK(kill(-leader, SIGKILL) == 0 && waitpid(-leader, NULL, 0) > 0 && wait(NULL) > 0);
}

CASE(orphans_are_hung_up_on_and_adopted) {
    int status;
    CHECK(setsid() > 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    CHECK(!ending_of(CHILD(setsid(), news_of(CHILD(setpgid(0, 0), raise(SIGSTOP)), WUNTRACED))));
    CHECK(wait(&status) > 0 && WTERMSIG(status) == SIGHUP);
    int ends[2];
    CHECK(pipe(ends) == 0);
    CHECK(!ending_of(CHILD(CHILD(prctl(PR_SET_PDEATHSIG, SIGUSR2), write(ends[1], "", 1), pause()),
                           read(ends[0], &status, 1))));
    CHECK(wait(&status) > 0 && WTERMSIG(status) == SIGUSR2);
}

CASE(a_descriptor_stands_for_a_process) {
    int handle = -1;
    uint64_t request[8] = {CLONE_PIDFD, (uintptr_t)&handle, 0, 0, SIGCHLD};
    pid_t child = syscall(SYS_clone3, request, sizeof request);
    if (child == 0)
        _exit(pause());
    siginfo_t info;
    struct pollfd ended = {syscall(SYS_pidfd_open, child, O_NONBLOCK), POLLIN, 0};
    CHECK(fcntl(handle, F_GETFD) == FD_CLOEXEC && poll(&ended, 1, 0) == 0);
    CHECK(FAILS(waitid(P_PIDFD, ended.fd, &info, WEXITED), EAGAIN));
    CHECK(syscall(SYS_pidfd_send_signal, handle, SIGTERM, NULL, 0) == 0 &&
          poll(&ended, 1, -1) == 1);
    CHECK(waitid(P_PIDFD, handle, &info, WEXITED) == 0 && info.si_status == SIGTERM);
    CHECK(FAILS(syscall(SYS_pidfd_send_signal, handle, 0, NULL, 0), ESRCH));
}

CASE(a_child_may_end_with_another_signal) {
    sigset_t set = block(SIGUSR1);
    pid_t child = syscall(SYS_clone, SIGUSR1, 0, 0, 0, 0);
    if (child == 0)
        _exit(0);
    CHECK(sigwaitinfo(&set, NULL) == SIGUSR1 && FAILS(wait(NULL), ECHILD));
    CHECK(waitpid(child, NULL, __WCLONE) == child);
}

CASE(attributes_are_kept_and_inherited) {
    char name[16];
    CHECK(prctl(PR_SET_NAME, "a name that is too long") == 0);
    CHECK(setpriority(PRIO_PROCESS, 0, 30) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(syscall(SYS_sched_setscheduler, 0, SCHED_BATCH, &(int){0}) == 0);
    CHECK(!ending_of(CHILD(CHECK(prctl(PR_GET_NAME, name) == 0 && !strcmp(name, "a name that is ")),
                           CHECK(getpriority(PRIO_PROCESS, 0) == 19),
                           CHECK(prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1),
                           CHECK(syscall(SYS_sched_getscheduler, 0) == SCHED_BATCH))));
    CHECK(FAILS(setrlimit(RLIMIT_CORE, &(struct rlimit){2, 1}), EINVAL));
}

static void *visit_each_cpu(void *) {
    cpu_set_t all, one;
    CHECK(sched_getaffinity(0, sizeof all, &all) == 0);
    for (int cpu = CPU_SETSIZE - 1; cpu >= 0; cpu--) {
        if (!CPU_ISSET(cpu, &all))
            continue;
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        CHECK(sched_setaffinity(0, sizeof one, &one) == 0 && sched_getcpu() == cpu);
        burn(0.0005), sched_yield(), sleep_for(0.0001);
        CHECK(sched_getcpu() == cpu);
    }
    return NULL;
}

CASE(a_thread_stays_on_its_cpu) {
    pthread_t one = start(visit_each_cpu, NULL), other = start(visit_each_cpu, NULL);
    visit_each_cpu(NULL);
    CHECK(!finish(one) && !finish(other));
}

CASE(processes_may_share_their_descriptors) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    pid_t child = syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
    if (child == 0)
        _exit(close(ends[0]) || unshare(CLONE_FILES) || close(ends[1]));
    CHECK(!ending_of(child) && FAILS(close(ends[0]), EBADF) && close(ends[1]) == 0);
}

static void *run_again(void *) {
    int program = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    syscall(SYS_execveat, program, "", (char *[]){"again", "--exec", NULL}, NULL, AT_EMPTY_PATH);
    _exit(1);
}

CASE(any_thread_may_run_another_program) {
    CHECK(!ending_of(CHILD(block(SIGUSR1), kill(getpid(), SIGUSR1), ualarm(900000, 0),
                           start(run_again, NULL), pause())));
}
