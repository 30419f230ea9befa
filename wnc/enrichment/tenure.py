"""How long an editor had been on the wiki at the time of an edit."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from wnc.history.api import Api

_MONTH = timedelta(days=30)
# Registration was not recorded before this, so an account without a date is older.
_FIRST_RECORDED = "2005-12-22T00:00:00Z"
_UNRECORDED = "unrecorded"
_ADDRESS = re.compile(r"\d+\.\d+\.\d+\.(?:\d+|xxx)|[0-9A-Fa-f:]+:[0-9A-Fa-f:]*")


class Tenure(StrEnum):
    NEWCOMER = "newcomer"
    EXPERIENCED = "experienced"
    ANONYMOUS = "anonymous"
    TEMPORARY = "temporary"
    UNKNOWN = "unknown"


def has_account(edit: Mapping[str, Any]) -> bool:
    return bool(edit["editor_id"]) and not (edit["editor"] or "").startswith("~2")


def ask_registrations(api: Api, user_ids: Sequence[int]) -> Iterator[tuple[int, str | None]]:
    """By id, since an account may have been renamed. One that the wiki does not show has None."""
    found: dict[int, str | None] = dict.fromkeys(user_ids)
    question = {
        "list": "users",
        "ususerids": "|".join(map(str, user_ids)),
        "usprop": "registration",
    }
    for reply in api.query(question):
        for user in reply["users"]:
            if "registration" in user:
                found[user["userid"]] = user["registration"] or _UNRECORDED
    return iter(found.items())


def tenure(edit: Mapping[str, Any], registrations: Mapping[int, str | None]) -> Tenure:
    if not has_account(edit):
        if (edit["editor"] or "").startswith("~2"):
            return Tenure.TEMPORARY
        return Tenure.ANONYMOUS if _ADDRESS.fullmatch(edit["editor"] or "") else Tenure.UNKNOWN
    registered = registrations[edit["editor_id"]]
    if registered is None:
        return Tenure.UNKNOWN
    age = edit["timestamp"] - datetime.fromisoformat(
        _FIRST_RECORDED if registered == _UNRECORDED else registered
    )
    if age >= _MONTH:
        return Tenure.EXPERIENCED
    # An edit from before its account's date was imported, or that date is a guess.
    return Tenure.NEWCOMER if registered != _UNRECORDED and age >= timedelta(0) else Tenure.UNKNOWN
