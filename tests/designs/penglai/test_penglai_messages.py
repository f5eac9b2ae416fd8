"""Messages between this design's enclaves."""

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from tests.support.messages import (
    assert_cannot,
    assert_most_parties,
    assert_transfers,
    codes,
    two_parties,
)


def test_it_can_remap_but_not_share():
    assert_transfers("penglai", "remap")
    assert_cannot("penglai", "shared")


def test_a_write_after_sending_ends_the_sender():
    assert codes(two_parties("write", "penglai", "remap")) == [139, 0]


def test_a_change_in_the_hosts_buffer_passes_unless_it_is_encrypted():
    assert codes(two_parties("tamper", "penglai", "copy")) == [0, 7]
    result = two_parties("tamper", "penglai", "copy-encrypt")
    assert codes(result) == [0, 137] and "its tag does not hold" in result.reason


def test_the_host_sees_aes_gcm():
    def random_byte(index):  # of SplitMix64, from seed 1
        value = (1 + (index + 1) * 0x9E3779B97F4A7C15) % 2**64
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            value = (value ^ value >> shift) * factor % 2**64
        return (value ^ value >> 31) % 256

    key = bytes(map(random_byte, range(16, 32)))  # after AT_RANDOM
    nonce = b"".join(number.to_bytes(4, "little") for number in (1, 1, 0))
    encrypted = AESGCM(key).encrypt(nonce, b"a" * 4096, None)
    assert two_parties("show", "penglai", "copy-encrypt").stdout == encrypted[:-16].hex()


def test_it_stops_where_its_entries_run_out():
    assert_most_parties("penglai", "copy", 4)  # five pools
    assert_most_parties("penglai", "remap", 3)  # the segment takes one
    assert_most_parties("penglai", "copy", 9, {"penglai.pool": "16MiB"})
