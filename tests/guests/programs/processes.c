/* fork(), exec() and wait(), as Linux defines them. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

#define MIB (1L << 20)

static int status_of(pid_t child) {
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child);
    return status;
}

static void only_shared_memory_is_shared(void) {
    char *own = mmap(NULL, 3 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *both = mmap(NULL, 3 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_t *posted = (sem_t *)both;
    sem_init(posted, 1, 0);
    own[MIB] = both[MIB] = 1;
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        sleep_for(0.001);
        both[MIB] = ++own[MIB];
        sem_post(posted);
        _exit(getppid() == parent ? 7 : 1);
    }
    CHECK(sem_wait(posted) == 0 && both[MIB] == 2 && own[MIB] == 1 && status_of(child) == 7 << 8);
    CHECK(wait(NULL) == -1 && errno == ECHILD);
    munmap(own, 3 * MIB);
    munmap(both, 3 * MIB);
}

/* It is run with less memory than the two would need apart. */
static void a_child_copies_only_what_it_writes(void) {
    char *large = mmap(NULL, 20 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long offset = 0; offset < 20 * MIB; offset += 4096)
        large[offset] = 1;
    pid_t child = fork();
    large[child ? 0 : 4 * MIB] = 2;
    if (child == 0) {
        sleep_for(0.001);
        _exit(large[0] + large[4096] + large[4 * MIB + 4096]);
    }
    CHECK(status_of(child) == 3 << 8 && large[4 * MIB]++ == 1 && munmap(large, 20 * MIB) == 0);
}

static void *spin(void *unused) {
    for (;;)
        __asm__ volatile("");
    return unused;
}

static void deaths_are_reported(void) {
    pthread_t thread;
    pid_t child = fork();
    if (child == 0)
        *(volatile char *)(long)child = 1; // NOLINT(clang-analyzer-core.NullDereference)
    CHECK(WTERMSIG(status_of(child)) == SIGSEGV);
    child = fork();
    if (child == 0) {
        pthread_create(&thread, NULL, spin, NULL);
        pause();
    }
    sleep_for(0.001);
    CHECK(waitpid(child, NULL, WNOHANG) == 0 && kill(child, SIGTERM) == 0);
    CHECK(WTERMSIG(status_of(child)) == SIGTERM && kill(child, 0) == -1 && errno == ESRCH);
}

static void a_pipe_carries_more_than_it_holds(void) {
    static char bytes[300000], piece[777];
    int ends[2];
    CHECK(pipe(ends) == 0);
    for (size_t index = 0; index < sizeof bytes; index++)
        bytes[index] = (char)(index % 251);
    pid_t child = fork();
    if (child == 0)
        _exit(write(ends[1], bytes + 1, sizeof bytes - 1) != sizeof bytes - 1);
    close(ends[1]);
    size_t done = 1;
    for (ssize_t size; (size = read(ends[0], piece, sizeof piece)) > 0; done += size)
        CHECK(memcmp(piece, bytes + done, size) == 0);
    CHECK(done == sizeof bytes && status_of(child) == 0 && close(ends[0]) == 0);
}

static void locks_keep_others_out(void) {
    struct flock range = {.l_type = F_WRLCK, .l_start = 10, .l_len = 10},
                 apart = {.l_type = F_WRLCK, .l_len = 10};
    int file = open("/tmp/locked", O_CREAT | O_RDWR, 0600);
    CHECK(fcntl(file, F_SETLK, &range) == 0 && flock(file, LOCK_EX) == 0);
    pid_t child = fork();
    if (child == 0) {
        CHECK(fcntl(file, F_SETLK, &range) == -1 && fcntl(file, F_SETLK, &apart) == 0);
        CHECK(flock(open("/tmp/locked", O_RDONLY), LOCK_SH | LOCK_NB) == -1 && errno == EAGAIN);
        _exit(fcntl(file, F_SETLKW, &range));
    }
    sleep_for(0.05);
    range.l_type = F_UNLCK;
    CHECK(waitpid(child, NULL, WNOHANG) == 0 && fcntl(file, F_SETLK, &range) == 0 &&
          status_of(child) == 0);
    CHECK(fcntl(file, F_SETLK, &apart) == 0 && close(file) == 0);
}

static void programs_and_scripts_start(void) {
    char self[PATH_MAX] = "", *words[] = {"name", "last", NULL}, *environment[] = {"A=b", NULL};
    pid_t child;
    CHECK(readlink("/proc/self/exe", self, sizeof self) > 0);
    CHECK(dup2(1, 20) == 20 && dup3(1, 21, O_CLOEXEC) == 21);
    CHECK(posix_spawn(&child, self, NULL, NULL, words, environment) == 0 &&
          status_of(child) == 2 << 8);
    CHECK(posix_spawn(&child, "/missing", NULL, NULL, words, environment) == ENOENT);

    int script = open("/tmp/script", O_CREAT | O_WRONLY | O_TRUNC, 0700);
    CHECK(dprintf(script, "#! %s an option \n", self) > 0 && close(script) == 0);
    child = fork();
    if (child == 0)
        _exit(execve("/tmp/script", words, environment));
    CHECK(status_of(child) == 4 << 8);
    CHECK(truncate("/tmp/script", 1) == 0 && execve("/tmp/script", words, environment) == -1 &&
          errno == ENOEXEC);
}

static void ended_processes_leave_nothing_behind(void) {
    for (int round = 0; round < 100; round++) {
        pid_t child = fork();
        if (child == 0)
            _exit(round);
        CHECK(status_of(child) == round << 8);
    }
}

int main(int argc, char **argv) {
    if (argc > 1) {
        const char *variable = getenv("A");
        CHECK(variable && strcmp(variable, "b") == 0 &&
              strcmp(argv[argc == 4 ? 3 : 1], "last") == 0);
        CHECK(fcntl(20, F_GETFD) == 0 && fcntl(21, F_GETFD) == -1);
        CHECK(argc == 2 || strcmp(argv[1], "an option") == 0);
        return argc;
    }
    only_shared_memory_is_shared();
    a_child_copies_only_what_it_writes();
    deaths_are_reported();
    a_pipe_carries_more_than_it_holds();
    locks_keep_others_out();
    programs_and_scripts_start();
    ended_processes_leave_nothing_behind();
    puts("done");
    return 0;
}
