#include "cases.h"

#include <elf.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ptrace.h>

/* Places among the general registers. */
#ifdef __riscv
enum { CALL = 17, RESULT = 10, FIRST_ARGUMENT = 10 };
#define BREAKPOINT 0x9002
#else
enum { CALL = 15, RESULT = 10, FIRST_ARGUMENT = 14 };
#define BREAKPOINT 0xcc
#endif

#define TRACED(...)                                                                                \
    CHILD(CHECK(!ptrace(PTRACE_TRACEME, 0, 0, 0)), kill(getpid(), SIGSTOP), __VA_ARGS__)
#define EVENT(name) (SIGTRAP | PTRACE_EVENT_##name << 8)
#define AT_CALL (SIGTRAP | 0x80)

static int stop_of(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, __WALL) == child && WIFSTOPPED(status));
    return status >> 8;
}

static int after(int request, pid_t child, long signal) {
    CHECK(ptrace(request, child, 0, signal) == 0);
    return stop_of(child);
}

static int last(pid_t child, long signal) {
    CHECK(ptrace(PTRACE_CONT, child, 0, signal) == 0);
    return ending_of(child);
}

static void begin(pid_t child, long options) {
    CHECK(stop_of(child) == SIGSTOP && !ptrace(PTRACE_SETOPTIONS, child, 0, options));
}

static long message_of(pid_t child) {
    long message;
    CHECK(ptrace(PTRACE_GETEVENTMSG, child, 0, &message) == 0);
    return message;
}

/* Gives what it held, and changes it unless the value is 0. */
static long exchange(pid_t child, int place, long value) {
    long registers[32];
    struct iovec all = {registers, sizeof registers};
    CHECK(ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &all) == 0);
    long before = registers[place];
    registers[place] = value ?: before;
    CHECK(ptrace(PTRACE_SETREGSET, child, NT_PRSTATUS, &all) == 0);
    return before;
}

CASE(a_tracer_sees_and_changes_calls) {
    struct __ptrace_syscall_info info;
    pid_t child = TRACED(_exit(syscall(SYS_close, 77) + syscall(SYS_getppid)));
    begin(child, PTRACE_O_TRACESYSGOOD);
    CHECK(after(PTRACE_SYSCALL, child, 0) == AT_CALL && exchange(child, CALL, 0) == SYS_close);
    CHECK(ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof info, &info) == 80);
    CHECK(info.op == PTRACE_SYSCALL_INFO_ENTRY && info.entry.nr == SYS_close &&
          info.entry.args[0] == 77);
    CHECK(after(PTRACE_SYSCALL, child, 0) == AT_CALL &&
          ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof info, &info) == 33);
    CHECK(info.exit.is_error && info.exit.rval == -EBADF && exchange(child, RESULT, 5) == -EBADF);
    CHECK(after(PTRACE_SYSCALL, child, 0) == AT_CALL &&
          exchange(child, CALL, SYS_getpid) == SYS_getppid);
    CHECK(after(PTRACE_SYSCALL, child, 0) == AT_CALL && exchange(child, RESULT, 2) == child);
    CHECK(after(PTRACE_SYSCALL, child, 0) == AT_CALL && exchange(child, FIRST_ARGUMENT, 9) == 7);
    CHECK(last(child, 0) == 9);
}

static volatile long word = 1;
[[gnu::noinline]] static long read_word(void) { return word; }

CASE(a_tracer_reads_and_writes_memory_and_code) {
    pid_t child = TRACED(CHECK(word == 2), _exit(read_word()));
    begin(child, 0);
    CHECK(ptrace(PTRACE_PEEKDATA, child, &word, 0) == 1 &&
          !ptrace(PTRACE_POKEDATA, child, &word, 2L));
    CHECK(FAILS(ptrace(PTRACE_PEEKDATA, child, 8, 0), EIO));
    CHECK(!ptrace(PTRACE_POKETEXT, child, read_word, (long)BREAKPOINT) && read_word() == 1);
    CHECK(after(PTRACE_CONT, child, 0) == SIGTRAP && last(child, SIGTRAP) == -SIGTRAP);
}

static void leave(int signal, siginfo_t *, void *) { _exit(signal); }

