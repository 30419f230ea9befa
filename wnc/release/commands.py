"""The commands that describe, move and publish a corpus."""

import json
import os
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from wnc.corpus.reader import Corpus

Folder = Annotated[str, Argument(metavar="DIR", help="A corpus or release, or its URL.")]
ApiUrl = Annotated[str | None, Option(help="The wiki's api.php, if not that of the corpus.")]
Contact = Annotated[
    str | None, Option(envvar="WNC_CONTACT", help="Your e-mail address or URL, for the API.")
]


class Split(StrEnum):
    train = "train"
    validation = "validation"
    test = "test"


class Format(StrEnum):
    wnc_tsv = "wnc-tsv"
    jsonl = "jsonl"
    csv = "csv"


def _warn(message: str) -> None:
    typer.echo(f"wnc: {message}", err=True)


def _print_rows(corpus: "Corpus") -> None:
    for subset, described in corpus.manifest["subsets"].items():
        counts = ", ".join(f"{rows:,} {split}" for split, rows in described["rows"].items())
        typer.echo(f"{subset}: {counts}")


def report(
    folder: Folder,
    out: Annotated[str | None, Option(help="Write the page here, not into DIR.")] = None,
) -> None:
    """Write report.html: the funnel, statistics and sample pairs."""
    from wnc.release.report import write_report
    from wnc.release.versions import newest

    typer.echo(write_report(newest(folder), out))


def import_pairs(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Files of pairs.")],
    out: Annotated[str, Option(help="The corpus folder to make, or to add to.")],
    subset: Annotated[str | None, Option(help="Default: from the file's name or columns.")] = None,
    split: Annotated[
        str | None, Option(help="train, validation or test. Default: from the file's name.")
    ] = None,
    source_column: Annotated[str | None, Option(help="The column of the sources.")] = None,
    target_column: Annotated[str | None, Option(help="The column of the targets.")] = None,
    skip_bad_rows: Annotated[
        bool, Option("--skip-bad-rows", help="List bad rows and import the rest.")
    ] = False,
    replace: Annotated[
        bool, Option("--replace", help="Discard what was imported into the folder before.")
    ] = False,
    workers: Annotated[int | None, Option(min=1, help="Default: one a core.")] = None,
) -> None:
    """Make a corpus of original WNC files, ParaDetox, or any table of source and target."""
    from wnc.release.import_files import Options
    from wnc.release.importing import import_files
    from wnc.release.original import split_named

    if split and not split_named(split):
        raise typer.BadParameter("use train, validation or test", param_hint="--split")
    options = Options(subset, split_named(split or ""), source_column, target_column, skip_bad_rows)
    imported = import_files(files, out, options, workers or os.cpu_count() or 1, replace)
    for row in imported.bad_rows:
        _warn(f"skipped {row}")
    _print_rows(imported.corpus)
    for reason, count in imported.corpus.manifest["counts"]["pairs_dropped"].items():
        typer.echo(f"left out as {reason}: {count:,}")


