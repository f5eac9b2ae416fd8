#include "host/host.h"

#include "common/boot_info.h"
#include "common/layout.h"

static u64 blob, user_mode;
static struct property programs;

void host_init(u64 device_tree) {
    blob = blob_of(device_tree);
    programs = tree_find(blob, "programs", "table");
    user_mode = property_is(tree_find(blob, "settings", "runtime.port"), "user");
}

u64 host_setting(const char *key) { return tree_number(blob, "settings", key); }

struct sbi_result host_create(u64 turn) {
    u64 row[4];
    const u8 *cells = programs.bytes + turn * sizeof row % programs.size;
    for (unsigned column = 0; column < COUNT_OF(row); column++)
        row[column] = big_endian(cells + 8 * column, 8);
    return monitor_call(CALL_CREATE, blob + row[0], row[1], blob + row[2], row[3], user_mode);
}

long host_start_hart(u64 hart, void (*main)(u64 hart)) {
    extern u8 other_start[];
    return sbi_call(SBI_HARTS, 0, (u64[5]){hart, (u64)other_start, (u64)main}).error;
}

void host_finish(void) {
    u64 size = monitor_call(CALL_REPORT).value;
    sbi_call(SBI_CONSOLE, 0, (u64[5]){size, LOG_BASE});
    for (;;)
        sbi_call(SBI_RESET, 0, (u64[5]){0});
}
