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
