/* Seeded sequences of calls, which print all that they see. */
#include "cases.h"

#include <setjmp.h>

#define STEPS 400
#define PAGES 48

static long below(long bound) {
    static uint64_t state;
    state = (state + parameter) * 6364136223846793005 + 1442695040888963407;
    return (long)(state >> 33) % bound;
}

static void show(const char *call, long result) {
    printf("%s %ld\n", call, result == -1 ? -errno : result);
}

static sigjmp_buf escape;
static void leave(int signal, siginfo_t *info, void *) {
    siglongjmp(escape, signal * 10 + info->si_code);
}

/* The byte, or what touching it raises. */
static int touch(volatile char *address, int written) {
    int fault = sigsetjmp(escape, 1);
    if (fault)
        return -fault;
    if (written)
        *address = (char)written;
    return *address;
}

static void show_pages(char *arena, long unit) {
    for (long page = 0; page < PAGES; page++)
        printf(" %d", touch(arena + page * unit, 0));
    puts("");
}

/* Linux's versions differ on a range that takes in several mappings, so one unit is moved. */
static void move_unit(char *from, char *to, long unit) {
    if (from != to && msync(from, unit, MS_ASYNC) == 0)
        show("mremap", mremap(from, unit, unit, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to);
}

static void memory_steps(long unit) {
    static const int protections[] = {PROT_NONE, PROT_READ, RW, RW};
    static const int advice[] = {MADV_DONTNEED, MADV_DONTFORK, MADV_DOFORK, MADV_WIPEONFORK,
                                 MADV_KEEPONFORK};
    char *arena = (char *)0x200000000;
    int files[] = {scratch_file(8 * unit), scratch_file(8 * unit)};
    for (long index = 0; index < 8; index++)
        CHECK(pwrite(files[0], &"abcdefgh"[index], 1, index * unit) == 1);
    handle(SIGSEGV, leave, 0), handle(SIGBUS, leave, 0);
    for (int step = 0; step < STEPS; step++) {
        char *start = arena + below(PAGES - 8) * unit;
        long size = (1 + below(8)) * unit, offset = below(6) * unit;
        int protection = protections[below(4)],
            flags = MAP_FIXED | (below(3) ? MAP_PRIVATE : MAP_SHARED);
        switch (below(14)) {
        case 0:
        case 1:
            show("mmap", mmap(start, size, protection, flags | MAP_ANONYMOUS, -1, 0) == start);
            break;
        case 2:
            show("mmap file",
                 mmap(start, size, protection, flags, files[below(2)], offset) == start);
            break;
        case 3: show("munmap", munmap(start, size / 2)); break;
        case 4: show("mprotect", mprotect(start, size, protection)); break;
        case 5: show("madvise", madvise(start, size, advice[below(5)])); break;
        case 6: move_unit(start, arena + below(PAGES) * unit, unit); break;
        case 7: show("ftruncate", ftruncate(files[below(2)], offset + size)); break;
        case 8: ending_of(CHILD(touch(start, 127), show_pages(arena, unit))); break;
        case 9: show_pages(arena, unit); break;
        default:
            for (long at = 0; at < size; at += unit)
                touch(start + at, 1 + step % 100);
        }
    }
}

CASE(random_pages) { memory_steps(PAGE); }
CASE(random_large_pages) { memory_steps(MIB); }

static void report(int signal, siginfo_t *info, void *) {
    uint64_t blocked;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof blocked);
    printf("took %d by %d with %d under %lx\n", signal, info->si_code, info->si_value.sival_int,
           blocked);
}

CASE(random_signals) {
    const int signals[] = {SIGUSR1, SIGUSR2, SIGWINCH, SIGCONT, SIGTTIN, SIGBUS, 40, 41, 42};
    enum { COUNT = sizeof signals / sizeof *signals };
    for (int index = 0; index < COUNT; index++)
        handle(signals[index], report, 0);
    for (int step = 0; step < 2 * STEPS; step++) {
        int signal = signals[below(COUNT)];
        struct sigaction action = {.sa_sigaction = report,
                                   .sa_flags = SA_SIGINFO | (below(2) ? SA_NODEFER : 0)};
        for (int index = 0; index < COUNT; index++)
            if (below(2))
                sigaddset(&action.sa_mask, signals[index]);
        uint64_t pending;
        switch (below(9)) {
        case 0: show("kill", kill(getpid(), signal)); break;
        case 1: show("tkill", syscall(SYS_tkill, gettid(), signal)); break;
        case 2:
        case 3: show("sigqueue", sigqueue(getpid(), signal, (union sigval){step})); break;
        case 4: show("block", sigprocmask(SIG_BLOCK, &action.sa_mask, NULL)); break;
        case 5: show("mask", sigprocmask(SIG_SETMASK, &action.sa_mask, NULL)); break;
        case 6:
            action.sa_handler = below(4) ? action.sa_handler : SIG_IGN;
            show("sigaction", sigaction(signal, &action, NULL));
            break;
        case 7: show("wait", sigtimedwait(&action.sa_mask, NULL, &(struct timespec){0})); break;
        default:
            syscall(SYS_rt_sigpending, &pending, sizeof pending), show("pending", (long)pending);
        }
    }
}

static pid_t children[6];

static long index_of(pid_t id) {
    for (long index = 0; id > 0 && index < 6; index++)
        if (children[index] == id)
            return index + 1;
    return id > 0 ? 0 : id;
}

/* So that nothing depends on how soon the child acts. */
static void signal_and_settle(pid_t child, int signal, int options) {
    siginfo_t info;
    show("kill", kill(child, signal));
    CHECK(waitid(P_PID, child, &info, options | WEXITED | WNOWAIT) == 0);
    show("news", info.si_code * 100 + info.si_status);
}

CASE(random_processes) {
    enum { RUNNING, STOPPED, ENDED } states[6] = {0};
    CHECK(setsid() > 0);
    for (int step = 0; step < STEPS / 2; step++) {
        long index = below(6);
        pid_t child = children[index], other = children[below(6)];
        int status = 0,
            options = WNOHANG | (below(2) ? WUNTRACED : 0) | (below(2) ? WCONTINUED : 0);
        if (!child) {
            children[index] = CHILD(pause());
            states[index] = RUNNING;
            continue;
        }
        switch (below(7)) {
        case 0: show("setpgid", setpgid(child, other)); break;
        case 1: show("getpgid", index_of(getpgid(child))); break;
        case 2:
        case 3:
            if (states[index] == ENDED)
                break;
            signal_and_settle(child, states[index] ? SIGCONT : SIGSTOP,
                              states[index] ? WCONTINUED : WSTOPPED);
            states[index] = states[index] ? RUNNING : STOPPED;
            break;
        case 4:
            signal_and_settle(child, states[index] ? SIGKILL : SIGTERM, 0);
            states[index] = ENDED;
            break;
        default:
            show("waitpid", index_of(waitpid(child, &status, options))), show("status", status);
            children[index] = states[index] == ENDED ? 0 : child;
        }
    }
    for (int index = 0; index < 6; index++)
        if (children[index])
            kill(children[index], SIGKILL), ending_of(children[index]);
}
