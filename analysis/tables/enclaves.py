"""A study's table with a row for each enclave of each point."""

from collections.abc import Sequence

import pandas as pd

from teesim.experiments.columns import OF_EACH_ENCLAVE
from teesim.store.database import Store
from teesim.store.points import StoredPoint


def by_enclave(points: Sequence[StoredPoint], store: Store, rows: pd.DataFrame) -> pd.DataFrame:
    """The index of `rows` is into `points`. A point that made no enclave keeps one row."""
    fields = [column.partition(".")[2] for column in OF_EACH_ENCLAVE]
    values = [
        (index, *(getattr(enclave, field) for field in fields))
        for index in rows.index
        if (result := store.result(points[index].key))
        for enclave in result.enclaves
    ]
    own = pd.DataFrame(values, columns=["point", *OF_EACH_ENCLAVE]).set_index("point").astype(float)
    return rows.drop(columns=list(own), errors="ignore").join(own).reset_index(drop=True)
