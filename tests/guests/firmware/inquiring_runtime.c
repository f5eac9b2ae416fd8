/* A guest that asks SBI's Base extension, and reads its disk's size in every width. */
#include "common/sbi_base.h"
#include "runtime/ports/port.h"
#include "state.h"
#include "teesim/virtio.h"

#define SECTORS 0x18880 /* as the test sets disk.size */
#define READ(type, offset)                                                                         \
    (*(volatile type *)(VIRTIO_DISK_BASE + 4 * VIRTIO_DISK_SECTORS + (offset)))

static struct sbi_result ask(u64 function, u64 named) {
    return sbi_call(SBI_BASE, function, (u64[5]){named});
}

_Noreturn void port_start(u64) {
    CHECK(!ask(BASE_VERSION, 0).error && ask(BASE_VERSION, 0).value == 2 << 24);
    CHECK(ask(BASE_PROBE, SBI_BASE).value && ask(BASE_PROBE, SBI_ENCLAVE).value);
    CHECK(!ask(BASE_PROBE, SBI_CONSOLE).error && !ask(BASE_PROBE, SBI_CONSOLE).value);
    CHECK(!ask(BASE_MACHINE, 0).error && ask(BASE_MACHINE + 1, 0).error == SBI_NOT_SUPPORTED);
    CHECK(READ(u64, 0) == SECTORS && READ(u32, 0) == SECTORS);
    CHECK(READ(u16, 0) == 0x8880 && READ(u16, 2) == 1 && READ(u8, 1) == 0x88);
    long extended;
    __asm__ volatile("lb %0, %1" : "=r"(extended) : "m"(READ(u8, 0)));
    CHECK(extended == -0x80);
    for (;;)
        monitor_call(CALL_EXIT, 7);
}
