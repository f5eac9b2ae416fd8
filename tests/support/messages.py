"""Runs enclaves that send each other messages."""

import teesim
from teesim.common.sources import ROOT
from teesim.measure.collectors.communication import ACTIVITIES

MECHANISMS = ["copy", "copy-encrypt", "remap", "shared"]
QUICK = {"runtime.verify": False, "comm.size": 5003}
# By mechanism, the activities that its transfer consists of.
WORK = {
    "copy": {"copy"},
    "copy-encrypt": {"copy", "encryption"},
    "remap": {"mapping", "fence", "protection"},
    "shared": {"fence", "protection"},
}


def run(pattern, tee, mechanism, more=None):
    return teesim.run(
        f"comm/{pattern}", QUICK | {"tee": tee, "comm.mechanism": mechanism} | (more or {})
    )


def metrics(*arguments):
    result = run(*arguments)
    assert (result.status, result.exit_code) == ("ok", 0), result.reason
    assert "verified every one" in result.stdout
    return result.metrics


def assert_transfers(tee, mechanism, work=None):
    work = WORK[mechanism] if work is None else work
    found = metrics("producer-consumer", tee, mechanism)
    spent = {name: found[f"{name}_cycles"] for name in ACTIVITIES}
    assert {name for name in spent if spent[name]} == work | {"switch", "use", "other"}
    assert found["transfer_cycles"] == sum(spent[name] for name in work)
    assert found["end_to_end_cycles"] == sum(spent.values())
    assert abs(sum(found[f"{name}_share"] for name in ACTIVITIES) - 1) < 1e-6


def assert_cannot(tee, mechanism):
    result = run("producer-consumer", tee, mechanism)
    assert result.status == "unsupported" and "transfer_cycles" not in result.metrics


def assert_most_parties(tee, mechanism, most, more=None):
    """Beyond that, its PMP entries run out."""
    metrics("broadcast", tee, mechanism, (more or {}) | {"comm.parties": most})
    result = run("broadcast", tee, mechanism, (more or {}) | {"comm.parties": most + 1})
    assert result.status == "unsupported" and "pmp.entries=8" in result.reason


def two_parties(act, tee, mechanism):
    return teesim.run(
        ROOT / "tests/guests/programs/two_parties.toml",
        QUICK | {"comm.mechanism": mechanism},
        tee=tee,
        args=[act, MECHANISMS.index(mechanism)],
    )


def codes(result):
    return [each.exit_code for each in result.enclaves]
