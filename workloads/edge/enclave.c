// Serves the ECALLs of application.c. Those that time something are given the repeats as a size.
#include "edge.h"

#include <signal.h>
#include <ucontext.h>

enum { PAGE = 4096 };

// Until the application clears the second time.
static long time_entry(void *buffer, size_t size) {
    volatile uint64_t *times = buffer;
    require(edge_is_shared((unsigned long)buffer, 2 * sizeof *times), "a bad pointer");
    do {
        times[1] = cycles();
        edge_exit(EDGE_OCALL);
        times[0] = cycles();
    } while (times[1]);
    return (long)size;
}

static long time_ocalls(void *buffer, size_t size) {
    repeats = size;
    time_calls("ocall", ocall, EDGE_USER_CHECK, buffer, 0);
    return 0;
}

static long time_ocall_buffers(void *buffer, size_t size) {
    (void)buffer;
    repeats = size;
    time_buffers("ocall", ocall, malloc(bytes_for_buffers()));
    return 0;
}

static volatile size_t handled;

static void skip_instruction(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info;
    ((ucontext_t *)context)->uc_mcontext.__gregs[0] += 4;
    handled++;
}

// The same for a P enclave, which takes the trap itself.
extern const char skip_in_supervisor[], end_of_skipping[];
__asm__(".pushsection .rodata\n"
        "skip_in_supervisor: csrr t0, sepc; addi t0, t0, 4; csrw sepc, t0; jr t1\n"
        "end_of_skipping: .popsection");

static void allow_writing(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)context;
    mprotect((void *)((uintptr_t)info->si_addr & -PAGE), PAGE, PROT_READ | PROT_WRITE);
    handled++;
}

// The second is as in a garbage collector that finds which pages are written.
static long time_exceptions(void *buffer, size_t size) {
    (void)buffer;
    repeats = size;
    sigaction(SIGILL, &(struct sigaction){.sa_sigaction = skip_instruction, .sa_flags = SA_SIGINFO},
              NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = allow_writing, .sa_flags = SA_SIGINFO},
              NULL);
    size_t code_size = (uintptr_t)end_of_skipping - (uintptr_t)skip_in_supervisor;
    bool is_bare = !edge_set_handler(skip_in_supervisor, code_size);
    double *illegal = allocate(repeats * sizeof *illegal),
           *faults = allocate(repeats * sizeof *faults);
    for (size_t i = 0; i < repeats; i++) {
        uint64_t start = cycles();
        __asm__ volatile(".option push; .option norvc; unimp; .option pop" ::: "memory");
        illegal[i] = (double)(cycles() - start);
    }
    require(handled == (is_bare ? 0 : repeats), "an exception went to the wrong handler");
    handled = 0;
    volatile char *pages = memset(map_zeroes(repeats * PAGE), 1, repeats * PAGE);
    require(!mprotect((void *)pages, repeats * PAGE, PROT_READ), "cannot protect the pages");
    for (size_t i = 0; i < repeats; i++) {
        uint64_t start = cycles();
        pages[i * PAGE] = 2;
        faults[i] = (double)(cycles() - start);
    }
    require(handled == repeats, "an exception was lost");
    report_median("illegal", illegal);
    report_median("page_fault", faults);
    return 0;
}

int main(void) {
    static const struct edge_entry ecalls[] = {
        {do_nothing, EDGE_USER_CHECK},
        {do_nothing, EDGE_IN},
        {do_nothing, EDGE_OUT},
        {do_nothing, EDGE_IN_OUT},
        [TIME_ENTRY] = {time_entry, EDGE_USER_CHECK},
        [TIME_OCALLS] = {time_ocalls, EDGE_USER_CHECK},
        [TIME_OCALL_BUFFERS] = {time_ocall_buffers, EDGE_USER_CHECK},
        [TIME_EXCEPTIONS] = {time_exceptions, EDGE_USER_CHECK},
    };
    require(!edge_serve(ecalls, sizeof ecalls / sizeof *ecalls),
            "there is no marshalling buffer; set tee=hyperenclave");
    return 0;
}
