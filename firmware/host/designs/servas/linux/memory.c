/* The launcher's memory outside Linux's own. It is apart from design.c, since the C library and
 * sv39.h both name the protections. */
#include <sys/mman.h>

#include "host/linux/launcher.h"

#include "host/designs/servas/os.h"

u64 os_megapage(void) {
    static u32 locked;
    os_lock(&locked);
    u64 base = (u64)shared_memory(MEGAPAGE_SIZE);
    os_unlock(&locked);
    return base;
}

void os_reach(u64 frames, u64 size) {
    int memory = open("/dev/mem", O_RDWR | O_CLOEXEC);
    void *mapped = mmap((void *)frames, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                        memory, (off_t)frames);
    require(mapped != MAP_FAILED && !madvise(mapped, size, MADV_DONTFORK), "mapping the pool");
    close(memory);
}
