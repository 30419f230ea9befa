"""An open campaign folder: its settings and its database."""

import hmac
import json
import random
import sqlite3
import tomllib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Self

from wnc.errors import WncError
from wnc_crowd.campaign.settings import Settings, parse_settings
from wnc_crowd.campaign.store.migration import FORMAT_VERSION, upgrade
from wnc_crowd.campaign.tasks import KINDS

SETTINGS = "campaign.toml"
DATABASE = "campaign.db"
MATERIALS = "tasks"
EXPORT = "export"
_BUSY_SECONDS = 30


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise WncError(f"{path} is not UTF-8 text; save it as UTF-8") from error


def connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    db.row_factory = sqlite3.Row
    db.execute("PRAGMA foreign_keys = ON")
    return db


class Campaign:
    """All state is in the database, so commands can run beside the server. One thread at a time."""

    _in_one_transaction = False

    def __init__(self, folder: Path, settings: Settings | None = None) -> None:
        self.folder = folder
        if not (folder / DATABASE).is_file():
            raise WncError(f"{folder} is not a campaign; `wnc crowd init` makes one")
        with ExitStack() as on_failure:
            try:
                self.db = on_failure.enter_context(closing(connect(folder / DATABASE)))
                self.meta = self._read_meta()
            except sqlite3.Error as error:
                raise WncError(f"cannot open {folder / DATABASE}: {error}") from error
            self.kind: str = self.meta["kind"]
            self.tasks = {task.name: task for task in KINDS[self.kind]}
            self.settings = settings or self._read_settings()
            on_failure.pop_all()
        self.random = random.Random()

    def _read_meta(self) -> dict[str, Any]:
        if (version := self.value("PRAGMA user_version")) > FORMAT_VERSION:
            raise WncError(f"{self.folder} has campaign format {version}; upgrade wnc to open it")
        if version == 1:
            upgrade(self.db, self.folder / MATERIALS)
        return {key: json.loads(value) for key, value in self.db.execute("SELECT * FROM meta")}

    def _read_settings(self) -> Settings:
        path = self.folder / SETTINGS
        try:
            values = tomllib.loads(read_text(path))
        except tomllib.TOMLDecodeError as error:
            raise WncError(f"{path}: {error}") from error
        return parse_settings(values, {n: t.defaults for n, t in self.tasks.items()}, str(path))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.db.close()
        if type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
            raise WncError(f"{self.folder / DATABASE}: {error}") from error

    @property
    def simulated(self) -> bool:
        return bool(self.meta.get("simulated"))

    @property
    def labelled_by(self) -> str:
        return "simulated workers, not people" if self.simulated else self.settings.labelled_by

    def derived_secret(self, purpose: str) -> str:
        """The same at every call, and not to be guessed without the dashboard's secret."""
        return hmac.new(self.meta["dashboard"].encode(), purpose.encode(), "sha256").hexdigest()[
            :32
        ]

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All or nothing. A reader sees one moment and holds up nobody."""
        if self._in_one_transaction:
            yield
            return
        self.db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        with self.db:
            yield

    @contextmanager
    def one_transaction(self) -> Iterator[None]:
        """Make all the block's transactions one, which is faster where nobody else reads."""
        with self.transaction():
            self._in_one_transaction = True
            try:
                yield
            finally:
                self._in_one_transaction = False

    def run(self, sql: str, *parameters: Any) -> sqlite3.Cursor:
        return self.db.execute(sql, parameters)

    def rows(self, sql: str, *parameters: Any) -> list[sqlite3.Row]:
        return self.db.execute(sql, parameters).fetchall()

    def row(self, sql: str, *parameters: Any) -> sqlite3.Row | None:
        return next(iter(self.rows(sql, *parameters)), None)

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: Any) -> Any:
        return next(iter(self.column(sql, *parameters)), None)

    def bulk(self, columns: str, source: str, *parameters: Any) -> list[list[Any]]:
        """Many rows in one step. Row by row, a thread would queue for the GIL at each."""
        rows: list[list[Any]] = json.loads(
            self.value(f"SELECT json_group_array(json_array({columns})) FROM {source}", *parameters)
        )
        return rows