CASE(signals_pass_through_the_tracer) {
    siginfo_t info;
    handle(SIGUSR2, leave, 0);
    pid_t child = TRACED(raise(SIGTERM), raise(SIGWINCH), pause());
    begin(child, PTRACE_O_TRACESYSGOOD);
    CHECK(after(PTRACE_CONT, child, 0) == SIGTERM && !ptrace(PTRACE_GETSIGINFO, child, 0, &info));
    CHECK(info.si_pid == child && after(PTRACE_CONT, child, 0) == SIGWINCH);
    CHECK(after(PTRACE_SYSCALL, child, SIGWINCH) == AT_CALL &&
          !ptrace(PTRACE_SYSCALL, child, 0, 0));
    sleep_for(0.02);
    CHECK(FAILS(ptrace(PTRACE_PEEKDATA, child, &word, 0), ESRCH) && !kill(child, SIGUSR1));
    CHECK(stop_of(child) == AT_CALL && exchange(child, RESULT, 0) == -514);
    CHECK(after(PTRACE_SYSCALL, child, 0) == SIGUSR1 && after(PTRACE_SYSCALL, child, 0) == AT_CALL);
    CHECK(!kill(child, SIGUSR1) && after(PTRACE_CONT, child, 0) == SIGUSR1 &&
          last(child, SIGUSR2) == SIGUSR2);
}

CASE(a_call_that_waits_survives_being_traced) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    pid_t child = CHILD(_exit(read(ends[0], &(char){0}, 1)));
    sleep_for(0.02);
    CHECK(FAILS(ptrace(PTRACE_ATTACH, getpid(), 0, 0), EPERM) &&
          FAILS(ptrace(PTRACE_CONT, child, 0, 0), ESRCH));
    CHECK(after(PTRACE_ATTACH, child, 0) == SIGSTOP &&
          FAILS(ptrace(PTRACE_SEIZE, child, 0, 0), EPERM));
    CHECK(!ptrace(PTRACE_DETACH, child, 0, 0) && !ptrace(PTRACE_SEIZE, child, 0, 0));
    CHECK(after(PTRACE_INTERRUPT, child, 0) == EVENT(STOP) && !ptrace(PTRACE_CONT, child, 0, 0));
    CHECK(!kill(child, SIGSTOP) && stop_of(child) == SIGSTOP);
    CHECK(after(PTRACE_CONT, child, SIGSTOP) == (SIGSTOP | PTRACE_EVENT_STOP << 8));
    CHECK(!ptrace(PTRACE_LISTEN, child, 0, 0) && write(ends[1], "a", 1) == 1);
    sleep_for(0.01);
    CHECK(!waitpid(child, NULL, WNOHANG) && !kill(child, SIGCONT) && stop_of(child) == EVENT(STOP));
    CHECK(after(PTRACE_CONT, child, 0) == SIGCONT && last(child, 0) == 1);
}

static void *do_nothing(void *) { return NULL; }

CASE(a_tracer_follows_children_threads_and_programs) {
    block(SIGCHLD);
    pid_t child =
        TRACED(finish(start(do_nothing, NULL)), CHECK(ending_of(CHILD(_exit(3))) == 3),
               /* NOLINTNEXTLINE(*.vfork,bugprone-unsafe-functions) */
               vfork() ? execl("/proc/self/exe", "again", "--pause", NULL) : (_exit(4), 0));
    begin(child, PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                     PTRACE_O_TRACEVFORKDONE | PTRACE_O_TRACEEXEC);
    static const int events[][2] = {{EVENT(CLONE), 0}, {EVENT(FORK), 3}, {EVENT(VFORK), 4}};
    CHECK(!ptrace(PTRACE_CONT, child, 0, 0));
    for (int index = 0, status; index < 3; index++) {
        CHECK(stop_of(child) == events[index][0]);
        pid_t made = message_of(child);
        CHECK(stop_of(made) == SIGSTOP && !ptrace(PTRACE_CONT, child, 0, 0) &&
              !ptrace(PTRACE_CONT, made, 0, 0));
        CHECK(waitpid(made, &status, __WALL) == made && status == events[index][1] << 8);
    }
    CHECK(stop_of(child) == EVENT(VFORK_DONE) && after(PTRACE_CONT, child, 0) == EVENT(EXEC));
    CHECK(!ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_TRACEEXIT) && !kill(child, SIGTERM));
    CHECK(after(PTRACE_CONT, child, 0) == SIGTERM &&
          after(PTRACE_CONT, child, SIGTERM) == EVENT(EXIT));
    CHECK(message_of(child) == SIGTERM && last(child, 0) == -SIGTERM);
}

CASE(a_filter_may_call_the_tracer) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getppid, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_TRACE | 6), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    pid_t own = getpid(),
          child = TRACED(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
                         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}),
                         CHECK(getppid() == own));
    begin(child, PTRACE_O_TRACESECCOMP);
    CHECK(after(PTRACE_CONT, child, 0) == EVENT(SECCOMP) && message_of(child) == 6 &&
          !last(child, 0));
}

CASE(a_tracers_end_frees_or_kills) {
    int status;
    CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    CHECK(!ending_of(CHILD(begin(TRACED(pause()), PTRACE_O_EXITKILL))));
    CHECK(wait(&status) > 0 && status == SIGKILL);
    CHECK(!ending_of(CHILD(begin(TRACED(_exit(5)), 0))) && wait(&status) > 0 && status == 5 << 8);
}
