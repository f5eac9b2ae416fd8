#include "common/boot_info.h"
#include "common/settings.h"
#include "monitor/core/attestation/attestation.h"
#include "monitor/core/lifecycle/threads.h"
#include "monitor/core/lifecycle/timers.h"
#include "monitor/core/memory/migration.h"
#include "monitor/core/plugin.h"
#include "monitor/core/pmp.h"
#include "monitor/core/pool.h"
#include "monitor/core/sharing/channels.h"
#include "monitor/core/support/harts.h"
#include "teesim/marks.h"

extern u8 tables_start[];
extern const struct plugin_setting settings_start[], settings_end[];

static u64 boot_blob, next_table = (u64)tables_start;

static struct property find_setting(const char *key) {
    struct property found = tree_find(boot_blob, "settings", key);
    if (!found.bytes)
        monitor_panic("the boot blob lacks the setting %s", key);
    return found;
}

u64 setting(const char *key) { return big_endian(find_setting(key).bytes, sizeof(u64)); }

bool setting_is(const char *key, const char *word) { return property_is(find_setting(key), word); }

bool setting_is_on(const char *key) { return tree_number(boot_blob, "settings", key); }

void *allocate_table(u64 count, u64 size) {
    u64 table = next_table;
    next_table = align_up(table + count * size, 64);
    if (next_table > HOST_BASE)
        monitor_panic("the monitor has no room for a table of %lu entries", count);
    return memset((void *)table, 0, count * size);
}

void monitor_init(u64 blob) {
    if (!blob)
        monitor_panic("the device tree names no initrd, which has to be the boot blob");
    boot_blob = blob;
    settings_load(blob);
    mark_owner(MONITOR_BASE, HOST_BASE - MONITOR_BASE, MARK_MONITOR);
    mark_owner(HOST_BASE, POOL_BASE - HOST_BASE, MARK_HOST);
    for (const struct plugin_setting *each = settings_start; each < settings_end; each++)
        *each->value = setting(each->key);
    pool_init();
    migration_init();
    threads_init();
    timers_init();
    channels_init();
    attestation_init();
    pmp_init();
    if (pmp_entries < design.fewest_pmp_entries) {
        log_unsupported("this design needs %lu PMP entries, and pmp.entries=%lu",
                        (u64)design.fewest_pmp_entries, (u64)pmp_entries);
        log_and_power_off(0);
    }
    if ((settings.runtime.port == RUNTIME_PORT_HOSTED) != lies_in_processes()) {
        log_unsupported("this design runs %s inside a process of the host; set runtime.port=%s",
                        lies_in_processes() ? "every enclave" : "no enclave",
                        lies_in_processes() ? "hosted" : "supervisor or user");
        log_and_power_off(0);
    }
    if (has_guests() &&
        !(has_hypervisor_extension() && settings.runtime.port == RUNTIME_PORT_SUPERVISOR)) {
        log_unsupported("a guest needs core.hypervisor=true, and runtime.port=supervisor");
        log_and_power_off(0);
    }
    if (design.init)
        design.init();
    monitor_join();
}

struct host_start monitor_join(void) {
    monitor_lock();
    struct host_start start = hart_come_online();
    pmp_init_hart();
    if (design.init_hart)
        design.init_hart();
    design.leave();
    monitor_unlock();
    return start;
}
