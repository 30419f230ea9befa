"""`wnc build` and `wnc harvest` as functions."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from wnc import storage
from wnc.build_folder import BuildFolder
from wnc.corpus.reader import Corpus
from wnc.corpus.writer import owned_files
from wnc.errors import UsageError, WncError
from wnc.history.source import Source
from wnc.languages import Language
from wnc.mining.settings import checked, read_config
from wnc.mining.user_rules import UserRule, several_rules
from wnc.output import note
from wnc.report.page import write_report
from wnc.rows import group_sizes
from wnc_pipelines import building, harvesting, inputs, request
from wnc_pipelines.aligning import fetch_texts
from wnc_pipelines.choices import Choices, with_language, words_of
from wnc_pipelines.naming import Access, Location, Names, Sources, resolve, with_contact
from wnc_pipelines.runners import Runner


def build(sources: Sources = (), out: Location = "corpus", **options: Any) -> Corpus:
    """Build a corpus from Wikipedia's history. Call it again to resume, or to refilter.

    The folder remembers the profile, settings, rules, cues, scorer and language, so a later call
    names only what changes. Progress and notes go to standard error.

    Args:
        sources: Dump files, folders, globs or URLs, or a wiki such as "enwiki". With none, the
            corpus is made of what `out` has harvested already.
        out: The corpus folder: a path or an object-store URL.

    Keyword Args:
        profile: "default", or "paper" for the rules of the original corpus alone.
        config: A TOML file of settings.
        rules: Functions, or their names as MODULE:FUNCTION. Each is given a `PairRow`, and
            returns the name of a reason to drop it, or None. An empty list removes earlier rules.
        cues: Further kinds of edit to harvest, such as `{"simplify": ["simpler", "simplif*"]}`.
        scorer: The folder of a scorer, in place of the one that comes with wnc.
        language: A code or a language pack, in place of the language that the sources name.
        unset: Names of remembered settings or options that go back to their defaults.
        defaults: Whether all of them do, except the language.
        pages, categories: Live articles, by title or by category.
        form, mirror, limit: Which dumps of a named wiki to take, from where, and how many.
        api, contact: The wiki's `api.php`, and your e-mail address or URL for its operators.
        replace: Whether to discard the sources that are no longer named.
        refresh: Whether to look named wikis and live pages up again.
        keep_dumps: Whether downloads stay in `work/dumps`.
        workers, runner, scheduler, beam_options: Where the work runs; see docs/cluster.md.
        Any other keyword is a setting of docs/settings.md, such as `min_char_distance=6`.
            None takes a remembered one back.

    Returns:
        The corpus, whose `manifest` has the funnel and whose `load(subset)` gives the rows.

    Example:
        >>> corpus = build(["dumps/"], out="corpus", rules=[no_quotes], min_char_distance=6)
    """
    command = _Command(sources, out, **options)
    command.choices.check()
    with command.harvested() as access:
        return building.make_corpus(command.folder, command.choices, access, command.runner)


def harvest(sources: Sources = (), out: Location = "corpus", **options: Any) -> dict[str, Any]:
    """Store the cued edits and stop: the slow first stage of `build`, whose arguments it takes.

    Returns:
        The numbers of `files`, of `revisions_read` and of those with a cue, `revisions_tagged`,
        and what is `partial`.
    """
    command = _Command(sources, out, **options)
    folder, choices = command.folder, command.choices
    with command.harvested() as access:
        harvested = building.gather(folder, choices, access)
        fetch_texts(harvested, choices.settings_in_force(), access, required=False)
        request.record(folder, asked := request.recalled(folder))
        return {
            "files": len(harvested.held),
            "revisions_read": sum(each.summary()["revisions"] for each in harvested.harvests),
            "revisions_tagged": sum(sum(group_sizes(each.edits)) for each in harvested.harvests),
            "partial": request.shortfall(folder, asked, harvested.held),
        }


def dry_run(sources: Sources = (), out: Location = "corpus", **options: Any) -> list[Source]:
    """The files that `build` would read. It goes by the lookups in `out`, and writes nothing."""
    command = _Command(sources, out, **options)
    folder, names, choices = command.folder, command.names, command.choices
    access = with_contact(command.access, names)
    with TemporaryDirectory(prefix="wnc-") as scratch:
        for name in () if command.may.refresh else storage.list_files(folder.lookups):
            with storage.open_read(storage.join(folder.lookups, name)) as lookup:
                storage.write_bytes(storage.join(scratch, name), lookup.read())
        copy = folder.with_lookups(scratch)
        found = resolve(names, access, copy, choices.language, list_live_pages=False)
    harvesting.to_harvest(folder, found, choices, command.may.download_again)
    return found


class _Command:
    """The arguments of `build`, checked before anything is asked or written."""

    def __init__(
        self,
        sources: Sources,
        out: Location,
        *,
        profile: str | None = None,
        config: Location | None = None,
        rules: Sequence[UserRule | str] | None = None,
        cues: Mapping[str, Sequence[str]] | None = None,
        scorer: Location | None = None,
        language: str | Language | None = None,
        unset: Sequence[str] = (),
        defaults: bool = False,
        pages: Sequence[str] = (),
        categories: Sequence[str] = (),
        form: str = "7z",
        mirror: str | None = None,
        limit: int | None = None,
        api: str | None = None,
        contact: str | None = None,
        replace: bool = False,
        refresh: bool = False,
        keep_dumps: bool = False,
        workers: int | None = None,
        runner: str = "local",
        scheduler: str | None = None,
        beam_options: Sequence[str] = (),
        **settings: Any,
    ) -> None:
        self.runner = Runner.choose(runner, workers, scheduler, beam_options)
        self.names = Names.of(sources, pages, categories, form=form, mirror=mirror, limit=limit)
        self.folder = BuildFolder(out)
        owned_files(self.folder.location, "build")
        unset = [
            *storage.listed(unset),
            *(name for name, value in settings.items() if value is None),
        ]
        choices = Choices.recalled(
            self.folder, reread_pack=not language and "language" not in unset
        )
        if defaults:
            choices = Choices(language=choices.language, language_name=choices.language_name)
        if language:
            choices = with_language(choices, language)
        if isinstance(scorer, bool):
            raise UsageError("a build always scores its pairs; min_quality=0 keeps them all")
        self.choices = choices.without(unset).changed(
            checked(settings),
            profile=profile,
            config=config and read_config(Path(config)),
            rules=rules if rules is None else several_rules(rules),
            cues=cues and words_of(cues),
            scorer=scorer and storage.absolute(os.fspath(scorer)),
        )
        self.choices.check(to_build=False)
        self.access = Access(api, contact or os.environ.get("WNC_CONTACT"), keep_dumps)
        self.may = harvesting.Permissions(replace, refresh, refresh or bool(language))

    @contextmanager
    def harvested(self) -> Iterator[Access]:
        """Harvest what is named. The block has the folder's lock, and the runner's workers."""
        folder, choices = self.folder, self.choices
        if not self.names and not inputs.held(folder):
            raise UsageError(f"{folder} holds no harvest yet: name a SOURCE, --page or --category")
        access = with_contact(self.access, self.names)
        with folder.locked(), self.runner:
            try:
                asked = harvesting.accept(folder, self.names, access, choices, self.may)
                hint = "" if choices == Choices() else " (--defaults resets)"
                note(f"In force: {choices}{hint}")
                if self.names:
                    again = self.may.download_again
                    to_do = harvesting.to_harvest(folder, asked.named, choices, again)
                    harvesting.harvest(folder, to_do, choices, access, self.runner)
                yield Access(access.api or asked.api, access.contact)
            except BaseException:
                with suppress(WncError, OSError):
                    if request.is_partial(folder):
                        write_report(folder.location)
                raise
