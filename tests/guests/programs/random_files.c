/* Makes random calls on files, pipes and sockets in the working folder, and prints what each gives.
 * The arguments are a seed, the number of calls in a round, and the rounds' themes. No call waits,
 * and no path leads out of the folder. */
#include "random_files.h"

#include <dirent.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "check.h"
#include "random_sockets.h"

enum { EPOLL = OUT_OF_REACH + NAMES, INOTIFY };

static long any_path(void) {
    static const char *const paths[] = {"a",      "a",   "a",     "b",   "b",  "c",   "c",
                                        "a/a",    "a/b", "b/a",   "c/a", "a/", "b//", "a/.",
                                        "a/../b", "./c", "a/a/b", "",    "."};
    const char *path = paths[below(sizeof paths / sizeof *paths)];
    printf("\n'%s'", path);
    return AT(path);
}

static long any_folder(void) { return below(6) ? AT_FDCWD : any_descriptor(); }
static long any_mode(void) { return 0700 | below(0100) | RARELY(S_ISVTX); }
static long any_offset(void) { return ONE_OF(0, 0, 1, 50, 4095, 4096, 9000, 70000, -2); }

static bool is_of_type(long file, unsigned type) {
    struct stat status;
    return fstat((int)file, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

static void show_status(long result, const struct stat *status) {
    if (result == 0)
        printf(" mode %o links %lu size %ld set %d %d", status->st_mode, (long)status->st_nlink,
               status->st_size, status->st_atime == -1234, status->st_mtime == -5678);
}

/* Whatever their order. */
static void list_folder(long folder) {
    unsigned sum = 0;
    if (is_of_type(folder, S_IFDIR))
        lseek((int)folder, 0, SEEK_SET);
    long size = CALL(getdents64, folder, AT(received), ONE_OF(4096, 4096, 8));
    for (long offset = 0; offset < size;) {
        const struct dirent *entry = (const void *)(received + offset);
        sum += (entry->d_name[0] + strlen(entry->d_name)) * (entry->d_type + 1);
        offset += entry->d_reclen;
    }
    printf(" sum %u", sum);
}

static void open_something(void) {
    long flags = O_NONBLOCK | ONE_OF(O_RDONLY, O_WRONLY, O_RDWR, O_RDWR) | RARELY(O_EXCL) |
                 RARELY(O_TRUNC) | RARELY(O_APPEND) | RARELY(O_NOFOLLOW) | RARELY(O_CLOEXEC) |
                 ONE_OF(0, 0, 0, O_CREAT, O_CREAT, O_CREAT, O_DIRECTORY, O_PATH, O_TMPFILE);
    printf("\nflags %lo", flags);
    CALL(openat, any_folder(), any_path(), flags, any_mode());
}

static void name_call(void) {
    struct stat status;
    struct timespec times[] = {{-1234, ONE_OF(5, UTIME_NOW, UTIME_OMIT)},
                               {-5678, ONE_OF(5, 5, UTIME_OMIT, 2000000000)}};
    long folder = any_folder(), path = any_path();
    switch (below(18)) {
    case 0 ... 3: open_something(); break;
    case 4: CALL(mkdirat, folder, path, any_mode()); break;
    case 5 ... 6: CALL(unlinkat, folder, path, ONE_OF(0, 0, AT_REMOVEDIR, AT_REMOVEDIR, 1)); break;
    case 7:
        CALL(symlinkat, ONE_OF(AT("a"), AT("b"), AT("c/"), AT("a/b"), AT("")), folder, path);
        break;
    case 8:
        CALL(linkat, folder, path, any_folder(), any_path(), ONE_OF(0, 0, AT_SYMLINK_FOLLOW, 1));
        break;
    case 9 ... 10:
        CALL(renameat2, folder, path, any_folder(), any_path(), ONE_OF(0, 0, 0, 1, 2, 2, 3));
        break;
    case 11: show_bytes(CALL(readlinkat, folder, path, AT(received), ONE_OF(1, 100, 100))); break;
    case 12:
        show_status(CALL(newfstatat, folder, path, AT(&status),
                         ONE_OF(0, AT_SYMLINK_NOFOLLOW, AT_EMPTY_PATH, 1)),
                    &status);
        break;
    case 13: CALL(fchmodat, folder, path, any_mode()); break;
    case 14: CALL(utimensat, folder, path, AT(times), ONE_OF(0, 0, AT_SYMLINK_NOFOLLOW, 1)); break;
    case 15:
        CALL(mknodat, folder, path,
             ONE_OF(S_IFIFO, S_IFIFO, S_IFREG, S_IFSOCK, S_IFDIR, S_IFMT) | any_mode());
        break;
    case 16:
        below(2) ? CALL(truncate, path, any_offset()) : CALL(faccessat, folder, path, below(9));
        break;
    default: list_folder(any_descriptor());
    }
}

static void lock_range(long file) {
    struct flock lock = {ONE_OF(F_RDLCK, F_WRLCK, F_UNLCK), SEEK_SET, below(12), below(10) - 3, 0};
    long command = ONE_OF(F_SETLK, F_OFD_SETLK, F_OFD_SETLK, F_GETLK);
    /* Of several locks in the way, either may be reported. */
    if (CALL(fcntl, file, command, AT(&lock)) == 0 && command == F_GETLK)
        printf(" free %d", lock.l_type == F_UNLCK);
}

static void file_call(void) {
    long file = any_descriptor(), offset = any_offset();
    struct iovec pieces[2];
    struct stat status;
    switch (below(14)) {
    case 0: show_bytes(CALL(pread64, file, AT(received), 1 + any_size(), offset)); break;
    case 1: CALL(pwrite64, file, AT(some_bytes()), any_size(), offset); break;
    case 2: CALL(pwritev, file, AT(two_pieces(pieces, some_bytes())), 2, offset); break;
    case 3:
        if (!is_of_type(file, S_IFDIR))
            CALL(lseek, file, offset, below(6));
        break;
    case 4: CALL(ftruncate, file, offset); break;
    case 5: CALL(fallocate, file, ONE_OF(0, 1, 3, 2), offset, any_size()); break;
    case 6: show_status(CALL(fstat, file, AT(&status)), &status); break;
    case 7 ... 9: lock_range(file); break;
    case 10: CALL(flock, file, ONE_OF(LOCK_SH, LOCK_EX, LOCK_UN, 3) | LOCK_NB); break;
    case 11:
        CALL(copy_file_range, file, below(2) ? AT(&(long){below(200)}) : 0, any_descriptor(), 0,
             any_size(), RARELY(1));
        break;
    case 12:
        if (is_of_type(file, S_IFREG))
            CALL(sendfile, any_descriptor(), file, below(2) ? AT(&(long){below(200)}) : 0,
                 1 + below(100));
        break;
    default: CALL(fsync, file);
    }
}

static void pipe_call(void) {
    long file = any_descriptor();
    switch (below(8)) {
    case 0 ... 1:
        CALL(pipe2, AT((int[2]){}), O_NONBLOCK | RARELY(O_DIRECT) | RARELY(O_CLOEXEC));
        break;
    case 2: CALL(eventfd2, below(3), O_NONBLOCK | RARELY(EFD_SEMAPHORE)); break;
    case 3:
        CALL(fcntl, file, ONE_OF(F_SETPIPE_SZ, F_GETPIPE_SZ), ONE_OF(0, 4096, 9000, 100000));
        break;
    case 4:
        if (is_of_type(file, S_IFIFO))
            CALL(write, file, AT(pattern), ONE_OF(30000, 69000));
        break;
    case 5: CALL(mknodat, AT_FDCWD, AT("p"), S_IFIFO | 0600); break;
    default: CALL(openat, AT_FDCWD, AT("p"), O_NONBLOCK | below(3));
    }
}

static void poll_all(void) {
    struct pollfd requests[DESCRIPTORS];
    for (int index = 0; index < DESCRIPTORS; index++)
        requests[index] = (struct pollfd){FIRST + index,
                                          POLLIN | POLLOUT | POLLRDHUP | (below(2) ? 0x3c2 : 0), 0};
    CALL(ppoll, AT(requests), DESCRIPTORS, AT(&(struct timespec){}), 0, 8);
    for (int index = 0; index < DESCRIPTORS; index++)
        printf(" %x", requests[index].revents);
}

/* Linux reports an edge at some changes that are none, so those are only asked of an eventfd. */
static void epoll_call(long file) {
    struct epoll_event events[64] = {{ONE_OF(EPOLLIN, EPOLLOUT, EPOLLIN | EPOLLOUT | EPOLLRDHUP) |
                                          RARELY(EPOLLONESHOT) |
                                          (is_of_type(file, 0) ? RARELY(EPOLLET) : 0),
                                      {.u64 = below(1000)}}};
    if (below(2)) {
        CALL(epoll_ctl, EPOLL, ONE_OF(1, 1, 1, 2, 3, 4), file, AT(events));
        return;
    }
    uint64_t sum = 0;
    for (long count = CALL(epoll_pwait, EPOLL, AT(events), 64, 0, 0, 8); count-- > 0;)
        sum += events[count].events * events[count].data.u64;
    printf(" sum %lu", sum);
}

static void descriptor_call(void) {
    long file = any_descriptor();
    struct iovec pieces[2];
    int count = -1;
    switch (below(18)) {
    case 0 ... 2: CALL(close, file); break;
    case 3:
        below(2) ? CALL(dup, file) : CALL(dup3, file, any_descriptor(), ONE_OF(0, O_CLOEXEC));
        break;
    case 4: CALL(fcntl, file, ONE_OF(F_GETFD, F_SETFD, F_DUPFD_CLOEXEC), FIRST + below(4)); break;
    case 5:
        CALL(fcntl, file, F_SETFL, O_NONBLOCK | RARELY(O_APPEND));
        printf(" flags %o", fcntl((int)file, F_GETFL) & ~O_LARGEFILE);
        break;
    case 6 ... 7: show_bytes(CALL(read, file, AT(received), 1 + any_size())); break;
    case 8 ... 9: CALL(write, file, AT(some_bytes()), 1 + any_size()); break;
    case 10: show_bytes(CALL(readv, file, AT(two_pieces(pieces, received)), 2)); break;
    case 11:
        if (!is_of_type(file, 0))
            CALL(writev, file, AT(two_pieces(pieces, some_bytes())), 2);
        break;
    case 12: CALL(ioctl, file, FIONREAD, AT(&count)), printf(" count %d", count); break;
    case 13 ... 14: poll_all(); break;
    default: epoll_call(file);
    }
}

static void watch_call(void) {
    if (!below(4)) {
        CALL(inotify_add_watch, INOTIFY, any_path(),
             IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF | RARELY(IN_ONLYDIR) |
                 RARELY(IN_DONT_FOLLOW));
        return;
    }
    for (long size = read(INOTIFY, received, sizeof received), offset = 0; offset < size;) {
        const struct inotify_event *event = (const void *)(received + offset);
        if (event->mask != IN_IGNORED)
            printf("\nevent %d %x %s", event->wd, event->mask, event->len ? event->name : "");
        offset += (long)sizeof *event + event->len;
    }
}

static void close_all(int from, int to) {
    while (from <= to)
        close(from++);
}

/* Linux may be set to queue as few as 10 datagrams. */
static void drain_all(void) {
    for (int file = FIRST; file < FIRST + DESCRIPTORS; file++)
        while (CALL(recvfrom, file, AT(received), 1) >= 0) {
        }
}

static void keep_at(int file, int number) {
    CHECK(dup2(file, number) == number && close(file) == 0);
}

static void play(const char *theme, long calls) {
    static const struct {
        const char *name;
        int domain, type;
    } kinds[] = {{"stream", AF_UNIX, SOCK_STREAM},       {"datagram", AF_UNIX, SOCK_DGRAM},
                 {"seqpacket", AF_UNIX, SOCK_SEQPACKET}, {"tcp", AF_INET, SOCK_STREAM},
                 {"udp", AF_INET, SOCK_DGRAM},           {"tcp6", AF_INET6, SOCK_STREAM},
                 {"udp6", AF_INET6, SOCK_DGRAM}};
    domain = 0;
    for (size_t index = 0; index < sizeof kinds / sizeof *kinds; index++)
        if (strcmp(theme, kinds[index].name) == 0)
            domain = kinds[index].domain, socket_type = kinds[index].type;
    if (domain)
        choose_addresses();
    keep_at(epoll_create1(0), EPOLL);
    keep_at(inotify_init1(O_NONBLOCK), INOTIFY);
    while (calls--) {
        if (below(5) < 2)
            descriptor_call();
        else if (domain)
            socket_call();
        else if (strcmp(theme, "pipes") == 0)
            pipe_call();
        else
            (!below(12)                                         ? watch_call
             : below(3) < (strcmp(theme, "names") == 0 ? 3 : 1) ? name_call
                                                                : file_call)();
        if (domain == AF_UNIX && socket_type == SOCK_DGRAM && calls % 20 == 0)
            drain_all();
        close_all(FIRST + DESCRIPTORS, FIRST + DESCRIPTORS + 2);
    }
    close_all(FIRST, INOTIFY);
}

static void note_broken_pipe(int signal) { last_signal = signal; }

int main(int argc, char **argv) {
    CHECK(argc > 3);
    state = strtoul(argv[1], NULL, 10);
    for (size_t index = 0; index < sizeof pattern; index++)
        pattern[index] = (char)below(251);
    setvbuf(stdout, NULL, _IOFBF, 0);
    signal(SIGPIPE, note_broken_pipe);
    umask(027);
    for (int round = 3; round < argc; round++) {
        char folder[16];
        sprintf(folder, "%d", round);
        printf("\nround of %s", argv[round]);
        CHECK(mkdir(folder, 0700) == 0 && chdir(folder) == 0);
        play(argv[round], strtol(argv[2], NULL, 10));
        CHECK(chdir("..") == 0);
    }
    puts("\ndone");
    return 0;
}
