"""`make bench`: the benchmarks that need no trained model, or the one that is named."""

import compileall
import subprocess
import sys

from benchmarks.measuring import ROOT

NAMES = ("harvest", "mining", "update", "release", "browse", "selection", "campaign", "commands")

# As pip does when it installs a wheel, so that no timed command compiles its source.
for package in "wnc", "pipelines", "crowd", "models":
    compileall.compile_dir(ROOT / package, quiet=1)

for command in [sys.argv[1:]] if sys.argv[1:] else [[name] for name in NAMES]:
    name, *options = command
    print(f"\n## {name}", flush=True)
    if status := subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *options]):
        sys.exit(status)
