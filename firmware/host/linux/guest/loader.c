/* A guest starts here. It reads the saved Linux, which is its input, into its RAM and wakes it. */
#include "common/riscv.h"
#include "host/linux/guest/machine.h"

/* So that each page has a frame, as it would after a boot. */
static void touch(u64 address, u64 size) {
    for (u64 done = 0; done < size; done += PAGE_SIZE)
        *(volatile u8 *)(address + done) = 0;
}

static void read_input(struct part part) {
    touch(part.address, part.size);
    monitor_call(CALL_READ_INPUT, part.address, part.offset, part.size);
}

[[gnu::used]] static void load(void) {
    struct saved_guest saved = {};
    read_input((struct part){(u64)&saved, 0, sizeof saved});
    for (u64 index = 0; index < saved.parts; index++) {
        struct part part = {};
        read_input((struct part){(u64)&part, sizeof saved + index * sizeof part, sizeof part});
        read_input(part);
    }
    touch(GUEST_SHARED, GUEST_DMA_SIZE);
    fence_code();
    ((void (*)(u64 hart, u64 argument))saved.pc)(0, saved.argument);
}

/* It touches no address of its own, so it runs wherever it is put. */
[[gnu::naked, gnu::section(".entry")]] void
_start(void) { /* NOLINT(bugprone-reserved-identifier) */
    __asm__("li sp, %0; j load" ::"i"(GUEST_RAM + GUEST_LOADER_SIZE));
}
