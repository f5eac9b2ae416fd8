// Times ECALLs, and has the enclave time the rest.
#include "edge.h"

// Does as the SDK's loop, with the clock read on either side of each instruction.
static void time_enter_and_exit(void) {
    volatile uint64_t *inside = edge_share(2 * sizeof *inside);
    double *enters = allocate(repeats * sizeof *enters), *exits = allocate(repeats * sizeof *exits);
    EDGE_SHARED->ecall = (struct edge_parameters){TIME_ENTRY, (unsigned long)inside, 0, 0};
    for (size_t i = 0, function = EDGE_EENTER; i < repeats;) {
        uint64_t start = cycles();
        struct edge_answer stop = edge_enter(function);
        uint64_t end = cycles();
        enters[i] = (double)(inside[0] - start);
        exits[i] = (double)(end - inside[1]);
        require(!stop.error, "the enclave cannot be entered");
        i += function == EDGE_EENTER && stop.value == EDGE_OCALL;
        function = stop.value == EDGE_OCALL ? EDGE_EENTER : EDGE_ERESUME;
    }
    inside[1] = 0;
    require(edge_run() == 0, "a call failed");
    report_median("enter", enters);
    report_median("exit", exits);
}

int main(int argc, char **argv) {
    static const struct edge_entry ocalls[] = {{do_nothing, EDGE_USER_CHECK},
                                               {do_nothing, EDGE_IN},
                                               {do_nothing, EDGE_OUT},
                                               {do_nothing, EDGE_IN_OUT}};
    if (argc != 3)
        exit_with_usage(USAGE);
    repeats = parse_size(argv[2], USAGE);
    require(!edge_connect(ocalls, 4), "there is no marshalling buffer; set tee=hyperenclave");
    if (strcmp(argv[1], "calls") == 0) {
        time_calls("ecall", ecall, EDGE_USER_CHECK, NULL, 0);
        time_enter_and_exit();
        ecall(TIME_OCALLS, EDGE_USER_CHECK, NULL, repeats);
    } else if (strcmp(argv[1], "buffers") == 0) {
        time_buffers("ecall", ecall, edge_allocate(bytes_for_buffers()));
        ecall(TIME_OCALL_BUFFERS, EDGE_USER_CHECK, NULL, repeats);
    } else {
        ecall(TIME_EXCEPTIONS, EDGE_USER_CHECK, NULL, repeats);
    }
    edge_stop();
    return 0;
}
