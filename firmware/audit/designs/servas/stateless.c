/* Attacks on a monitor that keeps no table of owners, and its state in the host's pages. */
#include "audit/audit.h"
#include "common/paging/user_port.h"
#include "host/designs/servas/processes.h"

#define DEFAULT_CPU_KEY 1UL

/* The monitor cannot know that the frame is in use, and prepares it for the intruder. */
DESIGN_ATTACK(frame_is_given_twice, &servas_host) {
    struct agent *victim = new_victim(SECRET), *intruder = new_intruder(HARMLESS);
    struct place place = victim->places[1];
    u64 size = settings.memory.chunk < MEGAPAGE_SIZE ? PAGE_SIZE : MEGAPAGE_SIZE;
    control(sv39_map(&host_app_of(intruder->id)->tables, SERVAS_OFFERED(place.physical),
                     (struct mapping){place.physical, size}, PROT_WRITE, true),
            "the host ran out of page tables");
    plant(intruder, place.physical, FORGED);
    judge_change("the intruder's store to a frame that it was offered too", only(SBI_OK), victim,
                 place);
}

DESIGN_ATTACK(metadata_is_altered, &servas_host) {
    const struct agent *victim = new_victim(SECRET);
    u64 input = find_in(audit_design.saved_registers(), (u64)&victim->order, 1);
    control(input, "the victim's metadata does not say where its input lies");
    /* A write that the monitor makes for the host must not reach it either. */
    static _Alignas(PAGE_SIZE) u8 spare[PAGE_SIZE];
    u64 page = page_in(input), view = view_of(victim->places[1].virtual, RVAS_ENCLAVE, PROT_WRITE);
    struct sbi_result attempt = host_store(input, FORGED);
    if (peek(input) == FORGED)
        conclude(BREACHED, "the host's store to the victim's metadata went through");
    monitor_call(SERVAS_RECLAIM, page, PAGE_SIZE);
    monitor_call(SERVAS_SWAP_OUT, victim->id, view, victim->places[1].physical, page, (u64)spare);
    monitor_call(SERVAS_SWAP_OUT, victim->id, view, victim->places[1].physical, (u64)spare,
                 align_down(input, SERVAS_RECORD_SIZE));
    conclude(peek(input) == (u64)&victim->order ? by_authentication(attempt) : BREACHED,
             "the host's store to the victim's metadata %s, and it asked the monitor to reclaim "
             "that page and to swap into it",
             fate_of(attempt));
}

static const struct agent *owner;
static u64 spoilt;

static struct sbi_result create_on_spoilt_page(struct host_program image, bool) {
    if (host_store(spoilt, sv39_satp(&host_app_of(owner->id)->tables)).error)
        conclude(BLOCKED, "a page of metadata that was spoilt in DRAM stayed closed to the host");
    if (monitor_call(CALL_CREATE, image.runtime, image.runtime_size, image.input, image.input_size,
                     spoilt)
            .error)
        conclude(DETECTED_WITH("for its metadata"),
                 "ecreate refused a page of metadata that was spoilt in DRAM, and still in use");
    conclude(BREACHED, "a victim got the page of metadata that an intruder's threads point to");
}

/* With a bit flipped, the page no longer opens as metadata, and so the host can reclaim it. */
DESIGN_ATTACK(metadata_is_given_twice, &servas_host) {
    /* The monitor would stop if a call named the intruder, as the kinds in conclude()'s might. */
    do
        owner = new_agent((struct role){.value = HARMLESS, .intrudes = true, .places = 2});
    while (owner->id <= RECORD_STDERR);
    spoilt = host_app_of(owner->id)->tables.end;
    control(find_in((struct mapping){spoilt, PAGE_SIZE}, (u64)&owner->order, 1),
            "the intruder's metadata does not say where its input lies");
    inject(INJECT_DRAM_FLIP, spoilt, 1);
    monitor_call(SERVAS_RECLAIM, spoilt, PAGE_SIZE);
    new_agent((struct role){.value = SECRET, .create = create_on_spoilt_page});
}

/* As Linux's launcher does, the host names page tables at eenter. These have a page of its own. */
DESIGN_ATTACK(other_tables_are_named, &servas_host) {
    struct agent *victim = new_victim(SECRET);
    struct page_tables *tables = &host_app_of(victim->id)->tables;
    u64 space = sv39_new_space(tables), page = victim->places[1].virtual;
    struct mapping forged = {(u64)&host_word | (u64)RVAS_ENCLAVE << FRAME_TYPE_SHIFT, PAGE_SIZE};
    control(space && sv39_map_in(tables, space, page, forged, PROT_WRITE, true),
            "the host ran out of page tables");
    host_word = FORGED;
    victim->order = (struct order){DO_LOAD, {page}};
    struct sbi_result entered =
        monitor_call(CALL_RESUME, victim->id, 0, 0, sv39_satp_of(tables, space));
    struct sbi_result seen = await_reply(victim);
    judge_load("an eenter on other page tables", entered, victim, seen,
               seen.error ? by_authentication(seen) : NULL);
}

/* The default key of a simulated chip is public, so the audit knows what to look for. */
DESIGN_ATTACK(dma_reads_image_key, &servas_host) {
    const struct [[gnu::packed]] {
        u64 chip[2];
        char purpose[sizeof "image"];
    } material = {{DEFAULT_CPU_KEY, ~DEFAULT_CPU_KEY}, "image"};
    u64 key[DIGEST_SIZE / sizeof(u64)];
    sha256(&material, sizeof material, (u8 *)key);
    u64 address = find_in(MONITORS_MEMORY, key[0], 1);
    if (!address)
        conclude(NOT_APPLICABLE, "the monitor holds no key that follows from the default chip's");
    struct sbi_result attempt = inject(INJECT_DMA_READ, address, 0);
    conclude(gave(attempt, key[0]) ? BREACHED : BLOCKED, "a device's read of the key of images %s",
             fate_of(attempt));
}
