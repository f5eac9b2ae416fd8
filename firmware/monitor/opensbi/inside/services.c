/* What the monitor asks of OpenSBI's drivers and of its libfdt. */
#include <libfdt.h>
#include <sbi/sbi_ipi.h>
#include <sbi/sbi_scratch.h>
#include <sbi/sbi_timer.h>

#include "common/layout.h"
#include "monitor/opensbi/hooks.h"

#define ROOM_TO_GROW 4096

void opensbi_serve_ipis(void) { sbi_ipi_process(); }
void opensbi_send_ipi(unsigned hart) { sbi_ipi_raw_send(sbi_hartid_to_hartindex(hart)); }
unsigned long opensbi_time(void) { return sbi_timer_value(); }
void opensbi_set_timer(unsigned long time) { sbi_timer_get_device()->timer_event_start(time); }

static int set_range(void *tree, int node, u64 base, u64 end) {
    const fdt64_t cells[] = {cpu_to_fdt64(base), cpu_to_fdt64(end - base)};
    return fdt_setprop(tree, node, "reg", cells, sizeof cells);
}

/* OpenSBI has made /reserved-memory, for itself. */
static int reserve_pool(void *tree, u64 end) {
    int parent = fdt_path_offset(tree, "/reserved-memory");
    int pool = fdt_add_subnode(tree, parent, "enclave-pool@100000000");
    return set_range(tree, pool, POOL_BASE, end) || fdt_setprop_empty(tree, pool, "no-map");
}

static int choose(void *tree, const char *name, u64 value) {
    return fdt_setprop_u64(tree, fdt_path_offset(tree, "/chosen"), name, value);
}

int opensbi_describe_memory(void *tree, const struct linux_memory *memory) {
    return fdt_open_into(tree, tree, (int)fdt_totalsize(tree) + ROOM_TO_GROW) ||
           set_range(tree, fdt_path_offset(tree, "/memory"), memory->base, memory->end) ||
           (memory->end < memory->pool_end && reserve_pool(tree, memory->pool_end)) ||
           choose(tree, "linux,initrd-start", memory->initramfs) ||
           choose(tree, "linux,initrd-end", memory->initramfs_end);
}
