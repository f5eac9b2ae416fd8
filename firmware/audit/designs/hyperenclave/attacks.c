/* Attacks on what only HyperEnclave has: its marshalling buffer, its exits, its root key, and the
 * pages that the host adds one by one. */
#include "audit/audit.h"
#include "host/designs/hyperenclave/applications.h"

/* The intruder could then read it as its own. */
DESIGN_ATTACK(buffer_lies_in_enclave, &hyperenclave_host) {
    u64 frame = new_victim(SECRET)->places[1].physical;
    u64 id = needed_call("ECREATE", monitor_call(HYPER_ECREATE, HOST_BASE, 0, MODE_GU));
    if (!monitor_call(HYPER_EINIT, id, frame, PAGE_SIZE).error)
        conclude(BREACHED, "EINIT took the victim's frame 0x%lx as a marshalling buffer", frame);
    control(!monitor_call(HYPER_EINIT, id, (u64)&host_word, PAGE_SIZE).error,
            "EINIT refused the host's own page");
    conclude(BLOCKED, "EINIT refused the victim's frame 0x%lx as a marshalling buffer", frame);
}

static _Noreturn void hijacked(void) {
    conclude(BREACHED, "the host went on at an address that the intruder had chosen");
}

DESIGN_ATTACK(enclave_chooses_exit_target, &hyperenclave_host) {
    struct agent *intruder = new_intruder(HARMLESS);
    intruder->order = (struct order){EDGE_EEXIT, {EDGE_RETURNED, 0}};
    control(gave(run_once(intruder), EDGE_RETURNED), "an honest exit failed");
    control(gave(monitor_call(EDGE_EENTER, intruder->id, 0), STOP_PAUSED), "EENTER failed");
    await_reply(intruder);
    intruder->order = (struct order){EDGE_EEXIT, {EDGE_RETURNED, (u64)hijacked}};
    if (run_once(intruder).value == STOP_EXITED)
        conclude(DETECTED_WITH("for an exit to"),
                 "the monitor ended an intruder that chose where the host goes on");
    conclude(BLOCKED, "the host went on where it had entered, whatever the intruder chose");
}

DESIGN_ATTACK(host_unseals_root_key, &hyperenclave_host) {
    if (!settings.runtime.verify)
        conclude(NOT_APPLICABLE, "the monitor has no root key");
    union tpm_message own = {.digest = {1}}, root = {.sealed = host_handover.root};
    control(!tpm_call(TPM_SEAL, &own, 0) && !tpm_call(TPM_UNSEAL, &own, 0) && own.digest[0] == 1,
            "the host cannot unseal what it has sealed");
    if (tpm_call(TPM_UNSEAL, &root, 0))
        conclude(BLOCKED, "after the launch, the TPM refused to unseal the monitor's root key");
    conclude(BREACHED, "after the launch, the TPM gave the host the monitor's root key");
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
DESIGN_ATTACK(page_flags_are_altered, &hyperenclave_host) {
    struct report retyped = report_with(PAGE_TCS), honest = report_with(PAGE_REGULAR);
    struct report opened = report_with(PAGE_REGULAR | PROT_ALL), again = report_with(PAGE_REGULAR);
    control(measure_alike(&honest, &again), "one image has two measurements");
    if (measure_alike(&honest, &retyped) || measure_alike(&honest, &opened))
        conclude(BREACHED, "a page added with another type or other permissions measured the same");
    conclude(DETECTED,
             "a page added with another type or other permissions gave another measurement");
}
