// The mean cycles of six services of a kernel, in the manner of LMbench.
#include "../common/driver.h"

#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, MAPPED_PAGES = 256, PROCESSES = 16, WORKING_SET = 64 << 10 };

static size_t repeats;
static int to_next, from_previous;
static volatile uint64_t working_set[WORKING_SET / sizeof(uint64_t)];

static void measure(const char *name, void (*work)(void), size_t parts) {
    work();
    uint64_t start = cycles();
    for (size_t i = 0; i < repeats; i++)
        work();
    report(name, "cycles", (double)(cycles() - start) / (double)(repeats * parts));
}

static void null_calls(void) {
    for (int i = 0; i < 100; i++)
        syscall(SYS_getppid);
}

static pid_t checked_fork(void) {
    pid_t child = fork();
    require(child >= 0, "cannot fork");
    return child;
}

static void fork_and_wait(void) {
    if (!checked_fork())
        _exit(0);
    wait(NULL);
}

static void map_and_unmap(void) { munmap(map_zeroes(MAPPED_PAGES * PAGE), MAPPED_PAGES * PAGE); }

static void touch_fresh_pages(void) {
    volatile char *pages = map_zeroes(MAPPED_PAGES * PAGE);
    for (size_t page = 0; page < MAPPED_PAGES; page++)
        pages[page * PAGE] = 1;
    munmap((void *)pages, MAPPED_PAGES * PAGE);
}

static bool take_token(void) { return read(from_previous, &(char){0}, 1) == 1; }
static void pass_token(void) { require(write(to_next, "", 1) == 1, "the ring is broken"); }

static void work_on(size_t bytes) {
    for (size_t word = 0; word < bytes / sizeof *working_set; word++)
        working_set[word]++;
}

static void send_token_round(void) {
    pass_token();
    require(take_token(), "the ring is broken");
}

static void work_and_send_token_round(void) {
    work_on(WORKING_SET);
    send_token_round();
}

// Each other process passes the token on, and ends when the one before it does.
static void measure_ring(const char *name, size_t processes, bool by_sockets) {
    for (size_t process = 0; process < processes; process++) {
        int ends[2];
        require(!(by_sockets ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)), "no pipe");
        if (process == 0) {
            to_next = ends[1];
        } else if (checked_fork()) {
            close(ends[1]);
            close(from_previous);
        } else {
            close(to_next);
            for (to_next = ends[1]; take_token(); pass_token())
                work_on(by_sockets ? 0 : WORKING_SET);
            _exit(0);
        }
        from_previous = ends[0];
    }
    measure(name, by_sockets ? send_token_round : work_and_send_token_round,
            by_sockets ? 1 : processes);
    close(to_next);
    while (wait(NULL) > 0) {
    }
}

int main(int argc, char **argv) {
    repeats = only_argument(argc, argv, "kernel REPEATS");
    measure("null_call", null_calls, 100);
    measure("fork", fork_and_wait, 1);
    measure_ring("switch", PROCESSES, false);
    measure("mmap", map_and_unmap, 1);
    measure("page_fault", touch_fresh_pages, MAPPED_PAGES);
    measure_ring("unix_socket", 2, true);
    printf("kernel: %zu of each\n", repeats);
    return 0;
}
