"""What SERVAS adds to the audit. Its attacks are in firmware/audit/designs/servas/."""

ORDER = 1
SCENARIOS = {
    "reused-identifier": ["swapped_page_goes_to_heir"],
    "remapped-page": ["other_tables_are_named"],
    "aliased-page": ["frame_is_given_twice"],
    "dma-reads-monitor": ["dma_reads_image_key"],
    "metadata": ["metadata_is_altered", "metadata_is_given_twice"],
    "older-page": ["older_page_is_put_back"],
    "swapped-page": ["swapped_page_stays_mapped", "swapped_page_is_replayed"],
    "shared-data": [
        "shared_page_is_substituted",
        "secret_is_guessed",
        "secret_is_guessed_by_calls",
    ],
    "shared-code": ["shared_code_is_borrowed"],
}
DEFAULTS = {"servas.attempts": 3}  # so that an agent lives to say what failed
