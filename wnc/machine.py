"""How a job uses the machine's cores and memory."""

import os
from contextlib import AbstractContextManager
from functools import cache
from typing import Any


def cores() -> int:
    """How many this process may use."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return usable or 1


def on_one_core() -> AbstractContextManager[object]:
    """For NumPy's small products. Its threads would spin while they wait for busy cores."""
    limit: AbstractContextManager[object] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


@cache
def keep_freed_memory() -> None:
    """Once it has freed a block this large, glibc reuses smaller ones instead of mapping anew."""
    bytes(30 << 20)


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
