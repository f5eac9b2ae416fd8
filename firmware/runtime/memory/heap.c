#include "runtime/memory/heap.h"

#include "runtime/memory/address_space.h"
#include "runtime/ports/views.h"
#include "runtime/runtime.h"

#define RESERVE (32 * PAGE_SIZE)
#define SMALLEST_ORDER 5

static u64 free_blocks[64]; /* lists, by the log2 of their size */
static u64 window_end = HEAP_WINDOW, used;

void out_of_memory(void) {
    program_kill(SIGKILL, "out of memory: raise memory.pool, or memory.region if it is fixed");
}

void out_of_tables(void) {
    program_kill(SIGKILL, "its page tables outgrew memory.pinned (%lu MiB)",
                 enclave.pinned_size >> 20);
}

/* Code comes in runs of pages, so the monitor hears of a chunk about once. */
static void mark_code(u64 frame, u64 size) {
    static u64 last;
    for (u64 at = align_down(frame, enclave.chunk_size); at < frame + size;
         at += enclave.chunk_size)
        if (at != last)
            monitor_call(CALL_MARK_CODE, physical_address(last = at));
}

void frame_map(u64 space, u64 page, u64 frame, u64 size, u64 protection) {
    if (protection & PROT_EXEC && launch.marks_code)
        mark_code(frame, size);
    if (HOSTED)
        views_map(space, page, frame, size, protection);
    else
        while (!port_map(space, page, (struct mapping){physical_address(frame), size}, protection))
            reclaim_tables();
}

void frame_clear(u64 frame, u64 size) {
    if (HOSTED)
        views_clear(frame, size);
    else
        zero_pages(frame, size);
}

static unsigned order_of(u64 size) {
    unsigned order = size >= PAGE_SIZE ? 12 : SMALLEST_ORDER;
    while (1UL << order < size)
        order++;
    return order;
}

static u64 *link_of(u64 block, unsigned order) {
    return HOSTED && 1UL << order >= PAGE_SIZE ? views_link(block) : (u64 *)block;
}

static void put(u64 block, unsigned order) {
    *link_of(block, order) = free_blocks[order];
    free_blocks[order] = block;
}

static void map_chunk(u64 chunk) {
    u64 size = enclave.chunk_size < MEGAPAGE_SIZE ? PAGE_SIZE : MEGAPAGE_SIZE;
    for (u64 offset = 0; offset < enclave.chunk_size; offset += size)
        while (
            !port_map(0, window_end + offset, (struct mapping){chunk + offset, size}, PROT_WRITE))
            reclaim_tables();
}

static bool add_chunk(void) {
    u64 chunk = monitor_call(CALL_ALLOCATE).value;
    if (!chunk)
        return false;
    if (HOSTED)
        views_add_chunk(window_end, chunk);
    else
        map_chunk(chunk);
    window_end += enclave.chunk_size;
    return true;
}

static u64 take_chunks(u64 size) {
    u64 start = window_end;
    while (window_end < start + size) {
        if (!add_chunk()) {
            for (; start < window_end; start += enclave.chunk_size)
                put(start, order_of(enclave.chunk_size));
            return 0;
        }
    }
    return start;
}

static u64 take(unsigned order) {
    u64 block = free_blocks[order];
    if (block) {
        free_blocks[order] = *link_of(block, order);
        return block;
    }
    if (1UL << order >= enclave.chunk_size)
        return take_chunks(1UL << order);
    u64 both = take(order + 1);
    if (both)
        put(both + (1UL << order), order);
    return both;
}

static void *take_counted(u64 size) {
    unsigned order = order_of(size);
    u64 block = take(order);
    used += block ? 1UL << order : 0;
    return (void *)block;
}

u64 memory_left(void) { return launch.memory_limit - min(used + RESERVE, launch.memory_limit); }

void *try_allocate(u64 size) { return size <= memory_left() ? take_counted(size) : NULL; }

void *allocate_uncleared(u64 size) {
    void *block = take_counted(size);
    if (!block)
        out_of_memory();
    return block;
}

void *allocate(u64 size) {
    void *block = allocate_uncleared(size);
    if (size % PAGE_SIZE)
        return memset(block, 0, size);
    zero_pages((u64)block, size);
    return block;
}

void release(void *block, u64 size) {
    if (!block)
        return;
    unsigned order = order_of(size);
    used -= 1UL << order;
    if (HOSTED && size >= PAGE_SIZE)
        views_end((u64)block, 1UL << order);
    put((u64)block, order);
}
