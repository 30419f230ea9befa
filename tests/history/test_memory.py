import subprocess
import sys
from compression import zstd

import pytest

from tests.histories import Page, Rev, dump_xml

HARVEST_AND_JOIN = """
import sys
from contextlib import nullcontext
from pathlib import Path
from wnc.build_folder import BuildFolder
from wnc.history.harvest import Harvest, harvest_dump
from wnc.history.joining import join
from wnc.rows import read_table

folder = BuildFolder(sys.argv[1])
dumps = {Harvest.of(folder, path.name): path for path in Path(sys.argv[1]).glob("*.zst")}
for harvest, path in dumps.items():
    harvest_dump(path, harvest)
joined = join(folder, list(dumps), lambda harvest: nullcontext(dumps[harvest]))
whole = [read_table(each.edits, ["missing"])[0].null_count for each in [*dumps, *joined.harvests]]
print(sum(whole), open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads its peak memory in /proc")
def test_140_cued_revisions_of_4_mb_stay_under_1_gb(tmp_path):
    # With one emoji, Python takes four bytes for every character.
    filler = ("😀" + "A line of an article that is far too long.\n" * 93_000).encode()
    for ids in range(1, 111), range(111, 142):
        revisions = [Rev(n, f"FILLER{n}", "npov", n - 1) for n in ids]
        first, *rest = dump_xml([Page(1, revisions)]).split(b"FILLER")
        with zstd.open(tmp_path / f"{ids[0]}.zst", "wb", level=1) as file:
            file.writelines([first, *(part for after in rest for part in (filler, after))])
    printed = subprocess.check_output([sys.executable, "-c", HARVEST_AND_JOIN, tmp_path])
    edits, peak_kb = map(int, printed.split())
    assert edits == 140
    assert peak_kb < 1_000_000
