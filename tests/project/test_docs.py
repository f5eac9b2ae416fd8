"""The manual's examples run as printed, and its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
import tomllib

import teesim
from teesim.common.sources import ROOT
from teesim.experiments.experiment import parse_experiment


def examples(language):
    page = (ROOT / "docs/guides/sweeps.md").read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("notebooks/*.ipynb")]:
        text = page.read_text(encoding="utf-8")
        for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", text):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_experiment_and_the_python_example(tmp_path):
    (tmp_path / "study.toml").write_text(examples("toml")[0])
    subprocess.run([sys.executable, "-c", examples("python")[0]], cwd=tmp_path, check=True)
    assert list(teesim.load(tmp_path / "results/study")["status"]) == ["ok"] * 6


def test_the_axes_example():
    experiment = parse_experiment("example", tomllib.loads(examples("toml")[1]), ROOT)
    kept = [(each["l2.cycles"], each["tee"]) for each in experiment.points()]
    assert kept == [(12, "keystone"), (12, "coffer"), (14, "coffer"), (17, "coffer")]


def test_the_platform_example(tmp_path):
    (tmp_path / "mine.toml").write_text(examples("toml")[2])
    assert teesim.run("micro/hello", platform=tmp_path / "mine.toml").settings["dtlb.entries"] == 64


def test_the_tutorial(tmp_path):
    page = (ROOT / "docs/start/tutorial.md").read_text(encoding="utf-8")
    teesim_here = f'teesim() {{ {shlex.quote(sys.executable)} -m teesim "$@"; }}\n'
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    printed = []
    for language, text in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "text":
            assert " ".join(text.split()) in " ".join(printed[-1].split())
            continue
        command = ["bash", "-ec", teesim_here + text]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        printed.append(done.stdout)

    assert "exit status 1" in printed[-2] and "hasty.c" in printed[-2]
    assert (tmp_path / "results/study/figure.png").exists()
    table = teesim.load(tmp_path / "results/study").set_index(["lpmp.policy", "plugin.ahead"])
    assert set(table["status"]) == {"ok"}
    mine = table.loc[str(tmp_path / "mine.c"), "overhead"]
    assert mine[1] > mine[0] > 0
