/* The host alters the image that the monitor measures. teesim/auditing/images.py alters the others.
 */
#include "audit/audit.h"

/* Starts a victim, which should then run with `brand`, and has it attested. */
static long attest(u64 brand, struct report *report) {
    static const u8 nonce[sizeof report->nonce];
    struct agent *victim = new_victim(HARMLESS);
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
    destroy(new_victim(HARMLESS));
    ((u8 *)image.runtime)[image.runtime_size - 1] ^= 1;
    if (host_create_from(image, true).error)
        verdict(DETECTED, "ecreate refused an image with one bit flipped");
    verdict(BREACHED, "ecreate took an image with one bit flipped");
}

/* The honest image goes before and after, to show that nothing else moves the measurement. */
PLAY(runtime_is_altered) {
    static struct report honest, altered, again;
    if (host_holds_enclaves)
        alter_ciphertext();
    attest(BRAND, &honest);
    replace_brand(BRAND, FORGED);
    if (attest(FORGED, &altered))
        verdict(BREACHED, "an altered runtime ran, and the monitor refused ATTEST as unsupported");
    if (measure_alike(&honest, &altered))
        verdict(BREACHED, "an altered runtime ran, and measured the same as the honest one");
    replace_brand(FORGED, BRAND);
    attest(BRAND, &again);
    control(measure_alike(&honest, &again), "one image has two measurements");
    verdict(DETECTED, "an altered runtime ran, but its report gave another measurement");
}
