/* One process of one thread: its identity, its clock and its end. */
#include "runtime/address_space.h"
#include "runtime/runtime.h"

#define PROCESS_ID 2
#define NANOSECONDS 1000000000UL

static long exit(const u64 *argument) { program_exit(argument[0] & 0xff); }

static long zero(const u64 *argument) {
    (void)argument;
    return 0;
}

static long process_id(const u64 *argument) {
    (void)argument;
    return PROCESS_ID;
}

/* Handlers can be set, but never run: any signal ends the program. */
static long raise(u64 target, u64 signal) {
    if ((int)target != PROCESS_ID && (int)target != 0)
        return -ESRCH;
    if (signal > 64)
        return -EINVAL;
    if (signal)
        program_kill(signal, "it raised signal %lu at pc 0x%lx", signal, program_frame.pc);
    return 0;
}

static long kill(const u64 *argument) { return raise(argument[0], argument[1]); }
static long tgkill(const u64 *argument) { return raise(argument[1], argument[2]); }

static long report_nothing_set(u64 address, u64 size) {
    return address ? copy_out(address, (u64[3]){0}, size) : 0;
}

static long sigaction(const u64 *argument) { return report_nothing_set(argument[2], 24); }
static long sigprocmask(const u64 *argument) { return report_nothing_set(argument[2], 8); }

static long futex(const u64 *argument) {
    enum { FUTEX_WAIT = 0, FUTEX_WAIT_BITSET = 9 };
    u64 operation = argument[1] & 0x7f;
    if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
        return 0;
    if (!space_touch(argument[0], 4, PROT_READ))
        return -EFAULT;
    if (*(const u32 *)argument[0] != (u32)argument[2])
        return -EAGAIN;
    program_kill(SIGKILL, "its only thread waits on a futex at pc 0x%lx", program_frame.pc);
}

static long yield(const u64 *argument) {
    (void)argument;
    return monitor_call(CALL_PAUSE).error;
}

static long affinity(const u64 *argument) {
    return argument[1] < 8 ? -EINVAL : copy_out(argument[2], &(u64){1}, 8) ?: 8;
}

/* Every clock counts simulated time since power-on. */
static long copy_time(u64 address, u64 parts_a_second) {
    u64 ticks = port_time(), frequency = launch.timer_frequency;
    u64 time[2] = {ticks / frequency, ticks % frequency * parts_a_second / frequency};
    return copy_out(address, time, sizeof time);
}

static long clock_gettime(const u64 *argument) { return copy_time(argument[1], NANOSECONDS); }

static long gettimeofday(const u64 *argument) {
    return argument[0] ? copy_time(argument[0], 1000000) : 0;
}

static long uname(const u64 *argument) {
    static const char names[6][65] = {"Linux", "teesim", "6.1.0", "teesim", "riscv64", ""};
    return copy_out(argument[0], names, sizeof names);
}

static long prlimit(const u64 *argument) {
    enum { RLIMIT_STACK = 3 };
    u64 limit = argument[1] == RLIMIT_STACK ? STACK_SIZE : ~0UL;
    return argument[3] ? copy_out(argument[3], (u64[]){limit, limit}, 16) : 0;
}

static long getrandom(const u64 *argument) {
    if (!space_touch(argument[0], argument[1], PROT_WRITE))
        return -EFAULT;
    fill_random((u8 *)argument[0], argument[1]);
    return argument[1];
}

const struct service_entry process_service[] = {
    {SYS_clock_gettime, clock_gettime},
    {SYS_gettimeofday, gettimeofday},
    {SYS_getpid, process_id},
    {SYS_gettid, process_id},
    {SYS_set_tid_address, process_id},
    {SYS_exit, exit},
    {SYS_exit_group, exit},
    {SYS_kill, kill},
    {SYS_tkill, kill},
    {SYS_tgkill, tgkill},
    {SYS_rt_sigaction, sigaction},
    {SYS_rt_sigprocmask, sigprocmask},
    {SYS_futex, futex},
    {SYS_sched_yield, yield},
    {SYS_sched_getaffinity, affinity},
    {SYS_uname, uname},
    {SYS_prlimit64, prlimit},
    {SYS_getrandom, getrandom},
    {SYS_set_robust_list, zero},
    {SYS_getppid, zero},
    {SYS_getuid, zero},
    {SYS_geteuid, zero},
    {SYS_getgid, zero},
    {SYS_getegid, zero},
    {0},
};
