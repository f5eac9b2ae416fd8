// Runs stress-ng with the arguments given, checks that it did all the work, and reports its times.
#include "../common/system.h"

#define REPORT "/tmp/stress-ng.yaml"

static const char *const usage = "stress-ng --STRESSOR 1 --STRESSOR-ops N [OPTION...]";

// The word after the option that ends in `suffix`, or NULL.
static const char *option(char **words, const char *suffix) {
    for (size_t tail = strlen(suffix); words[0] && words[1]; words++)
        if (strlen(*words) >= tail && !strcmp(*words + strlen(*words) - tail, suffix))
            return words[1];
    return NULL;
}

// stress-ng starts each of its two generators from one half of the seed. One that starts at 0 stays
// there, so a small seed would keep "random" offsets in the first 27% of a buffer.
static void spread_seed(char **words) {
    static char spread[24];
    for (; words[0] && words[1]; words++) {
        if (!strcmp(words[0], "--seed")) {
            unsigned long seed = (number(words[1], usage) + 1) * 0x9e3779b97f4a7c15;
            snprintf(spread, sizeof spread, "%lu", seed | 1UL << 32 | 1);
            words[1] = spread;
        }
    }
}

// From memrate's lines such as "read64-mb-per-sec: 912.5", each for the same amount.
static void report_memrate(const char *report, double mib_each) {
    double passes[2] = {0}, elapsed[2] = {0};
    const char *label = "-mb-per-sec:";
    for (const char *at = report; (at = strstr(at, label)); at++) {
        const char *method = at;
        while (method > report && method[-1] != ' ')
            method--;
        bool reads = !strncmp(method, "read", 4);
        passes[reads]++;
        elapsed[reads] += mib_each / number_after(at, label);
    }
    report_work(elapsed[0] + elapsed[1], "mib_per_second", (passes[0] + passes[1]) * mib_each);
    for (int reads = 0; reads < 2; reads++)
        if (passes[reads])
            metric(reads ? "read_mib_per_second" : "write_mib_per_second",
                   passes[reads] * mib_each / elapsed[reads]);
}

int main(int argc, char **argv) {
    const char *wanted = option(argv, "-ops"), *vm_bytes = option(argv, "--vm-bytes");
    const char *memrate_bytes = option(argv, "--memrate-bytes");
    if (!wanted)
        exit_with_usage(usage);
    double operations = (double)number(wanted, usage);
    // Short of memory, the vm stressor would quietly use a smaller buffer.
    if (vm_bytes)
        munmap(map_zeroes(number(vm_bytes, usage) + 4096), number(vm_bytes, usage) + 4096);

    spread_seed(argv);

    // With --oomable, a worker that runs out of memory is not started again.
    char *first[] = {"/usr/bin/stress-ng", "--yaml",  REPORT,        "--metrics-brief",
                     "--timeout",          "0",       "--temp-path", "/tmp",
                     "--oomable",          "--stdout"};
    char **command = (char **)allocate(sizeof first + argc * sizeof *argv);
    memcpy((void *)command, (void *)first, sizeof first);
    memcpy((void *)(command + COUNT_OF(first)), (void *)(argv + 1), argc * sizeof *argv);
    char *output = output_of(command), *report = contents_of(REPORT, NULL);
    fputs(output, stdout);

    require(number_after(output, "passed: ") == 1, "the stressor did not pass");
    double done = number_after(report, "bogo-ops:"),
           elapsed = number_after(report, "wall-clock-time:");
    require(done >= operations, "the stressor did not do all its operations");
    metric("stressor_seconds", elapsed);
    if (memrate_bytes)
        report_memrate(report, done * (double)number(memrate_bytes, usage) / MIB);
    else
        report_work(elapsed, "operations_per_second", done);
    free(report);
    free(output);
    free((void *)command);
    return 0;
}
