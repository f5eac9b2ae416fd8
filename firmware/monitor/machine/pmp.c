#include "monitor/core/pmp.h"

#include "monitor/core/design.h"
#include "monitor/machine/machine.h"
#include "teesim/marks.h"

/* A CSR's number is part of the instruction, so each entry needs an instruction of its own. */
#define EIGHT(action, high)                                                                        \
    action((high) + 7) action((high) + 6) action((high) + 5) action((high) + 4) action((high) + 3) \
        action((high) + 2) action((high) + 1) action(high)
#define EVERY_ENTRY(action)                                                                        \
    EIGHT(action, 56)                                                                              \
    EIGHT(action, 48)                                                                              \
    EIGHT(action, 40)                                                                              \
    EIGHT(action, 32) EIGHT(action, 24) EIGHT(action, 16) EIGHT(action, 8) EIGHT(action, 0)
#define WRITE_CSR(number, value)                                                                   \
    __asm__ volatile("csrw %0, %1" ::"i"(number), "r"(value) : "memory")
#define PMPCFG0 0x3a0
#define PMPADDR0 0x3b0

unsigned pmp_entries;
static bool enforced;

static void write_entries(const struct pmp_image *image) {
#define LOAD_ADDRESS(entry)                                                                        \
    case (entry) + 1: WRITE_CSR(PMPADDR0 + (entry), image->addresses[entry]); [[fallthrough]];
    switch (image->used) {
        EVERY_ENTRY(LOAD_ADDRESS)
    default: break;
    }
#define LOAD_CONFIGS(word)                                                                         \
    case (word) + 1: WRITE_CSR(PMPCFG0 + 2 * (word), image->configs[word]); [[fallthrough]];
    switch ((pmp_entries + 7) / 8) {
        EIGHT(LOAD_CONFIGS, 0)
    default: break;
    }
}

void pmp_load(const struct pmp_image *image) {
    if (enforced)
        write_entries(image);
}

void pmp_init(void) {
#define PROBE(entry) pmp_entries += csr_keeps_bits(PMPADDR0 + (entry));
    EVERY_ENTRY(PROBE)
    enforced = setting("pmp.enforce");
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
