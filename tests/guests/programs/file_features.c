/* What random_files.c cannot try: calls that wait, that QEMU lacks, or whose results are the
 * machine's own. An argument picks one case. Each works in the working folder, and passes on
 * Linux as root. */
#include "file_features.h"
#include "socket_features.h"

static const char *own_path(int file) {
    static char path[64];
    sprintf(path, "/proc/self/fd/%d", file);
    return path;
}

static int leads_to(const char *link, const char *part) {
    ssize_t size = readlink(link, text, sizeof text);
    return size > 0 && memmem(text, size, part, strlen(part));
}

static void proc(void) {
    char line[64];
    int file = create("mapped", "abc"), ends[2];
    const char *mapped = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, 0);
    sprintf(line, "%08lx-%08lx r--s 00000000", (long)mapped, (long)mapped + PAGE);
    CHECK(strstr(content_of("/proc/self/maps"), line) && strstr(text, "/mapped\n") &&
          strstr(text, "[stack]\n"));
    CHECK(strstr(text, program_invocation_short_name) &&
          strstr(content_of("/proc/self/limits"), "\nMax open files            "));
    CHECK(unlink("mapped") == 0 && leads_to(own_path(file), "/mapped (deleted)") &&
          gives(open(own_path(file), O_RDONLY), "abc"));
    CHECK(pipe(ends) == 0 && leads_to(own_path(ends[0]), "pipe:[") &&
          leads_to(own_path(eventfd(0, 0)), "anon_inode:[eventfd]"));
    sprintf(line, "/dev/fd/%d", ends[1]);
    CHECK(write(open(line, O_WRONLY), "x", 1) == 1 && gives(ends[0], "x"));
    sprintf(line, "\nPid:\t%d\nPPid:\t%d\n", getpid(), getppid());
    CHECK(strstr(content_of("/proc/self/status"), line) && strstr(text, "\nThreads:\t1\n") &&
          strstr(text, "\nVmRSS:"));
    int fields = 1;
    for (const char *each = content_of("/proc/self/stat"); *each; each++)
        fields += *each == ' ';
    CHECK(fields == 52 && strtol(text, NULL, 10) == getpid() && strstr(text, ") R "));
    CHECK(strcmp(content_of("/proc/self/cmdline"), program_invocation_name) == 0);
    close(create("/proc/thread-self/comm", "a rather long name"));
    CHECK(strcmp(content_of("/proc/self/comm"), "a rather long n\n") == 0);
    pid_t child = IN_CHILD(pause());
    sprintf(line, "/proc/%d/task/%d/comm", child, child);
    CHECK(*content_of(line) && kill(child, SIGKILL) == 0 && status_of(child) &&
          FAILS(access(line, 0), ENOENT));
    CHECK(strstr(content_of("/proc/meminfo"), "MemAvailable:") &&
          strstr(content_of("/proc/mounts"), " /proc proc "));
    CHECK(strstr(content_of("/proc/cpuinfo"), "processor\t: 0") &&
          *content_of("/sys/devices/system/cpu/online") == '0');
    DIR *folder = opendir("/proc/self/fd");
    int seen = 0;
    CHECK(folder && dup2(file, 700) == 700);
    for (const struct dirent *entry; (entry = readdir(folder));)
        seen += strcmp(entry->d_name, "700") == 0;
    CHECK(seen == 1 && closedir(folder) == 0 && FAILS(mkdir("/proc/new", 0777), ENOENT));
}

static void metadata(void) {
    struct stat before, after;
    int file = create("file", "abc");
    CHECK(futimens(file, (struct timespec[]){{0, 7}, {4000000000, 9}}) == 0 &&
          fstat(file, &before) == 0);
    CHECK(before.st_atim.tv_nsec == 7 && before.st_mtime == 4000000000 &&
          before.st_ctime < before.st_mtime);
    CHECK(pread(file, text, 1, 0) == 1 && fstat(file, &after) == 0 &&
          after.st_atime >= before.st_ctime && after.st_mtime == before.st_mtime);
    CHECK(fchmod(file, 04755) == 0 && fchown(file, 12, 34) == 0 && stat("file", &after) == 0);
    CHECK(after.st_uid == 12 && after.st_gid == 34 && after.st_mode == (S_IFREG | 0755));
    CHECK(setxattr("file", "user.a", "one", 3, XATTR_CREATE) == 0 &&
          FAILS(fsetxattr(file, "user.a", "", 0, XATTR_CREATE), EEXIST));
    CHECK(fgetxattr(file, "user.a", text, 9) == 3 &&
          FAILS(getxattr("file", "user.a", text, 2), ERANGE) && listxattr("file", text, 99) == 7);
    CHECK(removexattr("file", "user.a") == 0 &&
          FAILS(getxattr("file", "user.a", text, 9), ENODATA));
}

