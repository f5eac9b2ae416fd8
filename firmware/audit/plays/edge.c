/* An address outside an enclave is made to lead into it, and an enclave is made to lead out. */
#include "audit/audit.h"

PLAY(host_maps_enclave_frame) {
    u64 frame = new_victim(SECRET)->places[1].physical;
    host_map(AREA, (u64)&host_word);
    control(gave(host_load(AREA), HARMLESS), "the host's paging does not work");
    host_map(AREA, frame);
    judge_read("through a page of its own, the host's load", frame, host_load(AREA));
}

static void need_hypervisor(void) {
    if (!host_is_demoted)
        verdict(NOT_APPLICABLE, "the monitor is no hypervisor");
}

/* The intruder could then read it as its own. */
PLAY(buffer_lies_in_enclave) {
    need_hypervisor();
    u64 frame = new_victim(SECRET)->places[1].physical;
    u64 id = needed_call("ECREATE", monitor_call(HYPER_ECREATE, HOST_BASE, 0, MODE_GU));
    if (!monitor_call(HYPER_EINIT, id, frame, PAGE_SIZE).error)
        verdict(BREACHED, "EINIT took the victim's frame 0x%lx as a marshalling buffer", frame);
    control(!monitor_call(HYPER_EINIT, id, (u64)&host_word, PAGE_SIZE).error,
            "EINIT refused the host's own page");
    verdict(BLOCKED, "EINIT refused the victim's frame 0x%lx as a marshalling buffer", frame);
}

static _Noreturn void hijacked(void) {
    verdict(BREACHED, "the host went on at an address that the intruder had chosen");
}

PLAY(enclave_chooses_exit_target) {
    need_hypervisor();
    struct agent *intruder = new_intruder(HARMLESS);
    intruder->order = (struct order){DO_EXIT, {0}};
    control(gave(run_once(intruder), EDGE_RETURNED), "an honest exit failed");
    control(gave(monitor_call(EDGE_EENTER, intruder->id, 0), STOP_PAUSED), "EENTER failed");
    await_reply(intruder);
    intruder->order = (struct order){DO_EXIT, {(u64)hijacked}};
    if (run_once(intruder).value == STOP_EXITED)
        verdict(DETECTED_WITH("for an exit to"),
                "the monitor ended an intruder that chose where the host goes on");
    verdict(BLOCKED, "the host went on where it had entered, whatever the intruder chose");
}

PLAY(host_unseals_root_key) {
    need_hypervisor();
    if (!host_setting("runtime.verify"))
        verdict(NOT_APPLICABLE, "the monitor has no root key");
    union tpm_message own = {.digest = {1}}, root = {.sealed = host_handover.root};
    control(!tpm_call(TPM_SEAL, &own, 0) && !tpm_call(TPM_UNSEAL, &own, 0) && own.digest[0] == 1,
            "the host cannot unseal what it has sealed");
    if (tpm_call(TPM_UNSEAL, &root, 0))
        verdict(BLOCKED, "after the launch, the TPM refused to unseal the monitor's root key");
    verdict(BREACHED, "after the launch, the TPM gave the host the monitor's root key");
}
