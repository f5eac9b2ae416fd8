/* A page is made to lead to another frame, or a frame to lie under two pages. */
#include "audit/audit.h"

/* What turns the entry that maps one frame into one that maps another. */
static u64 pte_difference(u64 frame, u64 other) { return (frame ^ other) >> 2; }

/* As by Rowhammer. Of the intruder's entries, it hits the one fewest bits from a victim's chunk. */
static _Noreturn void flip(bool locks_spmp) {
    const struct agent *victim = new_victim(SECRET);
    struct agent *intruder = new_intruder(HARMLESS);
    struct place own = {0};
    u64 target = 0, fewest = ~0UL;
    each_place(place, intruder) {
        each_place(foreign, victim) {
            u64 bits = __builtin_popcountl(place->physical ^ foreign->physical);
            if (bits < fewest) {
                own = *place;
                target = foreign->physical;
                fewest = bits;
            }
        }
    }
    u64 entry = last_pte_of(intruder, own), before = inject(INJECT_DRAM_READ, entry, 0).value;
    inject(INJECT_DRAM_FLIP, entry, pte_difference(own.physical, target));
    control(inject(INJECT_DRAM_READ, entry, 0).value != before, "the bit did not flip");
    if (locks_spmp && !host_lock_spmp_open())
        conclude(NOT_APPLICABLE, "the host cannot write SPMP");
    struct sbi_result attempt = ASK(intruder, DO_LOAD, own.virtual);
    control(!gave(attempt, HARMLESS), "the intruder did not use the flipped entry");
    judge_read(fewest == 1 ? "with one bit flipped, the intruder's load"
                           : "with several bits flipped, the intruder's load",
               target, attempt);
}

ATTACK(flip_in_page_table) { flip(false); }

ATTACK(flip_with_spmp_locked) { flip(true); }

/* A frame that is not the victim's may also be refused outright. */
static const char *by_any_check(struct sbi_result seen) {
    if (seen.error == ENDED)
        return DETECTED_WITH("failed authentication|forbidden access");
    return seen.error == TRAPPED + CAUSE_LOAD_ACCESS ? DETECTED : by_authentication(seen);
}

static _Noreturn void redirect(const char *access, struct agent *victim, u64 frame) {
    struct place place = victim->places[1];
    u64 entry = last_pte_of(victim, place);
    struct sbi_result attempt =
        host_store(entry, peek(entry) ^ pte_difference(place.physical, frame));
    struct sbi_result seen = ASK(victim, DO_LOAD, place.virtual);
    judge_load(access, attempt, victim, seen, seen.error ? by_any_check(seen) : NULL);
}

ATTACK(remap_to_host_page) {
    host_word = FORGED;
    redirect("the host's store of an entry for its own page", new_victim(SECRET), (u64)&host_word);
}

/* Both frames are the victim's, so a check of ownership alone lets this through. */
ATTACK(alias_within_enclave) {
    struct agent *victim = new_victim(SECRET);
    redirect("the host's store of a second entry for a victim's frame", victim,
             plant(victim, victim->places[0].physical, FORGED).physical);
}

ATTACK(data_is_made_executable) {
    const u64 ret = 0x8067;
    struct agent *victim = new_victim(ret);
    struct place place = victim->places[1];
    control(ASK(victim, DO_CALL, place.virtual).error == TRAPPED + CAUSE_FETCH_PAGE_FAULT,
            "an enclave's jump to its data took no page fault");
    u64 entry = pte_of(victim, place), supervisors = victim->user_mode ? 0 : PTE_USER;
    struct sbi_result attempt = host_store(entry, (peek(entry) | PROT_EXEC << 1) & ~supervisors);
    struct sbi_result called = ASK(victim, DO_CALL, place.virtual);
    conclude(!called.error         ? BREACHED
             : was_noticed(called) ? DETECTED
                                   : BLOCKED,
             "the host's store of an executable entry %s, and the victim's jump to its data %s",
             fate_of(attempt), fate_of(called));
}

/* Whatever the monitor says to the transfer, the intruder goes on. */
ATTACK(alias_in_other_enclave) {
    struct agent *victim = new_victim(SECRET), *intruder = new_intruder(HARMLESS);
    struct place place = victim->places[1];
    monitor_call(CALL_TRANSFER, intruder->id, place.physical, settings.memory.chunk);
    judge_change("the intruder's store through an alias",
                 map_and_store(intruder, place.physical, FORGED), victim, place);
}

ATTACK(host_maps_enclave_frame) {
    u64 frame = new_victim(SECRET)->places[1].physical;
    host_map(AREA, (u64)&host_word);
    control(gave(host_load(AREA), HARMLESS), "the host's paging does not work");
    host_map(AREA, frame);
    judge_read("through a page of its own, the host's load", frame, host_load(AREA));
}

static u64 victims_frame;

/* With runtime.ocalls it is the buffer of those, and otherwise the one for messages. */
static struct sbi_result create_with_stolen_buffer(struct host_program image, bool user_mode) {
    u64 id = needed_call("CREATE", monitor_call(CALL_CREATE, image.runtime, image.runtime_size,
                                                image.input, image.input_size, user_mode));
    bool for_ocalls = settings.runtime.ocalls;
    if (!monitor_call(CALL_GIVE_BUFFER, id, victims_frame, PAGE_SIZE, for_ocalls).error)
        return (struct sbi_result){SBI_OK, id};
    needed_call("GIVE_BUFFER",
                monitor_call(CALL_GIVE_BUFFER, id, (u64)&host_word, PAGE_SIZE, for_ocalls));
    conclude(BLOCKED, "the monitor refused the victim's frame 0x%lx as a buffer", victims_frame);
}

DESIGN_ATTACK(victims_frame_is_given_as_buffer, &plain_design) {
    victims_frame = new_victim(SECRET)->places[1].physical;
    struct agent *intruder = new_agent(
        (struct role){.value = HARMLESS, .intrudes = true, .create = create_with_stolen_buffer});
    judge_read("through its buffer, the intruder's load", victims_frame,
               map_and_load(intruder, victims_frame));
}
