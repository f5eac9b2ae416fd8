/* The pool is empty at boot, and grows as the host gives up its memory. */
#include "monitor/core/memory/boundary.h"
#include "monitor/core/pmp.h"
#include "monitor/core/pool.h"
#include "monitor/core/sharing/channels.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/zion/zion.h"
#include "teesim/virtio.h"

#define CLINT_SIZE 0x100000
#define MONITOR ((struct span){MONITOR_BASE, HOST_BASE - MONITOR_BASE})

COUNTER(growths, "zion.pool_growths");

static struct pmp_image views[2]; /* by whether the pool is open */

/* Never as NAPOT, so that a new end changes one register. */
static void add_pool(struct pmp_image *image, u64 chunks, u64 permission) {
    pmp_add(image, chunk_span(0, chunks), permission, false, PMP_MAX_ENTRIES);
    pmp_add(image, PMP_EVERYTHING, PMP_ALLOW, true, PMP_MAX_ENTRIES);
}

static bool guard(u64 chunks) {
    for (unsigned open = 0; open < COUNT_OF(views); open++) {
        struct pmp_image *view = &views[open];
        pmp_clear(view);
        pmp_add(view, MONITOR, PMP_DENY, true, pmp_entries);
        pmp_add(view, (struct span){CLINT_BASE, CLINT_SIZE}, PMP_DENY, true, pmp_entries);
        pmp_add(view, (struct span){IOPMP_BASE, IOPMP_SIZE}, PMP_DENY, true, pmp_entries);
        add_pool(view, chunks, open ? PMP_ALLOW : PMP_DENY);
    }
    struct pmp_image for_devices;
    pmp_clear(&for_devices);
    pmp_add(&for_devices, MONITOR, PMP_DENY, true, PMP_MAX_ENTRIES);
    add_pool(&for_devices, chunks, PMP_DENY);
    harts_request(harts_online(), REQUEST_PROTECTION);
    return iopmp_load(&for_devices);
}

void protection_init(void) {
    pool_assign_run(0, pool.capacity, OWNER_HOST);
    pool.chunks = 0;
    if (!guard(0)) {
        log_unsupported("zion needs 4 iopmp.entries, or 0 to go without");
        log_and_power_off(0);
    }
}

void open_pool(void) { pmp_load(&views[true]); }

void close_pool(void) { pmp_load(&views[false]); }

/* What the host leaves there is zeroed page by page, as guests get it. */
long move_pool_end(u64 size) {
    u64 end = size / pool.chunk_size;
    if (size % pool.chunk_size || end <= pool.chunks || end > pool.capacity) {
        long error = resize_pool(size);
        guard(pool.chunks);
        return error;
    }
    channels_close_within(NULL, chunk_span(pool.chunks, end));
    guard(end);
    pool_assign_run(pool.chunks, end - pool.chunks, OWNER_NOBODY);
    pool.chunks = end;
    growths.value++;
    return SBI_OK;
}
