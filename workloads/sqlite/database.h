// SQLite's calls, with any failure ending the program.
#pragma once

#include "../common/driver.h"

#include <sqlite3.h>

static sqlite3 *database;

static inline void expect(int status, int wanted) {
    if (status != wanted)
        fail(status == SQLITE_DONE ? "a record is missing" : sqlite3_errmsg(database));
}

static inline void execute(const char *sql) {
    expect(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
}

static inline sqlite3_stmt *prepare(const char *sql) {
    sqlite3_stmt *statement;
    expect(sqlite3_prepare_v2(database, sql, -1, &statement, NULL), SQLITE_OK);
    return statement;
}

static inline void bind(sqlite3_stmt *statement, int index, const char *bytes, size_t size) {
    expect(sqlite3_bind_blob(statement, index, bytes, (int)size, SQLITE_STATIC), SQLITE_OK);
}

static inline void change(sqlite3_stmt *statement) {
    expect(sqlite3_step(statement), SQLITE_DONE);
    sqlite3_reset(statement);
}

static inline const char *column(sqlite3_stmt *statement, int index, size_t size) {
    const char *bytes = sqlite3_column_blob(statement, index);
    require((size_t)sqlite3_column_bytes(statement, index) == size, "a value has the wrong size");
    return bytes;
}
