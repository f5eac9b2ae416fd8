"""The built-in host over Keystone's fixed regions."""

from teesim.measure.running import measure
from tests.support.actors import HALF_BACK, SECOND, actor_jobs, assert_requests_cross


def test_each_request_of_a_client_crosses_to_its_own_enclave(monkeypatch):
    assert_requests_cross(actor_jobs(monkeypatch), tee="keystone", harts=2)


def test_the_host_never_gets_the_memory_of_a_region(monkeypatch):
    settings = HALF_BACK | {"memory.reclaim_at": "1ms", "memory.region": "16MiB"}
    result = measure(actor_jobs(monkeypatch)([f"s{SECOND}"] * 2, settings, tee="keystone"))
    assert (result.status, result.exit_code) == ("error", 0)
    assert "memory.reclaim: an enclave lies there, which this tee cannot move" in result.reason
