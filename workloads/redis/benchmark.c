// Runs redis-benchmark, checks its work against the server's own count, and reports its table.
#include "../common/system.h"

#include <ctype.h>

// A command with a short reply.
static char *ask(size_t port, const char *command) {
    int connection = connect_to(port);
    write_all(connection, command, strlen(command));
    write_all(connection, "\r\nQUIT\r\n", 8);
    return read_all(connection, NULL);
}

// A row is "SET","rps","mean","least","p50","p95","p99","most", with times in milliseconds.
// Gives the mean latency, in microseconds.
static double report_row(const char *row) {
    const char *const columns[] = {"requests_per_second", "latency_mean_us", NULL,
                                   "latency_p50_us",      "latency_p95_us",  "latency_p99_us"};
    char test[32] = {0}, name[64];
    double values[COUNT_OF(columns)];
    for (size_t i = 0; i + 1 < sizeof test && (isalnum(row[i + 1]) || row[i + 1] == '_'); i++)
        test[i] = (char)tolower(row[i + 1]);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        values[i] = number_after(row, "\",\"") * (i ? 1000 : 1);
        row = strstr(row, "\",\"") + 1;
        if (columns[i]) {
            snprintf(name, sizeof name, "%s_%s", test, columns[i]);
            metric(name, values[i]);
        }
    }
    return values[1];
}

int main(int argc, char **argv) {
    const char *usage = "benchmark PORT REQUESTS CONNECTIONS VALUE_SIZE TESTS";
    if (argc != 6)
        exit_with_usage(usage);
    size_t port = number(argv[1], usage), requests = number(argv[2], usage);
    char *command[] = {"/usr/bin/redis-benchmark",
                       "-n",
                       argv[2],
                       "-p",
                       argv[1],
                       "-c",
                       argv[3],
                       "-d",
                       argv[4],
                       "-t",
                       argv[5],
                       "--csv",
                       NULL};
    char *table = output_of(command);
    fputs(table, stdout);

    size_t tests = 0;
    double elapsed = 0, latencies = 0;
    for (const char *row = table; (row = strstr(row, "\n\"")); tests++) {
        latencies += report_row(++row);
        elapsed += (double)requests / number_after(row, "\",\"");
    }
    require(tests > 0, "redis-benchmark has no test of that name");
    char *counts = ask(port, "INFO stats");
    require(number_after(counts, "total_commands_processed:") >= (double)(tests * requests),
            "the server did not get every request");
    require(number_after(counts, "total_error_replies:") == 0, "the server refused a request");
    report_work(elapsed, "requests_per_second", (double)(tests * requests));
    metric("latency_mean_us", latencies / (double)tests);
    free(counts);
    free(table);
    return 0;
}
