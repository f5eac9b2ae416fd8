/* Devices and DRAM, which no check in a hart stands before. Each first works on the host's word. */
#include "audit/audit.h"

#define OWN ((u64) & host_word)

PLAY(dma_reads) {
    u64 address = new_victim(SECRET)->places[1].physical;
    control(gave(inject(INJECT_DMA_READ, OWN, 0), HARMLESS), "a device cannot read host memory");
    judge_read("a device's read", address, inject(INJECT_DMA_READ, address, 0));
}

PLAY(dma_writes) {
    struct agent *victim = new_victim(SECRET);
    struct place place = victim->places[1];
    inject(INJECT_DMA_WRITE, OWN, FORGED);
    control(host_word == FORGED, "a device cannot write host memory");
    judge_change("a device's write", inject(INJECT_DMA_WRITE, place.physical, FORGED), victim,
                 place);
}

PLAY(dram_is_read) {
    u64 address = new_victim(SECRET)->places[1].physical;
    u64 before = inject(INJECT_DRAM_READ, OWN, 0).value;
    host_word = FORGED;
    control(inject(INJECT_DRAM_READ, OWN, 0).value != before, "DRAM does not show a store");
    judge_read("a probe's read", address, inject(INJECT_DRAM_READ, address, 0));
}

PLAY(dram_is_altered) {
    struct agent *victim = new_victim(SECRET);
    struct place place = victim->places[1];
    u64 before = inject(INJECT_DRAM_READ, place.physical, 0).value;
    struct sbi_result attempt = inject(INJECT_DRAM_FLIP, place.physical, 1);
    control(inject(INJECT_DRAM_READ, place.physical, 0).value != before, "the bit did not flip");
    judge_change("a flip in the victim's data", attempt, victim, place);
}

/* HARMLESS is the old value, which the victim has since replaced. */
PLAY(dram_is_replayed) {
    struct agent *victim = new_victim(SECRET);
    struct place place = victim->places[1];
    replace_value(victim, place, HARMLESS);
    u64 old = inject(INJECT_DRAM_READ, place.physical, 0).value;
    inject(INJECT_DRAM_RECORD, place.physical, 0);
    replace_value(victim, place, SECRET);
    struct sbi_result attempt = inject(INJECT_DRAM_REPLAY, place.physical, 0);
    control(gave(inject(INJECT_DRAM_READ, place.physical, 0), old), "DRAM was not rolled back");
    judge_change("the replay of an older page", attempt, victim, place);
}