static long open_beneath(const char *path, uint64_t resolve) {
    return syscall(SYS_openat2, AT_FDCWD, path, (uint64_t[]){O_RDONLY, 0, resolve},
                   3 * sizeof resolve);
}

static void opening(void) {
    enum { NO_SYMLINKS = 4, BENEATH = 8, IN_ROOT = 16 };
    int unnamed = open(".", O_TMPFILE | O_RDWR, 0600),
        sealed = memfd_create("name", MFD_ALLOW_SEALING);
    CHECK(write(unnamed, "new", 3) == 3 &&
          linkat(AT_FDCWD, own_path(unnamed), AT_FDCWD, "named", AT_SYMLINK_FOLLOW) == 0);
    CHECK(symlink("/named", "link") == 0 && gives((int)open_beneath("../link", IN_ROOT), "new"));
    CHECK(FAILS(open_beneath("link", BENEATH), EXDEV) &&
          FAILS(open_beneath("link", NO_SYMLINKS), ELOOP));
    CHECK(pwritev2(unnamed, &(struct iovec){"er", 2}, 1, 0, RWF_APPEND) == 2 &&
          gives(open("named", O_RDONLY), "newer"));
    void *shared = mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, sealed, 0);
    CHECK(ftruncate(sealed, PAGE) == 0 && FAILS(fcntl(sealed, F_ADD_SEALS, F_SEAL_WRITE), EBUSY) &&
          munmap(shared, PAGE) == 0);
    CHECK(fcntl(sealed, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK) == 0 &&
          FAILS(write(sealed, "x", 1), EPERM) && FAILS(ftruncate(sealed, 1), EPERM));
    CHECK(mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, sealed, 0) == MAP_FAILED &&
          leads_to(own_path(sealed), "/memfd:name"));
    CHECK(syscall(SYS_close_range, sealed, ~0U, 0) == 0 && FAILS(close(sealed), EBADF) &&
          fcntl(unnamed, F_GETFD) == 0);
    CHECK(*(char *)mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, open("/dev/zero", O_RDONLY), 0) == 0);
    CHECK(FAILS(write(open("/dev/full", O_WRONLY), "x", 1), ENOSPC));
}

static void limits(void) {
    int file = create("limited", "abc");
    catch(SIGXFSZ);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){5, 5}) == 0 && write(file, "defg", 4) == 2);
    CHECK(FAILS(write(file, "h", 1), EFBIG) && signals[SIGXFSZ] == 1);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){file + 1, file + 1}) == 0 &&
          FAILS(dup(file), EMFILE));
    CHECK(FAILS(open("unmade", O_CREAT, 0600), EMFILE) && FAILS(access("unmade", 0), ENOENT));
}

static void *read_one(void *file) { return gives(*(int *)file, "x") ? file : NULL; }

static void waiting(void) {
    int ends[2];
    pthread_t reader;
    void *result;
    CHECK(mkfifo("fifo", 0600) == 0);
    catch(SIGALRM);
    ualarm(2000, 0);
    CHECK(FAILS(open("fifo", O_RDONLY), EINTR) &&
          FAILS(open("fifo", O_WRONLY | O_NONBLOCK), ENXIO));
    pid_t child = IN_CHILD(close(create("fifo", "")); sleep_for(0.01);
                           CHECK(write(open("fifo", O_WRONLY), "hi", 2) == 2));
    int fifo = open("fifo", O_RDONLY);
    CHECK(status_of(child) == 0 && gives(fifo, "hi") && gives(fifo, ""));

    /* A read goes on with its file, though the descriptor is closed. */
    CHECK(pipe(ends) == 0 && pthread_create(&reader, NULL, read_one, ends) == 0);
    sleep_for(0.05);
    CHECK(close(ends[0]) == 0 && write(ends[1], "x", 1) == 1 &&
          pthread_join(reader, &result) == 0 && result);

    int timer = timerfd_create(CLOCK_MONOTONIC, 0), high = dup2(timer, 1000);
    struct timespec left = {5, 0};
    fd_set set;
    FD_ZERO(&set);
    FD_SET(high, &set);
    CHECK(timerfd_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1000000}}, NULL) == 0);
    CHECK(syscall(SYS_pselect6, high + 1, &set, NULL, NULL, &left, NULL) == 1 && left.tv_sec == 4);

    catch(SIGIO);
    CHECK(pipe(ends) == 0 && fcntl(ends[0], F_SETOWN, getpid()) == 0 &&
          fcntl(ends[0], F_SETFL, O_ASYNC) == 0);
    CHECK(write(ends[1], "x", 1) == 1 && signals[SIGIO] == 1 && fcntl(ends[0], F_SETFL, 0) == 0);
}

