#include "host/host.h"

#include <stdarg.h>

#include "common/layout.h"
#include "host/kernel/edge/edge.h"
#include "host/kernel/guests/guests.h"
#include "host/kernel/holders.h"
#include "host/kernel/memory.h"

#define SECOND 1000000000

bool host_holds_enclaves;

static u64 blob, user_mode, ticks_a_second;
static struct property programs, clients;

void host_init(u64 device_tree) {
    blob = blob_of(device_tree);
    launch_monitor(device_tree);
    memory_init(device_tree);
    programs = tree_find(blob, "programs", "table");
    clients = tree_find(blob, "programs", "clients");
    user_mode = host_setting_is("runtime.port", "user");
    ticks_a_second = tree_number(device_tree, "cpus", "timebase-frequency");
    host_holds_enclaves = host_setting_is("runtime.port", "hosted");
    if (host_holds_enclaves)
        holders_init();
    guests_init(device_tree);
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
    if (host_guests)
        return guest_create(program, in_user_mode);
    if (host_is_demoted)
        return application_create(program, !in_user_mode            ? MODE_P
                                           : mode_for(0) == MODE_HU ? MODE_HU
                                                                    : MODE_GU);
    struct sbi_result made = monitor_call(CALL_CREATE, program.runtime, program.runtime_size,
                                          program.input, program.input_size, in_user_mode);
    if (host_holds_enclaves && !made.error)
        holder_add(made.value, program);
    return made;
}

struct sbi_result host_create(u64 turn) {
    return host_is_demoted ? application_create(host_program(turn), mode_for(turn))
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
