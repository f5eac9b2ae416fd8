/* The heap and anonymous mappings. */
#include "runtime/address_space.h"
#include "runtime/runtime.h"

enum { MAP_FIXED = 0x10, MAP_ANONYMOUS = 0x20, MAP_FIXED_NOREPLACE = 0x100000 };
enum { MADV_DONTNEED = 4 };

static u64 heap_break;

/* As in COFFER, the heap starts in small pages beside the program, and goes on in megapages. */
static u64 heap_end(u64 at_break) {
    bool large = launch.megapages && at_break > align_up(heap_start, MEGAPAGE_SIZE);
    return align_up(at_break, large ? MEGAPAGE_SIZE : PAGE_SIZE);
}

static long brk(const u64 *argument) {
    u64 wanted = argument[0];
    heap_break = max(heap_break, heap_start);
    if (wanted < heap_start || wanted > SPACE_END)
        return heap_break;
    u64 old_end = heap_end(heap_break), end = heap_end(wanted);
    if (end > old_end &&
        !(space_is_free(old_end, end) && space_map(old_end, end, end, PROT_READ | PROT_WRITE)))
        return heap_break;
    if (end < old_end)
        space_unmap(end, old_end);
    /* Allocators count on what they give back reading as zero when they take it again. */
    u64 given_back = align_up(wanted, PAGE_SIZE), kept = min(align_up(heap_break, PAGE_SIZE), end);
    if (given_back < kept && space_touch(given_back, kept - given_back, PROT_WRITE))
        zero_pages(given_back, kept - given_back);
    heap_break = wanted;
    return heap_break;
}

/* The end of the range that a call names, or 0 if it is not a valid one. */
static u64 range_end(const u64 *argument) {
    bool valid = argument[0] % PAGE_SIZE == 0 && within(argument[0], argument[1], 0, SPACE_END);
    return valid && argument[1] ? align_up(argument[0] + argument[1], PAGE_SIZE) : 0;
}

static long mmap(const u64 *argument) {
    u64 start = argument[0], protection = argument[2] & PROT_ALL, flags = argument[3];
    if (!(flags & MAP_ANONYMOUS))
        return -ENODEV;
    if (argument[1] == 0)
        return -EINVAL;
    if (argument[1] > SPACE_END)
        return -ENOMEM;
    u64 asked = align_up(argument[1], PAGE_SIZE), size = asked;
    if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) {
        if (!range_end(argument))
            return -EINVAL;
        if (!(flags & MAP_FIXED) && !space_is_free(start, start + size))
            return -EEXIST;
    } else {
        u64 unit =
            launch.megapages && protection && size >= MEGAPAGE_SIZE ? MEGAPAGE_SIZE : PAGE_SIZE;
        size = align_up(size, unit);
        start = space_find(size, unit);
        if (!start)
            return -ENOMEM;
    }
    return space_map(start, start + size, start + asked, protection) ? (long)start : -ENOMEM;
}

static long munmap(const u64 *argument) {
    u64 end = range_end(argument);
    if (!end)
        return -EINVAL;
    space_unmap(argument[0], space_rounded(end));
    return 0;
}

static long mprotect(const u64 *argument) {
    u64 end = range_end(argument);
    if (!end)
        return argument[1] ? -EINVAL : 0;
    return space_protect(argument[0], space_rounded(end), argument[2] & PROT_ALL) ? 0 : -ENOMEM;
}

static long madvise(const u64 *argument) {
    u64 end = range_end(argument);
    if (!end)
        return argument[1] ? -EINVAL : 0;
    return argument[2] != MADV_DONTNEED || space_discard(argument[0], end) ? 0 : -ENOMEM;
}

/* C libraries answer this by allocating and copying. */
static long mremap(const u64 *argument) {
    (void)argument;
    return -ENOMEM;
}

static long flush_icache(const u64 *argument) {
    (void)argument;
    fence_code();
    return 0;
}

const struct service_entry memory_service[] = {
    {SYS_brk, brk},
    {SYS_mmap, mmap},
    {SYS_munmap, munmap},
    {SYS_mprotect, mprotect},
    {SYS_madvise, madvise},
    {SYS_mremap, mremap},
    {SYS_riscv_flush_icache, flush_icache},
    {0},
};
