/* What depends on the machine, on privileges, or on having the CPU to oneself. */
#include "cases.h"

#include <sys/auxv.h>
#include <sys/stat.h>

CASE(cpu_time_against_wall_time) {
    double wall = seconds(CLOCK_MONOTONIC), used = seconds(CLOCK_PROCESS_CPUTIME_ID);
    for (volatile long count = 0; count < 1500000; count++) {
    }
    printf("metric used %f\n", seconds(CLOCK_PROCESS_CPUTIME_ID) - used);
    printf("metric wall %f\n", seconds(CLOCK_MONOTONIC) - wall);
}

static double share_in_system(void) {
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return (double)usage.ru_stime.tv_usec /
           (double)(usage.ru_stime.tv_usec + usage.ru_utime.tv_usec);
}

CASE(calls_are_system_time) {
    char buffer[256];
    CHECK(!ending_of(CHILD(burn(0.005), CHECK(share_in_system() < 0.2))));
    for (int round = 0; round < 1000; round++)
        syscall(SYS_getrandom, buffer, sizeof buffer, 0);
    CHECK(share_in_system() > 0.6);
}

CASE(a_nice_process_gets_less) {
    clockid_t clock;
    CHECK(sched_setaffinity(0, sizeof(long), (cpu_set_t *)&(long){1}) == 0);
    pid_t child = CHILD(nice(5), burn(1));
    burn(0.06);
    CHECK(clock_getcpuclockid(child, &clock) == 0);
    CHECK(seconds(clock) > 0.014 && seconds(clock) < 0.026); /* Linux's weights are 1024 and 335 */
    CHECK(kill(child, SIGKILL) == 0 && ending_of(child) == -SIGKILL);
}

CASE(the_limit_on_cpu_time_signals) {
    CHECK(ending_of(CHILD(set_limit(RLIMIT_CPU, 0), burn(0.01))) == -SIGXCPU);
    CHECK(ending_of(CHILD(setrlimit(RLIMIT_CPU, &(struct rlimit){0, 0}), burn(0.01))) == -SIGKILL);
}

CASE(an_alarm_ends_a_spin) { CHECK(ending_of(CHILD(ualarm(20000, 0); for (;;))) == -SIGALRM); }

CASE(privileges_are_refused) {
    CHECK(setuid(0) == 0 && FAILS(syscall(SYS_setuid, 1), EPERM) && getuid() == 0);
    CHECK(FAILS(setpriority(PRIO_PROCESS, 0, -1), EACCES) && FAILS(unshare(CLONE_NEWNET), EPERM));
    CHECK(FAILS(syscall(SYS_sched_setscheduler, 0, SCHED_FIFO, &(int){1}), EPERM));
}

CASE(the_hart_is_described) {
    long pairs[][2] = {{4, 0}, {9, 0}, {1000, 1}};
    CHECK(syscall(258, pairs, 3, 0, NULL, 0) == 0 && pairs[2][0] == -1 && pairs[2][1] == 0);
    printf("%lx %lx %lx\n", getauxval(AT_HWCAP), pairs[0][1], pairs[1][1]);
}

CASE(a_misaligned_atomic_is_a_bus_error) {
    static long words[2];
    CHECK(ending_of(CHILD(
              __asm__ volatile("amoadd.w zero, zero, (%0)" ::"r"((char *)words + 1)))) == -SIGBUS);
}

CASE(a_sequence_is_restarted_after_a_switch) {
    static _Alignas(32) uint64_t area[4], section[4];
    CHECK(syscall(SYS_rseq, area, sizeof area, 0, 0x13) == 0 &&
          area[0] >> 32 == (unsigned)sched_getcpu());
    CHECK(sched_setaffinity(0, sizeof(long), (cpu_set_t *)&(long){1}) == 0);
    pid_t rival = CHILD(burn(0.001));
    /* Only an abort leaves the loop. The word before its target is the signature. */
    __asm__ volatile(
        "lla t0, 1f; sd t0, 8(%0); li t0, 8; sd t0, 16(%0); lla t0, 2f; sd t0, 24(%0)\n"
        ".option push; .option norvc\n"
        "1: sd %0, 8(%1); j 1b; .4byte 0x13; 2:\n"
        ".option pop" ::"r"(section),
        "r"(area)
        : "t0", "memory");
    CHECK(!area[1] && !ending_of(rival));
}

CASE(clocks_leave_out_the_loading_of_a_module) {
    double wall = seconds(CLOCK_MONOTONIC), used = seconds(CLOCK_THREAD_CPUTIME_ID);
    CHECK(access("/", F_OK) == 0); /* vfs takes over 3 ms to check and to start */
    CHECK(seconds(CLOCK_MONOTONIC) - wall < 0.0001 &&
          seconds(CLOCK_THREAD_CPUTIME_ID) - used < 0.0001);
    struct stat made;
    CHECK(stat("/tmp", &made) == 0 &&
          (double)made.st_mtim.tv_sec + (double)made.st_mtim.tv_nsec / 1e9 <=
              seconds(CLOCK_REALTIME));
    pid_t sleeper = CHILD(wall = seconds(CLOCK_MONOTONIC), sleep_for(0.002),
                          CHECK(seconds(CLOCK_MONOTONIC) - wall >= 0.002));
    sleep_for(0.001);
    CHECK(poll(NULL, 0, 0) == 0 && !ending_of(sleeper)); /* it sleeps through network's */
}

/* Running at one sample, 5 s after power-on, and asleep at the next. */
CASE(the_load_average_rises_and_decays) {
    double loads[3];
    CHECK(!clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){5, 950000000}, NULL));
    while (getloadavg(loads, 3) == 3 && loads[0] == 0 && seconds(CLOCK_MONOTONIC) < 6.1)
        burn(0.001);
    CHECK(loads[0] == 164 / 2048.0 && loads[1] == 34 / 2048.0 && loads[2] == 11 / 2048.0);
    char text[16] = "";
    CHECK(!sleep(5) && read(open("/proc/loadavg", O_RDONLY), text, 14) == 14 &&
          !strcmp(text, "0.07 0.02 0.00"));
}
