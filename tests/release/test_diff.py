import json

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from wnc.release.difference import _differs


def test_rows_and_settings_that_differ(release, rows, write_corpus, make_release, wnc_cli):
    full = [[subset, split, row] for subset, split, row in rows if subset == "biased-full"]
    full[0][2] = full[0][2] | {"id": "new"}
    full[1][2] = full[1][2] | {"context_before": "Now there.", "pos": ["X"] * 4 + ["NOUN"]}
    full[2][1] = "test"
    later = make_release(
        write_corpus(full, "b", settings={"min_char_distance": 5}), version="2.0.0"
    )

    found = json.loads(wnc_cli("diff", release, later, "--json").out)
    assert found["subsets"]["biased-full"] == {
        "added": ["new"],
        "removed": ["row0"],
        "changed": {"row2": ["split"], "row1": ["context_before", "pos"]},
        "columns_added": [],
        "columns_removed": [],
    }
    assert len(found["subsets"]["neutral"]["removed"]) == 8
    text = wnc_cli("diff", release, later).out
    assert "biased-full: 1 added, 1 removed, 2 changed (split 1, context_before 1, pos 1)" in text
    assert '+ new "Arden has a glorious bridge." -> "Arden has a bridge."' in text
    assert '~ row2 split: "train" -> "test"' in text
    assert "build.min_char_distance: 4 -> 5" in text


def test_a_version_equals_itself(release, wnc_cli):
    lines = wnc_cli("diff", release, release).out.splitlines()
    assert lines[-2:] == ["neutral: 0 added, 0 removed, 0 changed", "settings: the same"]


def test_an_empty_subset_and_new_columns(write_corpus, rows, wnc_cli):
    enriched = [(subset, split, row | {"tenure": "newcomer"}) for subset, split, row in rows[:1]]
    text = wnc_cli("diff", write_corpus(rows[:1]), write_corpus(enriched, "b")).out
    assert "0 changed\n  column added: tenure" in text


ITEM = st.fixed_dictionaries({"a": st.none() | st.integers(0, 1)})
CELL = st.none() | st.lists(ITEM, max_size=2)


@given(st.lists(st.tuples(CELL, CELL), max_size=6))
def test_nested_cells_compare_as_python_does(cells):
    kind = pa.list_(pa.struct([("a", pa.int32())]))
    old, new = (pa.array([pair[side] for pair in cells], kind) for side in (0, 1))
    assert _differs(old, new).tolist() == [a != b for a, b in cells]
