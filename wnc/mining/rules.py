"""What the built-in rules have in common: each looks at one thing, and names why to drop it."""

from collections.abc import Callable, Sequence

from wnc.mining.reasons import Reason
from wnc.mining.settings import Settings

type Rule[Subject] = Callable[[Subject, Settings], Reason | None]


def first_reason[Subject](
    rules: Sequence[Rule[Subject]], subject: Subject, settings: Settings
) -> Reason | None:
    return next(filter(None, (rule(subject, settings) for rule in rules)), None)
