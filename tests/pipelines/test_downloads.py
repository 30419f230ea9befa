import gzip
import time

import pytest

from tests.histories import neutralized_page, pairs_in, write_dump
from tests.servers import Reply

pytestmark = pytest.mark.server


@pytest.fixture
def dumps(tmp_path):
    def write(count=2, suffix="7z", first=1):
        names = {
            n: f"enwiki-pages-meta-history1.xml-p{n}p{n}.{suffix}"
            for n in range(first, first + count)
        }
        return [
            write_dump(tmp_path / "host" / name, [neutralized_page(n)]) for n, name in names.items()
        ]

    return write


def downloaded(folder):
    return list((folder / "work" / "downloads").glob("*"))


def test_the_newest_complete_7z_run_is_taken_and_a_resumed_build_keeps_it(build, host, dumps):
    host.add_legacy("20260101", dumps(1))
    host.add_export("2026-02-01", dumps(2))
    host.add_legacy("20260301", dumps(3), status="in-progress")
    host.add_export("2026-04-01", dumps(4), complete=False)
    host.add_export("2026-05-01", dumps(5, "bz2"), "bzip2")
    assert "To download: 2 files" in build("enwiki", "--mirror", host.url).err
    assert (len(pairs_in(build.out)), downloaded(build.out)) == (2, [])
    host.add_legacy("20260601", dumps(3, first=7))
    host.requests.clear()
    build("enwiki", "--mirror", host.url, "--set", "window=3")
    assert (len(pairs_in(build.out)), host.requests) == (2, [])
    assert "--replace" in build("enwiki", "--mirror", host.url, "--refresh", ok=False).err
    build("enwiki", "--mirror", host.url, "--refresh", "--replace")
    assert len(pairs_in(build.out)) == 3


def test_bz2_only_when_asked_for(build, host, dumps):
    host.add_export("2026-05-01", dumps(2, "bz2"), "bzip2")
    assert "--form bz2" in build("enwiki", "--mirror", host.url, ok=False).err
    assert host.downloads() == []
    build("enwiki@20260501", "--mirror", host.url, "--form", "bz2")
    assert len(pairs_in(build.out)) == 2


def test_sizes_come_from_the_listing_where_it_has_them(build, host, dumps):
    listed, unlisted = dumps(2)
    host.add_export("2026-02-01", [listed, unlisted])
    row = f'<a href="{listed.name}">en..&gt;</a> 03-Feb-2026 10:12  {listed.stat().st_size}\r\n'
    host.files["/other/mediawiki_content_history/enwiki/2026-02-01/xml/7z/"] = row.encode()
    build("enwiki", "--mirror", host.url)
    heads = [
        request.path.rpartition("/")[2] for request in host.requests if request.method == "HEAD"
    ]
    assert (heads, len(pairs_in(build.out))) == ([unlisted.name], 2)


def test_old_or_absent_stubs_name_the_route_that_works(build, host, dumps):
    host.add_export("2026-02-01", dumps(1))
    stubs = ["enwiki", "--form", "stubs", "--mirror", host.url, "--dry-run"]
    assert "without --form stubs" in build(*stubs, ok=False).err
    host.add_legacy("20200101", dumps(1), "xmlstubsdump")
    assert "are old, from 20200101" in build(*stubs).err
    host.add_legacy(time.strftime("%Y%m%d"), dumps(1), "xmlstubsdump")
    assert "are old" not in build(*stubs).err


def test_an_expired_date_and_another_language_are_refused(build, host, dumps):
    host.add_legacy("20260101", dumps(1))
    host.add_export("2026-02-01", dumps(1))
    assert (
        "these exist: 20260201, 20260101"
        in build("enwiki@20190101", "--mirror", host.url, ok=False).err
    )
    host.requests.clear()
    assert "docs/languages.md" in build("dewiki", "--mirror", host.url, ok=False).err
    assert host.requests == []


