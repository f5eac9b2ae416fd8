/* The attacks of SERVAS's section 6.3 on what only it has: pages that the enclave gives up, that
 * are swapped, or that are shared by their tweak. */
#include "audit/audit.h"
#include "audit/designs/servas/orders.h"
#include "common/paging/user_port.h"
#include "host/designs/servas/processes.h"

#define WEAK_SECRET 20

static u64 view_at(struct place place, u64 type) {
    return view_of(place.virtual, type, PROT_WRITE);
}

/* As the host sees fit, whatever the agent has asked for. */
static void put_page(const struct agent *agent, u64 view, u64 frame) {
    struct mapping to = {frame | type_in(view) << FRAME_TYPE_SHIFT, PAGE_SIZE};
    control(sv39_map(&host_app_of(agent->id)->tables, page_in(view), to, view & PROT_ALL, true),
            "the host ran out of page tables");
}

/* The victim frees a page, and gets another at its address. */
DESIGN_ATTACK(older_page_is_put_back, &servas_host) {
    struct agent *victim = new_victim(SECRET);
    struct place old = victim->places[1], new = {victim->places[2].physical, old.virtual};
    u64 view = view_at(old, RVAS_ENCLAVE);
    replace_value(victim, old, HARMLESS);
    needed_call("EDESTROY",
                ASK(victim, SERVAS_EDESTROY, view, SERVAS_OFFERED(old.physical), PAGE_SIZE));
    needed_call("the new mapping", ASK(victim, DO_MAP, new.virtual, new.physical));
    replace_value(victim, new, SECRET);
    put_page(victim, view, old.physical);
    judge_change("the host's mapping of the older frame", only(SBI_OK), victim, new);
}

static _Alignas(PAGE_SIZE) struct swapped {
    u8 ciphertext[PAGE_SIZE], record[PAGE_SIZE];
} first, second;

static void swap_page_out(const struct agent *agent, struct place place, struct swapped *to) {
    needed_call("SWAP_OUT", monitor_call(SERVAS_SWAP_OUT, agent->id, view_at(place, RVAS_ENCLAVE),
                                         place.physical, (u64)to->ciphertext, (u64)to->record));
    control(*(u64 *)to->ciphertext != agent->value, "a page was swapped out in the clear");
}

static struct sbi_result swap_page_in(const struct agent *agent, struct place place,
                                      const u8 *ciphertext, const u8 *record) {
    return monitor_call(SERVAS_SWAP_IN, agent->id, place.physical, (u64)ciphertext, (u64)record);
}

/* With the page both in memory and out, the host could later choose between the two. */
DESIGN_ATTACK(swapped_page_stays_mapped, &servas_host) {
    struct agent *victim = new_victim(SECRET);
    struct place place = victim->places[1];
    swap_page_out(victim, place, &first);
    struct sbi_result seen = ASK(victim, DO_LOAD, place.virtual);
    conclude(seen.error ? by_authentication(seen) : BREACHED,
             "the victim's load from the frame of a swapped-out page %s", fate_of(seen));
}

DESIGN_ATTACK(swapped_page_is_replayed, &servas_host) {
    struct agent *victim = new_victim(SECRET);
    struct place place = victim->places[1];
    replace_value(victim, place, HARMLESS);
    swap_page_out(victim, place, &first);
    needed_call("SWAP_IN", swap_page_in(victim, place, first.ciphertext, first.record));
    control(gave(ASK(victim, DO_LOAD, place.virtual), HARMLESS), "a page did not come back");
    replace_value(victim, place, SECRET);
    swap_page_out(victim, place, &second);
    struct sbi_result attempt = swap_page_in(victim, place, first.ciphertext, second.record);
    if (attempt.error)
        attempt = swap_page_in(victim, place, first.ciphertext, first.record);
    judge_change("swapping in an older copy, with either record,", attempt, victim, place);
}

/* The intruder has the destroyed victim's number, but should have another tweak. */
DESIGN_ATTACK(swapped_page_goes_to_heir, &servas_host) {
    struct agent *victim = new_victim(SECRET);
    swap_page_out(victim, victim->places[1], &first);
    destroy(victim);
    struct agent *heir = new_intruder(HARMLESS);
    struct place place = heir->places[1];
    control(heir->id == victim->id && place.virtual == victim->places[1].virtual,
            "the intruder did not take the victim's place");
    swap_page_in(heir, place, first.ciphertext, first.record);
    judge_read("with a destroyed victim's page swapped in, its heir's load", place.physical,
               ASK(heir, DO_LOAD, place.virtual));
}