static int lock(int file, int command, short type, off_t start, off_t size) {
    return fcntl(file, command, &(struct flock){.l_type = type, .l_start = start, .l_len = size});
}

static void locks(void) {
    int file = create("locked", "");
    struct flock asked = {.l_type = F_RDLCK, .l_start = 6};
    CHECK(lock(file, F_SETLK, F_WRLCK, 0, 5) == 0 && lock(file, F_SETLK, F_WRLCK, 5, 5) == 0);
    pid_t child = IN_CHILD(CHECK(fcntl(file, F_GETLK, &asked) == 0 && asked.l_start == 0 &&
                                 asked.l_len == 10 && asked.l_pid == getppid());
                           CHECK(lock(file, F_SETLK, F_WRLCK, 20, 1) == 0 &&
                                 lock(file, F_SETLKW, F_WRLCK, 0, 1) == 0));
    sleep_for(0.05);
    CHECK(FAILS(lock(file, F_SETLKW, F_WRLCK, 20, 1), EDEADLK) && close(dup(file)) == 0 &&
          status_of(child) == 0);
}

static void splicing(void) {
    int first[2], second[2], sockets[2], file = create("source", "hello"),
                                         copy = create("copy", "");
    CHECK(pipe(first) == 0 && pipe(second) == 0 &&
          socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    CHECK(splice(file, &(loff_t){1}, first[1], NULL, 99, 0) == 4 &&
          tee(first[0], second[1], 3, 0) == 3 && gives(second[0], "ell"));
    CHECK(splice(first[0], NULL, sockets[0], NULL, 99, 0) == 4 &&
          splice(sockets[1], NULL, second[1], NULL, 99, 0) == 4);
    CHECK(vmsplice(second[1], &(struct iovec){"!", 1}, 1, 0) == 1 &&
          splice(second[0], NULL, copy, NULL, 99, 0) == 5);
    CHECK(strcmp(content_of("copy"), "ello!") == 0 &&
          FAILS(splice(first[0], NULL, copy, NULL, 9, SPLICE_F_NONBLOCK), EAGAIN));
    enum { SIZE = 600000 }; /* more than a socket holds */
    pid_t child = IN_CHILD(CHECK(ftruncate(file, SIZE) == 0 &&
                                 sendfile(sockets[0], file, &(off_t){0}, SIZE + 1) == SIZE));
    for (long got = 0, size; got < SIZE; got += size)
        CHECK((size = read(sockets[1], text, sizeof text)) > 0);
    CHECK(status_of(child) == 0);
}

static void watching(void) {
    static const unsigned expected[] = {IN_CREATE,      IN_OPEN,   IN_MODIFY,      IN_ATTRIB,
                                        IN_CLOSE_WRITE, IN_DELETE, IN_DELETE_SELF, IN_IGNORED};
    int inotify = inotify_init();
    CHECK(mkdir("watched", 0700) == 0 && inotify_add_watch(inotify, "watched", IN_ALL_EVENTS) == 1);
    int file = create("watched/file", "a");
    CHECK(write(file, "b", 1) == 1 && fchmod(file, 0600) == 0 && close(file) == 0 &&
          unlink("watched/file") == 0 && rmdir("watched") == 0);
    const char *next = text, *end = text + read(inotify, text, sizeof text);
    for (size_t index = 0; index < sizeof expected / sizeof *expected; index++) {
        struct inotify_event event;
        memcpy(&event, next, sizeof event);
        CHECK(next < end && event.mask == expected[index]);
        next += sizeof event + event.len;
    }
}

static int shows(int master, const char *expected) {
    sleep_for(0.01);
    return gives(master, expected);
}

static void terminals(void) {
    int master, slave;
    struct termios modes;
    struct winsize window = {24, 80, 0, 0};
    CHECK(openpty(&master, &slave, NULL, NULL, &window) == 0 && isatty(slave) &&
          strcmp(ttyname(slave), ptsname(master)) == 0);
    CHECK(write(master, "ax\177b\rgone\025c d\027\004\004", 16) == 16 && gives(slave, "ab\n") &&
          gives(slave, "c ") && gives(slave, ""));
    CHECK(shows(master, "ax\b \bb\r\ngone\b \b\b \b\b \b\b \bc d\b \b") &&
          write(slave, "out\n", 4) == 4 && shows(master, "out\r\n"));
    pid_t child = IN_CHILD(CHECK(setsid() > 0 && ioctl(slave, TIOCSCTTY, 0) == 0 &&
                                 write(open("/dev/tty", O_WRONLY), "!", 1) == 1);
                           pause());
    CHECK(gives(master, "!") && tcgetpgrp(master) == child && write(master, "\003", 1) == 1 &&
          status_of(child) == SIGINT && shows(master, "^C"));
    CHECK(tcgetattr(slave, &modes) == 0);
    cfmakeraw(&modes);
    modes.c_cc[VMIN] = 0, modes.c_cc[VTIME] = 1;
    CHECK(tcsetattr(slave, TCSANOW, &modes) == 0 && gives(slave, "") &&
          write(master, "\003\r", 2) == 2 && shows(slave, "\003\r"));
    CHECK(ioctl(slave, TIOCGWINSZ, &window) == 0 && window.ws_col == 80 && close(slave) == 0 &&
          FAILS(read(master, text, 1), EIO));
}

static void queues(void) {
    char name[32];
    unsigned priority;
    sprintf(name, "/file_features%d", getpid());
    mqd_t queue = mq_open(name, O_CREAT | O_EXCL | O_RDWR, 0600,
                          &(struct mq_attr){.mq_maxmsg = 2, .mq_msgsize = 8});
    catch(SIGUSR1);
    CHECK(mq_unlink(name) == 0 &&
          mq_notify(queue,
                    &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1}) == 0);
    CHECK(mq_send(queue, "low", 3, 1) == 0 && mq_send(queue, "high", 4, 5) == 0 &&
          signals[SIGUSR1] == 1);
    CHECK(FAILS(mq_timedsend(queue, "x", 1, 0, &(struct timespec){0, 1}), ETIMEDOUT) &&
          mq_receive(queue, text, 8, &priority) == 4 && priority == 5);
}

