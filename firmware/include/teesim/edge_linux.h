/* What an application needs under Linux to enter its enclave. teesim/sdk.h uses it. */
#ifndef TEESIM_EDGE_LINUX_H
#define TEESIM_EDGE_LINUX_H

#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "teesim/edge.h"

/* The launcher stands for the kernel's driver, at this address in the application's network. It
 * first sends a struct edge_buffer. It then answers each struct edge_answer as EDGE_FORWARD would,
 * and hangs up once the enclave has ended. */
#define EDGE_DRIVER ((struct sockaddr_un){AF_UNIX, "\0hyper_enclave"})

struct edge_buffer {
    unsigned long address, size; /* in /dev/mem */
};

/* An exception in a GU or HU enclave comes to the process that entered it, as an illegal
 * instruction at that entry. This runs the first phase, whose stop the entry then seems to give. */
static inline void edge_take_exception(int signal_number, siginfo_t *info, void *context) {
    enum { PC, A0 = 10, A1, A7 = 17 };
    unsigned long *registers = ((ucontext_t *)context)->uc_mcontext.__gregs;
    const unsigned entry = EDGE_INSTRUCTION;
    if (info->si_code <= 0 || registers[A7] != EDGE_EXTENSION ||
        memcmp((const void *)registers[PC], &entry, sizeof entry) != 0) {
        signal(signal_number, SIG_DFL);
        raise(signal_number);
        return;
    }
    struct edge_answer stop =
        EDGE_CALL(EDGE_INSTRUCTION, EDGE_EENTER, registers[A0], registers[A1]);
    registers[A0] = (unsigned long)stop.error;
    registers[A1] = stop.value;
    registers[PC] += sizeof entry;
}

static inline void edge_take_exceptions(void) {
    struct sigaction action = {.sa_sigaction = edge_take_exception, .sa_flags = SA_SIGINFO};
    sigaction(SIGILL, &action, NULL);
}

#endif
