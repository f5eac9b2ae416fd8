/* The host alters the image that the monitor measures. For the program and the modules, see
 * teesim/workflows/audit/images.py. */
#include "audit/audit.h"

static void replace_brand(u64 brand, u64 other) {
    struct host_program image = host_program(0);
    for (u64 *word = (u64 *)image.runtime; (u64)word < image.runtime + image.runtime_size; word++)
        *word = *word == brand ? other : *word;
}

/* The honest image goes before and after, to show that nothing else moves the measurement. */
ATTACK(runtime_is_altered) {
    static struct report honest, altered, again;
    if (audit_design.alter_image)
        audit_design.alter_image();
    attest(new_victim(HARMLESS), BRAND, &honest);
    replace_brand(BRAND, FORGED);
    if (attest(new_victim(HARMLESS), FORGED, &altered))
        conclude(BREACHED, "an altered runtime ran, and the monitor refused ATTEST as unsupported");
    if (measure_alike(&honest, &altered))
        conclude(BREACHED, "an altered runtime ran, and measured the same as the honest one");
    replace_brand(FORGED, BRAND);
    attest(new_victim(HARMLESS), BRAND, &again);
    control(measure_alike(&honest, &again), "one image has two measurements");
    conclude(DETECTED, "an altered runtime ran, but its report gave another measurement");
}
