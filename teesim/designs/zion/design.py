"""ZION's monitor keeps its pool in blocks, in place of chunks."""

from teesim.common.errors import InputError
from teesim.common.layouts import MAX_CHUNKS
from teesim.jobs.component import Values
from teesim.jobs.design import Design
from teesim.settings.declarations import show


class Zion(Design):
    @classmethod
    def check(cls, effective: Values) -> None:
        pool, most = effective["memory.pool"], MAX_CHUNKS
        if pool // effective.get("zion.block", pool) > most:
            raise InputError(
                f"memory.pool={show('memory.pool', pool)} has more than {most} blocks; "
                "lower it, or raise zion.block"
            )
