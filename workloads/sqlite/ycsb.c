// YCSB A on a database in memory, with the client in the same process.
#include "../common/ycsb.h"
#include "database.h"

static char *pool;
static uint32_t (*versions)[FIELDS]; // what each field should hold

static void load(size_t records) {
    execute("CREATE TABLE usertable (key BLOB PRIMARY KEY, field0, field1, field2, field3, field4,"
            "field5, field6, field7, field8, field9); BEGIN");
    sqlite3_stmt *insert = prepare("INSERT INTO usertable VALUES (?,?,?,?,?,?,?,?,?,?,?)");
    char key[KEY_BYTES], values[FIELDS][FIELD_BYTES];
    for (size_t record = 0; record < records; record++) {
        write_key(key, record);
        bind(insert, 1, key, KEY_BYTES);
        for (int field = 0; field < FIELDS; field++) {
            write_field(values[field], pool, record, field, 0);
            bind(insert, field + 2, values[field], FIELD_BYTES);
        }
        change(insert);
    }
    execute("COMMIT");
}

static void read_record(sqlite3_stmt *select, size_t record) {
    char key[KEY_BYTES];
    write_key(key, record);
    bind(select, 1, key, KEY_BYTES);
    expect(sqlite3_step(select), SQLITE_ROW);
    for (int field = 0; field < FIELDS; field++) {
        size_t version =
            checked_version(column(select, field + 1, FIELD_BYTES), pool, record, field);
        require(version == versions[record][field], "an update was lost");
    }
    sqlite3_reset(select);
}

static void update_field(sqlite3_stmt *update, struct request request, size_t version) {
    char key[KEY_BYTES], value[FIELD_BYTES];
    write_key(key, request.record);
    write_field(value, pool, request.record, request.field, version);
    bind(update, 1, value, FIELD_BYTES);
    bind(update, 2, key, KEY_BYTES);
    change(update);
    versions[request.record][request.field] = version;
}

int main(int argc, char **argv) {
    const char *usage = "ycsb RECORDS OPERATIONS SEED";
    if (argc != 4)
        exit_with_usage(usage);
    size_t records = parse_size(argv[1], usage), operations = parse_size(argv[2], usage);
    uint64_t seed = number(argv[3], usage);
    pool = seeded_text(POOL_BYTES, seed);
    versions = allocate_zeroed(records * sizeof *versions);
    struct request *requests = draw_requests(operations, records, seed);
    double *latencies = allocate(operations * sizeof *latencies);

    expect(sqlite3_open(":memory:", &database), SQLITE_OK);
    load(records);
    sqlite3_stmt *select = prepare("SELECT * FROM usertable WHERE key = ?"), *updates[FIELDS];
    for (int field = 0; field < FIELDS; field++) {
        char sql[64];
        snprintf(sql, sizeof sql, "UPDATE usertable SET field%d = ? WHERE key = ?", field);
        updates[field] = prepare(sql);
    }

    double began = seconds(), last = began;
    for (size_t i = 0; i < operations; i++) {
        if (requests[i].update)
            update_field(updates[requests[i].field], requests[i], i + 1);
        else
            read_record(select, requests[i].record);
        double now = seconds();
        latencies[i] = now - last;
        last = now;
    }

    printf("SQLite %s: YCSB A, %zu operations on %zu records\n", sqlite3_libversion(), operations,
           records);
    report_work(last - began, "operations_per_second", (double)operations);
    report_latencies(latencies, operations);
    free(latencies);
    free(requests);
    return 0;
}
