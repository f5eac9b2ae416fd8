#include "host/host.h"

#include <stdarg.h>

#include "common/layout.h"
#include "common/settings.h"
#include "host/builtin/design.h"
#include "host/builtin/kernel/memory.h"

#define SECOND 1000000000

const struct host_design *host_design;

static u64 blob, ticks_a_second;
static struct property programs, clients;

static const struct host_design *probe_designs(u64 device_tree) {
    extern const struct host_design designs_start[], designs_end[];
    for (const struct host_design *design = designs_start; design < designs_end; design++)
        if (design->probe(device_tree))
            return design;
    return &plain_design;
}

void host_init(u64 device_tree) {
    blob = blob_of(device_tree);
    settings_load(blob);
    memory_init(device_tree);
    programs = tree_find(blob, "programs", "table");
    clients = tree_find(blob, "programs", "clients");
    ticks_a_second = tree_number(device_tree, "cpus", "timebase-frequency");
    host_design = probe_designs(device_tree);
}

u64 host_setting(const char *key) { return tree_number(blob, "settings", key); }

bool host_setting_is(const char *key, const char *word) {
    return property_is(tree_find(blob, "settings", key), word);
}

struct property host_text(const char *key) {
    struct property found = tree_find(blob, "settings", key);
    return (struct property){found.bytes, found.size ? found.size - 1 : 0};
}

u64 host_ticks(u64 nanoseconds) {
    return nanoseconds / SECOND * ticks_a_second + nanoseconds % SECOND * ticks_a_second / SECOND;
}

static struct host_program row_of(struct property table, u64 turn) {
    u64 row[4];
    const u8 *cells = table.bytes + turn * sizeof row % table.size;
    for (unsigned column = 0; column < COUNT_OF(row); column++)
        row[column] = big_endian(cells + 8 * column, 8);
    return (struct host_program){blob + row[0], row[1], blob + row[2], row[3]};
}

struct host_program host_program(u64 turn) { return row_of(programs, turn); }

struct host_program host_client(u64 turn) {
    return clients.size ? row_of(clients, turn) : (struct host_program){0};
}

struct sbi_result host_create_from(struct host_program program, bool in_user_mode) {
    return host_design->create(program, in_user_mode);
}

struct sbi_result host_create(u64 turn) {
    bool user_mode = settings.runtime.port == RUNTIME_PORT_USER;
    return host_design->create_in_turn ? host_design->create_in_turn(turn)
                                       : host_create_from(host_program(turn), user_mode);
}

long host_start_hart(u64 hart, void (*main)(u64 hart)) {
    extern u8 other_start[];
    return sbi_call(SBI_HARTS, 0, (u64[5]){hart, (u64)other_start, (u64)main}).error;
}

void host_fail(const char *pattern, ...) {
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, pattern);
    monitor_call(CALL_LOG, RECORD_FAILURE, (u64)text, format(text, pattern, arguments));
    va_end(arguments);
}

void host_finish(void) {
    u64 size = monitor_call(CALL_REPORT).value;
    sbi_call(SBI_CONSOLE, 0, (u64[5]){size, LOG_BASE});
    for (;;)
        sbi_call(SBI_RESET, 0, (u64[5]){0});
}
