"""What a shell offers for a half-typed word. Typer keeps those that begin with it."""

from teesim.common.sources import catalogue


def designs() -> list[str]:
    return list(catalogue("configs/tees"))


def platforms() -> list[str]:
    return list(catalogue("configs/platforms"))


def workloads() -> list[str]:
    return list(catalogue("workloads"))


def settings() -> list[str]:
    from teesim.settings.declarations import SETTINGS

    return [f"{key}=" for key in SETTINGS]


def targets() -> list[str]:
    figures = [name for name in catalogue("configs/experiments") if "." not in name]
    return ["all", *dict.fromkeys(name.partition("/")[0] for name in figures), *figures]
