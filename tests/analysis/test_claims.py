"""The fixed rule that judges a claim, and how papers and checks are found."""

import pytest

from teesim.analysis.claims.claim import Claim
from teesim.analysis.reports.subjects import analysis_of, subject_of, subjects
from teesim.analysis.tables.source_lines import lines_of_code
from teesim.common.errors import InputError
from teesim.common.sources import catalogue


@pytest.mark.parametrize(
    ("kind", "value", "inside", "outside"),
    [
        ("value", 300, [200, 450], [199, 451]),
        ("value", [300, 900], [200, 600, 1350], [199, 1351]),
        ("percent", 0.01, [-0.01, 0.03], [-0.011, 0.031]),
        ("percent", 0.06, [0.04, 0.09], [0.039, 0.091]),
        ("percent", [0.04, 0.15], [0.02, 0.1, 0.225], [0.019, 0.226]),
        ("percent", -0.3, [-0.45, -0.2], [-0.46, -0.19, 0.3]),
    ],
)
def test_values_and_percentages_agree_when_near(kind, value, inside, outside):
    claim = Claim("id", kind, "", value)
    assert all(map(claim.holds, inside)) and not any(map(claim.holds, outside))
    assert not claim.holds(inside[0], lower_bound=True)


def test_each_folder_of_experiments_has_a_subject_and_each_figure_an_analysis():
    names = catalogue("configs/experiments")
    assert subjects().keys() == {name.partition("/")[0] for name in names}
    for analysis in (analysis_of(name) for name in names if "." not in name):
        assert all(map(callable, (analysis.grid, analysis.draw, analysis.judge)))


def test_a_stored_paper_whose_analysis_is_gone_is_named():
    with pytest.raises(InputError, match="no analysis/papers/ folder for lost"):
        subject_of("lost/fig1")


def test_lines_of_code_leave_out_only_comments_and_blanks():
    text = '/* one\n two */\n\nint a; // "three\n// four\nchar *b = "/*";\nc = \'"\'; /*\n*/ d;\n'
    assert lines_of_code(text) == 4
