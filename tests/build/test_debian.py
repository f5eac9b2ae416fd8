"""Which versions of Debian's packages a study gets, from a mirror of the test's own."""

import hashlib
import shutil
import subprocess

import pytest

from teesim import HostError, InputError
from teesim.build import debian

pytestmark = pytest.mark.needs("mmdebstrap")


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Makes a version of the package `tool` the mirror's only one."""
    mirror, tree = tmp_path / "mirror", tmp_path / "tree"
    monkeypatch.setenv("TEESIM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("TEESIM_DEBIAN_MIRROR", f"deb [trusted=yes] copy://{mirror} ./")
    (tree / "DEBIAN").mkdir(parents=True)
    (tree / "DEBIAN").chmod(0o755)

    def publish(version):
        control = f"Package: tool\nVersion: {version}\nArchitecture: riscv64\n"
        (tree / "DEBIAN/control").write_text(control + "Maintainer: Us\nDescription: Ours\n")
        (tree / "version").write_text(version)
        mirror.mkdir(exist_ok=True)
        subprocess.run(["dpkg-deb", "--build", tree, mirror / "tool.deb"], check=True)
        archive = (mirror / "tool.deb").read_bytes()
        about = f"Size: {len(archive)}\nSHA256: {hashlib.sha256(archive).hexdigest()}\n"
        (mirror / "Packages").write_text(f"{control}Filename: ./tool.deb\n{about}")

    return publish


def version_for(pins):
    with debian.pinned(pins):
        packages = debian.fetch(["tool"], dependencies=True)
    assert packages.versions == {"tool": (packages.folder / "version").read_text()}
    return packages.versions["tool"]


def test_a_study_keeps_its_versions_and_a_new_one_takes_the_current(publish, tmp_path):
    old, new = {}, {}
    publish("1:1.0+b1")
    assert version_for(old) == "1:1.0+b1"
    publish("1:2.0")
    assert [version_for(new), version_for(old)] == ["1:2.0", "1:1.0+b1"]

    shutil.rmtree(tmp_path / "cache")
    assert version_for(new) == "1:2.0"
    with pytest.raises(HostError, match=r"snapshot.*no tool 1:1\.0\+b1"):
        version_for(old)


def test_without_a_mirror_a_new_study_takes_what_was_fetched_last(publish, tmp_path, capsys):
    publish("1")
    debian.fetch(["tool"], dependencies=True)
    with pytest.raises(InputError, match="has no other"):
        debian.fetch(["other"])
    shutil.rmtree(tmp_path / "mirror")
    assert version_for({}) == "1" and "fetched last" in capsys.readouterr().err


def test_a_damaged_package_is_fetched_again(publish):
    publish("1")
    (debian.fetch(["tool"]).folder / "version").write_text("2")
    assert (debian.fetch(["tool"]).folder / "version").read_text() == "1"
