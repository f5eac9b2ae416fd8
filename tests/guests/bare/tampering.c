/* Attacks DRAM through the injector, and reports what loads then give. */
#define UART 0x10000000
#include "bare.h"

#include "teesim/injector.h"

volatile struct injection injection;

static u64 inject(u64 command, u64 address, u64 value) {
    injection.address = address;
    injection.value = value;
    injection.command = command;
    while (injection.command) {
    }
    return injection.value;
}

/* The word, or else the trap's cause. */
static void report_load(const char *name, u64 address) {
    u64 cause = load(address);
    report(name, cause ? cause : loaded);
}

#define TARGET 0x82400000UL /* in the host's RAM */
enum { OLD = 1000, NEW = 2000, FINISHER = 0x100000, POWER_OFF = 0x5555 };

static volatile u64 *page_of(u64 value, unsigned number) {
    volatile u64 *page = (u64 *)(TARGET + number * PAGE_SIZE);
    for (unsigned word = 0; word < 16; word++)
        page[word] = value;
    return page;
}

void test(void) {
    protect(0, 8, ALLOW);
    volatile u64 *page = page_of(OLD, 0);
    report("probed", inject(INJECT_DRAM_READ, (u64)page, 0));
    report("probed_elsewhere", inject(INJECT_DRAM_READ, (u64)&page[8], 0));
    report("device", inject(INJECT_DMA_READ, (u64)page, 0));

    report_load("before", (u64)page);
    inject(INJECT_DRAM_FLIP, (u64)page, 1);
    report("probed_after_flip", inject(INJECT_DRAM_READ, (u64)page, 0));
    report_load("flipped", (u64)page);
    report_load("same_block", (u64)&page[1]);
    report_load("same_line", (u64)&page[2]);
    report_load("next_line", (u64)&page[8]);
    inject(INJECT_DMA_READ, (u64)page, 0);
    report("device_refused", injection.refused);

    page = page_of(OLD, 1);
    inject(INJECT_DRAM_RECORD, (u64)page, 0);
    page[0] = NEW;
    inject(INJECT_DRAM_REPLAY, (u64)page, 0);
    report_load("replayed", (u64)page);
    report_load("replayed_unchanged", (u64)&page[8]);

    page = page_of(NEW, 2);
    inject(INJECT_DRAM_REPLAY, (u64)page, 0);
    report_load("moved", (u64)page);

    page = page_of(OLD, 3);
    inject(INJECT_DRAM_RECORD, (u64)page, 0);
    page[0] = NEW;
    inject(INJECT_DRAM_REPLAY_WITH_COUNTERS, (u64)page, 0);
    report_load("rolled_back", (u64)page);
    *(volatile u32 *)FINISHER = POWER_OFF;
}
