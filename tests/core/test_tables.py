import bz2
import csv
import gzip
import io
import lzma
import tracemalloc
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wnc.errors import WncError
from wnc.tables.files import MAX_CELL_CHARACTERS
from wnc.tables.reading import read_headerless, read_table
from wnc.tables.writing import write_csv

PAIR = {"source": ["source", "toxic_comment"], "target": ["target"]}
TEXT = {"text": ["comment_text", "body", "text", "INPUT:*"]}
CLEAN = [("007", "a, b"), ("NA", 'say "é"')]
CSV = 'source,target\n007,"a, b"\nNA,"say ""é"""\n'
JSONL = '{"source": "007", "target": "a, b"}\n\n{"Target": "say \\"é\\"", "source": "NA"}\n'


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(folder / name)


def pairs(location):
    return [(row.values["source"], row.values["target"]) for row in read_table(location, PAIR)]


def texts(location):
    return [row.values["text"] for row in read_table(str(location), TEXT)]


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("pairs.csv", content)
        archive.writestr("__MACOSX/._pairs.csv", "")
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("A.CSV", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("mac.csv", CSV.replace("\n", "\r")),
        ("title.csv", 'sep=,\nSource\n"Made; today",\n\n' + CSV + ",\n \n"),
        ("joined.csv", CSV.replace("NA,", "source,target\nNA,")),
        ("semi.csv", 'Toxic Comment ;TARGET;\n007;a, b;\n;;\nNA;"say ""é"""'),
        ("spaced.csv", 'source, target\n007, "a, b"\nNA, "say ""é"""\n'),
        ("raw.tsv", 'source\ttarget\tnote\n007\ta, b\nNA\tsay "é"\t\n'),
        ("excel.txt", 'source\ttarget\n007\t"a, b"\nNA\t"say ""é"""\n'),
        ("all.tsv", '"source"\t"target"\n"007"\t"a, b"\n"NA"\t"say ""é"""\n'),
        ("a.jsonl", JSONL),
        ("a.csv.gz", gzip.compress(CSV.encode())),
        ("a.csv.bz2", bz2.compress(CSV.encode())),
        ("a.jsonl.xz", lzma.compress(JSONL.encode())),
        ("RC_2015-01.zst", pa.compress(JSONL.encode(), "zstd", asbytes=True)),
        ("a.zip", zipped(CSV)),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_files_as_people_save_them_give_the_clean_rows(tmp_path, name, content):
    assert pairs(saved(tmp_path, name, content)) == CLEAN


def test_parquet_values_become_text(tmp_path):
    pq.write_table(
        pa.table({"Source": [2**60, None], "target": [["a"], []]}), tmp_path / "a.parquet"
    )
    assert pairs(str(tmp_path / "a.parquet")) == [(str(2**60), '["a"]'), ("", "[]")]


def test_quotes_in_an_unquoted_tsv_are_text(tmp_path):
    location = saved(tmp_path, "a.tsv", 'source\ttarget\n"Whole"\t"Half\n"A" b\tc\n')
    assert pairs(location) == [('"Whole"', '"Half'), ('"A" b', "c")]
    assert list(read_headerless(location))[1] == (2, ['"Whole"', '"Half'])


def test_plain_text_is_one_value_a_line(tmp_path):
    location = saved(tmp_path, "a.txt", 'one, "two\r\n\ntext\nthree\tfour')
    assert texts(location) == ['one, "two', "text", "three\tfour"]


def test_rows_know_their_line_and_all_their_cells(tmp_path):
    location = saved(tmp_path, "a.csv", f'id,body\n1,"a\n\nb"\n2,{"x" * 200_000}\n')
    first, second = read_table(location, TEXT, {"id": ["id"], "label": ["toxic"]})
    assert (first.line, first.values) == (2, {"text": "a\n\nb", "id": "1"})
    assert second.where.endswith("a.csv, line 5") and second.header == ["id", "body"]
    assert len(second.cells[1]) == 200_000


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CSV + "a,b,c\n", "line 4: 3 cells, where the header has 2"),
        ("a.csv", CSV + "a\n", "line 4: 1 cells"),
        ("a.csv", CSV + 'a,"b\nc,d\n', "line 4: a quote is not closed"),
        ("a.csv", CSV.encode("cp1252"), "line 3: not UTF-8"),
        ("a.csv", "source,other\na,b\n", "no target column .* among: source, other"),
        ("a.csv", "source,target,target\na,b,c\n", "two columns named 'target'"),
        ("a.csv", "\n", "is empty"),
        ("a.jsonl", JSONL + "{oops\n", "line 4: not a JSON object"),
        ("a.jsonl", JSONL + '{"source": "a"}', "line 4: no target column"),
        ("a.jsonl", '{"source": "\\ud83d", "target": "b"}', "line 1: .* half of a character"),
        ("a.csv.gz", gzip.compress(CSV.encode())[:-9], "cannot read"),
        ("a.csv.zst", pa.compress(CSV.encode(), "zstd", asbytes=True)[:-4], "cannot read"),
        ("a.parquet", CSV, "cannot read"),
        ("a.xlsx", "PK", "save its sheet as"),
    ],
    ids=range(14),
)
def test_bad_input_names_its_cause(tmp_path, name, content, message):
    with pytest.raises(WncError, match=message):
        pairs(saved(tmp_path, name, content))


