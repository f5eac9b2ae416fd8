/* Files as processes share them: working folders, running programs, leases and terminals. */
#include "cases.h"

#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <termios.h>

static int is_in(const char *folder) {
    char own[64];
    return getcwd(own, sizeof own) && !strcmp(own, folder);
}

static void *go_own_way(void *ends) {
    char link[8] = "";
    CHECK(unshare(CLONE_FS | CLONE_FILES) == 0 && chdir("/dev") == 0 && umask(0) == 027);
    CHECK(close(((int *)ends)[0]) == 0 && dup2(((int *)ends)[1], 90) == 90);
    CHECK(readlink("/proc/thread-self/cwd", link, 7) == 4 && !strcmp(link, "/dev"));
    CHECK(access("/proc/thread-self/fd/90", F_OK) == 0 && access("/proc/self/fd/90", F_OK) < 0);
    return NULL;
}

CASE(a_thread_may_have_its_own_descriptors_and_folder) {
    int ends[2];
    umask(027);
    CHECK(pipe(ends) == 0 && chdir("/") == 0 && !finish(start(go_own_way, ends)));
    CHECK(is_in("/") && umask(0) == 027 && FAILS(close(90), EBADF));
    CHECK(close(ends[1]) == 0 && read(ends[0], &(char){0}, 1) == 0); /* its copies went with it */
}

CASE(processes_may_share_their_folder) {
    pid_t child = syscall(SYS_clone, CLONE_FS | SIGCHLD, 0, 0, 0, 0);
    if (child == 0)
        _exit(chdir("/dev") || (umask(077), unshare(CLONE_FS)) || chdir("/proc"));
    CHECK(!ending_of(child) && is_in("/dev") && umask(0) == 077);
}

CASE(a_folder_in_proc_stands_for_a_process) {
    char path[32];
    pid_t child = CHILD(pause());
    sprintf(path, "/proc/%d", child);
    int folder = open(path, O_RDONLY);
    CHECK(FAILS(syscall(SYS_pidfd_send_signal, open("/proc", O_RDONLY), 0, NULL, 0), EBADF));
    CHECK(!syscall(SYS_pidfd_send_signal, folder, SIGTERM, NULL, 0) &&
          ending_of(child) == -SIGTERM);
    CHECK(FAILS(syscall(SYS_pidfd_send_signal, folder, 0, NULL, 0), ESRCH));
}

static time_t modified(int file) {
    struct stat status;
    CHECK(fstat(file, &status) == 0);
    return status.st_mtime;
}

CASE(only_a_shared_write_changes_a_mapped_files_time) {
    int file = memfd_create("times", 0);
    CHECK(ftruncate(file, 2 * PAGE) == 0 && futimens(file, (struct timespec[2]){}) == 0);
    volatile char *shared = mmap(NULL, 2 * PAGE, RW, MAP_SHARED, file, 0),
                  *own = mmap(NULL, PAGE, RW, MAP_PRIVATE, file, 0);
    *own = (char)(1 + *shared);
    CHECK(modified(file) == 0 && madvise((char *)shared, 2 * PAGE, MADV_DONTNEED) == 0);
    shared[PAGE] = 1;
    CHECK(modified(file) > 0);
}

CASE(a_private_mapping_follows_its_file_until_it_is_written) {
    int file = memfd_create("followed", 0);
    CHECK(ftruncate(file, PAGE) == 0);
    volatile char *shared = mmap(NULL, PAGE, RW, MAP_SHARED, file, 0),
                  *own = mmap(NULL, PAGE, RW, MAP_PRIVATE, file, 0);
    CHECK(*own == 0 && pwrite(file, "a", 1, 0) == 1 && *own == 'a');
    for (int letter = 'b'; letter < 'e'; letter++)
        CHECK((*shared = (char)letter, *own == letter));
    CHECK(!ending_of(CHILD(CHECK((*shared = 'e', *own == 'e')))) && *own == 'e');
    own[1] = 1;
    CHECK(pwrite(file, "f", 1, 0) == 1 && *own == 'e' && shared[1] == 0);
}

CASE(a_program_is_either_run_or_written) {
    char path[] = "/tmp/busy-XXXXXX", *words[] = {path, "--pause", NULL};
    int copy = opened(mkstemp(path)), original = opened(open("/proc/self/exe", O_RDONLY)), ends[2];
    while (sendfile(copy, original, NULL, MIB) > 0) {
    }
    CHECK(FAILS(open("/proc/self/exe", O_WRONLY), ETXTBSY));
    CHECK(fchmod(copy, 0700) == 0 && FAILS(execv(path, words), ETXTBSY) && close(copy) == 0);
    CHECK(pipe2(ends, O_CLOEXEC) == 0);
    pid_t child = CHILD(execv(path, words));
    CHECK(close(ends[1]) == 0 && read(ends[0], &(char){0}, 1) == 0);
    CHECK(FAILS(open(path, O_RDWR), ETXTBSY) && FAILS(truncate(path, 0), ETXTBSY));
    CHECK(kill(child, SIGKILL) == 0 && ending_of(child) == -SIGKILL);
    CHECK(truncate(path, 0) == 0 && unlink(path) == 0);
}

static int stop_of(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    return WSTOPSIG(status);
}

static int take_terminal(int master) {
    CHECK(setsid() > 0 && unlockpt(master) == 0);
    return open(ptsname(master), O_RDWR);
}

