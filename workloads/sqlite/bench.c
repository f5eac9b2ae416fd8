// Sequential and random reads and writes of a key-value table in a file, with the settings of
// COFFER's sqlite-bench. Each write is a transaction of its own.
#include "database.h"

enum { KEY_BYTES = 16, OFFSETS = 65521 };

static size_t records, value_size;
static char *pool;
static bool *written;

static const char *key_of(size_t record) {
    static char key[KEY_BYTES + 8];
    snprintf(key, sizeof key, "%0*zu", KEY_BYTES, record);
    return key;
}

static const char *value_of(size_t record) { return pool + record * 7919 % OFFSETS; }

static void put(sqlite3_stmt *replace, size_t record) {
    bind(replace, 1, key_of(record), KEY_BYTES);
    bind(replace, 2, value_of(record), value_size);
    change(replace);
    written[record] = true; // NOLINT(clang-analyzer-security.ArrayBound): record < records
}

static void next_row_is(sqlite3_stmt *select, size_t record) {
    expect(sqlite3_step(select), SQLITE_ROW);
    require(!memcmp(column(select, 0, KEY_BYTES), key_of(record), KEY_BYTES), "a key is wrong");
    require(!memcmp(column(select, 1, value_size), value_of(record), value_size),
            "a value is wrong");
}

static void checkpoint(void) {
    expect(sqlite3_wal_checkpoint_v2(database, NULL, SQLITE_CHECKPOINT_FULL, NULL, NULL),
           SQLITE_OK);
}

static void open_table(void) {
    expect(sqlite3_open("/tmp/bench.db", &database), SQLITE_OK);
    execute("PRAGMA page_size = 1024; PRAGMA cache_size = 4096; PRAGMA locking_mode = EXCLUSIVE;"
            "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 4096; PRAGMA synchronous = OFF;"
            "CREATE TABLE test (key BLOB PRIMARY KEY, value BLOB)");
}

// Reads the table back from its file, with nothing in SQLite's cache.
static void check_table(sqlite3_stmt *scan) {
    sqlite3_reset(scan);
    sqlite3_db_release_memory(database);
    for (size_t record = 0; record < records; record++)
        if (written[record])
            next_row_is(scan, record);
    require(sqlite3_step(scan) == SQLITE_DONE, "the table has a record that was never written");
}

int main(int argc, char **argv) {
    const char *usage = "bench fill|read seq|random RECORDS OPERATIONS VALUE_SIZE SEED";
    if (argc != 7)
        exit_with_usage(usage);
    bool reads = !strcmp(argv[1], "read"), at_random = !strcmp(argv[2], "random");
    if ((!reads && strcmp(argv[1], "fill") != 0) || (!at_random && strcmp(argv[2], "seq") != 0))
        exit_with_usage(usage);
    records = parse_size(argv[3], usage), value_size = parse_size(argv[5], usage);
    size_t operations = parse_size(argv[4], usage);
    uint64_t seed = number(argv[6], usage);
    pool = seeded_text(OFFSETS + value_size, seed);
    written = allocate_zeroed(records);
    double *latencies = allocate(operations * sizeof *latencies);

    open_table();
    sqlite3_stmt *replace = prepare("REPLACE INTO test VALUES (?, ?)");
    sqlite3_stmt *lookup = prepare("SELECT * FROM test WHERE key = ?");
    sqlite3_stmt *scan = prepare("SELECT * FROM test ORDER BY key");
    for (size_t record = 0; reads && record < records; record++)
        put(replace, record);
    checkpoint();

    double began = seconds(), last = began;
    for (size_t i = 0; i < operations; i++) {
        size_t record = at_random ? random_below(&seed, records) : i % records;
        if (!reads) {
            put(replace, record);
        } else if (at_random) {
            bind(lookup, 1, key_of(record), KEY_BYTES);
            next_row_is(lookup, record);
            sqlite3_reset(lookup);
        } else {
            if (record == 0)
                sqlite3_reset(scan);
            next_row_is(scan, record);
        }
        double now = seconds();
        latencies[i] = now - last;
        last = now;
    }
    if (!reads)
        checkpoint();
    double elapsed = seconds() - began;

    check_table(scan);
    printf("SQLite %s: %s%s, %zu operations\n", sqlite3_libversion(), argv[1], argv[2], operations);
    report_work(elapsed, "operations_per_second", (double)operations);
    report_latencies(latencies, operations);
    free(latencies);
    return 0;
}
