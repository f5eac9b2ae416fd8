"""Safeguards of HyperEnclave's monitor."""

from tests.support.flaws import instead, on_entry, skip

FLAWS = {
    "any buffer will do": [instead("einit", "check_buffer", "SBI_OK")],
    "any target will do": [on_entry("eexit", "if (target) this_hart()->host.frame.pc = target")],
    "a page's flags are not measured": [skip("eadd", "sha256_add flags")],
    "every process is the driver": [instead("serve_program_call", "is_driver", "true")],
    "an exception is passed on as it was": [
        instead("exit_for_exception", "context_pass_on", "context_pass_on(fault)")
    ],
    "floating point is kept": [skip("context_switch", "fp_load")],
    "no flush at a switch": [skip("fence_at_switch", "fence_all_pages")],
    "no flood": [skip("keys_init", "tpm_call TPM_EXTEND")],
    "the host's second stage has the monitor": [instead("is_hosts", "overlap MONITOR", "false")],
    "a second stage has the whole pool": [instead("page_around", "pool_owns small", "true")],
}
