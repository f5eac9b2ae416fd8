/* os.h in the built-in kernel, but for what processes.c has. */
#include "host/designs/servas/os.h"

#include "host/builtin/kernel/harts.h"
#include "host/builtin/kernel/memory.h"
#include "host/host.h"

struct sbi_result os_call(u64 function, const u64 arguments[5]) {
    return sbi_call(SBI_ENCLAVE, function, arguments);
}

void os_lock(u32 *locked) { spin_lock(locked); }

u64 os_megapage(void) { return memory_claim(MEMORY_RESERVED, MEGAPAGE_SIZE); }

void os_reach(u64, u64) {}

void os_fail(const char *message) {
    host_fail("%s", message);
    host_finish();
}
