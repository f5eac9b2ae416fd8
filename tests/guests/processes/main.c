/* Runs the cases of a file, or one case, as the first argument names it. */
#include "cases.h"

static struct {
    const char *file, *name;
    void (*run)(void);
} cases[128];
static int case_count;
long parameter;

void add_case(const char *file, const char *name, void (*run)(void)) {
    cases[case_count++] = (typeof(*cases)){strrchr(file, '/') + 1, name, run};
}

int ending_of(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

char *anonymous(long size, int flags) {
    char *memory = mmap(NULL, size, RW, MAP_ANONYMOUS | flags, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

int scratch_file(long size) {
    char path[] = "/tmp/mapped-XXXXXX";
    int file = mkstemp(path);
    CHECK(file >= 0 && unlink(path) == 0 && ftruncate(file, size) == 0);
    return file;
}

sigset_t block(int signal) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    CHECK(pthread_sigmask(SIG_BLOCK, &set, NULL) == 0);
    return set;
}

void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    CHECK(sigaction(signal, &action, NULL) == 0);
}

void burn(double cpu_seconds) {
    for (double end = seconds(CLOCK_THREAD_CPUTIME_ID) + cpu_seconds;
         seconds(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int count = 0; count < 5000; count++) {
        }
}

pthread_t start(void *(*run)(void *), void *argument) {
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 16 * PAGE);
    CHECK(pthread_create(&thread, &small, run, argument) == 0);
    return thread;
}

void *finish(pthread_t thread) {
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

void set_limit(int resource, rlim_t soft) {
    struct rlimit limit;
    CHECK(getrlimit(resource, &limit) == 0);
    limit.rlim_cur = soft;
    CHECK(setrlimit(resource, &limit) == 0);
}

/* The kernel reads the set before it looks at what to do with it. */
int is_readable(const void *address) {
    return FAILS(syscall(SYS_rt_sigprocmask, -1, address, NULL, 8), EINVAL);
}

int main(int argc, char **argv) {
    CHECK(argc > 1);
    if (!strcmp(argv[1], "--exec")) {
        sigset_t set = block(SIGUSR1);
        return gettid() != getpid() || !alarm(0) || sigwaitinfo(&set, NULL) != SIGUSR1;
    }
    if (!strcmp(argv[1], "--pause"))
        return pause();
    parameter = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    set_limit(RLIMIT_CORE, 0);
    int ran = 0, failed = 0;
    for (int index = 0; index < case_count; index++) {
        if (strcmp(cases[index].file, argv[1]) != 0 && strcmp(cases[index].name, argv[1]) != 0)
            continue;
        int ending = ending_of(CHILD(cases[index].run()));
        if (ending)
            printf("%s ended with %d\n", cases[index].name, ending);
        ran++;
        failed += ending != 0;
    }
    return !ran || failed;
}
