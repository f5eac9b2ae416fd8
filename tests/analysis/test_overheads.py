"""No number in a result, a table or a figure says what is not so."""

import hashlib
import os
import pty
import subprocess
import sys

import pandas as pd
import pytest

import teesim
from teesim.analysis.tables.overheads import overheads
from teesim.analysis.tables.text import show_overhead
from teesim.common.sources import ROOT, catalogue
from teesim.settings import metrics
from teesim.settings.workloads import load_workload
from teesim.store.points import StoredPoint
from tests.support import cli, first, musl_program

QUICK = {"runtime.verify": False, "memory.pool": "64MiB"}
HELLO = QUICK | {"workload": "micro/hello"}


def saying(folder, name, *words, more=""):
    """A workload whose program does as tests/guests/programs/say.c describes."""
    path = folder / f"{name}.toml"
    args = ", ".join(f"'{word}'" for word in words)
    path.write_text(f'program = "{musl_program("say")}"\nargs = [{args}]\n{more}')
    return str(path)


def against(folder, point, baseline, **parts):
    experiment = {"set": QUICK | point, "baseline": baseline} | parts
    teesim.sweep(experiment, folder / "out")
    return pd.read_csv(folder / "out/results.csv").iloc[0]


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("teesim.analysis.plots.saving.Saver.files_of", lambda *_: {"svg": b""})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("metric a 1e+06\nmetric  b  7\r\n", {"a": 1e6, "b": 7}),
        ("metric l2:miss 4\nmetric t[0] 7 1/s\n", {"l2:miss": 4, "t[0]": 7}),
        (" metric\tRead-Time -.5E-1 \n", {"Read-Time": -0.05}),
        ("metric e 5 ms\nmetric f 2.5MiB/s\nmetric g +3% (of 9)\n", {"e": 5, "f": 2.5, "g": 3}),
        (
            "metric a 9\nmetric a 1,000\nmetric b 0xf1\nmetric c 1 000\nmetric d 1.2.3\n",
            {},
        ),
        ("metric a 1\nmetric a 2\nmetric b 1\nmetric b -nan\nmetric c 1e999\n", {"a": 2}),
        ("the metric a 1\nmetric system information\nmetric a 1\nmetric b 12", {"a": 1}),
    ],
)
def test_metric_lines_as_programs_print_them(text, expected):
    assert metrics.printed_in([text], finished=False) == expected


def test_only_what_is_known_has_a_direction():
    ways = {"work_seconds": "lower", "set_latency_p99_us": "lower", "read_mib_per_second": "higher"}
    ways |= dict.fromkeys(["score", "errors_per_second", "ops_per_1000_cycles", "copy_share"])
    assert {name: metrics.built_in_direction(name) for name in ways} == ways
    named = filter(None, (load_workload(name).metric for name in catalogue("workloads")))
    assert all(map(metrics.built_in_direction, named))


def test_worse_is_positive_whoever_says_which_way(tmp_path):
    def overhead(in_workload="", **parts):
        slow, fast = (saying(tmp_path, n, f"metric Score {n}\\n", more=in_workload) for n in (2, 8))
        return against(tmp_path, {"workload": slow}, {"workload": fast}, **parts)

    unknown = overhead(metric="Score")
    assert pd.isna(unknown["overhead"]) and 'better = "lower"' in unknown["reason"]
    assert overhead(metric="Score", better="higher")["overhead"] == 3
    own = 'metric = "Score"\nbetter = "lower"'
    assert list(overhead(own)[["overhead", "overhead_of"]]) == [-0.75, "Score"]
    assert overhead(own, better={"Score": "higher"})["overhead"] == 3
    assert abs(overhead(own, metric="phases.run")["overhead"]) < 0.05
    with pytest.raises(teesim.InputError, match="better: unknown value 'more'"):
        overhead(metric="Score", better="more")


def test_a_slower_disk_is_an_overhead(tmp_path):
    point = {"workload": "disk/sequential", "tee": "vm", "param.buffer": "256KiB"}
    point |= {"disk.bandwidth": "1MB/s", "memory.region": "16MiB"}
    row = against(tmp_path, point, {"disk.bandwidth": "4MB/s"}, metric="write_mib_per_second")
    assert row["overhead"] == pytest.approx(3, rel=0.15) and row["disk.bytes"] == 2 * (256 << 10)
    assert 0.9 < row["write_mib_per_second"] < 0.954 and 0.9 < row["read_mib_per_second"] < 0.954


