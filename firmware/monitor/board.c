/* What every binding does alike. */
#include "common/boot_info.h"
#include "common/layout.h"
#include "monitor/core/pmp.h"
#include "teesim/marks.h"
#include "teesim/virtio.h"

#define UART ((volatile u8 *)UART_BASE)
enum { UART_DATA = 0, UART_STATUS = 5, UART_READY = 0x20 };

enum { FINISHER_PASS = 0x5555, FINISHER_FAIL = 0x3333 };

/* HTIF: a simulator finds these by name. They have a line to themselves. */
volatile u64 tohost __attribute__((section(".htif"), used));
volatile u64 fromhost __attribute__((section(".htif"), used));

static u64 ticks_a_second;
static volatile u32 *finisher;
static volatile struct iopmp_registers *iopmp;

void board_init(u64 device_tree) {
    ticks_a_second = tree_number(device_tree, "cpus", "timebase-frequency");
    finisher = (u32 *)tree_number(device_tree, "test@", "reg");
    iopmp = (struct iopmp_registers *)tree_number(device_tree, "iopmp@", "reg");
    mark_owner(0, MONITOR_BASE, MARK_HOST);
}

/* While the monitor runs, tp points here, with the hart's stack just below. */
struct hart *this_hart(void) {
    struct hart *hart;
    __asm__("mv %0, tp" : "=r"(hart));
    return hart;
}

/* The original may lie in a ROM, where the host cannot read. */
void copy_tree_for_host(u64 device_tree) {
    memcpy((void *)DEVICE_TREE_BASE, (const void *)device_tree,
           min(tree_size(device_tree), LOG_BASE - DEVICE_TREE_BASE));
}

u64 timer_span(u64 nanoseconds) { return nanoseconds * ticks_a_second / 1000000000; }

bool iopmp_load(const struct pmp_image *image) {
    if (!iopmp || iopmp->entries < image->used)
        return !iopmp;
    for (unsigned index = 0; index < image->used; index++) {
        iopmp->entry[index].address[0] = image->addresses[index];
        iopmp->entry[index].address[1] = image->addresses[index] >> 32;
        iopmp->entry[index].config = ((const u8 *)image->configs)[index];
    }
    iopmp->enabled = true;
    fence_all();
    return true;
}

void console_put(char character) {
    while (!(UART[UART_STATUS] & UART_READY)) {
    }
    UART[UART_DATA] = character;
}

void power_off(unsigned code) {
    if (finisher)
        *finisher = code ? code << 16 | FINISHER_FAIL : FINISHER_PASS;
    else
        tohost = code << 1 | 1;
    for (;;)
        wait_for_interrupt();
}
