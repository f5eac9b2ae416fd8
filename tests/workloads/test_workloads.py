"""The real programs from Debian's packages, each run small."""

import re

import pytest

import teesim
from teesim import InputError

pytestmark = pytest.mark.needs("mmdebstrap")

CLIENTS = ["enclave", "host"]


def attempt(workload, settings=None, **parameters):
    given = {f"param.{name}": value for name, value in parameters.items()}
    # Hashing the libraries would be most of each run.
    common = {"limit.instructions": "10G", "runtime.verify": False}
    result = teesim.run(workload, common | given | (settings or {}))
    assert result.status == "ok", (result.reason, result.stderr)
    return result


def run(workload, settings=None, **parameters):
    """Start-up is much of so small a run, and the metric must leave it out."""
    result = attempt(workload, settings, **parameters)
    assert result.exit_code == 0, result.stdout + result.stderr
    assert 0 < result.metrics["work_seconds"] < 0.9 * result.seconds
    return result


def assert_rate_and_latencies(metrics, rate, count):
    assert metrics[rate] * metrics["work_seconds"] == pytest.approx(count, rel=0.01)
    assert 0 < metrics["latency_p50_us"] <= metrics["latency_p95_us"] <= metrics["latency_p99_us"]


def test_memrate_keeps_to_its_rates():
    result = run("stress-ng/memrate", buffer="1MiB", read_mbs=200, write_mbs=100)
    assert result.metrics["read_mib_per_second"] == pytest.approx(200, rel=0.1)
    assert result.metrics["write_mib_per_second"] == pytest.approx(100, rel=0.1)
    assert result.provenance["packages"]["stress-ng"].startswith("0.19.")


@pytest.mark.parametrize(("method", "operations"), [("write64", 4), ("swap", 9)])
def test_the_vm_stressors_do_a_fixed_amount_of_work(method, operations):
    result = run(f"stress-ng/vm-{method}", buffer="1MiB", operations=operations)
    assert re.search(rf"\] vm +{operations} ", result.stdout)


def test_stress_ng_does_not_pass_with_less_memory_than_asked_for():
    result = attempt("stress-ng/vm-write64", {"memory.pool": "64MiB"}, buffer="128MiB")
    assert result.exit_code == 1 and "out of memory" in result.stderr


@pytest.mark.parametrize("name", ["fillseq", "fillrandom", "readseq", "readrandom"])
def test_sqlite_at_coffers_size(name):
    result = run(f"sqlite/{name}")
    assert re.match(rf"SQLite 3\.46\.\d+: {name}, 500 operations", result.stdout)
    assert_rate_and_latencies(result.metrics, "operations_per_second", 500)


def test_sqlite_under_ycsb_a():
    result = run("sqlite/ycsb-a", records=200, operations=300)
    assert_rate_and_latencies(result.metrics, "operations_per_second", 300)


@pytest.mark.parametrize("client", CLIENTS)
def test_redis_under_its_benchmark(client):
    result = run("redis/benchmark", {"client": client}, operations=200, connections=5)
    assert result.metrics["set_latency_p50_us"] > 0 and result.metrics["get_latency_p50_us"] > 0
    means = [result.metrics[f"{test}_latency_mean_us"] for test in ("set", "get")]
    assert result.metrics["latency_mean_us"] == pytest.approx(sum(means) / 2)
    assert bool(result.provenance["programs"][0]["client"]) == (client == "host")


@pytest.mark.parametrize("client", CLIENTS)
def test_redis_under_ycsb_a_at_a_set_rate(client):
    result = run("redis/ycsb-a", {"client": client}, records=100, operations=200, rate=1000)
    assert_rate_and_latencies(result.metrics, "requests_per_second", 200)
    assert result.metrics["requests_per_second"] == pytest.approx(1000, rel=0.02)


@pytest.mark.parametrize("client", CLIENTS)
def test_lighttpd_under_ab(client):
    result = run("lighttpd", {"client": client}, operations=100, connections=10, page_size="20KiB")
    assert re.search(r"Document Length: +20480 bytes", result.stdout)
    assert_rate_and_latencies(result.metrics, "requests_per_second", 100)


def test_a_percentile_of_few_requests_is_the_slowest_of_them():
    metrics = run("lighttpd", {}, operations=10, connections=2).metrics
    assert metrics["latency_p50_us"] <= metrics["latency_p95_us"] == metrics["latency_p99_us"]
    assert metrics["latency_p99_us"] <= 1e6 * metrics["work_seconds"]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_wrong_page_fails_the_run(client):
    result = attempt("lighttpd", {"client": client, "args": "10240 2"})
    assert result.exit_code == 1 and "the server sent another page" in result.stderr


def test_zstd():
    result = run("zstd", {"runtime.verify": True}, buffer="256KiB")
    assert int(result.stdout.removeprefix("zstd: 262144 bytes compress to ")) < 262144 / 2
    assert result.metrics["decompress_mib_per_second"] > result.metrics["compress_mib_per_second"]


def test_darknet_says_that_its_weights_are_seeded():
    assert "tiny with seeded weights; of 1000 outputs" in run("darknet", image_size=32).stdout


def test_a_users_file_can_name_any_packaged_program(tmp_path):
    mine = tmp_path / "mine.toml"
    mine.write_text('program = "/usr/bin/jq"\npackages = ["jq"]\nargs = ["-n", "{a: 6} | .a * 7"]')
    result = teesim.run(mine)
    assert result.stdout == "42\n" and "libjq1" in result.provenance["packages"]
    mine.write_text('program = "/usr/bin/qj"\npackages = ["jq"]')
    with pytest.raises(InputError, match=r"mine\.toml: its packages have no file /usr/bin/qj"):
        teesim.run(mine)
