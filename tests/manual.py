"""The manual's pages, and the examples in them."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]


def blocks_in(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def commands_in(page):
    lines = "".join(blocks_in(page, "sh")).replace("\\\n", "").splitlines()
    return [" ".join(line.partition(" #")[0].split()) for line in lines if line.startswith("wnc ")]