CASE(a_background_job_stops_for_the_terminal) {
    int master = posix_openpt(O_RDWR | O_NOCTTY), terminal = take_terminal(master);
    struct termios modes;
    char line[4];
    pid_t reader = CHILD(setpgid(0, 0), CHECK(write(terminal, "a", 1) == 1),
                         CHECK(read(terminal, line, 4) == 2));
    CHECK(stop_of(reader) == SIGTTIN && tcgetattr(terminal, &modes) == 0);
    CHECK(!ending_of(
        CHILD(setpgid(0, 0), block(SIGTTIN), CHECK(FAILS(read(terminal, line, 1), EIO)))));
    modes.c_lflag |= TOSTOP;
    CHECK(tcsetattr(terminal, TCSANOW, &modes) == 0);
    pid_t writer = CHILD(setpgid(0, 0), write(terminal, "b", 1)),
          setter = CHILD(setpgid(0, 0), tcflush(terminal, TCIFLUSH));
    CHECK(stop_of(writer) == SIGTTOU && stop_of(setter) == SIGTTOU);
    CHECK(!kill(writer, SIGKILL) && !kill(setter, SIGKILL) && !tcsetpgrp(terminal, reader));
    CHECK(write(master, "c\n", 2) == 2 && kill(reader, SIGCONT) == 0 && !ending_of(reader));
    CHECK(FAILS(write(terminal, "d", 1), EIO)); /* its own group is orphaned */
    CHECK(signal(SIGTTOU, SIG_IGN) != SIG_ERR && write(terminal, "d", 1) == 1);
}

CASE(a_leaders_end_hangs_up_on_the_foreground) {
    int master = posix_openpt(O_RDWR | O_NOCTTY), status;
    CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    CHECK(!ending_of(CHILD(take_terminal(master), (void)CHILD(pause()))));
    CHECK(wait(&status) > 0 && WTERMSIG(status) == SIGHUP);
}

CASE(a_lease_holds_up_whoever_opens_the_file) {
    char path[] = "/tmp/leased-XXXXXX";
    int writing = mkstemp(path), file = open(path, O_RDONLY);
    sigset_t set = block(SIGRTMIN);
    siginfo_t info;
    CHECK(FAILS(fcntl(file, F_SETLEASE, F_RDLCK), EAGAIN) &&
          FAILS(fcntl(file, F_SETLEASE, F_WRLCK), EAGAIN));
    CHECK(close(writing) == 0 && fcntl(file, F_GETLEASE) == F_UNLCK);
    CHECK(!fcntl(file, F_SETSIG, SIGRTMIN) && !fcntl(file, F_SETLEASE, F_WRLCK));
    CHECK(fcntl(file, F_GETLEASE) == F_WRLCK && fcntl(file, F_GETOWN) == getpid());
    CHECK(FAILS(open(path, O_RDONLY | O_NONBLOCK), EWOULDBLOCK) && sigwaitinfo(&set, &info) > 0);
    CHECK(info.si_fd == file && info.si_code == POLL_MSG && fcntl(file, F_GETLEASE) == F_RDLCK);
    CHECK(!fcntl(file, F_SETLEASE, F_RDLCK) && !close(open(path, O_RDONLY | O_NONBLOCK)));
    pid_t child = CHILD(close(file), CHECK(open(path, O_WRONLY) >= 0));
    CHECK(sigwaitinfo(&set, &info) > 0 && fcntl(file, F_GETLEASE) == F_UNLCK);
    sleep_for(0.002);
    CHECK(waitpid(child, NULL, WNOHANG) == 0 && close(file) == 0 && !ending_of(child));
    CHECK(FAILS(fcntl(open("/", O_RDONLY), F_SETLEASE, F_RDLCK), EINVAL) && unlink(path) == 0);
}

static int signals_about(int file, const sigset_t *set) {
    int count = 0;
    for (siginfo_t info; sigtimedwait(set, &info, &(struct timespec){}) > 0; count++)
        CHECK(info.si_fd == file);
    return count;
}

CASE(a_folder_signals_its_changes) {
    char path[] = "/tmp/watched-XXXXXX";
    CHECK(mkdtemp(path) && chdir(path) == 0);
    int folder = opened(open(".", O_RDONLY)), file;
    sigset_t set = block(SIGRTMIN);
    CHECK(!fcntl(folder, F_SETSIG, SIGRTMIN) && !fcntl(folder, F_NOTIFY, DN_CREATE));
    CHECK((file = creat("a", 0600)) >= 0 && !mkdir("b", 0700) && signals_about(folder, &set) == 1);
    CHECK(FAILS(fcntl(file, F_NOTIFY, DN_CREATE), ENOTDIR));
    CHECK(!fcntl(folder, F_NOTIFY, DN_MODIFY | DN_MULTISHOT) &&
          !fcntl(folder, F_NOTIFY, DN_RENAME));
    CHECK(write(file, "a", 1) == 1 && !fchmod(file, 0) && signals_about(folder, &set) == 1);
    CHECK(!rename("a", "c") && !rename("c", "b/c") && signals_about(folder, &set) == 1);
    CHECK(!fcntl(folder, F_NOTIFY, DN_DELETE) && !close(dup(folder))); /* which ends the watch */
    CHECK(!unlink("b/c") && !rmdir("b") && signals_about(folder, &set) == 0 && !rmdir(path));
}
