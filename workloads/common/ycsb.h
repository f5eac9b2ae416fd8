// YCSB's workload A: half reads of a record of ten 100-byte fields, half updates of one field,
// over Zipfian keys.
#pragma once

#include "driver.h"

#include <math.h>

enum { FIELDS = 10, FIELD_BYTES = 100, KEY_BYTES = 14, POOL_BYTES = 65536 };

struct request {
    uint32_t record;
    uint8_t field;
    bool update;
};

// The method of Gray and others, "Quickly generating billion-record synthetic databases".
// Drawn beforehand, so that it is no part of the timed work.
static inline struct request *draw_requests(size_t count, size_t records, uint64_t seed) {
    const double skew = 0.99, first_two = 1 + pow(0.5, skew), n = (double)records;
    const uint64_t prime = 2654435761; // scatters the popular ranks over the table
    double total = 0;
    for (size_t rank = 1; rank <= records; rank++)
        total += pow((double)rank, -skew);
    // NOLINTNEXTLINE(clang-analyzer-optin.taint.TaintedDiv): there is at least one record
    double eta = (1 - pow(2 / n, 1 - skew)) / (1 - first_two / total);

    struct request *requests = allocate(count * sizeof *requests);
    for (size_t i = 0; i < count; i++) {
        double uniform = (double)next_random(&seed) / 0x1p32, weight = uniform * total;
        size_t rank = weight < first_two
                          ? weight >= 1
                          : (size_t)(n * pow(eta * uniform - eta + 1, 1 / (1 - skew)));
        requests[i].record = rank * prime % records;
        requests[i].field = random_below(&seed, FIELDS);
        requests[i].update = random_below(&seed, 2);
    }
    return requests;
}

static inline void write_digits(char *text, size_t digits, size_t value) {
    for (; digits--; value /= 10)
        text[digits] = (char)('0' + value % 10);
}

static inline void write_key(char key[KEY_BYTES], size_t record) {
    memcpy(key, "user", 4); // NOLINT(bugprone-not-null-terminated-result)
    write_digits(key + 4, KEY_BYTES - 4, record);
}

// A field starts with its version, which is 0 when loaded and else 1 + the number of the request
// that wrote it. The rest follows from that, so a reader can check it.
enum { VERSION_DIGITS = 10 };

static inline const char *field_text(const char *pool, size_t record, size_t field,
                                     size_t version) {
    return pool + (record * 7919 + field * 104729 + version * 613) % (POOL_BYTES - FIELD_BYTES);
}

static inline void write_field(char *value, const char *pool, size_t record, size_t field,
                               size_t version) {
    write_digits(value, VERSION_DIGITS, version);
    memcpy(value + VERSION_DIGITS, field_text(pool, record, field, version),
           FIELD_BYTES - VERSION_DIGITS);
}

static inline size_t checked_version(const char *value, const char *pool, size_t record,
                                     size_t field) {
    size_t version = 0;
    for (size_t i = 0; i < VERSION_DIGITS; i++)
        version = 10 * version + (value[i] - '0');
    const char *expected = field_text(pool, record, field, version);
    require(!memcmp(value + VERSION_DIGITS, expected, FIELD_BYTES - VERSION_DIGITS),
            "a field holds what was never written");
    return version;
}
