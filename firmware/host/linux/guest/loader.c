/* A guest starts here in place of the runtime. It reads Linux into the guest's RAM, as the table at
 * the start of its input says, and enters it. teesim/hosts/linux/guests.py writes that input. */
#include "common/abi.h"
#include "common/linux.h"
#include "common/riscv.h"

#define MOST_PARTS 8

struct part {
    u64 address, offset, size;
};

/* By pages, since a call that meets a page with no frame starts again. */
static void read_input(struct part part) {
    for (u64 done = 0; done < part.size; done += PAGE_SIZE)
        monitor_call(CALL_READ_INPUT, part.address + done, part.offset + done,
                     min(part.size - done, PAGE_SIZE));
}

[[gnu::used]] static void load(u64 guest) {
    struct part parts[MOST_PARTS] = {};
    read_input((struct part){(u64)parts, 0, sizeof parts});
    for (unsigned index = 0; index < MOST_PARTS; index++)
        read_input(parts[index]);
    HANDOVER->guest = guest;
    HANDOVER->blob = HANDOVER->blob_end = BLOB_BASE;
    fence_code();
    ((void (*)(u64 hart, u64 tree))LINUX_BASE)(0, LINUX_TREE_BASE);
}

/* It touches no address of its own, so it runs wherever it is put. */
[[gnu::naked, gnu::section(".entry")]] void
_start(void) { /* NOLINT(bugprone-reserved-identifier) */
    __asm__("li sp, %0; j load" ::"i"((u64)HOST_BASE));
}