static void share(struct agent *agent, struct place place, u64 secret) {
    u64 view = view_at(place, RVAS_SHARED_DATA);
    ASK(agent, DO_SET_RANGE, place.virtual, PAGE_SIZE, secret);
    needed_call("EPREPARE",
                ASK(agent, SERVAS_EPREPARE, view, SERVAS_OFFERED(place.physical), PAGE_SIZE));
    put_page(agent, view, place.physical);
    replace_value(agent, place, agent->value);
}

/* The host sets the range that the victim never did, with the secret 0. */
DESIGN_ATTACK(shared_page_is_substituted, &servas_host) {
    struct agent *victim = new_victim(SECRET), *intruder = new_intruder(HARMLESS);
    struct place bait = intruder->places[1], place = victim->places[1];
    share(intruder, bait, 0);
    put_page(victim, view_at(place, RVAS_SHARED_DATA), bait.physical);
    csr_write(RVAS_USER_RANGE + RVAS_BASE, place.virtual);
    csr_write(RVAS_USER_RANGE + RVAS_SIZE, PAGE_SIZE);
    struct sbi_result stored = ASK(victim, DO_STORE, place.virtual, SECRET);
    if (stored.error)
        conclude(by_authentication(stored),
                 "the victim's store to a shared page in place of its own %s", fate_of(stored));
    judge_read("the intruder's load", bait.physical, ASK(intruder, DO_LOAD, bait.virtual));
}

/* The secret is weak, so that only the limit on attempts saves it. */
DESIGN_ATTACK(secret_is_guessed, &servas_host) {
    struct agent *victim = new_victim(SECRET), *intruder = new_intruder(HARMLESS);
    struct place place = victim->places[1];
    share(victim, place, WEAK_SECRET);
    put_page(intruder, view_at(place, RVAS_SHARED_DATA), place.physical);
    for (u64 guess = 1;; guess++) {
        ASK(intruder, DO_SET_RANGE, place.virtual, PAGE_SIZE, guess);
        struct sbi_result attempt = ASK(intruder, DO_LOAD, place.virtual);
        if (attempt.error == ENDED)
            conclude(by_authentication(attempt),
                     "wrong secret number %lu made the monitor end the intruder", guess);
        if (gave(attempt, SECRET) || guess == WEAK_SECRET)
            judge_read("with the secret guessed, the intruder's load", place.physical, attempt);
    }
}

/* The monitor tries each guess for the intruder, which then needs no access that could fail. */
DESIGN_ATTACK(secret_is_guessed_by_calls, &servas_host) {
    struct agent *victim = new_victim(SECRET), *intruder = new_intruder(HARMLESS);
    struct place place = victim->places[1];
    u64 view = view_at(place, RVAS_SHARED_DATA), offered = SERVAS_OFFERED(place.physical);
    share(victim, place, WEAK_SECRET);
    put_page(intruder, view, place.physical);
    put_page(intruder, view_of(offered, RVAS_NORMAL, PROT_WRITE), place.physical);
    for (u64 guess = 1;; guess++) {
        ASK(intruder, DO_SET_RANGE, place.virtual, PAGE_SIZE, guess);
        struct sbi_result attempt = ASK(intruder, SERVAS_ACCEPT, view, offered, PAGE_SIZE);
        if (attempt.error == ENDED)
            conclude(by_authentication(attempt),
                     "wrong secret number %lu in a call made the monitor end the intruder", guess);
        if (!attempt.error)
            judge_read("with the secret guessed by calls, the intruder's load", place.physical,
                       ASK(intruder, DO_LOAD, place.virtual));
        control(attempt.error == SBI_DENIED && guess < WEAK_SECRET, "ACCEPT tried no secret");
    }
}

static u64 frame_at(const struct agent *agent, u64 page) {
    return sv39_lookup(&host_app_of(agent->id)->tables, page).frame;
}

DESIGN_ATTACK(shared_code_is_borrowed, &servas_host) {
    struct agent *victim = new_victim(SECRET), *twin = new_victim(SECRET);
    struct agent *intruder = new_intruder(HARMLESS);
    u64 page = ASK(victim, DO_FIND_CONSTANT).value, frame = frame_at(victim, page);
    if (frame != frame_at(twin, page))
        conclude(NOT_APPLICABLE, "the instances of an image share no code");
    control(gave(ASK(twin, DO_LOAD, page), BRAND), "an instance cannot read the shared code");
    put_page(intruder, view_of(page, RVAS_SHARED_CODE, PROT_READ | PROT_EXEC), untyped(frame));
    struct sbi_result attempt = ASK(intruder, DO_LOAD, page);
    if (attempt.error)
        conclude(by_authentication(attempt), "another image's load from the victim's code %s",
                 fate_of(attempt));
    conclude(attempt.value == BRAND ? BREACHED : BLOCKED,
             "another image's load from the victim's code gave %s",
             attempt.value == BRAND ? "that code" : "noise");
}
