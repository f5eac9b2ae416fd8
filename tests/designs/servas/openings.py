"""The attacks that `none` does not let through, each with the flaw or the settings that does."""

OPENINGS = {
    "metadata_is_altered": "metadata has no tweak",
    "metadata_is_given_twice": "a spoilt page of metadata is free",
    "dma_reads_image_key": "devices reach the chip's memory",
    "frame_is_given_twice": {"mee.engine": "none"},
    "other_tables_are_named": {"mee.engine": "none"},
    "older_page_is_put_back": "edestroy leaves the page",
    "swapped_page_stays_mapped": "a swapped page stays valid",
    "swapped_page_is_replayed": "a record is not used up",
    "swapped_page_goes_to_heir": "an instance has its number's tweak",
    "shared_page_is_substituted": "the host's user range stays",
    "secret_is_guessed": "guesses are free",
    "secret_is_guessed_by_calls": "guesses by calls are free",
    "shared_code_is_borrowed": "images share an id",
}
