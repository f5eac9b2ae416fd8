/* Starts the attack that the boot arguments name. */
#include "audit/audit.h"

/* The linker defines these for the sections of ATTACK() and AUDIT_DESIGN. */
extern const struct attack attacks[] __asm__("__start_attacks"), attacks_end[] __asm__(
                                                                     "__stop_attacks");
extern const struct audit_design designs[] __asm__("__start_audit_designs"),
    designs_end[] __asm__("__stop_audit_designs");

AUDIT_DESIGN = {.host = &plain_design};

struct audit_design audit_design;

/* Its bytes go into a module, for teesim/workflows/audit/images.py. */
[[gnu::used, gnu::retain]] static void planted_code(void) { monitor_call(CALL_EXIT, 77); }

void host_main(u64 hart, u64 device_tree) {
    (void)hart;
    host_init(device_tree);
    for (const struct audit_design *design = designs; design < designs_end; design++)
        if (design->host == host_design)
            audit_design = *design;
    control(!host_store((u64)&host_word, HARMLESS).error &&
                gave(host_load((u64)&host_word), HARMLESS),
            "the host cannot use its own memory");
    struct property name = tree_find(device_tree, "chosen", "bootargs");
    for (const struct attack *attack = attacks; attack < attacks_end; attack++)
        if (property_is(name, attack->name) && (!attack->host || attack->host == host_design))
            attack->run();
    conclude(NOT_APPLICABLE, "the attack aims at a mechanism that this design does not have");
}

void host_trap(void) {
    host_fail("the host took trap %lu on 0x%lx", csr_read(scause), csr_read(stval));
    host_finish();
}
