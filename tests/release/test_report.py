import json
import re
import shutil

import pytest

from wnc.corpus.provenance import rows_fingerprint
from wnc.corpus.reader import Corpus
from wnc.report.figures import measure
from wnc.report.meanings import threshold_of
from wnc.report.sections import chi_squared

HOSTILE = "<script>document.title='x'</script><img src=x onerror=alert(1)> {{ 7*7 }} &amp;"
ENRICHMENT = {
    "topics": {"corpus": {"History": 50, "Arts": 5}, "baseline": {"History": 50, "Maths": 9}},
    "tenure": {
        "corpus": {"newcomer": 15, "experienced": 85, "anonymous": 0},
        "baseline": {"newcomer": 34, "experienced": 66, "anonymous": 100},
    },
    "edits": {"corpus": 100, "baseline": 200},
}
AUDIT = {
    "subset": "biased-full",
    "sample": 50,
    "seed": 1,
    "labelled_by": "a model",
    "shares": {"noise": {"share": 0.06, "low": 0.02, "high": 0.16}},
}


def text_of(folder):
    return " ".join(re.sub("<[^>]*>", " ", (folder / "report.html").read_text()).split())


def test_figures_are_those_of_the_rows(corpus):
    figures = measure(Corpus(str(corpus)))
    full = figures.subsets["biased-full"]
    assert (full.pairs, full.words, full.revised_words) == (8, 41 + 39, 9)
    assert full.source_lengths == {5: 7, 6: 1}
    assert full.most_removed(1) == [("glorious", {"": 3, "stone": 3, "old stone": 1})]
    assert figures.edits_by_year == {2005: 3, 2006: 0, 2007: 3, 2008: 0, 2009: 2}


def test_the_page_has_funnel_table_2_and_samples(corpus, wnc_cli):
    assert wnc_cli("report", corpus).code == 0
    text = text_of(corpus)
    assert "has 8 distinct pairs" in text and "neutral has 8 sentences" in text
    assert "test biased-full 8 6 1 1 Pairs from" in text and "In 7 of them one word" in text
    assert "biased-word 7 68 4.86 1.00 in the paper 55,503 2.8M 26.22 1.00" in text
    assert (
        "Of 500 that were read, 10 are cued" in text
        and "reverted 2 20.0% a later edit undid it" in text
    )
    assert "<del>Teh</del><ins>The</ins> dropped typo." in (corpus / "report.html").read_text()
    assert "Newcomers" not in text


def test_the_page_gives_limits_language_and_what_is_missing(write_corpus, rows, wnc_cli):
    corpus = write_corpus(
        [(*at, row | {"language": "pt"}) for *at, row in rows],
        settings={"min_char_distance": 4, "length_ratio_limit": 0.0},
        length_ratio_limit=1.54,
        partial={"why": "One file failed.", "missing": ["b.xml"]},
    )
    printed = json.loads(wnc_cli("report", corpus, "--json").out)
    assert printed == {"report": str(corpus / "report.html")}
    text = text_of(corpus)
    assert "too few characters (min_char_distance = 4)" in text and "ratio_limit 1.54" in text
    assert "This corpus is partial. One file failed. It lacks b.xml." in text
    assert "The language is Portuguese" in text and "in the paper" not in text


def test_quality_is_shown_with_samples_along_it(write_corpus, rows, wnc_cli):
    scores = dict(zip(range(1000, 1008), [0, 0.1, 0.55, 0.5, 0.59, 1, 0.9, None], strict=True))
    pairs = [(s, t, r | {"quality": scores[r["rev_id"]]}) for s, t, r in rows if s != "neutral"]
    wnc_cli("report", corpus := write_corpus(pairs))
    bands = measure(Corpus(str(corpus))).quality
    assert {tenth: band.kept for tenth, band in bands.items()} == {0: 1, 1: 1, 5: 3, 9: 2}
    assert "0.1 to 0.2 Brill has a glorious stone bridge. quality 0.10" in text_of(corpus)


def test_a_releases_funnels_are_labelled_and_count_takedowns(
    write_corpus, rows, pair_row, make_release, tmp_path
):
    build = write_corpus(rows, inputs=[{"name": "Arden_Bridge.xml", "size": 1, "fingerprint": "f"}])
    own = [("biased-full", "train", pair_row("a", "A fine day.", "A day."))]
    made = {"inputs": [{"name": "mine.csv"}], "counts": {"pairs_kept": 1}}
    (tmp_path / "takedown.txt").write_text("page 10\n")
    imported = write_corpus(own, "imported", "import", **made)
    text = text_of(make_release(build, imported, "--exclude", tmp_path / "takedown.txt"))
    assert "has 8 distinct pairs" in text and "Arden" not in text
    assert "kept 7 77.8% excluded, later 1 11.1% taken down on request" in text
    assert "pairs. Mined from Wikipedia" in text and "pairs. Imported from mine.csv" in text


