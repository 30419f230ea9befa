import pyarrow.parquet as pq
import pytest

from wnc.history.blocks import SUMMARY_KEYWORDS
from wnc.mining.summaries import announces_revert, cites_neutrality


@pytest.mark.parametrize(
    "summary",
    [
        "POV", "Neutral wording", "npov'd it", "-POV", "[[WP:NPOV]]", "NPOVing", "depov", "rmpov",
        "less POVish", "P.O.V.", "non-neutral", "neutralised", "gender-neutral language",
        "/* Carbon neutrality */ pov", "removed personal point of view", "fix carbon neutral, npov",
    ],
)  # fmt: skip
def test_summaries_that_cite_neutrality(summary):
    assert cites_neutrality(summary)
    assert any(keyword in summary.lower().encode() for keyword in SUMMARY_KEYWORDS)


@pytest.mark.parametrize(
    "summary",
    [
        "poverty", "Karpov", "Popovich", "link [[carbon neutrality]]", "net neutrality bill",
        "/* POV */ typo", "/* Neutrality", "moved to a neutral venue", "Neutral Milk Hotel",
        "Sweden remained neutral", "Reverted edits by 1.2.3.4 to last version by Neutrality",
        "thanks [[User:Neutrality|Neutrality]]", "Created page with 'A neutral ground'",
        "POV-Ray render", "see http://example.org/pov", "told from the dog's point of view",
    ],
)  # fmt: skip
def test_summaries_that_only_look_like_it(summary):
    assert not cites_neutrality(summary)


@pytest.mark.parametrize(
    ("summary", "reverts"),
    [
        ("rv POV", True),
        ("/* Lead */ Rvv, pov", True),
        ("Undid revision 5 by [[User:A|A]]: POV", True),
        ("restore last NPOV version", True),
        ("rolled back pov", True),
        ("npov, please do not revert", False),
        ("reworded for npov instead of reverting", False),
        ("/* Reverts */ npov", False),
        ("survey wording, npov", False),
        ("revise for npov", False),
        ("restore neutral tone", False),
    ],
)
def test_summaries_that_announce_a_revert(summary, reverts):
    assert announces_revert(summary) == reverts


@pytest.mark.slow
def test_harvest_keeps_every_real_summary_that_the_rule_accepts(shared_data):
    comments = pq.read_table(shared_data / "wikimedia" / "edit-summaries.parquet")["comment"]
    accepted = [c.lower().encode() for c in comments.drop_null().to_pylist() if cites_neutrality(c)]
    assert len(accepted) > 1000
    assert all(any(keyword in summary for keyword in SUMMARY_KEYWORDS) for summary in accepted)
