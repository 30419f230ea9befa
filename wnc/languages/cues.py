"""What an edit summary says: why the edit was made, and whether it is a revert."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any

from wnc.errors import UsageError
from wnc.languages.keywords import SPACE_OR_HYPHEN
from wnc.languages.loading import ENGLISH
from wnc.languages.pack import Cue, Language

# Twice what MediaWiki stores.
_MAX_SUMMARY_CHARS = 2000


class CueKind(StrEnum):
    CORE = "core"
    WIDER = "wider"
    CUSTOM = "custom"


class Cues:
    """The rules for the edit summaries of one language.

    Args:
        language: Its pack has the core and the wider cues.
        custom: The user's own cues: whole words or phrases by name. `*` stands for any letters.
        wider: Whether the wider cues count. The paper had only the core ones.

    Attributes:
        names: Of all the cues in force. Where a summary has several, the first one counts.
        keywords: Case-folded texts. Every summary that has a cue contains one of them.
        fingerprint: Changes whenever `worth_storing` or `undone_revisions` may answer otherwise.
    """

    def __init__(
        self,
        language: Language = ENGLISH,
        custom: Mapping[str, Sequence[str]] | None = None,
        wider: bool = True,
    ) -> None:
        self.language, self.wider = language, wider
        self.custom = {name: tuple(words) for name, words in (custom or {}).items()}
        core = list(language.cues.core.items())
        others = [
            *((name, _custom_cue(name, words, language)) for name, words in self.custom.items()),
            *(language.cues.wider.items() if wider else ()),
        ]
        self._not_the_editors = _not_the_editors_words(language)
        self._rules = rules = [*core, *others]
        self._rules_with: dict[str, list[int]] = defaultdict(list)
        for number, (_, cue) in enumerate(rules):
            for keyword in cue.keywords:
                self._rules_with[keyword].append(number)
        self.names = tuple(dict(rules))
        self.keywords = _shortest(set(self._rules_with))
        stored = (
            _shortest({keyword for _, cue in core for keyword in cue.keywords}),
            sorted(word for _, cue in others for word in cue.words),
            self._not_the_editors.pattern,
            language.summaries.undo.pattern,
        )
        self.fingerprint = hashlib.sha256(repr(stored).encode()).hexdigest()[:16]

    def __reduce__(self) -> tuple[Any, ...]:
        return Cues, (self.language, self.custom, self.wider)

    def cue_of(self, summary: str) -> str | None:
        """The name of the cue that selects an edit with this summary."""
        candidates = self._candidates(summary)
        words = self.own_words(summary) if candidates else ""
        for name, cue in candidates:
            if cue.pattern.search(cue.unless.sub(" ", words)):
                return name
        return None

    def kind_of(self, name: str) -> CueKind:
        """Whether the cue of this name is a core one, a wider one or the user's."""
        if name in self.language.cues.core:
            return CueKind.CORE
        return CueKind.WIDER if name in self.language.cues.wider else CueKind.CUSTOM

    def worth_storing(self, summary: str) -> bool:
        """Harvest's second test, for a summary with a keyword: "tone" passes, and "stone" fails.

        It passes more than `cue_of` does, so that a rule can be mended without a new harvest.
        """
        candidates = self._candidates(summary)
        if candidates and candidates[0][0] in self.language.cues.core:
            return True
        words = self.own_words(summary) if candidates else ""
        return any(cue.pattern.search(words) for _, cue in candidates)

    def announces_revert(self, summary: str) -> bool:
        """Whether the summary says that its edit takes another one back."""
        rules = self.language.summaries
        return bool(rules.reverts.search(rules.not_reverts.sub(" ", self.own_words(summary))))

    def undone_revisions(self, summary: str) -> list[int]:
        """The ids of the revisions that an undo's automatic summary names."""
        undos = self.language.summaries.undo.finditer(summary[:_MAX_SUMMARY_CHARS])
        return [int(n) for undo in undos for n in undo.groups() if n and n.isdecimal()]

    def own_words(self, summary: str) -> str:
        """The summary without section names, user names, addresses and quoted page text."""
        return self._not_the_editors.sub(" ", summary[:_MAX_SUMMARY_CHARS])

    def _candidates(self, summary: str) -> list[tuple[str, Cue]]:
        """The cues that have a keyword in the summary, in their order."""
        found = filter(summary.casefold().__contains__, self._rules_with)
        return [self._rules[n] for n in sorted({n for k in found for n in self._rules_with[k]})]


def _not_the_editors_words(language: Language) -> re.Pattern[str]:
    namespaces = language.namespaces.pattern
    parts = (
        r"/\*.*?(?:\*/|$)",
        rf"\[\[:?{namespaces('user', 'special')}:[^\]]*(?:\]\]|$)",
        rf"\b{namespaces('user')}:\S+",
        language.summaries.automatic.pattern,
        r"https?://\S+",
    )
    return re.compile("|".join(parts), re.IGNORECASE | re.DOTALL)


def _custom_cue(name: str, words: Sequence[str], language: Language) -> Cue:
    if name in language.cues.core or name in language.cues.wider:
        raise UsageError(f"{language.name} has a cue named '{name}' already; choose another name")
    if not name or not words or not all(word.strip("* -") for word in words):
        raise UsageError(
            f"a cue takes a name and words, as in simplify=simpler,simplif*, "
            f"not '{name}={','.join(words)}'"
        )
    phrases = (unicodedata.normalize("NFC", word).split() for word in words)
    patterns = (SPACE_OR_HYPHEN.join(map(re.escape, phrase)) for phrase in phrases)
    return Cue(tuple(pattern.replace(r"\*", r"\w*") for pattern in patterns))


def _shortest(keywords: set[str]) -> tuple[str, ...]:
    """Without those that contain another, which a search would find anyway."""
    return tuple(sorted(k for k in keywords if not any(o in k for o in keywords - {k})))
