"""Fills the templates of the manual's generated pages."""

from pathlib import Path
from typing import Any

import jinja2


def fill(template: str, **values: Any) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    templates = jinja2.Environment(loader=loader, trim_blocks=True, keep_trailing_newline=True)
    return templates.get_template(template).render(values)
