from compression import zstd

import pytest

from tests.histories import dump_xml, neutralized_page
from wnc.errors import WncError
from wnc.history.decoding import BadDumpError, decode
from wnc.history.source import find_files


def names_in(pattern):
    return sorted(source.name for source in find_files(str(pattern)))


def test_linked_folders_are_followed_once(tmp_path):
    for name in "dumps/a.xml", "elsewhere/deep/b.xml.zst":
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    for link, target in (
        ("dumps/more", "elsewhere"),
        ("dumps/again", "elsewhere"),
        ("elsewhere/loop", "dumps"),
    ):
        (tmp_path / link).symlink_to(tmp_path / target)
    assert names_in(tmp_path / "dumps") == ["a.xml", "b.xml.zst"]
    assert names_in(tmp_path / "dumps" / "m*" / "*" / "*.zst") == ["b.xml.zst"]


def test_nothing_like_a_dump_is_skipped_in_silence(tmp_path, capsys):
    for name in "a.xml", "b.xml.7z.part", "c.xml.lz4", "d.tar.gz", "notes.txt", "page.sql.gz":
        (tmp_path / name).touch()
    (tmp_path / "unmounted").symlink_to(tmp_path / "nowhere")
    assert names_in(tmp_path) == ["a.xml"]
    skipped = [
        line.split(":")[0].rpartition("/")[2] for line in capsys.readouterr().err.splitlines()
    ]
    assert sorted(skipped) == ["b.xml.7z.part", "c.xml.lz4", "d.tar.gz", "unmounted"]
    (tmp_path / "e.xml").symlink_to(tmp_path / "nowhere")
    with pytest.raises(WncError, match=r"e\.xml is a link to nothing"):
        names_in(tmp_path)


def test_zstandard_is_read_in_any_number_of_frames_and_refused_when_cut(tmp_path):
    xml, path = dump_xml([neutralized_page(1)]), tmp_path / "a.xml.zst"
    path.write_bytes(zstd.compress(xml[:99]) + zstd.compress(xml[99:]))
    assert b"".join(chunk for chunk, _ in decode(path)) == xml
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(BadDumpError, match="truncated"):
        list(decode(path))


def test_a_hole_in_a_plain_file_is_damage(tmp_path):
    (tmp_path / "a.xml").write_bytes(dump_xml([neutralized_page(1)]).replace(b"market", bytes(64)))
    with pytest.raises(BadDumpError, match="zero bytes"):
        list(decode(tmp_path / "a.xml"))
