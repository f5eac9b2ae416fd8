/* Keeps the pages that each enclave's program has in memory within servas.resident. A hand goes
 * round its address spaces, and takes out the next page. The host's RAM stands for the disk, and a
 * page comes back to the frame that it left, since the runtime knows it by that. */
#include "host/kernel/harts.h"
#include "host/kernel/holders.h"
#include "host/kernel/memory.h"

#define SLOTS 500

/* A page's entry points to its ciphertext while it is out. */
struct shelf {
    u8 ciphertexts[SLOTS][PAGE_SIZE];
    u8 records[512][SERVAS_RECORD_SIZE];
    u64 entries[SLOTS]; /* as they were; of a free slot, the next one's ciphertext */
};
static_assert(sizeof(struct shelf) / PAGE_SIZE < MEGAPAGE_SIZE / PAGE_SIZE);

static u64 most_resident, free_slots;

void swap_init(void) { most_resident = host_setting("servas.resident") / PAGE_SIZE; }

static struct shelf *shelf_of(u64 slot) { return (struct shelf *)align_down(slot, MEGAPAGE_SIZE); }
static u64 index_of(u64 slot) { return slot % MEGAPAGE_SIZE / PAGE_SIZE; }
static u64 record_of(u64 slot) { return (u64)shelf_of(slot)->records[index_of(slot)]; }
static u64 *entry_of(u64 slot) { return &shelf_of(slot)->entries[index_of(slot)]; }

static void add_free(u64 slot) {
    *entry_of(slot) = free_slots;
    free_slots = slot;
}

static void free_slot(u64 slot) {
    host_lock();
    add_free(slot);
    host_unlock();
}

static u64 take_slot(void) {
    host_lock();
    u64 shelf = free_slots ? 0 : memory_claim_buffer(MEGAPAGE_SIZE);
    for (u64 index = 0; shelf && index < SLOTS; index++)
        add_free(shelf + index * PAGE_SIZE);
    u64 slot = free_slots;
    if (!slot) {
        host_fail("the host has no room for more swapped pages; raise servas.resident");
        host_finish();
    }
    free_slots = *entry_of(slot);
    host_unlock();
    return slot;
}

static bool is_programs(u64 page) {
    return most_resident && page < SPACE_END && (page < KERNEL_START || page >= KERNEL_END);
}

static bool is_resident(u64 entry) { return entry & PTE_VALID; }
static bool is_swapped(u64 entry) { return entry & PTE_SWAPPED; }

/* After a fork, several spaces have the same entry. */
static void replace(struct holder *holder, u64 page, u64 old, u64 new) {
    each_space(space, holder) {
        u64 *entry = sv39_entry_in(&holder->tables, space, page);
        if (*entry == old)
            *entry = new;
    }
    holder->resident += is_resident(new) - is_resident(old);
    fence_page(page);
}

/* Whether this space alone keeps the page in memory. */
static bool holds_alone(const struct holder *holder, u64 space, u64 page) {
    u64 entry = *sv39_entry_in(&holder->tables, space, page);
    each_space(other, holder) {
        if (other != space && *sv39_entry_in(&holder->tables, other, page) == entry)
            return false;
    }
    return is_resident(entry);
}

static void swap_out(struct holder *holder, u64 page, u64 entry) {
    u64 slot = take_slot();
    *entry_of(slot) = entry;
    replace(holder, page, entry, slot >> 2 | PTE_SWAPPED | PTE_HOLDS_FRAME);
    fence_holder(holder);
    if (monitor_call(SERVAS_SWAP_OUT, holder->id, view_through(entry, page),
                     untyped(pte_target(entry)), slot, record_of(slot))
            .error) {
        host_fail("the monitor refused to swap out 0x%lx of enclave %lu", page, holder->id);
        host_finish();
    }
}

/* Moves `page` on to the next of the program's that has an entry, and gives that, or NULL. */
static u64 *next_entry(const struct holder *holder, u64 space, u64 *page) {
    while (sv39_has_space(&holder->tables, space) && *page < SPACE_END) {
        struct mapping found = sv39_lookup_in(&holder->tables, space, *page);
        if (found.frame && is_programs(*page))
            return sv39_entry_in(&holder->tables, space, *page);
        *page = align_down(*page, found.size) + found.size;
    }
    return NULL;
}

static void make_room(struct holder *holder, u64 spared) {
    while (holder->resident > most_resident) {
        const u64 *entry = next_entry(holder, holder->next_space, &holder->next_page);
        if (entry && is_resident(*entry) && holder->next_page != spared)
            swap_out(holder, holder->next_page, *entry);
        holder->next_page = entry ? holder->next_page + PAGE_SIZE : 0;
        holder->next_space = (holder->next_space + !entry) % MAX_SPACES;
    }
}

static void bring_back(struct holder *holder, u64 page, u64 entry) {
    u64 slot = pte_target(entry), original = *entry_of(slot);
    monitor_call(SERVAS_SWAP_IN, holder->id, untyped(pte_target(original)), slot, record_of(slot));
    replace(holder, page, entry, original);
    free_slot(slot);
}

void swap_in(struct holder *holder, u64 page, u64 entry) {
    if (is_swapped(entry)) {
        bring_back(holder, page, entry);
        make_room(holder, page);
    }
}

/* The enclave may next destroy the page or map it in another space, and needs it in for both. */
void swap_release(struct holder *holder, u64 space, u64 page) {
    if (!is_programs(page))
        return;
    each_space(each, holder) {
        u64 entry = *sv39_entry_in(&holder->tables, each, page);
        if (is_swapped(entry))
            bring_back(holder, page, entry);
    }
    holder->resident -= holds_alone(holder, space, page);
}

void swap_admit(struct holder *holder, u64 space, u64 page) {
    if (is_programs(page)) {
        holder->resident += holds_alone(holder, space, page);
        make_room(holder, page);
    }
}

void swap_release_space(struct holder *holder, u64 space) {
    for (u64 page = 0; most_resident && next_entry(holder, space, &page); page += PAGE_SIZE)
        swap_release(holder, space, page);
}

void swap_end(struct holder *holder) {
    each_space(space, holder) {
        for (u64 page = 0; most_resident && next_entry(holder, space, &page); page += PAGE_SIZE) {
            u64 entry = *sv39_entry_in(&holder->tables, space, page);
            if (is_swapped(entry)) {
                free_slot(pte_target(entry));
                replace(holder, page, entry, 0);
            }
        }
    }
}
