"""The defaults that --help shows, apart from the settings and workflows, which it does not load."""

from pathlib import Path

DEFAULT_TEE = "coffer"
DEFAULT_BACKEND = "spike"
MERGED = Path("results/merged")
