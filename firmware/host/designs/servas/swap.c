/* Keeps the pages that each enclave's program has in memory within servas.resident. A hand goes
 * round its address spaces, and takes out the next page. The host's RAM stands for the disk, and a
 * page comes back to the frame that it left, since the runtime knows it by that. */
#include "common/settings.h"
#include "host/designs/servas/apps.h"

#define SLOTS 500

/* A page's entry points to its ciphertext while it is out. */
struct swap_area {
    u8 ciphertexts[SLOTS][PAGE_SIZE];
    u8 records[512][SERVAS_RECORD_SIZE];
    u64 entries[SLOTS]; /* as they were; of a free slot, the next one's ciphertext */
};
static_assert(sizeof(struct swap_area) / PAGE_SIZE < MEGAPAGE_SIZE / PAGE_SIZE);

static u64 free_slots;
static u32 locked;

static u64 most_resident(void) { return settings.servas.resident / PAGE_SIZE; }

static struct swap_area *area_of(u64 slot) {
    return (struct swap_area *)align_down(slot, MEGAPAGE_SIZE);
}
static u64 index_of(u64 slot) { return slot % MEGAPAGE_SIZE / PAGE_SIZE; }
static u64 record_of(u64 slot) { return (u64)area_of(slot)->records[index_of(slot)]; }
static u64 *entry_of(u64 slot) { return &area_of(slot)->entries[index_of(slot)]; }

static void add_free(u64 slot) {
    *entry_of(slot) = free_slots;
    free_slots = slot;
}

static void free_slot(u64 slot) {
    os_lock(&locked);
    add_free(slot);
    os_unlock(&locked);
}

static u64 take_slot(void) {
    os_lock(&locked);
    u64 area = free_slots ? 0 : os_megapage();
    for (u64 index = 0; area && index < SLOTS; index++)
        add_free(area + index * PAGE_SIZE);
    u64 slot = free_slots;
    if (!slot)
        os_fail("the host has no room for more swapped pages; raise servas.resident");
    free_slots = *entry_of(slot);
    os_unlock(&locked);
    return slot;
}

static bool is_programs(u64 page) {
    return most_resident() && page < SPACE_END && (page < KERNEL_START || page >= KERNEL_END);
}

static bool is_resident(u64 entry) { return entry & PTE_VALID; }
static bool is_swapped(u64 entry) { return entry & PTE_SWAPPED; }

/* After a fork, several spaces have the same entry. */
static void replace(struct host_app *app, u64 page, u64 old, u64 new) {
    each_space(space, app) {
        u64 *entry = sv39_entry_in(&app->tables, space, page);
        if (*entry == old)
            *entry = new;
    }
    app->resident += is_resident(new) - is_resident(old);
    fence_page(page);
}

/* Whether this space alone keeps the page in memory. */
static bool maps_alone(const struct host_app *app, u64 space, u64 page) {
    u64 entry = *sv39_entry_in(&app->tables, space, page);
    each_space(other, app) {
        if (other != space && *sv39_entry_in(&app->tables, other, page) == entry)
            return false;
    }
    return is_resident(entry);
}

static void swap_out(struct host_app *app, u64 page, u64 entry) {
    u64 slot = take_slot();
    *entry_of(slot) = entry;
    replace(app, page, entry, slot >> 2 | PTE_SWAPPED | PTE_HOLDS_FRAME);
    os_fence(app);
    if (os_monitor_call(SERVAS_SWAP_OUT, app->id, view_through(entry, page),
                        untyped(pte_target(entry)), slot, record_of(slot))
            .error)
        os_fail("the monitor refused to swap out a page");
}

/* Moves `page` on to the next of the program's that has an entry, and gives that, or NULL. */
static u64 *next_entry(const struct host_app *app, u64 space, u64 *page) {
    while (sv39_has_space(&app->tables, space) && *page < SPACE_END) {
        struct mapping found = sv39_lookup_in(&app->tables, space, *page);
        if (found.frame && is_programs(*page))
            return sv39_entry_in(&app->tables, space, *page);
        *page = align_down(*page, found.size) + found.size;
    }
    return NULL;
}

static void make_room(struct host_app *app, u64 spared) {
    while (app->resident > most_resident()) {
        const u64 *entry = next_entry(app, app->next_space, &app->next_page);
        if (entry && is_resident(*entry) && app->next_page != spared)
            swap_out(app, app->next_page, *entry);
        app->next_page = entry ? app->next_page + PAGE_SIZE : 0;
        app->next_space = (app->next_space + !entry) % MAX_SPACES;
    }
}

static void bring_back(struct host_app *app, u64 page, u64 entry) {
    u64 slot = pte_target(entry), original = *entry_of(slot);
    os_monitor_call(SERVAS_SWAP_IN, app->id, untyped(pte_target(original)), slot, record_of(slot));
    replace(app, page, entry, original);
    free_slot(slot);
}

void swap_in(struct host_app *app, u64 page, u64 entry) {
    if (is_swapped(entry)) {
        bring_back(app, page, entry);
        make_room(app, page);
    }
}

/* The enclave may next destroy the page or map it in another space, and needs it in for both. */
void swap_release(struct host_app *app, u64 space, u64 page) {
    if (!is_programs(page))
        return;
    each_space(each, app) {
        u64 entry = *sv39_entry_in(&app->tables, each, page);
        if (is_swapped(entry))
            bring_back(app, page, entry);
    }
    app->resident -= maps_alone(app, space, page);
}

void swap_admit(struct host_app *app, u64 space, u64 page) {
    if (is_programs(page)) {
        app->resident += maps_alone(app, space, page);
        make_room(app, page);
    }
}

void swap_release_space(struct host_app *app, u64 space) {
    for (u64 page = 0; most_resident() && next_entry(app, space, &page); page += PAGE_SIZE)
        swap_release(app, space, page);
}

void swap_end(struct host_app *app) {
    each_space(space, app) {
        for (u64 page = 0; most_resident() && next_entry(app, space, &page); page += PAGE_SIZE) {
            u64 entry = *sv39_entry_in(&app->tables, space, page);
            if (is_swapped(entry)) {
                free_slot(pte_target(entry));
                replace(app, page, entry, 0);
            }
        }
    }
}
