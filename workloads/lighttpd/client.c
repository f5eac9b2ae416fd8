// Checks the page that lighttpd serves, then runs ab, checks its counts and reports its times.
#include "../common/system.h"

#define PERCENTILES "/tmp/ab.csv"

static void check_page(size_t port, size_t size, uint64_t seed) {
    const char request[] = "GET /page.html HTTP/1.0\r\n\r\n";
    int connection = connect_to(port);
    write_all(connection, request, sizeof request - 1);
    size_t received;
    char *reply = read_all(connection, &received), *page = seeded_text(size, seed);
    const char *gap = strstr(reply, "\r\n\r\n");
    require(gap && gap + 4 + size == reply + received && !memcmp(gap + 4, page, size),
            "the server sent another page");
    free(page);
    free(reply);
}

// ab rounds a rank up past its last request, and prints whatever lies there. Row 100 is that last.
static double percentile_us(const char *percentiles, int percent, double requests) {
    char row[8];
    snprintf(row, sizeof row, "\n%d,", requests * (100 - percent) > 50 ? percent : 100);
    return 1000 * number_after(percentiles, row);
}

int main(int argc, char **argv) {
    const char *usage = "client PORT REQUESTS CONNECTIONS PAGE_SIZE SEED";
    if (argc != 6)
        exit_with_usage(usage);
    size_t port = number(argv[1], usage), size = number(argv[4], usage);
    double requests = (double)number(argv[2], usage);
    require((double)number(argv[3], usage) <= requests, "ab needs a request for each connection");
    check_page(port, size, number(argv[5], usage));

    char address[64];
    snprintf(address, sizeof address, "http://127.0.0.1:%zu/page.html", port);
    char *command[] = {"/usr/bin/ab", "-q", "-n",        argv[2], "-c",
                       argv[3],       "-e", PERCENTILES, address, NULL};
    char *output = output_of(command), *percentiles = contents_of(PERCENTILES, NULL);
    fputs(output, stdout);
    require(number_after(output, "Complete requests:") == requests &&
                number_after(output, "Failed requests:") == 0 && !strstr(output, "Non-2xx"),
            "a request failed");
    require(number_after(output, "HTML transferred:") >= requests * (double)size,
            "a page was cut short");

    report_work(requests / number_after(output, "Requests per second:"), "requests_per_second",
                requests);
    metric("latency_p50_us", percentile_us(percentiles, 50, requests));
    metric("latency_p95_us", percentile_us(percentiles, 95, requests));
    metric("latency_p99_us", percentile_us(percentiles, 99, requests));
    free(percentiles);
    free(output);
    return 0;
}
