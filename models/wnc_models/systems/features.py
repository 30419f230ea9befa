"""The paper's discrete features of each token: word lists, tags and position."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from wnc.errors import WncError
from wnc.languages import Language
from wnc_models.passage import Passage, fold
from wnc_models.systems.lexicons import lexicons_of

_CONTEXT = 2


def with_tags(sentences: Sequence[Passage], language: Language) -> list[Passage]:
    """Corpus rows bring their tags. Only other text needs spaCy."""
    untagged = [sentence.text for sentence in sentences if sentence.tags is None]
    if not untagged:
        return list(sentences)
    try:
        from wnc.mining.tagging import tag

        found = iter(list(tag(untagged, language)))
    except ModuleNotFoundError as error:
        raise WncError(f"this model reads tags, and tagging new text needs {error.name}") from error

    def tagged(sentence: Passage) -> Passage:
        tags = next(found)
        return replace(
            sentence, tags=tuple(zip(tags["tokens"], tags["pos"], tags["deps"], strict=True))
        )

    return [tagged(sentence) if sentence.tags is None else sentence for sentence in sentences]


def _tags_by_token(sentence: Passage) -> list[tuple[str, str]]:
    """The tagger splits at hyphens and apostrophes, so a token may take the tags of a part."""
    waiting = defaultdict(list)
    for token, pos, dependency in sentence.tags or ():
        waiting[fold(token)].append((pos, dependency))
    tags = []
    for token in sentence.tokens:
        parts = [token] if waiting[token] else token.partition("'")[0].split("-")
        found = [waiting[part].pop(0) for part in parts if waiting[part]]
        tags.append(found[-1] if found else ("", ""))
    return tags


def token_features(sentence: Passage) -> list[list[str]]:
    lists = [lexicons_of(token) for token in sentence.tokens]
    tags = _tags_by_token(sentence)
    features = []
    for i, (pos, dependency) in enumerate(tags):
        near = [j for j in range(i - _CONTEXT, i + _CONTEXT + 1) if j != i and 0 <= j < len(tags)]
        features.append(
            [
                f"third={3 * i // len(tags)}",
                *lists[i],
                *sorted({f"near {name}" for j in near for name in lists[j]}),
                *([f"pos={pos}", f"dependency={dependency}"] if pos else []),
                *(f"pos{j - i:+}={tags[j][0]}" for j in near if tags[j][0]),
            ]
        )
    return features
