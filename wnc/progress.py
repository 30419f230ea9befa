"""Progress on standard error: a bar on a terminal, an occasional line in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress(label: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the amount done so far."""
    console = Console(stderr=True)
    last_line = time.monotonic()
    columns = [*Progress.get_default_columns(), TimeElapsedColumn()]
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(label, total=total)

        def update(done: float) -> None:
            nonlocal last_line
            bar.update(task, completed=done, description=label if total else f"{label} {done:,.0f}")
            if not console.is_terminal and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                console.print(f"{label}: {done / total:.0%}" if total else f"{label}: {done:,.0f}")

        yield update
