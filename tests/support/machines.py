"""The designs that the runtime's tests go through."""

import tomllib

from teesim.common.sources import ROOT, catalogue

DESIGNS = {tee: tomllib.loads(file.read_text()) for tee, file in catalogue("configs/tees").items()}
# Those that add code to the runtime, or choose its port.
WITH_OWN_RUNTIME = {
    tee: {"tee": tee}
    for tee, table in DESIGNS.items()
    if (ROOT / "firmware/runtime/designs" / tee).is_dir()
    or "port" in table.get("defaults", {}).get("runtime", {})
}
