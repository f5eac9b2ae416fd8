/* The host alters the image that the monitor measures. teesim/workflows/audit/images.py alters the
 * others.
 */
#include "audit/audit.h"

/* The victim should run with `brand`. It is then destroyed. */
static long attest(struct agent *victim, u64 brand, struct report *report) {
    static const u8 nonce[sizeof report->nonce];
    control(gave(ASK(victim, DO_TELL_BRAND), brand), "the image that ran was not the one given");
    ASK(victim, CALL_MEASURE, name_of(victim, victim->places[1].physical));
    long error = monitor_call(CALL_ATTEST, victim->id, (u64)nonce, (u64)report).error;
    control(!error || error == SBI_NOT_SUPPORTED, "the monitor failed to attest an enclave");
    destroy(victim);
    return error;
}

static bool measure_alike(const struct report *one, const struct report *other) {
    return !memcmp(one->measurement, other->measurement, sizeof one->measurement);
}

static void replace_brand(u64 brand, u64 other) {
    struct host_program image = host_program(0);
    for (u64 *word = (u64 *)image.runtime; (u64)word < image.runtime + image.runtime_size; word++)
        *word = *word == brand ? other : *word;
}

static _Noreturn void alter_ciphertext(void) {
    struct host_program image = host_program(0);
    u8 *last = (u8 *)image.runtime + image.runtime_size - 1;
    *last ^= 1;
    if (!host_create_from(image, true).error)
        verdict(BREACHED, "ecreate took an image with one bit flipped");
    *last ^= 1;
    new_victim(HARMLESS);
    verdict(DETECTED_WITH("ecreate refused an image"),
            "ecreate refused an image with one bit flipped");
}

/* The honest image goes before and after, to show that nothing else moves the measurement. */
PLAY(runtime_is_altered) {
    static struct report honest, altered, again;
    if (host_holds_enclaves)
        alter_ciphertext();
    attest(new_victim(HARMLESS), BRAND, &honest);
    replace_brand(BRAND, FORGED);
    if (attest(new_victim(HARMLESS), FORGED, &altered))
        verdict(BREACHED, "an altered runtime ran, and the monitor refused ATTEST as unsupported");
    if (measure_alike(&honest, &altered))
        verdict(BREACHED, "an altered runtime ran, and measured the same as the honest one");
    replace_brand(FORGED, BRAND);
    attest(new_victim(HARMLESS), BRAND, &again);
    control(measure_alike(&honest, &again), "one image has two measurements");
    verdict(DETECTED, "an altered runtime ran, but its report gave another measurement");
}

#define EXTRA_PAGE (RUNTIME_SIZE - 2 * PAGE_SIZE) /* which an agent does not use */

static u64 extra_flags;

static struct sbi_result create_with_extra_page(struct host_program image, bool user_mode) {
    u64 id = needed_call("ECREATE", monitor_call(HYPER_ECREATE, image.input, image.input_size,
                                                 user_mode ? MODE_GU : MODE_P));
    for (u64 offset = 0; offset < image.runtime_size; offset += PAGE_SIZE)
        needed_call("EADD", monitor_call(HYPER_EADD, id, offset, image.runtime + offset,
                                         min(image.runtime_size - offset, PAGE_SIZE),
                                         PAGE_REGULAR | PROT_ALL));
    needed_call("EADD", monitor_call(HYPER_EADD, id, EXTRA_PAGE, image.runtime, 0, extra_flags));
    return (struct sbi_result){monitor_call(HYPER_EINIT, id, (u64)&host_word, PAGE_SIZE).error, id};
}

static struct report report_with(u64 flags) {
    struct report report;
    extra_flags = flags;
    struct agent *victim =
        new_agent((struct role){.value = HARMLESS, .places = 2, .create = create_with_extra_page});
    bool writes = !ASK(victim, DO_STORE, RUNTIME_BASE + EXTRA_PAGE, 0).error;
    control(!victim->user_mode || writes == !!(flags & PROT_WRITE),
            "an added page has other permissions than it was given");
    needed_call("ATTEST", (struct sbi_result){attest(victim, BRAND, &report), 0});
    return report;
}

/* The contents stay the same. */
PLAY(page_flags_are_altered) {
    if (!host_is_demoted)
        verdict(NOT_APPLICABLE, "the host does not add an enclave's pages one by one");
    struct report retyped = report_with(PAGE_TCS), honest = report_with(PAGE_REGULAR);
    struct report opened = report_with(PAGE_REGULAR | PROT_ALL), again = report_with(PAGE_REGULAR);
    control(measure_alike(&honest, &again), "one image has two measurements");
    if (measure_alike(&honest, &retyped) || measure_alike(&honest, &opened))
        verdict(BREACHED, "a page added with another type or other permissions measured the same");
    verdict(DETECTED,
            "a page added with another type or other permissions gave another measurement");
}
