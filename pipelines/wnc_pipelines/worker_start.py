"""The process of a local worker. A build waits for its start, so it loads only what it needs."""

import gc
import os
import signal
import sys
import threading
from multiprocessing.connection import Connection

from wnc.cli import OBJECTS_BETWEEN_COLLECTIONS
from wnc.machine import keep_freed_memory
from wnc.optional_imports import hidden

# Beam and Arrow load these wherever they are installed, which is half of a worker's start.
_UNUSED = ("pandas", "boto3", "bson", "pymongo", "dask")


def main(descriptor: int) -> None:
    """Standard input is a pipe from the driver, which closes however the driver ends."""

    def die_with_driver() -> None:
        os.read(0, 1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=die_with_driver, daemon=True).start()
    keep_freed_memory()
    gc.disable()
    with hidden(*_UNUSED):
        import pyarrow as pa

        from wnc_pipelines.worker import serve

        pa.array([])  # Arrow looks for pandas once, at its first array.
    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    serve(Connection(descriptor))


if __name__ == "__main__":
    main(int(sys.argv[1]))
