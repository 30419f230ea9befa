"""A local worker: for each stage, a Beam pipeline whose source asks the driver for units."""

import time
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

from wnc_pipelines import jobs
from wnc_pipelines.batches import beam
from wnc_pipelines.units import Stage

_RUNNER = import_module("apache_beam.runners.portability.fn_api_runner").FnApiRunner
_SECONDS_BETWEEN_REPORTS = 0.25
# Beam pickles the functions of a pipeline, and a connection cannot be pickled with them.
_drivers: dict[int, Connection] = {}
_last_report = 0.0


def serve(driver: Connection) -> None:
    """Hears a stage, its units and None, and then the next stage.

    For each unit it sends the shares that are done, and then None or the message of an error.
    """
    _drivers[number := id(driver)] = driver
    with driver, suppress(EOFError, OSError):
        while stage := driver.recv():
            try:
                _run(stage, number)
            except Exception as error:  # Such as a model that `setup` cannot load.
                driver.send(str(error).splitlines()[-1].partition(" [while running")[0])
                break
    del _drivers[number]


def _run(stage: Stage, number: int) -> None:
    def claim(_: bytes) -> Iterator[Any]:
        yield from _units(number)

    options = beam.options.pipeline_options.PipelineOptions([], pipeline_type_check=False)
    with beam.Pipeline(_RUNNER(), options) as pipeline:
        units = pipeline | beam.Impulse() | "Claim" >> beam.FlatMap(claim)
        ended = jobs.outcomes(stage, units, lambda share: _report(number, share))
        ended | "Answer" >> beam.Map(_answer, number)


def _units(number: int) -> Iterator[Any]:
    with suppress(EOFError, OSError):
        yield from iter(_drivers[number].recv, None)


def _report(number: int, share: float) -> None:
    global _last_report
    if time.monotonic() - _last_report > _SECONDS_BETWEEN_REPORTS:
        _last_report = time.monotonic()
        _drivers[number].send(float(share))


def _answer(outcome: Any, number: int) -> None:
    with suppress(OSError):
        _drivers[number].send(outcome.error)