def test_an_endless_line_is_refused(tmp_path):
    with pytest.raises(WncError, match="line 1: over 16,777,216 characters"):
        texts(saved(tmp_path, "a.txt", "x" * (MAX_CELL_CHARACTERS + 1)))


def test_bad_rows_can_be_collected(tmp_path):
    errors = []
    location = saved(tmp_path, "a.csv", CSV + "a,b,c\nd,e\n")
    assert [row.line for row in read_table(location, PAIR, on_bad_row=errors.append)] == [2, 3, 5]
    assert len(errors) == 1


def test_memory_does_not_grow_with_the_file(tmp_path):
    location = saved(tmp_path, "a.csv", "id,text\n" + f"1,{'x' * 1000}\n" * 30_000)
    tracemalloc.start()
    count = sum(1 for _ in read_table(location, TEXT))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 30_000 and peak < 6_000_000


CELL = st.text('ab ,;"\t\n', min_size=1).filter(str.strip)


@given(rows=st.lists(st.tuples(CELL, CELL), max_size=4), delimiter=st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_wrote_comes_back(tmp_path_factory, rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("source", "target"), *rows])
    assert pairs(saved(tmp_path_factory.getbasetemp(), "written.csv", text.getvalue())) == rows


def test_written_cells_cannot_be_formulas(tmp_path):
    write_csv(str(tmp_path / "a.csv"), ["=h"], [["=1+1", " @x", "-a", "\t+b", "a=b", -2, None]])
    assert (tmp_path / "a.csv").read_bytes() == b"'=h\r\n'=1+1,' @x,'-a,'\t+b,a=b,-2,\r\n"


def test_real_layouts_agree_with_pandas(shared_data):
    import pandas as pd

    names = ["comment_text", "text", "test_case", "toxic_comment", "INPUT:toxic_comment", "toxic"]
    files = [*shared_data.glob("toxicity/*"), *shared_data.glob("detox/*")]
    assert files
    for file in files:
        frame = pd.read_csv(file, sep="\t" if ".tsv" in file.name else ",", keep_default_na=False)
        expected = frame[next(name for name in names if name in frame)].tolist()
        assert [r.values["text"] for r in read_table(str(file), {"text": names})] == expected


def test_a_csv_of_one_column_need_not_quote_its_commas(tmp_path):
    file = saved(tmp_path, "a.csv", 'text\nNo, not 1,000\n"Yes, ""one""; two"\n')
    texts = [row.values["text"] for row in read_table(file, TEXT)]
    assert texts == ["No, not 1,000", 'Yes, "one"; two']