def test_a_round_of_communication_is_compared_without_its_set_up(tmp_path):
    point = {"workload": "comm/producer-consumer", "comm.size": "4KiB", "tee": "keystone"}
    row, base = against(tmp_path, point, {"tee": "none"}), QUICK | point | {"tee": "none"}
    ratio = (
        row["end_to_end_cycles"]
        / teesim.run(base.pop("workload"), base).metrics[row["overhead_of"]]
    )
    assert row["overhead"] == pytest.approx(ratio - 1)


def test_scrubbing_is_told_apart_from_what_the_baseline_also_zeroes(tmp_path):
    point = {"workload": "micro/random", "args": "2 10", "memory.region": "16MiB"}
    row = against(tmp_path, point | {"tee": "keystone"}, {"tee": "none"})
    assert row["memory.zeroing_cycles"] > 10**5 and abs(row["overhead_zeroing"]) < 0.05
    assert row["overhead_scrubbing"] == pytest.approx(row["overhead_total"], rel=0.1)


def test_bytes_are_hashed_and_passed_on(tmp_path):
    workloads = [saying(tmp_path, byte, f"a\\{byte}\\033", f"!\\{byte}") for byte in (376, 377)]
    table = teesim.sweep({"set": QUICK, "axes": {"workload": workloads}}, tmp_path)
    digests = [hashlib.sha256(each).hexdigest()[:16] for each in (b"a\xfe\x1b", b"a\xff\x1b")]
    assert list(table["stdout_hash"]) == [f"sha256:{each}" for each in digests]

    command = [sys.executable, "-m", "teesim", "run", workloads[1], "--tee", "none"]
    piped = subprocess.run(command, capture_output=True, cwd=ROOT)
    assert piped.stdout.startswith(b"a\xff\x1b\n") and piped.stderr.endswith(b"\xff")
    screen, terminal = pty.openpty()
    subprocess.run(command, stdout=terminal, stderr=subprocess.DEVNULL, cwd=ROOT)
    assert os.read(screen, 100).startswith(rb"a\xff\x1b")
    os.close(screen), os.close(terminal)


HOSTS = [{}, {"place": "host", "tee": "none"}]
LINUX = pytest.param(
    {"host": "linux", "tee": "none"}, marks=[pytest.mark.thorough, pytest.mark.needs("mmdebstrap")]
)


@pytest.mark.parametrize("host", [*HOSTS, LINUX])
def test_each_enclave_has_its_output_and_metrics(tmp_path, host):
    good = saying(tmp_path, "good", "metric m 1\\nmetric own 5\\n")
    bad = saying(tmp_path, "bad", "metric m 4", "!it broke\\n", "=3")
    one, other = (teesim.run(x, QUICK | host, enclaves=2) for x in ([good, bad], [bad, good]))
    assert [each.metrics for each in one.enclaves] == [{"m": 1, "own": 5}, {"m": 4}]
    assert [each.exit_code for each in one.enclaves] == [0, 3]
    assert one.metrics == other.metrics == {"m": 2.5, "own": 5}
    assert one.enclaves[1].stderr == "it broke\n"


def test_a_failing_enclave_is_heard(tmp_path):
    both = [saying(tmp_path, "good", "fine"), saying(tmp_path, "bad", "!it broke\\n", "=3")]
    done = cli("run", ",".join(both), "--set", "enclaves=2", "--tee", "none")
    assert "enclave 2, exit code 3:\nit broke" in done.stderr
    teesim.sweep({"set": QUICK | {"workload": both, "enclaves": 2}}, tmp_path)
    assert "exit code 3:\nit broke" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_metric_takes_no_other_column(tmp_path):
    names = ["cycles", "seed", "harts", "overhead", "dtlb.misses", "enclaves.mean_cpu_cycles", "ID"]
    workload = saying(tmp_path, "w", *(f"metric {name} 0.5\\n" for name in [*names, "free"]))
    row = against(tmp_path, {"workload": workload}, {"tee": "none"}, axes={"harts": [1]})
    assert [row[f"metrics.{name}"] for name in names] + [row["free"]] == [0.5] * 8
    assert "seed" not in row and 0.5 not in [row[name] for name in names if name in row]
    shown = [line.split()[:2] for line in cli("run", workload).stdout.splitlines()]
    assert ["metrics.cycles", "0.5"] in shown and ["cycles", "0.5"] not in shown


@pytest.mark.thorough
def test_no_metric_is_read_from_output_that_was_cut(tmp_path):
    workload = saying(tmp_path, "w", "metric m 1\\n", "*17", "metric m 2\\n")
    result = teesim.run(workload, QUICK, tee="none")
    assert result.counters["output.lost_bytes"] and result.metrics == {}