def export(
    folder: Folder,
    file_format: Annotated[Format, Option("--format")],
    out: Annotated[
        str, Option(help="A file; or a folder, ending in '/', for a file a subset and split.")
    ],
    subset: Annotated[str | None, Option(help="Default for a file: biased-full.")] = None,
    split: Annotated[Split | None, Option(help="Default: all.")] = None,
    vocab: Annotated[
        str | None,
        Option(help="BERT's vocab.txt. Default: that of bert-base-uncased, from the Hub."),
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Overwrite existing files.")] = False,
) -> None:
    """Write a corpus as the original WNC's TSV, as JSON lines or as CSV."""
    from wnc.release.exporting import export_corpus
    from wnc.release.versions import newest

    for part in export_corpus(newest(folder), file_format, out, subset, split, vocab, replace):
        typer.echo(
            f"{part.location}: {part.rows:,} rows of {part.subset} ({', '.join(part.splits)})"
        )


def release(
    folders: Annotated[list[str], Argument(metavar="DIR...", help="Corpus folders.")],
    version: Annotated[str, Option(metavar="X.Y.Z")],
    out: Annotated[str, Option(help="The folder of all versions; this one is OUT/X.Y.Z.")],
    exclude: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Revisions, pages or row ids to take down, now and later."),
    ] = None,
    recheck: Annotated[
        bool, Option("--recheck", help="Leave out revisions that the wiki has hidden since.")
    ] = False,
    api: ApiUrl = None,
    contact: Contact = None,
    name: Annotated[
        str, Option(help="The dataset's name, for its card.")
    ] = "Neutralization corpus",
    licence: Annotated[
        list[str] | None,
        Option(metavar="SUBSET=ID", help="The licence of a subset that is not from Wikipedia."),
    ] = None,
) -> None:
    """Write corpora as an immutable version, with a dataset card, Croissant and checksums."""
    from wnc.release.recheck import Recheck
    from wnc.release.releasing import make_release

    asking = Recheck(api, contact) if recheck else None
    made = make_release(folders, version, out, exclude or [], asking, name, licence or [], _warn)
    _print_rows(made)
    if left_out := made.manifest["left_out"]:
        typer.echo("left out: " + ", ".join(f"{rows:,} {why}" for why, rows in left_out.items()))
    typer.echo(made.folder)


def verify(folder: Folder) -> None:
    """Check a corpus or release: checksums, schema, ids, edits and splits."""
    from wnc.release.verification import find_problems
    from wnc.release.versions import each_version

    sound = True
    for checked in each_version(folder):
        problems = find_problems(checked)
        for problem in problems:
            _warn(f"{checked}: {problem}")
        if not problems:
            typer.echo(f"{checked}: ok")
        sound = sound and not problems
    if not sound:
        raise typer.Exit(1)


def diff(
    old: Annotated[str, Argument(metavar="OLD")],
    new: Annotated[str, Argument(metavar="NEW")],
    examples: Annotated[int, Option(min=0, help="Rows to show of each kind.")] = 5,
    as_json: Annotated[bool, Option("--json", help="Print every id, as JSON.")] = False,
) -> None:
    """Show the rows added, removed and changed between two versions, and differing settings."""
    from wnc.release.difference import Difference
    from wnc.release.versions import newest

    difference = Difference(newest(old), newest(new))
    if as_json:
        typer.echo(json.dumps(difference.as_record(), ensure_ascii=False))
    else:
        typer.echo("\n".join(difference.lines(examples)))


def publish(
    folder: Annotated[str, Argument(metavar="DIR", help="A release.")],
    repo: Annotated[str, Argument(help="OWNER/NAME on the Hugging Face Hub, or a URL (s3://...).")],
    public: Annotated[bool, Option("--public", help="Let everyone read it on the Hub.")] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check the release and list its files; send nothing.")
    ] = False,
    recheck: Annotated[
        bool, Option("--recheck", help="Ask the wiki now whether any revision is hidden.")
    ] = False,
    waive_recheck: Annotated[
        bool, Option("--waive-recheck", help="Publish Wikipedia rows that were not rechecked.")
    ] = False,
    api: ApiUrl = None,
    contact: Contact = None,
) -> None:
    """Verify a release, then upload it to the Hugging Face Hub or an object store."""
    from wnc.release import publishing
    from wnc.release.recheck import Recheck
    from wnc.release.versions import newest

    destination = publishing.destination(repo, public)
    asking = Recheck(api, contact) if recheck else None
    cleared = publishing.cleared(newest(folder), asking, waive_recheck)
    files = publishing.files_of(cleared)
    if dry_run:
        typer.echo("\n".join(files))
    else:
        destination.upload(cleared, files)
    done = "would publish" if dry_run else "published"
    typer.echo(f"{done} {cleared.manifest['version']}, {len(files)} files, to {destination}")
