"""Which of LPMP's settings matter at a point."""

from teesim.jobs.component import Values
from teesim.jobs.design import Design
from teesim.settings.ignoring import Ignored


class Coffer(Design):
    @classmethod
    def moot(cls, settings: Values) -> Ignored:
        return {} if settings["lpmp.split"] else {"lpmp.split": {"lpmp.code_regions"}}
