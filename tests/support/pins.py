"""Pinned results, so that any change of cycles shows in a diff. `make pins` records them again.

Each design's pinned.json lists points. To add one, write an entry that has only `given`.
"""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import teesim

FILES = sorted(Path(__file__).parents[1].glob("designs/*/pinned.json"))
FIELDS = ("status", "cycles", "instructions", "phases", "breakdown", "counters", "metrics")


def record(given):
    settings = dict(given)
    result = teesim.run(settings.pop("workload"), settings)
    fields = {field: result[field] for field in FIELDS}
    fields["counters"] = {name: count for name, count in result.counters.items() if count}
    return {"given": given, **fields, "stdout": hashlib.sha256(result.stdout_bytes).hexdigest()}


def refresh(file):
    with ThreadPoolExecutor(2) as pool:
        records = list(pool.map(record, (each["given"] for each in json.loads(file.read_text()))))
    file.write_text(json.dumps(records, indent=1) + "\n")


if __name__ == "__main__":
    for each in FILES:
        refresh(each)
