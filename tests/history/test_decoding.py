import lzma
from pathlib import Path

import py7zr
import pytest

from tests.histories import dump_xml, neutralized_page, pairs_in, sentence


@pytest.mark.slow
def test_a_7z_of_over_4_gib_is_read_to_its_end(build, tmp_path):
    """The file has 4,400 revisions of a megabyte each, then a page with one good edit."""
    packed = Path(__file__).with_name("over-4-gib.xml.7z.xz").read_bytes()
    (tmp_path / "a.7z").write_bytes(lzma.decompress(packed))
    assert "4,402  revisions read" in build(tmp_path / "a.7z").out
    assert pairs_in(build.out) == [[sentence(1, "wonderful"), sentence(1)]]


def test_a_7z_whose_text_fails_its_checksum_is_refused(build, tmp_path):
    path = tmp_path / "día.7z"
    with py7zr.SevenZipFile(path, "w", filters=[{"id": py7zr.FILTER_COPY}]) as archive:
        archive.writestr(dump_xml([neutralized_page(1)]), "member")
    build(path, out=tmp_path / "whole")
    path.write_bytes(path.read_bytes().replace(b"wonderful", b"wondarful"))
    assert build(path, ok=False).err.splitlines()[1:] == [
        f"wnc: {path} is truncated or corrupt (its checksum is wrong); finished work is kept"
    ]
