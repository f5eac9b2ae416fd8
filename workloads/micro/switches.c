// The median cycles of each way from one party to another under SERVAS. The enclave measures first,
// and its client starts once it listens, so that neither disturbs the other.
#include "../common/driver.h"

#include <netinet/in.h>
#include <semaphore.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "minimal_enclave.h"

#define USAGE "switches enclave|host|process|minimal REPEATS"
#define PORT 7000

static size_t repeats;

static void report_median(const char *name, double *samples, size_t count) {
    qsort(samples, count, sizeof *samples, by_value);
    report(name, "cycles", samples[count / 2]);
    free(samples);
}

static void measure(const char *name, void (*work)(void)) {
    double *samples = allocate(repeats * sizeof *samples);
    for (size_t i = 0; i < repeats; i++) {
        uint64_t start = cycles();
        work();
        samples[i] = (double)(cycles() - start);
    }
    report_median(name, samples, repeats);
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
    report_median("exit", exits, repeats);
    report_median("enter", enters, repeats);
}

// A process's ecall goes to the host's kernel, which has no such call and says so at once.
static long kernel_answer;
static void call_kernel(void) { kernel_answer = servas_call(SERVAS_NULL, 0, &(unsigned long){0}); }

static void ask_for_id(void) { syscall(SYS_getpid); }

static void call_monitor(void) { call_from_process(SERVAS_NULL, 0, 0, 0); }

// Each creation takes far longer than a switch, and so is repeated less.
static void measure_minimal_enclave(void) {
    size_t creations = repeats / 20 + 1;
    double *creates = allocate(creations * sizeof *creates);
    double *exits = allocate(repeats * sizeof *exits), *enters = allocate(repeats * sizeof *enters);
    unsigned long id = 0;
    minimal_prepare();
    for (size_t i = 0; i < creations; i++) {
        if (id)
            minimal_destroy(id);
        uint64_t start = cycles();
        id = minimal_create();
        creates[i] = (double)(cycles() - start);
    }
    call_from_process(FIRST_EENTER, id, 0, 0);
    // A tick of Linux's interrupts the enclave, which then goes on where it was.
    for (size_t i = 0, was_interrupted = true; i < repeats;) {
        uint64_t start = cycles();
        struct answer left = call_from_process(EENTER, id, 0, 0);
        uint64_t end = cycles(), inside = left.first;
        require(left.first >= 0, "eenter failed");
        enters[i] = (double)(inside - start);
        exits[i] = (double)(end - inside);
        i += !was_interrupted && left.second == STOPPED_BY_EEXIT;
        was_interrupted = left.second != STOPPED_BY_EEXIT;
    }
    minimal_destroy(id);
    report_median("create", creates, creations);
    report_median("enter", enters, repeats);
    report_median("exit", exits, repeats);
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
    bool is_minimal = strcmp(argv[1], "minimal") == 0;
    if (is_minimal) {
        measure_minimal_enclave();
        measure("null_call", call_monitor);
    }
    if (is_minimal || strcmp(argv[1], "process") == 0) {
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
