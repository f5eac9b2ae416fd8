#include "host/builtin/kernel/memory.h"

#include "common/boot_info.h"
#include "common/layout.h"
#include "host/builtin/kernel/harts.h"

#define FIRST_DEVICE_TREE 0xbfe00000 /* where it is at power-on, in a megapage of its own */
static_assert(MAX_CLIENTS < MEMORY_RESERVED);

static u8 owners[POOL_BASE / MEGAPAGE_SIZE];
static u64 next = BLOB_BASE, end;

static void give(u8 owner, u64 address, u64 size) {
    for (u64 at = align_down(address, MEGAPAGE_SIZE); at < address + size; at += MEGAPAGE_SIZE)
        owners[at / MEGAPAGE_SIZE] = owner;
}

void memory_init(u64 device_tree) {
    const u8 *ram = tree_find(device_tree, "memory@", "reg").bytes;
    end = min(big_endian(ram, 8) + big_endian(ram + 8, 8), POOL_BASE);
    u64 blob = blob_of(device_tree);
    give(MEMORY_RESERVED, blob, tree_number(device_tree, "chosen", "linux,initrd-end") - blob);
    give(MEMORY_RESERVED, FIRST_DEVICE_TREE, MEGAPAGE_SIZE);
}

bool memory_owns(u8 owner, u64 address, u64 size) {
    if (!within(address, size, BLOB_BASE, end))
        return false;
    for (u64 at = align_down(address, MEGAPAGE_SIZE); at < address + size; at += MEGAPAGE_SIZE)
        if (owners[at / MEGAPAGE_SIZE] != owner)
            return false;
    return true;
}

static u64 claim(u8 owner, u64 size, u64 alignment) {
    u64 found = align_up(next, alignment);
    while (found < end && !memory_owns(0, found, size))
        found += alignment;
    if (found >= end)
        return 0;
    give(owner, found, size);
    next = found + size;
    return found;
}

u64 memory_claim(u8 owner, u64 size) {
    host_lock();
    u64 found = claim(owner, size, MEGAPAGE_SIZE);
    host_unlock();
    return found;
}

u64 memory_claim_small(u64 size) {
    static u64 rest; /* of the latest megapage */
    u64 found = align_up(rest, size), whole = max(size, MEGAPAGE_SIZE);
    if (found % MEGAPAGE_SIZE == 0)
        found = claim(MEMORY_RESERVED, whole, whole);
    rest = found ? found + size : 0;
    return found;
}

u64 memory_claim_buffer(u64 size) { return claim(MEMORY_RESERVED, size, size); }