@pytest.mark.slow
def test_a_revision_that_gave_no_pair_is_shown_by_its_change(build):
    build("--sample")
    page = (build.out / "report.html").read_text()
    samples = re.findall("<li>.*?</li>", page[page.index('id="dropped"') :], re.S)
    assert any("Edit summary:" in sample and "<del>" in sample for sample in samples)
    assert all('class="pair"' in sample for sample in samples)


def test_enrichment_audit_and_sections_reach_a_release(write_corpus, rows, make_release):
    added = {"title": "Cost", "note": None, "columns": ["Stage", "USD"], "chart": "bars"}
    sections = [added | {"rows": [["write", 2.5], ["check", None]]}, added | {"rows": []}]
    corpus = write_corpus(rows, enrichment=ENRICHMENT, sections=sections)
    (corpus / "audit.json").write_text(json.dumps(AUDIT))
    release = make_release(corpus)
    text = text_of(release)
    assert "History 50.0% 25.0% 2.00 50" in text and "Arts 5.0% 0.0% – 5" in text
    assert "15.0% of these edits and 34.0% of others" in text and "χ² = 9.76, p = 0.0018" in text
    assert "noise 6.0% 2.0% 16.0%" in text and "write 2.50" in text
    assert "| noise | 6.0% | 2.0% | 16.0% |" in (release / "README.md").read_text()


def test_an_audit_of_other_rows_is_not_shown(corpus, write_corpus, rows, wnc_cli):
    fingerprint = rows_fingerprint(Corpus(str(corpus)), "biased-full")
    (corpus / "audit.json").write_text(json.dumps(AUDIT | {"fingerprint": fingerprint}))
    wnc_cli("report", corpus)
    assert "Audit" in text_of(corpus)
    wnc_cli("report", write_corpus(rows[3:]))
    assert "Audit" not in text_of(corpus)


@pytest.mark.parametrize("table", [(15, 85, 34, 66), (1, 2, 3, 4), (900, 5100, 232900, 452100)])
def test_chi_squared_agrees_with_scipy(table):
    from scipy.stats import chi2_contingency

    expected = chi2_contingency([table[:2], table[2:]], correction=False)
    assert chi_squared(*table) == pytest.approx(tuple(expected[:2]), rel=1e-9, abs=0)


def test_an_empty_corpus_has_a_report(write_corpus, wnc_cli):
    nobody = ENRICHMENT | {"tenure": {"corpus": {"unknown": 0}, "baseline": {}}}
    corpus = write_corpus([], enrichment=nobody)
    wnc_cli("report", corpus)
    assert "No pair was kept" in text_of(corpus) and "too few editors" in text_of(corpus)


def test_another_page_is_not_overwritten(corpus, wnc_cli, tmp_path):
    (tmp_path / "a.html").write_text("Mine.")
    assert "wnc did not write it" in wnc_cli("report", corpus, "--out", tmp_path / "a.html").err


@pytest.mark.browser
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_in_a_browser_wiki_text_stays_text(write_corpus, rows, pair_row, wnc_cli):
    from playwright.sync_api import sync_playwright

    rows[0][2].update(pair_row("row0", f"{HOSTILE} a", f"{HOSTILE} <b>"))
    rows[0][2].update(title=HOSTILE, url="javascript:alert(1)")
    corpus = write_corpus(rows, settings={HOSTILE: HOSTILE}, enrichment=ENRICHMENT)
    wnc_cli("report", corpus)
    requests = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.on("request", lambda request: requests.append(request.url))
        page.goto((corpus / "report.html").as_uri())
        first, second = page.locator("#kept li").all()[:2]
        assert HOSTILE in first.inner_text() and first.locator("ins").inner_text() == "<b>"
        assert page.locator("script, img, b, a[href^=javascript]").count() == 0
        assert second.locator("a").get_attribute("href").endswith("index.php?diff=1001")
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.locator("section").evaluate_all(
            "s => s.every(e => e.scrollWidth <= e.clientWidth)"
        )
        page.emulate_media(media="print")
        assert all(item.is_visible() for item in page.locator("li").all())
        assert first.locator("ins").evaluate("e => getComputedStyle(e).printColorAdjust") == "exact"
    assert requests == [(corpus / "report.html").as_uri()]


def test_a_release_has_a_threshold_only_if_its_scored_corpora_share_it():
    strict = {"scorer": {"language": "en"}, "settings": {"min_quality": 0.7}}
    unscored, lenient = {"scorer": None}, strict | {"settings": {}}
    assert threshold_of({"corpora": [strict, unscored]}) == threshold_of(strict) == 0.7
    assert threshold_of({"corpora": [strict, lenient]}) is None
