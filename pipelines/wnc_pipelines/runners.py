"""Where a stage runs: on this machine's cores, or on a Beam runner elsewhere."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Self

from wnc.build_folder import BuildFolder
from wnc.errors import UsageError, needs_extra
from wnc.machine import cores
from wnc.progress import progress
from wnc_pipelines.pool import Pool
from wnc_pipelines.tally import Tally
from wnc_pipelines.units import HarvestStage, Stage, Unit

_FN_API = "apache_beam.runners.portability.fn_api_runner.FnApiRunner"
# Beam's own DirectRunner would first try to download another runner.
_RUNNERS = {
    "dask": "apache_beam.runners.dask.dask_runner.DaskRunner",
    "fnapi": _FN_API,
    "direct": _FN_API,
}
# The extra that a runner needs, and a module that shows it to be there.
_EXTRAS = {"dask": ("dask", "distributed"), "dataflow": ("gcp", "google.cloud.storage")}
# Gives the units that have become ready to run, and tells the tally of any that cannot.
Arrivals = Callable[[Tally], Sequence[Unit]]


class Runner:
    """Use it in a `with` block, which ends the local workers."""

    def __init__(self, workers: int, name: str = "", options: Sequence[str] = ()) -> None:
        self.workers, self._name, self._options = workers, name, options
        self._pool = Pool(workers)

    @classmethod
    def choose(
        cls,
        name: str = "local",
        workers: int | None = None,
        scheduler: str | None = None,
        options: Sequence[str] = (),
    ) -> Self:
        """`name` is "local", "dask" or one of Beam's runners, to which the `options` go."""
        kind = name.lower().removesuffix("runner")
        if (kind == "dask") != bool(scheduler):
            raise UsageError("--runner dask and --scheduler ADDRESS go together")
        workers = cores() if workers is None else workers
        if workers < 1:
            raise UsageError(f"it takes at least one worker, not {workers}")
        if kind == "local" or (kind == "direct" and not options):
            if options:
                raise UsageError(f"there is no option {options[0].partition('=')[0]}; see --help")
            return cls(workers)
        if kind == "dask":
            options = [f"--dask_client_address={scheduler}", "--dask_partition_size=1", *options]
        if kind in _EXTRAS:
            with needs_extra(_EXTRAS[kind][0]):
                import_module(_EXTRAS[kind][1])
        name = _RUNNERS.get(kind, name)
        import_module("wnc_pipelines.cluster").check(name, options)
        return cls(workers, name, options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    @property
    def is_local(self) -> bool:
        return not self._name

    def run(
        self,
        stage: Stage,
        units: Sequence[Unit],
        folder: BuildFolder,
        arrivals: Arrivals | None = None,
    ) -> None:
        """Run the units, and raise the first error. One bad dump does not stop the others.

        With `arrivals`, a local unit waits until that has given it.
        """
        if not units:
            return
        at_once = iter([units])
        with progress(stage.label, sum(unit.weight for unit in units)) as show:
            tally = Tally(units, show, patient=isinstance(stage, HarvestStage))
            if self.is_local:
                ready = arrivals or (lambda _: next(at_once, ()))
                self._pool.run(stage, lambda: ready(tally), tally)
            else:
                cluster = import_module("wnc_pipelines.cluster")  # Late, since it imports Beam.
                cluster.run_job(stage, tally, folder, self._name, self._options)
        tally.raise_errors()
