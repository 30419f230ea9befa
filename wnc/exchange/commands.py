"""`wnc import` and `wnc export`."""

from dataclasses import asdict
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from wnc.assignments import Assignments, split_assignments, typed_settings
from wnc.machine import cores
from wnc.output import AsJson, note, show

if TYPE_CHECKING:
    from wnc.exchange.exporting import ExportedFile

Folder = Annotated[str, Argument(metavar="DIR", help="A corpus or release, or its URL.")]


class Split(StrEnum):
    train = "train"
    validation = "validation"
    test = "test"


class Format(StrEnum):
    jsonl = "jsonl"
    csv = "csv"
    parquet = "parquet"
    chat = "chat"
    dpo = "dpo"
    wnc_tsv = "wnc-tsv"


def import_pairs(
    out: Annotated[str, Option(help="The corpus folder to make, or to add to.")],
    files: Annotated[
        list[str] | None,
        Argument(
            metavar="[FILE]...",
            help="Files of pairs. With none, new settings are applied to the earlier files.",
        ),
    ] = None,
    subset: Annotated[
        str | None, Option(help="The rows' subset. By default the file's name or columns tell.")
    ] = None,
    split: Annotated[
        str | None,
        Option(help="train, validation or test. By default the file tells, or it is drawn."),
    ] = None,
    source_column: Annotated[str | None, Option(help="The column of the sources.")] = None,
    target_column: Annotated[str | None, Option(help="The column of the targets.")] = None,
    language: Annotated[
        str | None,
        Option(help="A code such as pt, or a language pack's file. The default is English."),
    ] = None,
    scorer: Annotated[
        str | None, Option(metavar="MODEL", help="Score the pairs with this scorer's folder.")
    ] = None,
    assignments: Assignments = None,
    skip_bad_rows: Annotated[
        bool, Option("--skip-bad-rows", help="List bad rows and import the rest.")
    ] = False,
    replace: Annotated[
        bool, Option("--replace", help="Discard what was imported into the folder before.")
    ] = False,
    workers: Annotated[
        int | None, Option(min=1, help="How many processes tag. The default is one a core.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a corpus of original WNC files, ParaDetox, or any table of source and target.

    No pair is dropped for its score unless you pass, for example, --set min_quality=0.5.
    """
    from wnc.corpus.schema import SPLITS
    from wnc.exchange.importing import import_files

    imported = import_files(
        files or [],
        out,
        subset=subset,
        split=split,
        source_column=source_column,
        target_column=target_column,
        language=language,
        scorer=scorer,
        skip_bad_rows=skip_bad_rows,
        replace=replace,
        workers=workers or cores(),
        **typed_settings(split_assignments(assignments or ()), {"min_quality": float}),
    )
    corpus, manifest = imported.corpus, imported.corpus.manifest
    for message in [*(f"skipped {row}" for row in imported.bad_rows), *manifest["notes"]]:
        note(f"wnc: {message}")
    rows = {name: {s: corpus.rows(name, s) for s in SPLITS} for name in corpus.subsets}
    left_out = manifest["counts"]["pairs_dropped"] | manifest.get("pairs_left_out", {})
    lines = [
        f"{subset}: {', '.join(f'{count:,} {split}' for split, count in counts.items())}"
        for subset, counts in rows.items()
    ]
    lines += [f"left out as {reason}: {count:,}" for reason, count in left_out.items() if count]
    if threshold := manifest["settings"].get("min_quality"):
        lines.append(f"min_quality is {threshold}; --set min_quality=0 keeps every pair")
    if corpus.extra_columns:
        lines.append(f"your own columns: {', '.join(corpus.extra_columns)}")
    record = {"folder": corpus.folder, "rows": rows, "extra_columns": list(corpus.extra_columns)}
    record |= {key: manifest[key] for key in ("counts", "settings", "language", "notes")}
    show(as_json, record | {"bad_rows": imported.bad_rows}, "\n".join(lines))


def export(
    folder: Folder,
    file_format: Annotated[Format, Option("--format", help="The format to write.")],
    out: Annotated[
        str, Option(help="A file; or a folder, ending in '/', for a file a subset and split.")
    ],
    subset: Annotated[
        str | None, Option(help="By default a file gets biased-full, and a folder gets all.")
    ] = None,
    split: Annotated[
        Split | None, Option(help="The default is all, but train for one chat or dpo file.")
    ] = None,
    min_quality: Annotated[
        float | None, Option(help="Leave out the pairs that score lower, from 0 to 1.")
    ] = None,
    dropped: Annotated[
        bool, Option("--dropped", help="Write the dropped pairs, with their reasons.")
    ] = False,
    prompt: Annotated[
        str | None,
        Option(help="The instruction in chat and dpo. The sentence follows, or fills {source}."),
    ] = None,
    neutral_share: Annotated[
        float, Option(help="Mix in neutral sentences, to make this share of the rows.")
    ] = 0.0,
    conversational: Annotated[
        bool, Option("--conversational", help="Write dpo as lists of messages.")
    ] = False,
    vocab: Annotated[
        str | None,
        Option(help="BERT's vocab.txt for wnc-tsv. By default it is downloaded from the Hub."),
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Overwrite existing files.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a corpus as a table, as data for chat or DPO training, or as the original WNC's TSV."""
    from wnc.exchange.exporting import export_corpus

    files = export_corpus(
        folder,
        out,
        file_format.value,
        subset=subset,
        split=split and split.value,
        min_quality=min_quality,
        dropped=dropped,
        prompt=prompt,
        neutral_share=neutral_share,
        conversational=conversational,
        vocab=vocab,
        replace=replace,
    )
    show(as_json, {"files": list(map(asdict, files))}, "\n".join(map(_described, files)))


def _described(file: "ExportedFile") -> str:
    if not file.rows:
        return f"{file.location}: removed, since no row belongs in it now"
    if not file.subset:
        return f"{file.location}: {file.rows:,} dropped pairs"
    neutral = f" and {file.neutral_rows:,} neutral sentences" if file.neutral_rows else ""
    rows = f"{file.rows - file.neutral_rows:,} rows of {file.subset}"
    return f"{file.location}: {rows}{neutral} ({', '.join(file.splits)})"
