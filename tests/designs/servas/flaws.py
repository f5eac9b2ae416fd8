"""Safeguards of SERVAS's monitor."""

from tests.support.flaws import instead, on_entry, skip

FLAWS = {
    "edestroy leaves the page": [skip("destroy_pages", "return_frames")],
    "a swapped page stays valid": [skip("take_page", "return_frames")],
    "a record is not used up": [skip("swap_in", "tweaked_fill record")],
    "the host's user range stays": [
        instead(
            "enter", "load_identity", "if (host->range.size) swap_user_range(&host->range); CALL"
        )
    ],
    "images share an id": [instead("load_image", "derive_key", "(struct key){{1}}")],
    "an instance has its number's tweak": [
        instead("load_image", "load_pages", "instance->runtime_id = enclave->id; CALL")
    ],
    "metadata has no tweak": [
        instead("override_for", "type_in", "!place.enclave ? RVAS_NORMAL : CALL")
    ],
    "authentication fails as a page fault": [
        on_entry(
            "make_upcall",
            "if (fault.cause == CAUSE_AUTHENTICATION) fault.cause = CAUSE_LOAD_PAGE_FAULT",
        )
    ],
    "the last guess ends it for no reason": [
        instead("serve_trap", "enclave_fail_authentication", "enclave_exit(1)")
    ],
    "an altered image fails for want of memory": [
        instead("load_image", "log_failure", 'log_failure("no memory")')
    ],
    "devices reach the chip's memory": [skip("init_hart", "csr_set")],
    "floating point is kept": [skip("context_load", "fp_load")],
    "guesses are free": [instead("serve_trap", "punish_failure", "CALL; false")],
    "guesses by calls are free": [instead("serve_page_call", "punish_failure", "false")],
    "a spoilt page of metadata is free": [instead("take_unused", "is_in_use", "false")],
}
