// The cycles of a round trip: to the runtime, and through the monitor to the host.
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for syscall()
#include <sys/syscall.h>
#include <unistd.h>

#include "timing.h"

static void measure(const char *name, long number, size_t calls) {
    require(syscall(number) >= 0, "the call failed");
    uint64_t start = cycles();
    for (size_t call = 0; call < calls; call++)
        syscall(number);
    report(name, "cycles", (double)(cycles() - start) / (double)calls);
}

int main(int argc, char **argv) {
    size_t calls = only_argument(argc, argv, "traps CALLS");
    measure("getpid", SYS_getpid, calls);
    measure("yield", SYS_sched_yield, calls);
    printf("traps: %zu calls of each kind\n", calls);
    return 0;
}