static void requests(void) {
    long context = 0, event[4];
    int file = create("requested", "hello"), told = eventfd(0, 0);
    uint64_t request[8] = {77, 0, (uint64_t)file << 32,    (uint64_t)text, 9,
                           1,  0, (uint64_t)told << 32 | 1};
    CHECK(syscall(SYS_io_setup, 4, &context) == 0 &&
          syscall(SYS_io_submit, context, 1, &(void *){request}) == 1);
    CHECK(syscall(SYS_io_getevents, context, 1, 1, event, NULL) == 1 && event[0] == 77 &&
          event[2] == 4 && *text == 'e');
    CHECK(events_of(told) & POLLIN && syscall(SYS_io_destroy, context) == 0);
}

int main(int argc, char **argv) {
#define CASE(name)                                                                                 \
    {                                                                                              \
        #name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(proc),     CASE(names),     CASE(metadata), CASE(opening), CASE(limits),
                 CASE(waiting),  CASE(locks),     CASE(sockets),  CASE(options), CASE(splicing),
                 CASE(watching), CASE(terminals), CASE(queues),   CASE(requests)};
    setvbuf(stdout, NULL, _IONBF, 0);
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++)
        if ((argc < 2 || strcmp(argv[1], cases[index].name) == 0) &&
            status_of(IN_CHILD(cases[index].run())) != 0)
            printf("%s failed\n", cases[index].name);
    puts("done");
    return 0;
}
