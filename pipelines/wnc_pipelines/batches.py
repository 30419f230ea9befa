"""How a build's rows travel: those of one unit stay together, so that it is written whole."""

import logging
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from wnc.errors import WncError

# On import Beam warns of each cloud library that is absent.
logging.disable(logging.WARNING)
import apache_beam as beam  # noqa: E402

logging.disable(logging.NOTSET)

__all__ = ["Batch", "Step", "beam", "through"]


@dataclass(frozen=True)
class Batch:
    """A unit's rows. A failure is carried in `error`, so that it stops no other unit."""

    unit: Any
    rows: Sequence[Any] = ()
    error: str | None = None

    def then(self, step: Callable[[Sequence[Any]], Iterable[Any] | None]) -> "Batch":
        """The batch with the rows that `step` makes of its own, or with the error it raises."""
        try:
            return self if self.error else Batch(self.unit, list(step(self.rows) or ()))
        except (WncError, OSError) as error:
            return Batch(self.unit, error=str(error))
        except Exception as error:
            return Batch(self.unit, error=f"{self.unit.name}: {type(error).__name__}: {error}")


class _BatchCoder(beam.coders.Coder):  # type: ignore[misc]
    """Beam measures elements as they pass. Its own coder would pickle a whole batch for that."""

    encode, decode = staticmethod(pickle.dumps), staticmethod(pickle.loads)

    def estimate_size(self, batch: Batch) -> int:
        return len(batch.rows)


beam.coders.registry.register_coder(Batch, _BatchCoder)


def through(units: Any, *steps: Any) -> Any:
    """Apply transforms that each give a `Batch` for every element."""
    for step in steps:
        units = units | step
        units.element_type = Batch
    return units


class Step(beam.DoFn):  # type: ignore[misc]
    """Applies a function of rows to each element, whether that is one row or a `Batch`."""

    def apply(self, rows: Sequence[Any]) -> Iterable[Any]:
        raise NotImplementedError

    def process(self, element: Any) -> Iterator[Any]:
        if isinstance(element, Batch):
            yield element.then(self.apply)
        else:
            yield from self.apply([element])
