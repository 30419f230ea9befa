"""A user's own rules: functions that see a pair, and name the reason to drop it."""

import inspect
import sys
import traceback
from collections.abc import Callable, Sequence
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from wnc.errors import UsageError, WncError

if TYPE_CHECKING:
    from wnc.mining.rows import PairRow

_UNNAMED = " (not importable)"
UserRule = Callable[["PairRow"], str | None]


def name_of(rule: UserRule | str) -> str:
    """As `--rule` takes it."""
    if isinstance(rule, str):
        return rule
    named = rule if hasattr(rule, "__qualname__") else type(rule)
    return f"{named.__module__}:{named.__qualname__}"


def stored_name(rule: UserRule | str) -> str:
    """For a later build. A lambda, a closure or a callable object has no name to be found by."""
    module, _, function = (name := name_of(rule)).partition(":")
    if isinstance(rule, str) or getattr(sys.modules.get(module), function, None) is rule:
        return name
    return f"{name}{_UNNAMED}"


def several_rules(rules: UserRule | str | Sequence[UserRule | str]) -> list[UserRule | str]:
    """One rule or several, as a list."""
    return [rules] if isinstance(rules, str) or callable(rules) else list(rules)


def load_rule(rule: UserRule | str) -> UserRule:
    """The function that MODULE:FUNCTION names. The module may lie in the current folder."""
    if callable(rule):
        return rule
    module, _, function = str(rule).partition(":")
    in_script = module == "__main__" and not hasattr(sys.modules[module], function)
    if in_script or function.endswith(_UNNAMED):
        raise UsageError(f"the rule {function.removesuffix(_UNNAMED)} was given by a Python script")
    if not module or not function:
        raise UsageError(f"--rule takes MODULE:FUNCTION, not '{rule}'")
    sys.path.insert(0, folder := str(Path.cwd()))
    try:
        found: UserRule = attrgetter(function)(import_module(module.removesuffix(".py")))
    except Exception as error:
        raise UsageError(f"cannot load the rule {rule}: {_described(error)}") from error
    finally:
        sys.path.remove(folder)
    if not callable(found):
        raise UsageError(f"the rule {rule} is not a function")
    return found


def first_objection(rules: Sequence[UserRule], row: "PairRow") -> tuple[UserRule, str] | None:
    """The first rule that drops a row, with its reason."""
    for rule in rules:
        where = f"the rule {name_of(rule)}, on revision {row.rev_id},"
        try:
            reason = rule(row)
        except Exception as error:
            raise WncError(f"{where} raised {_described(error)}") from error
        if reason and not (isinstance(reason, str) and reason.strip()):
            raise WncError(f"{where} returned {reason!r}: a rule returns a reason's name, or None")
        if reason:
            return rule, str(reason)
    return None


def meaning_of(rule: UserRule) -> str:
    """For the report: the first line of a function's docstring, or else its name."""
    lines = (inspect.isfunction(rule) and inspect.getdoc(rule)) or ""
    return lines.partition("\n")[0] or f"dropped by the rule {name_of(rule)}"


def _described(error: Exception) -> str:
    last = traceback.extract_tb(error.__traceback__)[-1]
    in_their_code = last.filename != __file__ and "importlib" not in last.filename
    place = f" ({Path(last.filename).name}, line {last.lineno})" if in_their_code else ""
    return f"{type(error).__name__}: {error}{place}"
