/* Gives the calls on files and sockets arguments that make little sense. The arguments are a seed
 * and a number of calls. It is for an enclave only, since it does not keep to one folder. */
#include "random_files.h"

#include <sys/socket.h>
#include <sys/time.h>

#include "check.h"

static long words[600];

static long any_value(void) {
    static const char *const texts[] = {"a",
                                        "b",
                                        "a/b",
                                        "..",
                                        "/",
                                        "/proc/self/fd/4",
                                        "/proc/self/maps",
                                        "/proc/self/cwd",
                                        "/proc/self/task",
                                        "/proc",
                                        "/dev/ptmx",
                                        "/dev/pts/0",
                                        "/dev/tty",
                                        "/dev/zero",
                                        "/sys/devices",
                                        "user.a",
                                        "",
                                        "\1\0s\0",
                                        "\2\0\0\7\177\0\0\1\0\0\0\0\0\0\0"};
    switch (below(10)) {
    case 0 ... 2: return any_descriptor();
    case 3 ... 4: return below(4);
    case 5:
        return ONE_OF(AT_FDCWD, AT_FDCWD, -1, 16, 24, 100, 5000, 1L << 40, INT64_MAX, INT64_MIN);
    case 6:
        return ONE_OF(1L << below(24), below(40), 0x5400 + below(48), 1024 + below(12),
                      O_CREAT | O_RDWR);
    case 7: return AT(texts[below(sizeof texts / sizeof *texts)]);
    default: return AT(words + below(16));
    }
}

static void interrupt(int signal) { last_signal = signal; }

static void open_some(void) {
    const int type = (int)ONE_OF(SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET) | SOCK_NONBLOCK;
    switch (below(6)) {
    case 0: socketpair(AF_UNIX, type, 0, (int[2]){0}); break;
    case 1: socket((int)ONE_OF(AF_UNIX, AF_INET, AF_INET6, AF_NETLINK), type, 0); break;
    case 2: pipe((int[2]){0}); break;
    case 3:
        syscall(ONE_OF(SYS_epoll_create1, SYS_inotify_init1, SYS_eventfd2, SYS_timerfd_create), 0,
                0);
        break;
    case 4:
        syscall(SYS_openat, AT_FDCWD, any_value(), ONE_OF(O_RDONLY, O_RDWR | O_CREAT, O_PATH),
                0700);
        break;
    default: close((int)any_descriptor());
    }
}

int main(int argc, char **argv) {
    /* Ranges of call numbers. */
    static const short calls[][2] = {{0, 17},    {19, 29},   {32, 38},   {43, 50},   {52, 57},
                                     {59, 59},   {61, 88},   {180, 185}, {198, 213}, {198, 212},
                                     {242, 243}, {269, 269}, {276, 276}, {279, 279}, {285, 287},
                                     {291, 292}, {437, 437}, {439, 439}, {441, 441}, {452, 452},
                                     {217, 219}, {444, 445}};
    CHECK(argc == 3);
    state = strtoul(argv[1], NULL, 10);
    int output = dup2(1, OUT_OF_REACH + 1);
    for (int file = 0; file < FIRST; file++)
        CHECK(close(file) == 0 && open("/dev/null", O_RDWR) == file);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = interrupt}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    for (long count = strtol(argv[2], NULL, 10); count > 0; count--) {
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): below() keeps within it
        const short *range = calls[below(sizeof calls / sizeof *calls)];
        words[below(24)] = any_value();
        if (!below(4))
            open_some();
        syscall(range[0] + below(range[1] - range[0] + 1), any_value(), any_value(), any_value(),
                any_value(), any_value(), any_value());
        syscall(SYS_close_range, FIRST + DESCRIPTORS, OUT_OF_REACH, 0);
    }
    CHECK(write(output, "done\n", 5) == 5);
    return 0;
}
