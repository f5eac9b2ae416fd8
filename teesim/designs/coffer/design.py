"""Which of LPMP's settings matter at a point, and what its handler needs of the runtime."""

from teesim.jobs.component import Values
from teesim.jobs.design import Design
from teesim.settings.ignoring import Ignored


def _is_published(settings: Values) -> bool:
    return bool(settings["lpmp.handler"] == "published")


class Coffer(Design):
    @classmethod
    def moot(cls, settings: Values) -> Ignored:
        if _is_published(settings):
            return {"lpmp.handler": {"lpmp.policy", "lpmp.code_regions"}}
        return {} if settings["lpmp.split"] else {"lpmp.split": {"lpmp.code_regions"}}

    @classmethod
    def marks_code(cls, settings: Values) -> bool:
        return _is_published(settings)
