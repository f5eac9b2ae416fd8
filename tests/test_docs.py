"""The manual's examples run as printed."""

import re
import subprocess
import sys

import teesim
from teesim.sources import ROOT


def examples(language):
    page = (ROOT / "docs/sweeps.md").read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def test_the_experiment_and_the_python_example(tmp_path):
    (tmp_path / "study.toml").write_text(examples("toml")[0])
    subprocess.run([sys.executable, "-c", examples("python")[0]], cwd=tmp_path, check=True)
    assert list(teesim.load(tmp_path / "results/study")["status"]) == ["ok"] * 6


def test_the_platform_example(tmp_path):
    (tmp_path / "mine.toml").write_text(examples("toml")[1])
    assert teesim.run("micro/hello", platform=tmp_path / "mine.toml").settings["dtlb.entries"] == 64
