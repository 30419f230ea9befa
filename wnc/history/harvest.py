"""Harvests one dump into a build's work folder."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from wnc import resume, storage
from wnc.build_folder import BuildFolder
from wnc.errors import WncError
from wnc.history.breaks import EndsWriter
from wnc.history.decoding import BadDumpError, decode
from wnc.history.edit import AUTHORSHIP, EDITS, Edit
from wnc.history.elements import Site
from wnc.history.ends import ENDS, PAGES, write_tables
from wnc.history.scanner import Ends, Scanner, SpareText
from wnc.history.texts import write_texts
from wnc.languages import Language, language_of_code
from wnc.languages.cues import Cues
from wnc.languages.loading import shipped_languages
from wnc.rows import write_rows

# Raise it when harvest would store something else for the same dump.
HARVEST_VERSION = 2
EDITS_PER_GROUP = 100
CustomCues = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Harvest:
    """The files harvested from one dump. The summary is written last and marks them finished."""

    folder: str
    key: str

    @classmethod
    def of(
        cls,
        folder: BuildFolder,
        fingerprint: str,
        language: Language | None = None,
        custom_cues: CustomCues | None = None,
    ) -> "Harvest":
        """The harvest that `harvest_dump` makes, with these options, of a dump with this hash."""
        packs = [language] if language else shipped_languages()
        search = bool(language), [Cues(pack).fingerprint for pack in packs], dict(custom_cues or {})
        return cls(folder.harvests, resume.work_key(fingerprint, HARVEST_VERSION, search))

    @classmethod
    def of_format_1(cls, folder: BuildFolder, fingerprint: str) -> "Harvest":
        return cls(folder.harvests, resume.work_key(fingerprint, 1))

    def file(self, part: str) -> str:
        return storage.join(self.folder, f"{self.key}.{part}")

    @property
    def edits(self) -> str:
        return self.file("edits.parquet")

    @property
    def baseline(self) -> str:
        return self.file("baseline.parquet")

    @property
    def ends(self) -> str:
        return self.file("ends.parquet")

    @property
    def pages(self) -> str:
        return self.file("pages.parquet")

    @property
    def texts(self) -> str:
        return self.file("texts.parquet")

    @property
    def finished(self) -> bool:
        return storage.exists(self.file("json"))

    def summary(self) -> dict[str, Any]:
        """`format`, `site` and `revisions`; from format 2 on also `language`, `cues`, `newest`."""
        return {"format": 1, **storage.read_json(self.file("json"))}

    def unsearched(self, custom: CustomCues) -> list[str]:
        """The names of those of the user's cues that have a word which was not searched for."""
        searched = self.summary().get("cues", {}).get("custom", {}) if custom else {}
        return [name for name, words in custom.items() if set(words) - set(searched.get(name, ()))]

    def lacks(self, cues: Cues) -> list[str]:
        """Sentences on what a harvest of the same dump with these cues would add to this one."""
        summary = self.summary()
        remedy = (
            "Name the dumps again to harvest them anew; for a wiki's downloads add --refresh, "
            "with --replace if a newer dump has come."
        )
        if summary["format"] == 1:
            return [
                "A harvest by an earlier wnc holds only the edits whose summary has pov, neutral "
                "or point of view, and does not mark those whose parent was saved after them. "
                + remedy
            ]
        if summary["language"] != cues.language.code:
            return [
                f"A harvest holds only the edits with cues in '{summary['language']}'. {remedy}"
            ]
        searched = summary["cues"]
        reworded = self.unsearched(cues.custom)
        if absent := [n for n in cues.names if n not in searched["names"] or n in reworded]:
            return [f"A harvest did not search for these cues: {', '.join(absent)}. {remedy}"]
        if searched["pack"] != Cues(cues.language).fingerprint:
            return [f"The language pack's cues have changed since a harvest. {remedy}"]
        return []


@contextmanager
def write_edits(location: str) -> Iterator[Callable[[Edit], None]]:
    with write_rows(location, EDITS, EDITS_PER_GROUP) as add:
        yield lambda edit: add(vars(edit), sum(map(len, edit.texts)))


def harvest_dump(
    path: Path,
    harvest: Harvest,
    threads: int = 1,
    report: Callable[[float], None] = lambda _: None,
    language: Language | None = None,
    custom_cues: CustomCues | None = None,
) -> None:
    """Store every article edit whose summary has a cue, with its text and its parent's.

    Args:
        path: The dump, plain or compressed.
        harvest: Where to store them.
        threads: How many cores may decode a bz2 file.
        report: Hears the share of the dump that is done.
        language: Whose cues to search for. By default, the language that the dump names.
        custom_cues: The user's own cues: words by name.

    Raises:
        BadDumpError: The file is damaged, is no dump, or is in a language without a pack.
    """

    def chunks() -> Iterator[bytes]:
        for chunk, share in decode(path, threads):
            report(share)
            yield chunk

    def cues_for(site: Site) -> Cues:
        try:
            pack = language or language_of_code(site.language, "")
        except WncError as error:
            raise BadDumpError(str(error).lstrip()) from None
        return Cues(pack, custom_cues)

    scanner = Scanner(cues_for)
    with (
        write_edits(harvest.edits) as add_edit,
        write_rows(harvest.baseline, AUTHORSHIP) as add_uncued,
        write_texts(harvest.texts) as add_text,
        write_tables(harvest.ends, ENDS) as add_ends,
        write_tables(harvest.pages, PAGES) as add_pages,
    ):
        ends = EndsWriter(add_ends, add_pages)
        for found in scanner.scan(chunks()):
            if isinstance(found, Ends):
                ends.add(found.columns)
            elif isinstance(found, Edit):
                add_edit(found)
            elif isinstance(found, SpareText):
                add_text(*found)
            else:
                page, revision = found
                where = {"site": scanner.site.base, "page_id": page.id, "title": page.title}
                add_uncued(where | revision._asdict() | {"rev_id": revision.id}, 0)
        ends.flush()
    cues = scanner.cues
    summary = {
        "format": HARVEST_VERSION,
        "site": asdict(scanner.site),
        "revisions": scanner.revisions,
        "newest": ends.newest,
        "language": cues.language.code,
        "cues": {
            "names": cues.names,
            "custom": cues.custom,
            "pack": Cues(cues.language).fingerprint,
        },
        # The join reads undos by these rules too.
        "own_pack": language and language.text,
        "open_pages": sorted(scanner.open_pages),
    }
    storage.write_json(harvest.file("json"), summary)
