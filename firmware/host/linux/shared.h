/* The host's RAM outside Linux, mapped so that each address is also the physical one. */
#pragma once

#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "common/linux.h"

/* Nothing can be logged until this has worked. Linux panics when its init exits, and says so. */
static inline void map_shared_memory(void) {
    u64 size = LINUX_BASE - HOST_BASE;
    void *mapped = mmap((void *)HOST_BASE, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                        open("/dev/mem", O_RDWR | O_CLOEXEC), HOST_BASE);
    if (mapped == MAP_FAILED)
        err(1, "mapping /dev/mem");
    madvise(mapped, size, MADV_DONTFORK);
}
