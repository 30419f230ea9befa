import pickle

import pyarrow.parquet as pq
import pytest

from wnc.errors import UsageError
from wnc.languages.cues import CueKind, Cues
from wnc.languages.keywords import keywords_of

CUES, PAPER = Cues(), Cues(wider=False)


def harvested(summary, cues=CUES):
    return any(k in summary.casefold() for k in cues.keywords) and cues.worth_storing(summary)


@pytest.mark.parametrize(
    "summary",
    [
        "POV", "Neutral wording", "npov'd it", "-POV", "[[WP:NPOV]]", "NPOVing", "depov", "rmpov",
        "less POVish", "P.O.V.", "non-neutral", "neutralised", "gender-neutral language",
        "/* Carbon neutrality */ pov", "removed personal point of view", "fix carbon neutral, npov",
    ],
)  # fmt: skip
def test_summaries_that_cite_neutrality(summary):
    assert CUES.cue_of(summary) == PAPER.cue_of(summary)
    assert CUES.kind_of(PAPER.cue_of(summary)) == CueKind.CORE
    assert harvested(summary, PAPER)


@pytest.mark.parametrize(
    ("summary", "cue"),
    [
        ("Less biased term.", "bias"), ("[[WP:PEACOCK]]", "peacock"), ("rm puffery", "puffery"),
        ("de-weaseled", "weasel"), ("rm editorialising", "editorializing"), ("loaded", "loaded"),
        ("'regime' is loaded", "loaded"), ("tone", "tone"), ("toned down", "tone"),
        ("Unencyclopaedic", "unencyclopedic"), ("not encyclopedic", "unencyclopedic"),
        ("per [[WP:CLAIM]]", "words-to-watch"), ("WP:LABEL", "words-to-watch"),
        ("rm personal opinion", "opinion"), ("too subjective", "subjective"),
        ("it was loaded language", "loaded"), ("slanted", "bias"), ("just opinion", "opinion"),
        ("rv point of view insertions", "viewpoint"), ("rm party propaganda", "partisan"),
        ("no scare quotes", "partisan"), ("overstated", "overstated"), ("soften", "overstated"),
        ("attribute the claim", "attribution"), ("qualified statement", "attribution"),
        ("rv unsourced commentary", "opinion"), ("a theory stated as fact", "opinion"),
        ("More balanced", "balance"), ("far too strong", "overstated"),
    ],
)  # fmt: skip
def test_wider_cues_count_except_in_the_papers_profile(summary, cue):
    assert CUES.cue_of(summary) == cue
    assert harvested(summary)
    assert PAPER.cue_of(summary) is None
    assert CUES.kind_of(cue) == CueKind.WIDER


@pytest.mark.parametrize(
    "summary",
    [
        "poverty", "Karpov", "Popovich", "link [[carbon neutrality]]", "net neutrality bill",
        "/* POV */ typo", "/* Neutrality", "moved to a neutral venue", "Neutral Milk Hotel",
        "Sweden remained neutral", "Reverted edits by 1.2.3.4 to last version by Neutrality",
        "thanks [[User:Neutrality|Neutrality]]", "Created page with 'A neutral ground'",
        "POV-Ray render", "see http://example.org/pov", "told from the dog's point of view",
        "removed opinion poll", "public opinion", "rm opinion piece", "in my personal opinion",
        "dissenting opinion", "Rolling Stone", "Cantonese tone mark fix", "Tobias", "uploaded",
        "police carry loaded guns", "/* Media bias */ typo", "link confirmation bias",
        "the bases loaded", "changed a word to avoid repetition", "one-sided limit",
        "streams on Peacock", "anti-inflammatory", "promotional single", "[[WP:CLAIMANT]]",
        "rm propaganda poster", "Soviet partisan", "attribute photo", "qualified for the final",
        "unbalanced round brackets", "added unbalanced tag", "removed audio commentary",
        "non-partisan election", "not a soap opera", "/* Results */ qualifying",
        "fix unbalanced parens",
    ],
)  # fmt: skip
def test_summaries_that_only_look_like_it(summary):
    assert CUES.cue_of(summary) is None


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
    assert CUES.announces_revert(summary) == reverts


@pytest.mark.parametrize(
    ("summary", "undone"),
    [
        ("Undid revision 12 by [[Special:Contributions/A|A]]", [12]),
        ("Undo revision 12 by A", [12]),
        ("Undid revision [[Special:Diff/12|12]] by A", [12]),
        ("see revision 12", []),
    ],
)
def test_an_undo_names_its_revision(summary, undone):
    assert CUES.undone_revisions(summary) == undone


def test_harvest_stores_any_summary_with_a_core_keyword_but_only_whole_wider_words():
    assert all(map(harvested, ["poverty", "/* Net neutrality */", "a point-of-view shot"]))
    assert not any(map(harvested, ["milestone", "Tobias", "/* Media bias */ typo"]))


def test_a_users_cues_are_whole_words_in_any_case_and_script():
    words = ["simplif*", "plain English", "c/e", "упрощение", "Ελάφρυνση", "简化"]
    cues = pickle.loads(pickle.dumps(Cues(custom={"simpler": words})))
    for summary in (
        "Simplified",
        "plain-english",
        "C/E, tone",
        "УПРОЩЕНИЕ",
        "ΕΛΆΦΡΥΝΣΗ",
        "再简化了",
    ):
        assert cues.cue_of(summary) == "simpler"
        assert harvested(summary, cues)
    assert cues.cue_of("oversimplified") is None
    assert cues.cue_of("simplify, npov") == "pov"
    assert cues.kind_of("simpler") == CueKind.CUSTOM
    assert len({cues.fingerprint, CUES.fingerprint, PAPER.fingerprint}) == 3


@pytest.mark.parametrize("custom", [{"pov": ["x"]}, {"a": []}, {"a": ["*"]}, {"": ["word"]}])
def test_a_cue_that_cannot_work_is_refused(custom):
    with pytest.raises(UsageError, match="cue"):
        Cues(custom=custom)


@pytest.mark.parametrize(
    ("pattern", "keywords"),
    [
        (r"(?:un)?Bias(?:ed)?", ("bias",)),
        (r"colou?rs", ("colo",)),
        (r"\bp\.o\.v\w*", ("p.o.v",)),
        (r"one[ -]sided", ("one sided", "one-sided")),
        (r"[(|]ab{0,2}cd", ("cd",)),
        (r"vi\u00e9s", ("vi",)),
        (r"bias|slant", ()),
        (r"(?:bias)?", ()),
    ],
)
def test_keywords_are_what_every_match_contains(pattern, keywords):
    assert keywords_of(pattern) == keywords


@pytest.mark.slow
def test_harvest_keeps_every_real_summary_that_a_rule_accepts(shared_data):
    comments = pq.read_table(shared_data / "wikimedia" / "edit-summaries.parquet")["comment"]
    summaries = comments.drop_null().to_pylist()
    assert sum(PAPER.cue_of(summary) is not None for summary in summaries) == 1214
    cued = [summary for summary in summaries if CUES.cue_of(summary)]
    assert len(cued) > 1500
    assert all(map(harvested, cued))
