/* Runs each program as an ordinary process, in a root and a network of its own. They are traced, so
 * that the launcher can mark a program's first instruction and its exit. */
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "host/linux/launcher.h"
#include "teesim/marks.h"

#define MICROSECONDS 1000000
#define PATIENCE_SECONDS 10

static struct process {
    char folder[16];
    char **arguments, **environment, **path;
    int network;
    pid_t id; /* 0 once it has ended */
    bool is_ending;
    u64 cpu_time, exit_code;
} processes[MAX_ENCLAVES + 1];
static u64 count;
u64 own_guest;

/* In a guest, the VMM begins the creation and ends the destruction. */
static void mark(u64 number, u64 phase) {
    if (!own_guest || phase != PHASE_DONE)
        mark_phase(own_guest ?: number, phase);
}

static int new_network(void) {
    require(own_guest || !unshare(CLONE_NEWNET), "a network for a process");
    int any = socket(AF_INET, SOCK_DGRAM, 0);
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    require(!ioctl(any, SIOCSIFFLAGS, &loopback), "its loopback device");
    close(any);
    return open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
}

/* teesim/hosts/linux/processes.py packs the folder. */
void prepare_process(u64 number, struct program program) {
    count = number;
    struct process *process = &processes[number];
    snprintf(process->folder, sizeof process->folder, "/%lu", number);
    require(!mkdir(process->folder, 0755) && !chdir(process->folder), "a folder for a process");
    unpack((const char *)program.input);
    require(!mount("/dev", "root/dev", NULL, MS_BIND, NULL), "its /dev");
    require(!mount("/proc", "root/proc", NULL, MS_BIND, NULL), "its /proc");
    process->arguments = read_strings("arguments");
    process->environment = read_strings("environment");
    process->path = read_strings("path");
    process->network = new_network();
}

static bool open_as(int descriptor, const char *path, int flags) {
    int file = open(path, flags | O_CLOEXEC, 0644);
    return file >= 0 && dup2(file, descriptor) == descriptor;
}

static _Noreturn void become(const struct process *process, bool traced) {
    int appending = O_WRONLY | O_CREAT | O_APPEND;
    setns(process->network, CLONE_NEWNET);
    if (!chdir(process->folder) && open_as(0, "stdin", O_RDONLY) &&
        open_as(1, "stdout", appending) && open_as(2, "stderr", appending) && !chroot("root") &&
        !chdir("/") && !(traced && ptrace(PTRACE_TRACEME, 0, NULL, NULL)))
        execve(process->path[0], process->arguments, process->environment);
    _exit(errno);
}

static u64 microseconds_in(const struct rusage *usage) {
    return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * MICROSECONDS +
           usage->ru_utime.tv_usec + usage->ru_stime.tv_usec;
}

static void start(struct process *process, bool traced) {
    process->id = fork();
    require(process->id >= 0, "a process");
    if (!process->id)
        become(process, traced);
}

/* It is left stopped at its first instruction. */
static void create(u64 number) {
    struct process *process = &processes[number];
    mark(number, PHASE_CREATE);
    start(process, true);
    int status;
    struct rusage usage;
    wait4(process->id, &status, 0, &usage);
    errno = WEXITSTATUS(status);
    require(WIFSTOPPED(status), "starting the program");
    process->cpu_time = microseconds_in(&usage);
    ptrace(PTRACE_SETOPTIONS, process->id, NULL, PTRACE_O_TRACEEXIT | PTRACE_O_TRACEEXEC);
}

static u64 number_of(pid_t id) {
    u64 number = count;
    while (number && processes[number].id != id)
        number--;
    return number;
}

static void note_exit_code(u64 number, int status) {
    processes[number].id = 0;
    processes[number].exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    if (WIFSIGNALED(status))
        log_failure("process %lu was killed: %s", number, strsignal(WTERMSIG(status)));
}

/* Linux marks no switch, so while any process runs on, all time is to count as its phase. */
static void mark_ending(u64 number, u64 phase) {
    mark(number, phase);
    processes[number].is_ending = true;
    for (u64 other = 1; other <= count; other++) {
        if (!processes[other].is_ending) {
            mark_domain(other);
            return mark_domain(MARK_HOST);
        }
    }
}

static void await_all(void) {
    for (u64 left = count; left;) {
        int status;
        struct rusage usage;
        pid_t id = wait4(-1, &status, 0, &usage);
        u64 number = number_of(id), event = status >> 16;
        if (!number) /* an orphan */
            continue;
        if (!WIFSTOPPED(status)) {
            mark_ending(number, PHASE_DONE);
            note_exit_code(number, status);
            left--;
            continue;
        }
        if (event == PTRACE_EVENT_EXIT) {
            mark_ending(number, PHASE_DESTROY);
            processes[number].cpu_time = microseconds_in(&usage) - processes[number].cpu_time;
        }
        ptrace(PTRACE_CONT, id, NULL, (long)(event ? 0 : WSTOPSIG(status)));
    }
}

static void log_process(u64 number) {
    logged_process = number;
    log_bytes(RECORD_CLIENT_EXIT, &processes[number].exit_code, sizeof(u64));
    require(!chdir(processes[number].folder), "a process's folder");
    log_file(RECORD_STDOUT, "stdout");
    log_file(RECORD_STDERR, "stderr");
    logged_process = 0;
}

static void give_back_outputs(const struct process *process) {
    require(!chdir(process->folder), "the first process's folder");
    char **outputs = read_strings("outputs");
    require(!chroot("root") && !chdir("/"), "its root");
    for (; *outputs; outputs++)
        give_back(*outputs);
}

void run_prepared_processes(void) {
    for (u64 number = 1; number <= count; number++)
        create(number);
    for (u64 number = 1; number <= count; number++) {
        mark(number, PHASE_RUN);
        ptrace(PTRACE_CONT, processes[number].id, NULL, NULL);
    }
    await_all();
    for (u64 number = 1; number <= count; number++) {
        log_process(number);
        log_bytes(RECORD_CPU_TIME, &processes[number].cpu_time, sizeof(u64));
    }
    give_back_outputs(&processes[1]);
}

bool enter_network(u64 number) {
    return processes[number].path && !setns(processes[number].network, CLONE_NEWNET);
}

void start_process(u64 number) { start(&processes[number], false); }

pid_t id_of_client(u64 number) { return processes[number].id; }

/* NOLINTBEGIN(bugprone-signal-handler): it interrupts only a wait, and never returns */
static void give_up(int) {
    log_failure("the enclaves have ended, and a client would wait for over %d s more",
                PATIENCE_SECONDS);
    finish();
}
/* NOLINTEND(bugprone-signal-handler) */

void finish_clients(void) {
    const struct process *first = NULL;
    signal(SIGALRM, give_up);
    alarm(PATIENCE_SECONDS);
    for (u64 number = 1; number <= count; number++) {
        int status;
        if (!processes[number].id || waitpid(processes[number].id, &status, 0) < 0)
            continue;
        first = first ?: &processes[number];
        note_exit_code(number, status);
        log_process(number);
    }
    alarm(0);
    if (first)
        give_back_outputs(first);
}
