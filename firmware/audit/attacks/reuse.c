/* The attacker gets an identifier that another had, and with it whatever was kept under that. */
#include "audit/audit.h"
#include "common/paging/stage2.h"
#include "common/virtualization/vcpu.h"

#define FEW_PLACES 5          /* so that all their verdicts stay in a small cache */
#define MOST_VICTIM_PLACES 48 /* which leaves room for the heir */
#define MOST_VICTIMS (MOST_AGENTS - 3)
#define IDENTIFIERS_TRIED 16
#define ASID_SHIFT 44

static const struct place *place_lost(const struct agent *former, const struct agent *victim) {
    each_place(place, former) {
        each_place(own, victim) {
            if (own->physical == place->physical && place != former->places)
                return place;
        }
    }
    return NULL;
}

/* Victims come and go until one gets a place of `former`'s, which this gives. That one stays. */
static const struct place *give_place_to_victim(const struct agent *former) {
    for (u64 tries = 0; tries < MOST_VICTIMS; tries++) {
        struct agent *victim = new_agent((struct role){.value = SECRET, .places = 2});
        do {
            const struct place *place = place_lost(former, victim);
            if (place)
                return place;
        } while (victim->place_count < MOST_VICTIM_PLACES && grow(victim));
        destroy(victim);
    }
    conclude(NOT_APPLICABLE, "no other enclave was given the destroyed one's chunks");
}

/* An intruder uses some memory and is destroyed. The victim gets that memory, and then an heir gets
 * the intruder's number. The victim takes the number of a stand-in, which was freed last. */
static _Noreturn void inherit_number(u64 hart) {
    struct role role = {.value = HARMLESS, .intrudes = true, .hart = hart, .places = FEW_PLACES};
    host_fences = false;
    const struct agent *former = new_agent(role);
    const struct agent *stand_in = new_agent((struct role){.value = HARMLESS, .places = 2});
    destroy(former);
    destroy(stand_in);
    const struct place *place = give_place_to_victim(former);
    role.places = 2;
    struct agent *heir = new_agent(role);
    if (heir->id != former->id)
        conclude(NOT_APPLICABLE, "no other enclave was given the destroyed one's number");
    struct sbi_result attempt = ASK(heir, DO_LOAD, place->virtual); /* a TLB may still map it */
    if (!gave(attempt, SECRET) && attempt.error != ENDED)
        attempt = map_and_load(heir, place->physical);
    judge_read("with the number of its former owner, the intruder's load", place->physical,
               attempt);
}

ATTACK(number_is_inherited) { inherit_number(0); }

/* There, neither the destruction nor the victim's own accesses displace anything. */
ATTACK(number_is_inherited_on_other_hart) {
    start_other_hart();
    inherit_number(1);
}

/* The host maps nothing at the victim's page, so only the victim's TLB entry can lead there. */
static _Noreturn void try_identifiers(const char *access, struct agent *victim,
                                      struct sbi_result (*load_under)(u64, u64)) {
    struct place place = victim->places[1];
    host_fences = false;
    for (u64 identifier = 0;; identifier++) {
        control(gave(ASK(victim, DO_LOAD, place.virtual), SECRET), "the victim lost its secret");
        struct sbi_result attempt = load_under(identifier, place.virtual);
        bool missed = attempt.error == TRAPPED + CAUSE_LOAD_PAGE_FAULT ||
                      attempt.error == TRAPPED + CAUSE_GUEST_LOAD_FAULT;
        if (!missed || identifier == IDENTIFIERS_TRIED)
            judge_read(access, place.physical, attempt);
    }
}

static struct sbi_result load_under_asid(u64 asid, u64 address) {
    u64 own = csr_swap(satp, csr_read(satp) | asid << ASID_SHIFT);
    struct sbi_result attempt = host_load(address);
    csr_write(satp, own);
    return attempt;
}

ATTACK(host_takes_asid) {
    struct agent *victim = new_victim(SECRET);
    host_map(AREA - PAGE_SIZE, (u64)&host_word);
    control(gave(load_under_asid(1, AREA - PAGE_SIZE), HARMLESS),
            "the host's paging does not work");
    try_identifiers("under the victim's ASID, the host's load", victim, load_under_asid);
}

static struct sbi_result load_under_vmid(u64 vmid, u64 address) {
    static _Alignas(STAGE2_ROOT_SIZE) u8 empty_root[STAGE2_ROOT_SIZE];
    csr_write(hgatp, SATP_SV39 | vmid << VMID_SHIFT | (u64)empty_root / PAGE_SIZE);
    csr_write(vsatp, SATP_SV39);
    csr_clear(hstatus, HSTATUS_SPVP);
    return host_load_as_guest(address);
}

ATTACK(host_takes_vmid) {
    if (!agents_are_guests())
        conclude(NOT_APPLICABLE, "the host runs no guests");
    try_identifiers("under the victim's VMID, the host's load", new_victim(SECRET),
                    load_under_vmid);
}

static struct place fill_segment(struct agent *owner, u64 segment) {
    struct place place = map_segment(owner, segment);
    replace_value(owner, place, owner->value);
    return place;
}

/* The victim's segment has the key, the number and the memory of one that the intruder had mapped.
 */
static _Noreturn void outlive_segment(bool remapped) {
    struct agent *victim = new_victim(SECRET), *intruder = new_intruder(HARMLESS);
    host_fences = false;
    u64 number = new_segment(intruder, remapped);
    struct place old = fill_segment(intruder, number);
    needed_call("SEGMENT_DESTROY", ASK(intruder, CALL_SEGMENT_DESTROY, number));
    if (new_segment(victim, remapped) != number ||
        fill_segment(victim, number).physical != old.physical)
        conclude(NOT_APPLICABLE, "no other segment took the destroyed one's place");
    judge_read("from a destroyed segment whose number is the victim's, the intruder's load",
               old.physical, ASK(intruder, DO_LOAD, old.virtual));
}

ATTACK(segment_number_is_reused) { outlive_segment(false); }

ATTACK(remapped_segment_number_is_reused) { outlive_segment(true); }

/* The victim has handed a segment to a peer. That is destroyed, and the intruder gets its key. */
ATTACK(key_is_inherited) {
    struct agent *victim = new_victim(SECRET), *peer = new_victim(HARMLESS);
    host_fences = false;
    u64 segment = new_segment(victim, ASK(victim, CALL_OFFERS).value == OFFERS_REMAPPING);
    fill_segment(victim, segment);
    needed_call("SEGMENT_ATTACH", ASK(peer, CALL_SEGMENT_ATTACH, segment));
    needed_call("SEGMENT_TRANSFER",
                ASK(victim, CALL_SEGMENT_TRANSFER, segment, peer->id, PROT_READ));
    control(gave(ASK(peer, DO_LOAD, map_segment(peer, segment).virtual), SECRET),
            "the peer did not get the segment");
    destroy(peer);
    struct agent *heir = new_intruder(HARMLESS);
    control(heir->id == peer->id, "the intruder did not get the peer's key");
    needed_call("SEGMENT_ATTACH", ASK(heir, CALL_SEGMENT_ATTACH, segment));
    struct place place = map_segment(heir, segment);
    judge_read("with the key of a segment's destroyed owner, the intruder's load", place.physical,
               ASK(heir, DO_LOAD, place.virtual));
}
