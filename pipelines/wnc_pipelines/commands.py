"""`wnc build` and `wnc harvest`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from wnc.assignments import Assignments, split_assignments
from wnc.machine import cores
from wnc.output import AsJson, show
from wnc_pipelines.pool import head_start

Sources = Annotated[
    list[str] | None,
    Argument(
        metavar="SOURCE...",
        help="Dump files, folders, globs or URLs, or a wiki: enwiki, simplewiki@20261201.",
        show_default=False,
    ),
]
Out = Annotated[str, Option(help="The corpus folder: a path or an object-store URL.")]
Pages = Annotated[list[str] | None, Option("--page", help="A live article, by title.")]
Categories = Annotated[list[str] | None, Option("--category", help="A live category's articles.")]
Workers = Annotated[int | None, Option(min=1, help="Local workers.  [default: one a core]")]
RunnerName = Annotated[
    str, Option("--runner", help="local, dask, or a Beam runner, with its --name=value options.")
]
Scheduler = Annotated[str | None, Option(help="The address of the Dask scheduler.")]
Form = Annotated[str, Option(help="Which dumps of a named wiki to take: 7z, bz2 or stubs.")]
Mirror = Annotated[str | None, Option(help="A mirror of dumps.wikimedia.org.")]
ApiUrl = Annotated[str | None, Option("--api", help="The api.php for stubs and live pages.")]
Contact = Annotated[
    str | None, Option(envvar="WNC_CONTACT", help="Your e-mail address or URL, sent with requests.")
]
Limit = Annotated[int | None, Option(min=1, help="Take only the first N files or pages.")]
Replace = Annotated[bool, Option("--replace", help="Discard the sources that are no longer named.")]
Refresh = Annotated[bool, Option("--refresh", help="Look named wikis and live pages up again.")]
CueWords = Annotated[
    list[str] | None,
    Option(
        "--cue", metavar="NAME=WORD,WORD", help="Also take edits with these words in their summary."
    ),
]
LanguagePack = Annotated[
    str | None,
    Option(metavar="CODE|FILE", help="The language pack, if not the one that the sources name."),
]
KeepDumps = Annotated[bool, Option("--keep-dumps", help="Keep downloads, in work/dumps.")]
DryRun = Annotated[bool, Option("--dry-run", help="List the files to read, and stop.")]


def build(
    out: Out,
    sources: Sources = None,
    profile: Annotated[
        str | None, Option(help="default, or paper for the rules of the original corpus alone.")
    ] = None,
    config: Annotated[Path | None, Option(help="A TOML file of settings.")] = None,
    assignments: Assignments = None,
    until: Annotated[str | None, Option(metavar="DATE", help="Drop edits after this day.")] = None,
    rules: Annotated[
        list[str] | None,
        Option(
            "--rule", metavar="MODULE:FUNCTION", help="Drop the pairs that your function names."
        ),
    ] = None,
    scorer: Annotated[
        str | None, Option(metavar="MODEL", help="Score pairs with this, not the built-in scorer.")
    ] = None,
    unset: Annotated[
        list[str] | None, Option(metavar="NAME", help="Forget one remembered setting or option.")
    ] = None,
    defaults: Annotated[bool, Option("--defaults", help="Forget all that was set before.")] = False,
    sample: Annotated[bool, Option("--sample", help="Build the bundled made-up history.")] = False,
    cues: CueWords = None,
    language: LanguagePack = None,
    pages: Pages = None,
    categories: Categories = None,
    workers: Workers = None,
    runner: RunnerName = "local",
    scheduler: Scheduler = None,
    form: Form = "7z",
    mirror: Mirror = None,
    api: ApiUrl = None,
    contact: Contact = None,
    limit: Limit = None,
    replace: Replace = False,
    refresh: Refresh = False,
    keep_dumps: KeepDumps = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Build a corpus from Wikipedia's history.

    Run it again to resume. With no SOURCE it refilters what the folder has harvested. The folder
    remembers its profile, settings, rules, cues, scorer and language.
    """
    with _options(locals()) as options:
        from wnc.mining.settings import checked
        from wnc_pipelines.api import build as run
        from wnc_pipelines.funnel import as_record, funnel

        options |= checked(
            split_assignments(assignments or ()) | ({"until": until} if until else {})
        )
        if dry_run:
            _list_files(options, as_json)
        else:
            manifest = run(**options).manifest
            where = f"The corpus is in {out}, and report.html there describes it."
            show(as_json, as_record(manifest, out), f"{funnel(manifest)}\n{where}")


def harvest(
    out: Out,
    sources: Sources = None,
    cues: CueWords = None,
    language: LanguagePack = None,
    pages: Pages = None,
    categories: Categories = None,
    workers: Workers = None,
    runner: RunnerName = "local",
    scheduler: Scheduler = None,
    form: Form = "7z",
    mirror: Mirror = None,
    api: ApiUrl = None,
    contact: Contact = None,
    limit: Limit = None,
    replace: Replace = False,
    refresh: Refresh = False,
    keep_dumps: KeepDumps = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Store the edits whose summary has a cue, which is the slow first stage of a build."""
    with _options(locals()) as options:
        from wnc_pipelines.api import harvest as run

        if dry_run:
            _list_files(options, as_json)
        else:
            counts = run(**options)
            line = (
                "{revisions_read:,} revisions read from {files:,} files, {revisions_tagged:,} cued"
            )
            show(as_json, counts, line.format(**counts))


@contextmanager
def _options(parameters: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A command's parameters as the keywords of its function, for the block that calls it."""
    named = len(parameters["sources"] or ()) + bool(parameters.get("sample"))
    harvests_here = parameters["runner"] == "local" and not parameters["dry_run"]
    with head_start(min(named, parameters["workers"] or cores()) if harvests_here else 0):
        yield _keywords(parameters)


def _keywords(parameters: dict[str, Any]) -> dict[str, Any]:
    from wnc_pipelines.request import SAMPLE

    ours = ("assignments", "until", "sample", "dry_run", "as_json")
    options = {name: value for name, value in parameters.items() if value and name not in ours}
    # The parser leaves Beam's options among the sources.
    arguments = [*options.get("sources", ()), *([str(SAMPLE)] if parameters.get("sample") else [])]
    options["beam_options"] = [argument for argument in arguments if argument.startswith("--")]
    options["sources"] = [argument for argument in arguments if not argument.startswith("--")]
    if "cues" in options:
        options["cues"] = split_assignments(options["cues"], "--cue")
    return options | {"out": parameters["out"]}


def _list_files(options: dict[str, Any], as_json: bool) -> None:
    from rich.filesize import decimal

    from wnc.history.web import public
    from wnc_pipelines.api import dry_run

    sizes = {
        public(s.location) if s.is_download else s.location: s.size for s in dry_run(**options)
    }
    record = {"files": [{"location": where, "size": size} for where, size in sizes.items()]}
    show(as_json, record, "\n".join(f"{decimal(size):>10}  {at}" for at, size in sizes.items()))


for _command in build, harvest:
    vars(_command)["context_settings"] = {"ignore_unknown_options": True}
