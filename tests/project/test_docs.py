"""The manual's examples run as printed, and its links lead somewhere."""

import fnmatch
import functools
import os
import re
import runpy
import shlex
import subprocess
import sys
import tomllib

import teesim
from teesim.common.reading import read_toml
from teesim.common.sources import ROOT, catalogue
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


def folders_in(parent):
    lines = [".*", *(ROOT / ".gitignore").read_text().split()]
    ignored = [line.strip("/") for line in lines if parent == "." or not line.startswith("/")]
    return {
        f"{path.relative_to(ROOT)}/"
        for path in (ROOT / parent).iterdir()
        if path.is_dir() and not path.is_symlink()
        if not any(fnmatch.fnmatch(path.name, pattern) for pattern in ignored)
    }


def pictured():
    page = (ROOT / "docs/internals/architecture.md").read_text(encoding="utf-8")
    (picture,) = re.findall(r"```\n(.*?)```", page, re.DOTALL)
    return re.findall(r"(?:\w+/)+", picture)


def test_the_picture_has_every_folder_and_package_and_no_other():
    parents = (".", "teesim", "analysis", "firmware", "models", "sim")
    assert set(pictured()) == set().union(*map(folders_in, parents))


def test_the_picture_has_the_packages_in_the_order_of_their_imports():
    contracts = read_toml(ROOT / "pyproject.toml")["tool"]["importlinter"]["contracts"]
    ordered = [each for each in contracts if each["type"] == "layers"]
    assert ordered
    for contract in ordered:
        home = ROOT / contract["containers"][0].replace(".", "/")
        names = (name for layer in contract["layers"][::-1] for name in layer.split(" | "))
        paths = ((home / name).resolve() for name in names)
        packages = [f"{path.relative_to(ROOT)}/" for path in paths if path.is_dir()]
        assert [each for each in pictured() if each in packages] == packages


def deleted_designs():
    """Those that the manual describes, and that this tree lacks."""
    firmware = (ROOT / "docs/internals/firmware.md").read_text(encoding="utf-8")
    described = {page.stem for page in ROOT.glob("docs/designs/*.md")}
    described |= set(re.findall(r"^### `([\w-]+)`$", firmware, re.MULTILINE))
    return described - catalogue("configs/tees").keys()


def missing_paths(text):
    """A path is from the top of the tree, or else the end of one that is. Capitals stand for any
    name. A file that the page's own examples write is the reader's."""
    tops = tuple(folders_in("."))
    prose, examples = re.sub(r"(?s)```.*?```", "", text), "".join(text.split("```")[1::2])
    for path in re.findall(r"`((?:\.ci|\w)[\w./*-]*)`", prose):
        pattern = re.sub(r"\b[A-Z]{3,}\b", "*", path).rstrip("/")
        if path.startswith((*tops, ".ci/")) and any(ROOT.glob(pattern)):
            continue
        is_ours = path.startswith(tops) or re.search(r"\.(c|cc|h|py|S|ld|zig|ipynb)$", path)
        if is_ours and path not in examples and not fnmatch.filter(tree(), f"*/{pattern}"):
            yield path


@functools.cache
def tree():
    return [
        f"{top}{path.relative_to(ROOT / top)}"
        for top in folders_in(".")
        for path in (ROOT / top).rglob("*")
    ]


def test_a_path_that_is_gone_is_noticed():
    text = (
        "`teesim/api.py` `teesim/apo.py` `core/design.h` `core/desing.h` `sim/NAME/` `sim/NAME/x/`"
    )
    assert list(missing_paths(text)) == ["teesim/apo.py", "core/desing.h", "sim/NAME/x/"]


def test_every_path_in_the_manual_exists():
    deleted = {form for name in deleted_designs() for form in (name, name.replace("-", "_"))}
    pages = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *ROOT.glob("docs/**/*.md")]
    missing = [
        f"{page.name}: {path}"
        for page in pages
        if page.stem not in deleted
        for path in missing_paths(page.read_text(encoding="utf-8"))
        if not deleted & set(re.split("[/.]", path))
    ]
    assert missing == []


def test_the_index_has_every_page():
    linked = re.findall(r"\]\(([\w/-]+\.md)", (ROOT / "docs/README.md").read_text(encoding="utf-8"))
    assert {ROOT / "docs" / page for page in linked} == set(ROOT.glob("docs/*/*.md"))


def test_the_page_of_python_names_is_up_to_date():
    written = runpy.run_path(str(ROOT / "docs/python_page.py"))["page"]()
    assert (ROOT / "docs/reference/python.md").read_text() == written, "run `make docs`"
