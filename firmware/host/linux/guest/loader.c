/* A guest starts here. It reads the saved Linux, which is its input, into its RAM and wakes it. */
#include "common/crypto/crypto.h"
#include "common/riscv.h"
#include "host/linux/guest/machine.h"

/* Hashing takes far longer than loading, so only a guest that is to be attested does it. */
#ifndef MEASURES
#define MEASURES 0
#endif

/* So that each page has a frame, as it would after a boot. */
static void touch(u64 address, u64 size) {
    for (u64 done = 0; done < size; done += PAGE_SIZE)
        *(volatile u8 *)(address + done) = 0;
}

static void read_input(struct sha256 *hash, struct part part) {
    touch(part.address, part.size);
    monitor_call(CALL_READ_INPUT, part.address, part.offset, part.size);
    if (MEASURES)
        sha256_add(hash, (const void *)part.address, part.size);
}

[[gnu::used]] static void load(void) {
    struct sha256 hash;
    struct saved_guest saved = {};
    if (MEASURES)
        sha256_begin(&hash);
    read_input(&hash, (struct part){(u64)&saved, 0, sizeof saved});
    for (u64 index = 0; index < saved.parts; index++) {
        struct part part = {};
        read_input(&hash,
                   (struct part){(u64)&part, sizeof saved + index * sizeof part, sizeof part});
        /* Or the host could have it overwrite this code, which vouches for it. */
        while (!within(part.address, part.size, GUEST_RAM + GUEST_LOADER_SIZE, ~0UL))
            monitor_call(CALL_EXIT, 1);
        read_input(&hash, part);
    }
    if (MEASURES) {
        u8 digest[DIGEST_SIZE];
        sha256_end(&hash, digest);
        monitor_call(CALL_MEASURE, (u64)digest);
    }
    touch(GUEST_SHARED, GUEST_DMA_SIZE);
    fence_code();
    ((void (*)(u64 hart, u64 argument))saved.pc)(0, saved.argument);
}

/* It names its own addresses only from the pc, so it runs wherever it is put. */
[[gnu::naked, gnu::section(".entry")]] void
_start(void) { /* NOLINT(bugprone-reserved-identifier) */
    __asm__("li sp, %0; j load" ::"i"(GUEST_RAM + GUEST_LOADER_SIZE));
}
