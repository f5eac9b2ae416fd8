// The median cycles of each way from one party to another under SERVAS. The enclave measures first,
// and its client starts once it listens, so that neither disturbs the other.
#include "../common/driver.h"

#include <netinet/in.h>
#include <semaphore.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "teesim/servas.h"

#define USAGE "switches enclave|host|process REPEATS"
#define PORT 7000

static size_t repeats;

static void report_median(const char *name, double *samples) {
    qsort(samples, repeats, sizeof *samples, by_value);
    report(name, "cycles", samples[repeats / 2]);
    free(samples);
}

static void measure(const char *name, void (*work)(void)) {
    double *samples = allocate(repeats * sizeof *samples);
    for (size_t i = 0; i < repeats; i++) {
        uint64_t start = cycles();
        work();
        samples[i] = (double)(cycles() - start);
    }
    report_median(name, samples);
}

// The process that holds the enclave reads the clock, and enters again at once.
static void measure_exit_and_enter(void) {
    double *exits = allocate(repeats * sizeof *exits), *enters = allocate(repeats * sizeof *enters);
    for (size_t i = 0; i < repeats; i++) {
        unsigned long outside = 0, start = cycles();
        long error =
            servas_call(SERVAS_EEXIT, (union servas_request){.wish = ASK_CYCLES}.word, &outside);
        enters[i] = (double)(cycles() - outside);
        exits[i] = (double)(outside - start);
        require(!error, "there is no eexit; set tee=servas");
    }
    report_median("exit", exits);
    report_median("enter", enters);
}

// A process's ecall goes to the host's kernel, which has no such call and says so at once.
static long kernel_answer;
static void call_kernel(void) { kernel_answer = servas_call(SERVAS_NULL, 0, &(unsigned long){0}); }

static void ask_for_id(void) { syscall(SYS_getpid); }

static void call_monitor(void) {
    register unsigned long a6 __asm__("a6") = SERVAS_NULL, a7 __asm__("a7") = SERVAS_EXTENSION;
    __asm__ volatile(".word %0" ::"i"(SERVAS_INSTRUCTION), "r"(a6), "r"(a7) : "a0", "a1");
}

static sem_t *turns;

static void call_other_process(void) {
    sem_post(&turns[1]);
    sem_wait(&turns[0]);
}

static void measure_processes(void) {
    turns =
        mmap(NULL, 2 * sizeof *turns, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(turns != MAP_FAILED && !sem_init(&turns[0], 1, 0) && !sem_init(&turns[1], 1, 0),
            "no semaphores");
    pid_t other = fork();
    require(other >= 0, "cannot fork");
    for (size_t i = 0; other == 0 && i < repeats; i++) {
        sem_wait(&turns[1]);
        sem_post(&turns[0]);
    }
    if (other == 0)
        _exit(0);
    measure("process_switch", call_other_process);
    wait(NULL);
}

static void let_client_start(void) {
    struct sockaddr_in place = {AF_INET, htons(PORT), {htonl(INADDR_LOOPBACK)}, {0}};
    int own = socket(AF_INET, SOCK_STREAM, 0);
    require(own >= 0 && !bind(own, (void *)&place, sizeof place) && !listen(own, 1) &&
                accept(own, NULL, NULL) >= 0,
            "cannot listen");
}

int main(int argc, char **argv) {
    if (argc != 3)
        exit_with_usage(USAGE);
    repeats = parse_size(argv[2], USAGE);
    if (strcmp(argv[1], "enclave") == 0) {
        measure_exit_and_enter();
        let_client_start();
        return 0;
    }
    if (strcmp(argv[1], "process") == 0) {
        measure("system_call", ask_for_id);
        measure_processes();
        return 0;
    }
    measure("system_call", call_kernel);
    require(kernel_answer != 0, "the client is in the enclave; set client=host");
    measure("null_call", call_monitor);
    measure_processes();
    return 0;
}