def test_a_trial_takes_the_first_files_and_the_whole_build_goes_on_from_it(build, host, dumps):
    host.add_legacy("20260101", dumps(3, first=8)[::-1])
    build("enwiki", "--mirror", host.url, "--limit", "2", "--keep-dumps")
    kept = sorted(path.name[-8:] for path in (build.out / "work" / "dumps").iterdir())
    assert kept == ["-p8p8.7z", "-p9p9.7z"]
    build("enwiki", "--mirror", host.url)
    assert (len(pairs_in(build.out)), len(host.downloads())) == (3, 3)
    assert len(list((build.out / "work" / "dumps").iterdir())) == 2


@pytest.mark.parametrize(
    ("form", "files", "size"), [("7z", 870, "GB"), ("bz2", 870, "1.7 TB"), ("stubs", 27, "GB")]
)
def test_a_dry_run_of_the_real_status_file(form, files, size, build, host, shared_data):
    status = gzip.decompress(
        (shared_data / "wikimedia" / "dumpstatus-enwiki-20240801.json.gz").read_bytes()
    )
    host.files["/enwiki/20240801/dumpstatus.json"] = status
    outcome = build("enwiki", "--mirror", host.url, "--form", form, "--dry-run")
    assert f"To download: {files} files" in outcome.err
    assert size in outcome.err
    assert "-meta-history1.xml" in outcome.out.splitlines()[0]
    assert (host.downloads(), build.out.exists()) == ([], False)


def test_many_workers_keep_to_three_connections_and_a_few_files_on_disk(build, host, dumps):
    host.add_legacy("20260101", dumps(24))
    on_disk = []

    def slowly(request, reply):
        on_disk.append(len(downloaded(build.out)))
        time.sleep(0.05)
        return reply

    host.fault = slowly
    build("enwiki", "--mirror", host.url, "--workers", "6")
    assert len(pairs_in(build.out)) == 24
    assert host.most_open == 3
    assert max(on_disk) <= 6 + 3


def test_a_broken_transfer_goes_on_where_it_broke(build, host, dumps):
    (dump,) = dumps(1)
    host.add_legacy("20260101", [dump])
    host.fault = lambda request, reply: Reply(
        reply.body, reply.status, cut=len(host.downloads()) in (1, 2)
    )
    build("enwiki", "--mirror", host.url)
    half = dump.stat().st_size // 2
    assert [r.headers.get("Range") for r in host.downloads()][:2] == [None, f"bytes={half}-"]
    assert len(pairs_in(build.out)) == 1


def test_a_file_that_stays_corrupt_is_named_and_the_rest_is_kept(build, host, dumps):
    good, bad = dumps(2)
    host.add_legacy("20260101", [good, bad])
    host.files[f"/enwiki/20260101/{bad.name}"] = bad.read_bytes()[::-1]
    assert (
        f"{bad.name} failed its sha1 check" in build("enwiki", "--mirror", host.url, ok=False).err
    )
    host.add_legacy("20260101", [good, bad])
    host.requests.clear()
    build("enwiki", "--mirror", host.url)
    assert [request.path.rpartition("/")[2] for request in host.downloads()] == [bad.name]


def test_an_address_is_downloaded_again_only_when_its_file_changes(build, host, dumps):
    first, second = dumps(2)
    address = host.url.replace("//", "//me:pa55w0rd@") + "/a.7z"
    assert "404" in build(address, ok=False).err
    host.files["/a.7z"] = first.read_bytes()
    outputs = [build(address), build(address)]
    before = pairs_in(build.out)
    assert len(host.downloads()) == 1
    host.files["/a.7z"] = second.read_bytes()
    build(address)
    assert pairs_in(build.out) != before
    host.files.clear()
    build(address, "--set", "window=3")
    assert len(pairs_in(build.out)) == 1
    assert not any("pa55w0rd" in outcome.err for outcome in outputs)
    assert not any(b"pa55w0rd" in p.read_bytes() for p in build.out.rglob("*") if p.is_file())


def test_addresses_that_differ_only_in_their_query_are_refused(build, host):
    error = build(f"{host.url}/get?id=1", f"{host.url}/get?id=2", ok=False).err
    assert "could not tell them apart" in error
    assert not host.requests


def test_a_skipped_file_is_named_once(build, tmp_path):
    (folder := tmp_path / "dumps").mkdir()
    write_dump(folder / "a.xml", [neutralized_page(1)])
    (folder / "b.xml.part").touch()
    assert build(folder).err.count("Skipping") == 1
