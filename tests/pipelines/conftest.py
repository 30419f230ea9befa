import subprocess
import sys

import psutil
import pytest

from tests.servers import serve_host


@pytest.fixture
def host():
    with serve_host() as running:
        yield running


@pytest.fixture
def start():
    """Starts `python -m ARGUMENTS` in a group of its own, and ends it with the test."""
    started = []

    def run(*arguments):
        command = [sys.executable, "-m", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        started.append(psutil.Popen(command, start_new_session=True, **pipes))
        return started[-1]

    yield run
    for process in started:
        if process.poll() is None:
            for child in [*process.children(recursive=True), process]:
                child.kill()
        process.communicate()