@pytest.mark.parametrize(
    ("own", "base", "words"),
    [
        (
            ["a\\nno memory\\n"],
            ["a\\nsum 5\\n"],
            '"no memory" where its baseline printed "sum 5"',
        ),
        (["in   -9.5e3 us, 12K at 0x1f\\nb"], ["b\\nin 1,200 ms, 3.9 GiB at 0xa0\\n"], None),
        (["a", "!failed"], ["a"], '"failed" where its baseline printed nothing'),
        (["a\\376"], ["a\\377"], r'"a\xfe" where'),
        (["step 1\\n"], ["step 1\\nstep 2\\n"], 'nothing where its baseline printed "step 2"'),
    ],
)
def test_other_work_has_no_overhead(tmp_path, own, base, words):
    point, baseline = ({"workload": saying(tmp_path, n, *x)} for n, x in (("a", own), ("b", base)))
    row = against(tmp_path, point, baseline)
    assert list(row[["overhead", "overhead_total"]].isna()) == [bool(words)] * 2
    if words:
        assert words in row["reason"] and "overhead.same_output=false" in row["reason"]
        allowed = against(tmp_path, point | {"overhead.same_output": False}, baseline)
        assert pd.notna(allowed["overhead"]) and allowed["key"] == row["key"]


def test_a_workload_that_checks_itself_may_print_anything(tmp_path):
    def overhead(more):
        point = {"workload": saying(tmp_path, "w", "{word}", more=f'{more}\nparameters.word = "a"')}
        return against(tmp_path, point, {"param.word": "z"})["overhead"]

    assert pd.isna(overhead("")) and pd.notna(overhead("same_output = false"))


def test_many_enclaves_are_each_compared_with_one(tmp_path):
    one = {"enclaves": 1, "workload": saying(tmp_path, "one", "done")}
    other = saying(tmp_path, "other", "no memory")
    per_enclave = {"metric": "enclaves.mean_cpu_cycles"}
    assert abs(against(tmp_path, one | {"enclaves": 3}, one, **per_enclave)["overhead"]) < 0.5
    second = {"enclaves": 2, "workload": [one["workload"], other]}
    assert '"no memory"' in against(tmp_path, second, one | {"enclaves": 2})["reason"]


def test_a_bound_is_given_only_if_it_says_something(tmp_path):
    whole = teesim.run("micro/hello", QUICK).instructions
    early = against(
        tmp_path, HELLO | {"limit.instructions": whole // 10}, {"limit.instructions": 0}
    )
    assert early["status"] == "limit" and early[["overhead", "overhead_total"]].isna().all()
    point = QUICK | {"workload": "micro/random", "args": "1 100000000", "limit.instructions": "8M"}
    late = against(tmp_path, point, {"args": "1 100"})
    assert late["overhead"] > 1 and late["overhead_of"] == "phases.run"


@pytest.mark.parametrize("hook", first(1, ["create", "revoke"]))
def test_a_design_that_powers_off_is_an_error(tmp_path, hook):
    teesim.new("tee", str(design := tmp_path / "mine"))
    source = (design / "design.c").read_text()
    source = source.replace(".grant =", ".revoke = revoke, .grant =")
    source = source.replace(
        "const struct design", "static void revoke(struct enclave *) {}\nconst struct design"
    )
    body = source.index("{", source.index(f" {hook}(")) + 1
    off = "void power_off(unsigned); power_off(0);"
    (design / "design.c").write_text(source[:body] + off + source[body:])
    result = teesim.run("micro/hello", tee=str(design))
    assert result.status == "error" and "powered off before the host had" in result.reason


def test_phases_that_were_not_timed_have_no_overhead():
    base = teesim.run("micro/hello", QUICK)
    point = StoredPoint("", {}, "", "", None, None, {}, {}, 0)
    on_gem5 = base.model_copy(
        update={"settings": base.settings | {"backend": "gem5", "gem5.setup": "fast"}}
    )
    totals = [overheads(point, each, base).get("overhead_total") for each in (base, on_gem5)]
    assert totals == [0, None]


def test_overheads_have_one_unit_and_two_digits():
    shown = map(show_overhead, (-0.001, 0.0002, 0.0074, -0.0259, 0.0999, 0.1076, 16.9))
    assert list(shown) == ["0%", "0%", "0.7%", "-2.6%", "10%", "11%", "1,700%"]
    assert show_overhead(16.9, "limit") == "≥ 1,600%"
