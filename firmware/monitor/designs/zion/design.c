/* ZION: an enclave is a virtual machine that the monitor runs. PMP keeps the host out of the pool,
 * and in there only the second stage, which the monitor builds, keeps guests apart. */
#include "common/settings.h"
#include "monitor/core/pool.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/zion/zion.h"

struct guest guests[MAX_GUESTS + 1] __attribute__((section(".bss.uncleared")));
u64 guest_ram_size;
bool takes_long_path, guests_run_linux;

static void init(void) {
    guest_ram_size = settings.memory.region;
    takes_long_path = settings.zion.path == ZION_PATH_LONG;
    guests_run_linux = settings.linux.guests;
    protection_init();
    sharing_init();
}

static bool create(struct enclave *enclave) {
    if (enclave->id > MAX_GUESTS || enclave->user_mode) {
        log_unsupported("zion holds at most %lu guests, each with a supervisor", (u64)MAX_GUESTS);
        return false;
    }
    enclave->pinned = (struct span){GUEST_RAM, pool.pinned_size};
    guests[enclave->id].next_chunk = end_of(enclave->pinned);
    guests[enclave->id].shared_vcpus = NULL;
    guests[enclave->id].has_run = false;
    return memory_begin(enclave);
}

/* Its frames come as it is touched. */
static u64 grant(struct enclave *enclave) {
    u64 *next = &guests[enclave->id].next_chunk;
    return in_guest_ram(*next) ? (*next += pool.granted_size) - pool.granted_size : 0;
}

/* A guest can use none of the host's entries, but a secure hypervisor could. */
static bool keeps_tlb(struct enclave *, bool) { return !takes_long_path; }

/* The key as text, which compiles only if there is such a setting. */
#define SETTING_KEY(key) _Generic(settings.key, u64: #key)

static const struct hosting hosting = {
    .load = load_image,
    .call = serve_own_call,
    .trap = serve_trap,
    .copy = copy_guest_physical,
    .scrub = zero_pages,
    .guests = true,
    .intercept = intercept,
    .chunk_setting = SETTING_KEY(zion.block),
};

const struct design design = {
    .init = init,
    .create = create,
    .enter = enter,
    .leave = leave,
    .grant = grant,
    .keeps_tlb = keeps_tlb,
    .hosting = &hosting,
    .fewest_pmp_entries = 6,
};
