"""Builds as real processes: on Beam, killed, interrupted and doubled."""

import os
import signal

import psutil
import pytest

from tests.conftest import start_worker_thread
from tests.histories import neutralized_page, published_bytes, write_dump
from tests.servers import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dumps")
    for n in range(8):
        write_dump(
            folder / f"{n}.xml.xz", [neutralized_page(40 * n + m + 1, 30, 9) for m in range(40)]
        )
    return folder


def finished(out, stage, suffix):
    return {p.name: p.stat().st_mtime_ns for p in (out / "work" / stage).glob(f"wnc-*{suffix}")}


def all_gone(processes):
    def gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(gone, processes))


def test_a_build_killed_at_each_stage_ends_with_the_same_bytes(dumps, build, start, tmp_path):
    build(dumps, out=tmp_path / "unbroken")
    out = build.out
    moments = [
        lambda: list(out.glob("work/harvest/*partial")),
        lambda: len(finished(out, "inputs", ".json")) >= 3,
        lambda: finished(out, "aligned", ".parquet"),
        lambda: (out / ".wnc-staging").exists() or (out / "data").exists(),
        lambda: (out / "data").exists(),
    ]
    done = {}
    for moment in moments:
        process = start("wnc", "build", dumps, "--out", out, "--workers", 2)
        wait_until(lambda: moment() or process.poll() is not None)  # noqa: B023
        workers = process.children(recursive=True) if process.poll() is None else []
        if process.poll() is None:
            process.kill()
        process.wait()
        wait_until(lambda: all_gone(workers), 30)  # noqa: B023
        done = finished(out, "harvest", ".json") | finished(out, "inputs", ".json") | done
    process = start("wnc", "build", dumps, "--out", out, "--workers", 1)
    assert process.wait() == 0, process.stdout.read()
    assert published_bytes(out) == published_bytes(tmp_path / "unbroken")
    assert finished(out, "inputs", ".json") | finished(out, "harvest", ".json") == done
    assert not list(out.rglob("*partial"))


def test_a_second_build_is_refused_and_ctrl_c_stops_every_worker(dumps, build, start):
    process = start("wnc", "build", dumps, "--out", build.out, "--workers", 2)
    wait_until(lambda: finished(build.out, "inputs", ".json"))
    process.suspend()
    workers = process.children(recursive=True)
    assert "another wnc command" in build(dumps, ok=False).err
    os.killpg(process.pid, signal.SIGINT)
    process.resume()
    assert process.wait(30) == 130
    wait_until(lambda: all_gone(workers), 30)
    assert "Traceback" not in process.stdout.read()
    assert not (build.out / "manifest.json").exists()


def test_a_workers_error_is_one_line(start, tmp_path):
    (tmp_path / "a.xml").write_text("<html>")
    process = start("wnc", "harvest", tmp_path / "a.xml", "--out", tmp_path / "out")
    assert process.wait() == 1
    (_, _, error) = process.stdout.read().splitlines()
    assert error.startswith(f"wnc: {tmp_path / 'a.xml'} is not MediaWiki XML")


def test_workers_with_a_head_start_are_used_or_ended(dumps, wnc_cli, monkeypatch, tmp_path):
    ended = []

    def start_worker(theirs):
        end, number = start_worker_thread(theirs), len(ended)
        ended.append(False)
        return lambda: (end(), ended.__setitem__(number, True))

    monkeypatch.setattr("wnc_pipelines.pool.start_worker", start_worker)
    for name in "0.xml.xz", "0.xml.xz", "absent":
        outcome = wnc_cli("harvest", dumps / name, "--out", tmp_path / "out", "--workers", 1)
        assert bool(outcome.code) == (name == "absent")
    assert ended == [True] * 3
    three = sorted(dumps.iterdir())[:3]
    assert not wnc_cli("harvest", *three, "--out", tmp_path / "out", "--workers", 2).code
    assert ended == [True] * 5
