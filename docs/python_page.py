"""Prints reference/python.md, from the signatures and docstrings of the supported names."""

import inspect
from typing import Any

import teesim
from teesim.build.guest import build_host
from teesim.build.tools import spike_folder
from teesim.notebook import Gallery

HEAD = """# Python

`make docs` writes this page. These names are supported; all others may change.
[Runs and sweeps](../guides/sweeps.md#python) has an example, and [Results](results.md) has the
fields of a result and the columns of a table.
"""


def _call(thing: Any) -> str:
    """Its parameters, without their types."""
    parameters = inspect.signature(thing).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return str(inspect.Signature(bare))


def _entry(name: str, thing: Any) -> str:
    called = not inspect.isclass(thing) or thing is Gallery
    call = f"`{name.rpartition('.')[2]}{_call(thing)}`\n\n" if called else ""
    assert thing.__doc__, f"{name} needs a docstring"
    return f"## {name}\n\n{call}{inspect.cleandoc(thing.__doc__)}\n"


def page() -> str:
    exported = sorted(teesim.__all__, key=lambda name: (name[0].isupper(), name))
    named = {f"teesim.{name}": getattr(teesim, name) for name in exported}
    for each in (Gallery, Gallery.show, spike_folder, build_host):
        named[f"{each.__module__}.{each.__qualname__}"] = each
    return "\n".join([HEAD, *(_entry(name, thing) for name, thing in named.items())])


if __name__ == "__main__":
    print(page(), end="")
