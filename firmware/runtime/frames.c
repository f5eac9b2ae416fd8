#include "runtime/frames.h"

#include "common/layout.h"
#include "runtime/runtime.h"

/* The runtime cannot reach a frame that is not mapped, so it has nowhere in one to keep a link.
 * Freed frames are stacked in the page tables instead, as pages with no access. */
#define SHELF_SIZE (1UL << 36)

static struct shelf {
    u64 next, end; /* what is left of the memory being cut up */
    u64 stacked;   /* bytes of freed frames */
} small, large;

static struct shelf *shelf_for(u64 size) { return size == PAGE_SIZE ? &small : &large; }

static u64 top_of(const struct shelf *shelf) {
    return RUNTIME_BASE + (shelf == &small ? 1 : 2) * SHELF_SIZE + shelf->stacked;
}

void frame_map(u64 page, struct mapping frame, u64 protection) {
    if (!port_map(page, frame, protection))
        program_kill(SIGKILL, "its page tables outgrew memory.pinned (%lu MiB)",
                     enclave.pinned_size >> 20);
}

void frame_free(struct mapping frame) {
    struct shelf *shelf = shelf_for(frame.size);
    frame_map(top_of(shelf), frame, 0);
    shelf->stacked += frame.size;
}

static bool restock(struct shelf *shelf) {
    bool from_megapage = shelf == &small && enclave.chunk_size >= MEGAPAGE_SIZE;
    u64 base = from_megapage ? frame_take(MEGAPAGE_SIZE) : monitor_call(CALL_ALLOCATE).value;
    if (base) {
        shelf->next = base;
        shelf->end = base + (from_megapage ? MEGAPAGE_SIZE : enclave.chunk_size);
    }
    return base;
}

u64 frame_take(u64 size) {
    struct shelf *shelf = shelf_for(size);
    if (shelf->stacked) {
        shelf->stacked -= size;
        u64 frame = port_lookup(top_of(shelf)).frame;
        port_unmap(top_of(shelf));
        return frame;
    }
    if (shelf->next == shelf->end && !restock(shelf))
        return 0;
    shelf->next += size;
    return shelf->next - size;
}
