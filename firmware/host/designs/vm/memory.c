/* A normal guest's life cycle, and the frames behind its memory. */
#include "common/settings.h"
#include "host/builtin/kernel/harts.h"
#include "host/designs/vm/normal.h"
#include "teesim/marks.h"

/* Each is cleared as it is used, so that booting does not touch them all. */
static struct normal_guest guests[MAX_GUESTS + 1] __attribute__((section(".bss.uncleared")));
static u64 count, pinned_size;
static u64 fresh = POOL_BASE, end, freed; /* roots are cut from the end; `freed` is a list */
static u32 locked;

void normal_init(void) {
    guests[0] = (struct normal_guest){};
    end = POOL_BASE + settings.memory.pool;
    pinned_size = align_up(settings.memory.pinned, settings.memory.chunk);
}

struct normal_guest *normal_guest_of(u64 id) { return &guests[id]; }

u64 normal_guest_count(void) { return count; }

static u64 *link_in(u64 page) { return (u64 *)(page + PAGE_SIZE) - 1; }

static u64 take_page(struct page_source *, bool) {
    spin_lock(&locked);
    u64 page = freed ? freed : fresh < end ? fresh : 0;
    if (freed)
        freed = *link_in(page);
    else if (page)
        fresh += PAGE_SIZE;
    spin_unlock(&locked);
    if (page)
        zero_pages(page, PAGE_SIZE);
    return page;
}

struct page_source normal_pages = {take_page};

static void free_page(u64 page) {
    *link_in(page) = freed;
    freed = page;
}

static void free_below(u64 table, u64 entries) {
    for (const u64 *entry = (u64 *)table; entry < (u64 *)table + entries; entry++) {
        if (*entry && !(*entry & PTE_LEAF))
            free_below(pte_target(*entry), 1 << LEVEL_BITS);
        if (pte_target(*entry) >= POOL_BASE)
            free_page(pte_target(*entry));
    }
}

static struct sbi_result refuse(const char *why) {
    monitor_call(GUESTS_LOG, 0, RECORD_UNSUPPORTED, (u64)why, strlen(why));
    return (struct sbi_result){SBI_FAILED, 0};
}

struct sbi_result normal_create(struct host_program program, bool) {
    static_assert(MAX_GUESTS == 1024);
    const char *full = "memory.pool has no room for one more guest";
    if (count == MAX_GUESTS || end - fresh < STAGE2_ROOT_SIZE)
        return refuse(count == MAX_GUESTS ? "the host holds at most 1024 guests" : full);
    struct normal_guest *guest = normal_guest_of(++count);
    mark_phase(count, PHASE_CREATE);
    guest_add(count);
    end -= STAGE2_ROOT_SIZE;
    *guest = (struct normal_guest){
        .id = count, .root = end, .next_chunk = GUEST_RAM + pinned_size, .program = program};
    zero_pages(guest->root, STAGE2_ROOT_SIZE);
    struct vcpu *first = vcpu_add(guest, GUEST_RAM, 0);
    if (!first || !stage2_load(guest->root, program.runtime, program.runtime_size, &normal_pages))
        return refuse(full);
    memcpy(first->context.frame.a, (u64[]){count, GUEST_RAM, pinned_size, settings.memory.chunk},
           4 * sizeof(u64));
    monitor_call(GUESTS_LOG, count, 0, (u64)guest, 0);
    return (struct sbi_result){SBI_OK, count};
}

/* Its frames are zeroed when they are next given out. */
void normal_destroy(u64 id) {
    struct normal_guest *guest = normal_guest_of(id);
    mark_phase(guest->id, PHASE_DESTROY);
    spin_lock(&guest->locked);
    guest->exited = true;
    spin_unlock(&guest->locked);
    spin_lock(&locked);
    free_below(guest->root, STAGE2_ROOT_SIZE / sizeof(u64));
    for (u64 thread = 0; thread < guest->vcpu_count; thread++)
        free_page((u64)guest->vcpus[thread]);
    spin_unlock(&locked);
    mark_phase(guest->id, PHASE_DONE);
}

static bool share_page(struct normal_guest *guest, u64 page) {
    struct guest *devices = guest_of(guest->id);
    spin_lock(&devices->locked);
    u64 frame = bounce_frame(devices, page);
    spin_unlock(&devices->locked);
    u64 *entry = frame ? stage2_entry(guest->root, page, &normal_pages) : NULL;
    if (entry)
        *entry = stage2_leaf(frame, PROT_READ | PROT_WRITE);
    return entry;
}

u64 serve_page_fault(struct normal_guest *guest, u64 address) {
    mark_exit(is_shared(address) ? EXIT_SHARED_FAULT : EXIT_PAGE_FAULT);
    if (is_shared(address) ? !share_page(guest, align_down(address, PAGE_SIZE))
                           : !stage2_back(guest->root, address, &normal_pages))
        return normal_kill(guest, "out of memory for 0x%lx: raise memory.pool", address);
    fence_guest_page(address);
    return STAYS;
}

bool normal_copy(struct normal_guest *own, struct guest_address to, struct guest_address from,
                 u64 size) {
    for (struct guest_address lacking; !stage2_copy(to, from, size, &lacking);) {
        if (!own->root || lacking.root != own->root ||
            lacking.address - GUEST_RAM >= settings.memory.region ||
            !stage2_back(own->root, lacking.address, &normal_pages))
            return false;
        fence_guest_page(lacking.address);
    }
    return true;
}
