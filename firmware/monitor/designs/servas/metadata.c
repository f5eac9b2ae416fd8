#include "monitor/core/support/log.h"
#include "monitor/designs/servas/servas.h"

struct thread_page {
    struct thread thread;
    struct stopped stopped;
};
static_assert(sizeof(struct instance) <= PAGE_SIZE && sizeof(struct thread_page) <= PAGE_SIZE);

/* The hosts, the log and the checker know an enclave by a number. This gives its first page plus
 * the count of its pages, or for a number that is free again the next such. */
static u64 directory[MAX_ENCLAVES + 1] __attribute__((section(".bss.uncleared")));
static u64 numbers_used, free_number;

/* A page that has been spoilt in DRAM no longer shows its tweak. If it became another's metadata,
 * a thread that still points to it would have that one's keys. */
static bool is_in_use(u64 page) {
    for (u64 id = 1; id <= numbers_used; id++)
        if (page - page_in(directory[id]) < directory[id] % PAGE_SIZE * PAGE_SIZE &&
            directory[id] > MAX_ENCLAVES)
            return true;
    return false;
}

static bool take_unused(u64 page) { return !is_in_use(page) && take_for_metadata(page); }

static struct enclave *take_enclave(void) {
    u64 page = this_hart()->frame.a[4];
    struct ecreate given;
    if (!page) {
        log_unsupported("the host has no frames left for one more enclave; raise memory.pool");
        return NULL;
    }
    if (!free_number && numbers_used == MAX_ENCLAVES) {
        log_unsupported("the monitor numbers at most %lu enclaves", (u64)MAX_ENCLAVES);
        return NULL;
    }
    if (!tweaked_read(&given, normal(page), 0, sizeof given) || !take_unused(page)) {
        log_failure("ecreate refused 0x%lx for its metadata: it is no free page of the host's",
                    page);
        return NULL;
    }
    u64 id = free_number ?: ++numbers_used;
    free_number = free_number ? directory[id] : 0;
    directory[id] = page + 1;

    struct instance *instance = (struct instance *)page;
    instance->enclave.id = id;
    instance->enclave.state = ENCLAVE_BUSY;
    instance->enclave.newest_chunk = NO_CHUNK;
    instance->enclave.pinned = (struct span){given.pinned_base, given.pinned_size};
    instance->satp = given.satp ?: context_satp();
    instance->pages = given.pages;
    return &instance->enclave;
}

static struct enclave *find_enclave(u64 id) {
    bool lives = id - 1 < numbers_used && directory[id] > MAX_ENCLAVES;
    return lives ? (struct enclave *)page_in(directory[id]) : NULL;
}

static void release_enclave(struct enclave *enclave) {
    directory[enclave->id] = free_number;
    free_number = enclave->id;
    return_frames((struct span){(u64)enclave, max(enclave->thread_count, 1) * PAGE_SIZE});
}

static struct thread *take_thread(struct enclave *enclave) {
    u64 page = (u64)enclave + enclave->thread_count * PAGE_SIZE;
    if (enclave->thread_count >= instance_of(enclave)->pages || !take_unused(page))
        return NULL;
    directory[enclave->id]++;
    return (struct thread *)page;
}

struct stopped *stopped_of(struct thread *thread) {
    return thread->number ? &CONTAINER_OF(thread, struct thread_page, thread)->stopped
                          : &instance_of(thread->enclave)->first_thread;
}

const struct metadata metadata_in_host = {
    .take_enclave = take_enclave,
    .find_enclave = find_enclave,
    .release_enclave = release_enclave,
    .take_thread = take_thread,
    .reach = reach_metadata,
};
