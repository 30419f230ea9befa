"""Downloads one dump, going on from where an earlier transfer broke."""

from pathlib import Path

import requests
import urllib3

from wnc.errors import WncError
from wnc.history import web
from wnc.history.source import Source

_CHECKSUM_TRIES = 3


def download(source: Source, path: Path, contact: str | None) -> None:
    """The file appears at `path` once it is whole and its checksum is right.

    The host is known from its listing, so silence is taken for an outage, and waited out.
    """
    partial = path.with_name(path.name + ".part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with web.open_session(contact) as session:

            def go_on() -> bool:
                return _go_on(session, source, partial)

            for _ in range(_CHECKSUM_TRIES):
                partial.touch()
                while not web.patiently(source.location, go_on, known=True):
                    pass
                if not source.checksum or source.has_checksum_of(str(partial)):
                    partial.replace(path)
                    return
                partial.unlink()
    except OSError as error:
        raise WncError(f"cannot write {path}: {error.strerror}") from error
    algorithm = source.checksum.partition(":")[0]
    raise WncError(f"{source.name} failed its {algorithm} check in {_CHECKSUM_TRIES} downloads")


def _go_on(session: requests.Session, source: Source, partial: Path) -> bool:
    """Whether the file is whole. A transfer that got further does not count as a failed try."""
    had = partial.stat().st_size
    if source.size and had == source.size:
        return True
    headers = web.UNENCODED | ({"Range": f"bytes={had}-"} if had else {})
    with session.get(
        source.location, headers=headers, stream=True, timeout=web.TIMEOUT_SECONDS
    ) as reply:
        if reply.status_code == 416:
            partial.write_bytes(b"")
            raise web.TryAgain("the host refused to resume")
        reply.raise_for_status()
        with partial.open("ab" if reply.status_code == 206 else "wb") as file:
            try:
                while block := reply.raw.read1(1 << 20, decode_content=False):
                    file.write(block)
                if file.tell() >= source.size:
                    return True
            except urllib3.exceptions.HTTPError:
                pass
            if file.tell() <= had:
                raise web.TryAgain("the transfer broke off")
    return False
