"""The names of the built-in hardware models: see models/support/registry.h."""

from teesim.common.sources import ROOT


def model_names(folder: str) -> list[str]:
    """Each file in this folder of models/ registers the model that it is named after."""
    return sorted(path.stem.replace("_", "-") for path in (ROOT / "models" / folder).glob("*.cc"))
