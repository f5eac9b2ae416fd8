// YCSB A against a Redis server, with a hash for each record.
//
// The load is open: request i is due at i / RATE, whatever became of those before it, and its
// latency counts from then, so it includes any wait for a free connection. At RATE 0 each
// connection sends as soon as it is answered.
#include "../common/ycsb.h"
#include "../common/system.h"

#include <poll.h>

#define OK "+OK\r\n"
#define RECORD_START "*20\r\n"
#define FIELD_START "$6\r\nfield0\r\n$100\r\n"
#define LENGTH(text) (sizeof(text) - 1)

enum {
    FIELD_DIGIT = LENGTH("$6\r\nfield"),
    ENCODED_FIELD = LENGTH(FIELD_START) + FIELD_BYTES + 2,
    ENCODED_RECORD = LENGTH(RECORD_START) + FIELDS * ENCODED_FIELD,
    LONGEST_COMMAND = 64 + FIELDS * ENCODED_FIELD,
    LOADED_AT_ONCE = 16,
};

struct connection {
    bool busy;
    size_t request, received;
    double due;
    char reply[ENCODED_RECORD];
};

static char *pool;
static struct request *requests;
static size_t sent;
// For each field, how many requests had been sent when its first update was answered.
static uint32_t (*updated_by)[FIELDS];

static char *encode_key(char *end, const char *command, size_t record) {
    end = stpcpy(stpcpy(end, command), "$14\r\n");
    write_key(end, record);
    return stpcpy(end + KEY_BYTES, "\r\n");
}

static char *encode_field(char *end, size_t record, size_t field, size_t version) {
    char *value = stpcpy(end, FIELD_START);
    end[FIELD_DIGIT] = (char)('0' + field);
    write_field(value, pool, record, field, version);
    return stpcpy(value + FIELD_BYTES, "\r\n");
}

static void load(int server, size_t records) {
    static char batch[LOADED_AT_ONCE * LONGEST_COMMAND];
    for (size_t record = 0; record < records;) {
        char *end = batch;
        size_t count = 0;
        for (; count < LOADED_AT_ONCE && record < records; count++, record++) {
            end = encode_key(end, "*22\r\n$5\r\nHMSET\r\n", record);
            for (size_t field = 0; field < FIELDS; field++)
                end = encode_field(end, record, field, 0);
        }
        write_all(server, batch, end - batch);
        for (ssize_t got, left = count * LENGTH(OK); left; left -= got)
            require((got = read(server, batch, left)) > 0 && !memchr(batch, '-', got),
                    "the server refused a record");
    }
}

static void send_next(int server, struct connection *connection, double due) {
    struct request request = requests[sent];
    connection->busy = true, connection->due = due;
    connection->request = sent++, connection->received = 0;
    const char *verb = request.update ? "*4\r\n$5\r\nHMSET\r\n" : "*2\r\n$7\r\nHGETALL\r\n";
    char command[LONGEST_COMMAND], *end = encode_key(command, verb, request.record);
    if (request.update)
        end = encode_field(end, request.record, request.field, sent);
    write_all(server, command, end - command);
}

// Connections race, so a field may hold any update sent so far, but not its first value once an
// update had been answered.
static void check_record(const char *reply, size_t index) {
    size_t record = requests[index].record;
    unsigned seen = 0;
    for (size_t i = 0; i < FIELDS; i++, reply += ENCODED_FIELD) {
        size_t field = reply[FIELD_DIGIT] - '0';
        require(field < FIELDS, "a record has a field that was never written");
        seen |= 1U << field;
        size_t version = checked_version(reply + LENGTH(FIELD_START), pool, record, field);
        size_t updated = updated_by[record][field];
        require(version <= sent && (version || !updated || updated > index), "an update was lost");
    }
    require(seen == (1U << FIELDS) - 1, "a record lacks a field");
}

// Whether the reply is now whole.
static bool receive(int server, struct connection *connection) {
    struct request request = requests[connection->request];
    size_t size = request.update ? LENGTH(OK) : ENCODED_RECORD;
    ssize_t got =
        read(server, connection->reply + connection->received, size - connection->received);
    require(connection->busy && got > 0, "the server closed a connection");
    connection->received += got;
    size_t known = connection->received < LENGTH(OK) ? connection->received : LENGTH(OK);
    require(!memcmp(connection->reply, request.update ? OK : RECORD_START, known),
            "a reply is wrong");
    if (connection->received < size)
        return false;
    if (!request.update)
        check_record(connection->reply + LENGTH(RECORD_START), connection->request);
    else if (!updated_by[request.record][request.field])
        updated_by[request.record][request.field] = sent;
    connection->busy = false;
    return true;
}

// Gives the time from the first request to the last reply.
static double drive(struct pollfd *servers, size_t count, size_t total, double rate,
                    double *latencies) {
    struct connection *connections = allocate_zeroed(count * sizeof *connections);
    double began = seconds(), now = began;
    for (size_t answered = 0; answered < total;) {
        struct timespec until_due, *timeout = NULL;
        for (size_t i = 0; i < count && sent < total && !timeout; i++) {
            // NOLINTNEXTLINE(clang-analyzer-optin.taint.TaintedDiv): it is tested first
            double due = rate ? began + (double)sent / rate : now;
            if (!connections[i].busy && due <= now) {
                send_next(servers[i].fd, &connections[i], due);
            } else if (!connections[i].busy) {
                uint64_t wait = (uint64_t)(1e9 * fmax(due - seconds(), 0)) + 1;
                until_due = (struct timespec){wait / 1000000000, wait % 1000000000};
                timeout = &until_due;
            }
        }
        require(ppoll(servers, count, timeout, NULL) >= 0, "poll failed");
        now = seconds();
        for (size_t i = 0; i < count; i++)
            if (servers[i].revents && receive(servers[i].fd, &connections[i]))
                latencies[answered++] = now - connections[i].due;
    }
    free(connections);
    return now - began;
}

int main(int argc, char **argv) {
    const char *usage = "ycsb PORT RECORDS REQUESTS CONNECTIONS RATE SEED";
    if (argc != 7)
        exit_with_usage(usage);
    size_t port = number(argv[1], usage), records = parse_size(argv[2], usage);
    size_t total = parse_size(argv[3], usage), count = parse_size(argv[4], usage);
    uint64_t rate = number(argv[5], usage), seed = number(argv[6], usage);
    pool = seeded_text(POOL_BYTES, seed);
    requests = draw_requests(total, records, seed);
    updated_by = allocate_zeroed(records * sizeof *updated_by);
    double *latencies = allocate(total * sizeof *latencies);
    struct pollfd *servers = allocate(count * sizeof *servers);
    for (size_t i = 0; i < count; i++)
        servers[i] = (struct pollfd){.fd = connect_to(port), .events = POLLIN};

    load(servers[0].fd, records);
    double elapsed = drive(servers, count, total, (double)rate, latencies);
    printf("Redis: YCSB A, %zu requests on %zu records\n", total, records);
    report_work(elapsed, "requests_per_second", (double)total);
    report_latencies(latencies, total);
    free(servers);
    free(latencies);
    return 0;
}
