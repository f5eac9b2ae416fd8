/* A guest's private half. A page comes from its vCPU's cache, else from a new block, and else once
 * the host has made the pool grow. */
#include "common/settings.h"
#include "monitor/core/memory/free_chunks.h"
#include "monitor/core/pool.h"
#include "monitor/core/support/harts.h"
#include "monitor/designs/zion/zion.h"
#include "teesim/marks.h"

#define FIRST_TABLES 2

static u64 lacking_pages[MAX_HARTS];

static bool refill(struct page_cache *cache) {
    monitor_lock();
    u64 block = pool_claim_first_free(cache->enclave);
    monitor_unlock();
    if (block) {
        cache->next = block;
        cache->end = block + pool.chunk_size;
    }
    return block;
}

static void keep_from_guest(const struct enclave *enclave, u64 address, u64 size) {
    mark_offer(address, size, enclave->id);
    mark_owner(address, size, MARK_MONITOR);
}

static u64 take_page(struct page_source *source, bool for_table) {
    struct page_cache *cache = CONTAINER_OF(source, struct page_cache, source);
    if (cache->next == cache->end && !refill(cache))
        return 0;
    u64 page = cache->next;
    cache->next += PAGE_SIZE;
    zero_pages(page, PAGE_SIZE);
    if (for_table)
        keep_from_guest(cache->enclave, page, PAGE_SIZE);
    return page;
}

struct page_cache new_page_cache(struct enclave *enclave) {
    return (struct page_cache){{take_page}, enclave, 0, 0};
}

bool pool_has_room_for(u64 image_size) {
    u64 needed = STAGE2_ROOT_SIZE + RELAY_SIZE + FIRST_TABLES * PAGE_SIZE + image_size;
    u64 block = next_free(0);
    for (u64 room = pool.chunk_size; block != NO_CHUNK && room < needed; room += pool.chunk_size)
        block = next_free(block + 1);
    return block != NO_CHUNK;
}

bool memory_begin(struct enclave *enclave) {
    struct guest *guest = &guests[enclave->id];
    struct page_cache *cache = &guest->vcpus[0].pages;
    *cache = guest->hosts_pages = new_page_cache(enclave);
    if (!refill(cache))
        return false;
    guest->root = cache->next;
    guest->relay = guest->root + STAGE2_ROOT_SIZE;
    cache->next = guest->relay + RELAY_SIZE;
    zero_pages(guest->root, STAGE2_ROOT_SIZE);
    keep_from_guest(enclave, guest->root, STAGE2_ROOT_SIZE);
    relay_install(guest->relay);
    return true;
}

static void measure(struct enclave *enclave, u64 size) {
    struct sha256 hash;
    monitor_unlock();
    sha256_begin(&hash);
    for (u64 offset = 0; offset < size; offset += PAGE_SIZE)
        sha256_add(&hash,
                   (const void *)stage2_physical(guests[enclave->id].root, GUEST_RAM + offset),
                   in_one_page(offset, size - offset));
    sha256_end(&hash, enclave->measurement);
    monitor_lock();
}

bool load_image(struct enclave *enclave, struct span image) {
    struct guest *guest = &guests[enclave->id];
    if (!stage2_load(guest->root, image.base, image.size, &guest->vcpus[0].pages.source))
        return false;
    if (settings.runtime.verify)
        measure(enclave, image.size);
    guest->vcpus[0].csrs = guest_csrs_new(guest->root, 0, 0);
    guest->vcpus[0].asked.need = NEEDS_NOTHING;
    return true;
}

void serve_ram_fault(u64 address) {
    struct page_cache *cache = &vcpu_of(this_hart()->thread)->pages;
    u64 end = cache->end;
    if (!stage2_back(guests[cache->enclave->id].root, address, &cache->source)) {
        mark_exit(EXIT_POOL_FAULT);
        vcpu_of(this_hart()->thread)->fault_address = address;
        return ask_host((struct shared_vcpu){.need = NEEDS_POOL});
    }
    fence_guest_page(address);
    mark_exit(cache->end == end ? EXIT_PAGE_FAULT : EXIT_BLOCK_FAULT);
}

static struct guest_address located(struct named place) {
    return (struct guest_address){place.party ? guests[place.party->id].root : 0, place.address};
}

bool copy_guest_physical(struct named to, struct named from, u64 size) {
    struct guest_address lacking;
    if (stage2_copy(located(to), located(from), size, &lacking))
        return true;
    const struct enclave *running = this_hart()->enclave;
    if (running && lacking.root == guests[running->id].root && in_guest_ram(lacking.address))
        lacking_pages[this_hart()->id] = lacking.address;
    return false;
}

u64 take_lacking_page(void) {
    u64 address = lacking_pages[this_hart()->id];
    if (address)
        lacking_pages[this_hart()->id] = 0;
    return address;
}
