#include "monitor/core/pmp.h"

#include "common/settings.h"
#include "monitor/core/design.h"
#include "monitor/machine/entries.h"
#include "monitor/machine/machine.h"
#include "teesim/marks.h"

unsigned pmp_entries;
static bool enforced;

static void write_entries(const struct pmp_image *image) {
    WRITE_ADDRESSES(image, PMPADDR0)
    WRITE_CONFIGS(image, pmp_entries, PMPCFG0)
}

void pmp_load(const struct pmp_image *image) {
    if (enforced)
        write_entries(image);
}

void pmp_init(void) {
#define PROBE(entry, first) pmp_entries += csr_keeps_bits((first) + (entry));
    EVERY_ENTRY(PROBE, PMPADDR0)
    enforced = settings.pmp.enforce;
    if (!enforced)
        mark_unprotected();
}

void pmp_init_hart(void) {
    struct pmp_image everything;
    pmp_clear(&everything);
    pmp_add(&everything, PMP_EVERYTHING, PMP_ALLOW, true, pmp_entries);
    if (!enforced)
        write_entries(&everything);
}
