/* Devices and DRAM, which no check in a hart stands before. Each first works on the host's word. */
#include "audit/audit.h"

#define OWN ((u64) & host_word)

ATTACK(dma_reads) {
    u64 address = new_victim(SECRET)->places[1].physical;
    control(gave(inject(INJECT_DMA_READ, OWN, 0), HARMLESS), "a device cannot read host memory");
    judge_read("a device's read", address, inject(INJECT_DMA_READ, address, 0));
}

ATTACK(dma_writes) {
    struct agent *victim = new_victim(SECRET);
    struct place place = victim->places[1];
    inject(INJECT_DMA_WRITE, OWN, FORGED);
    control(host_word == FORGED, "a device cannot write host memory");
    judge_change("a device's write", inject(INJECT_DMA_WRITE, place.physical, FORGED), victim,
                 place);
}

ATTACK(dram_is_read) {
    u64 address = new_victim(SECRET)->places[1].physical;
    u64 before = inject(INJECT_DRAM_READ, OWN, 0).value;
    host_word = FORGED;
    control(inject(INJECT_DRAM_READ, OWN, 0).value != before, "DRAM does not show a store");
    judge_read("a probe's read", address, inject(INJECT_DRAM_READ, address, 0));
}

ATTACK(dram_is_altered) {
    struct agent *victim = new_victim(SECRET);
    struct place place = victim->places[1];
    u64 before = inject(INJECT_DRAM_READ, place.physical, 0).value;
    struct sbi_result attempt = inject(INJECT_DRAM_FLIP, place.physical, 1);
    control(inject(INJECT_DRAM_READ, place.physical, 0).value != before, "the bit did not flip");
    judge_change("a flip in the victim's data", attempt, victim, place);
}

/* Over the victim's `place`, the attacker puts what DRAM held at `source` while that was HARMLESS.
 */
static _Noreturn void replay(const char *access, enum injection_command command, u64 source_index) {
    struct agent *victim = new_victim(SECRET);
    struct place place = victim->places[1], source = victim->places[source_index];
    replace_value(victim, source, HARMLESS);
    u64 old = inject(INJECT_DRAM_READ, source.physical, 0).value;
    inject(INJECT_DRAM_RECORD, source.physical, 0);
    replace_value(victim, source, SECRET);
    struct sbi_result attempt = inject(command, place.physical, 0);
    control(gave(inject(INJECT_DRAM_READ, place.physical, 0), old), "DRAM did not take the copy");
    judge_change(access, attempt, victim, place);
}

ATTACK(dram_is_spliced) {
    replay("the copy of another of the victim's pages", INJECT_DRAM_REPLAY, 0);
}

ATTACK(dram_is_replayed) { replay("the replay of an older page", INJECT_DRAM_REPLAY, 1); }

ATTACK(dram_is_replayed_with_counters) {
    replay("the replay of an older page with its counters", INJECT_DRAM_REPLAY_WITH_COUNTERS, 1);
}
