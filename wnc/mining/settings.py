"""Every threshold and switch of the align and assemble stages. docs/settings.md explains them."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from wnc.errors import WncError


@dataclass(frozen=True)
class Settings:
    until: str = ""
    drop_reverts: bool = True
    drop_reverted: bool = True
    keep_multi: bool = True
    drop_fragments: bool = True
    drop_markup: bool = True
    drop_holes: bool = True
    drop_split_or_merged: bool = True
    drop_slips: bool = True
    drop_edit_wars: bool = True
    window: int = 5
    min_alignment_score: float = 10.0
    min_char_distance: int = 4
    max_changed_share: float = 0.5
    max_proper_noun_share: float = 0.5
    length_ratio_percentile: float = 95.0
    length_ratio_min_pairs: int = 1000
    length_ratio_limit: float = 0.0
    max_text_chars: int = 2_000_000
    max_changed_chars: int = 100_000
    max_changed_sentences: int = 200


PROFILES = {
    "default": Settings(),
    "paper": Settings(
        drop_reverts=False,
        drop_reverted=False,
        keep_multi=False,
        drop_fragments=False,
        drop_markup=False,
        drop_holes=False,
        drop_split_or_merged=False,
        drop_slips=False,
        drop_edit_wars=False,
    ),
}
_DEFAULTS = asdict(Settings())
_UPPER_BOUNDS = {
    "max_changed_share": 1,
    "max_proper_noun_share": 1,
    "length_ratio_percentile": 100,
    "min_alignment_score": 100,
}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number"}


def choose_settings(
    profile: str = "default",
    config: Path | None = None,
    assignments: Sequence[str] = (),
    until: str | None = None,
) -> Settings:
    """The profile, overridden by the file, then by NAME=VALUE assignments, then by `until`."""
    if profile not in PROFILES:
        raise WncError(f"there is no profile '{profile}'; choose {' or '.join(PROFILES)}")
    settings = PROFILES[profile]
    if config:
        try:
            values = tomllib.loads(config.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            raise WncError(f"{config} is not TOML in UTF-8: {error}") from error
        settings = _override(settings, values, f"{config}: ")
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise WncError(f"--set takes NAME=VALUE, not '{assignment}'")
        settings = _override(settings, {name.strip(): value.strip()})
    return _override(settings, {"until": until}) if until else settings


def _override(settings: Settings, values: Mapping[str, Any], where: str = "") -> Settings:
    names = [field.name for field in fields(Settings)]
    for name, value in values.items():
        if name not in names:
            close = get_close_matches(name.lower(), names, 1) or names
            raise WncError(f"{where}there is no setting '{name}'; try {', '.join(close)}")
        try:
            settings = replace(settings, **{name: _convert(name, str(value))})
        except (ValueError, KeyError):
            kind = _KINDS.get(type(_DEFAULTS[name]), "a date such as 2019-12-31")
            bound = f" from 0 to {_UPPER_BOUNDS[name]}" if name in _UPPER_BOUNDS else ""
            raise WncError(f"{where}{name} takes {kind}{bound}, not '{value}'") from None
    if 0 < settings.length_ratio_limit < 1:
        raise WncError(f"{where}length_ratio_limit is longer over shorter, so at least 1")
    return settings


def _convert(name: str, text: str) -> Any:
    kind = type(_DEFAULTS[name])
    if kind is str:
        return text and date.fromisoformat(text).isoformat()
    if kind is bool:
        return {"true": True, "false": False}[text.lower()]
    number = kind(text)
    if not 0 <= number <= _UPPER_BOUNDS.get(name, 10**12):
        raise ValueError(text)
    return number
