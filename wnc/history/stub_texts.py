"""Texts from the API for edits that came from stub dumps. Each reply is stored as it arrives."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import pyarrow as pa

from wnc import resume, storage
from wnc.history.api import Api
from wnc.history.edit import Edit, text_fields
from wnc.history.elements import Missing, host_of
from wnc.rows import read_table, write_rows

_TEXTS = pa.schema([("rev_id", pa.int64()), ("text", pa.string()), ("missing", pa.string())])


class StubTexts:
    """What has been fetched from one wiki: `files` maps a revision to the file with its text."""

    def __init__(self, out: str, site: str) -> None:
        self._folder = storage.join(out, "work", "texts", resume.work_key(host_of(site)))
        self.files: dict[int, str] = {}
        for name in storage.list_files(self._folder):
            if name.endswith(".parquet"):
                location = storage.join(self._folder, name)
                self.files |= dict.fromkeys(
                    read_table(location, ["rev_id"])[0].to_pylist(), location
                )

    def lacking(self, rev_ids: Iterable[int]) -> list[int]:
        return [rev_id for rev_id in dict.fromkeys(rev_ids) if rev_id not in self.files]

    def fetch(self, api: Api, rev_ids: Sequence[int], report: Callable[[float], None]) -> None:
        done = 0
        for texts in filter(None, api.texts(rev_ids)):
            location = storage.join(self._folder, f"{resume.work_key(sorted(texts))}.parquet")
            with write_rows(location, _TEXTS) as add:
                for rev_id, text in sorted(texts.items()):
                    add(
                        {
                            "rev_id": rev_id,
                            "missing" if isinstance(text, Missing) else "text": text,
                        },
                        0,
                    )
            self.files |= dict.fromkeys(texts, location)
            done += len(texts)
            report(done)


def with_texts(edits: Iterable[Edit], files: Mapping[int, str]) -> Iterator[Edit]:
    """The edits, each stub with its texts where `files` has both."""

    @lru_cache(maxsize=4)
    def read(location: str) -> dict[int, str | Missing]:
        rows = read_table(location).to_pylist()
        return {
            row["rev_id"]: Missing(row["missing"]) if row["missing"] else row["text"]
            for row in rows
        }

    for edit in edits:
        both = edit.parent_id or 0, edit.rev_id
        if edit.missing == Missing.STUB and all(rev_id in files for rev_id in both):
            before, after = (read(files[rev_id])[rev_id] for rev_id in both)
            edit = replace(edit, **text_fields(before, after))
        yield edit
