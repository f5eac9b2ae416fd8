"""Runs the audit, or single attacks of it, on sound designs and flawed ones."""

import functools
from dataclasses import replace

import teesim
from teesim.workflows.audit.matrix import attack
from teesim.workflows.audit.setups import setups_for
from tests.support.flaws import with_flaw

PHYSICAL = {"dma-read", "dma-reads-monitor", "dma-write", "dram-read", "dram-write", "dram-replay"}


@functools.cache
def _setup(settings):
    (setup,) = setups_for(dict(settings)).values()
    return setup


def outcome_of(how, settings):
    return attack(_setup(tuple(settings.items())), how).outcome


def without_and_with_flaw(how, tee, flaw):
    """An attack's outcomes with a flaw of tests/designs/TEE/flaws.py off, and then on."""
    sound = _setup((("tee", tee),))
    setups = (replace(sound, job=with_flaw(sound.job, each)) for each in (None, flaw))
    return [attack(setup, how).outcome for setup in setups]


def outcomes(settings=None, **named):
    table = teesim.audit(settings, **named)
    return dict(zip(table["scenario"], table["outcome"], strict=True))


def breached(settings=None, **named):
    return {name for name, outcome in outcomes(settings, **named).items() if outcome == "breached"}
