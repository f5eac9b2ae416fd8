"""Rocket Chip as LiteX generates it: one big core, with its buses and its own CLINT."""

from pathlib import Path

from teesim.backends.rtl.core import Core


def _sources(folder: Path) -> list[str | Path]:
    generated = folder / "generated-src/freechips.rocketchip.system.LitexFullConfig"
    helpers = [folder / "vsrc" / name for name in ("plusarg_reader.v", "EICG_wrapper.v")]
    # SYNTHESIS leaves out the assertions and the buses' monitors.
    return ["-DSYNTHESIS", f"{generated}.v", f"{generated}.behav_srams.v", *helpers]


CORE = Core("pythondata-cpu-rocket", "0.0.post7146", _sources, timer_period=100)
