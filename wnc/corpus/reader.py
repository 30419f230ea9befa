"""Reading a corpus folder."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from wnc import storage
from wnc.corpus.schema import FORMAT_VERSION, SPLITS, schema_of
from wnc.errors import WncError

MANIFEST = "manifest.json"


class Corpus:
    """A finished corpus. The manifest is written last, and only the files that it lists count."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        location = storage.join(folder, MANIFEST)
        if not storage.exists(location):
            raise WncError(f"{folder} holds no finished corpus: it has no {MANIFEST}")
        self.manifest: dict[str, Any] = storage.read_json(location)
        version = self.manifest.get("format_version") if isinstance(self.manifest, dict) else None
        if not isinstance(version, int) or not {"kind", "subsets", "files"} <= set(self.manifest):
            raise WncError(f"{location} is not the manifest of a wnc corpus")
        if version > FORMAT_VERSION:
            raise WncError(f"{folder} has corpus format {version}; upgrade wnc to read it")

    @property
    def subsets(self) -> list[str]:
        return list(self.manifest["subsets"])

    def schema(self, subset: str) -> pa.Schema:
        if subset not in self.subsets:
            raise WncError(
                f"{self.folder} has no subset '{subset}'; it has: {', '.join(self.subsets)}"
            )
        return schema_of(self.manifest["subsets"][subset]["columns"])

    def batches(
        self, subset: str, split: str, columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        """The rows of one split, a row group at a time."""
        if split not in SPLITS:
            raise WncError(f"there is no split '{split}'; the splits are {', '.join(SPLITS)}")
        return self._read(f"data/{subset}/{split}-", columns)

    def dropped(self, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        return self._read("dropped/", columns)

    def load(
        self, subset: str, split: str | None = None, columns: Sequence[str] | None = None
    ) -> pa.Table:
        empty = self.schema(subset).empty_table()
        tables = [
            batch
            for name in (SPLITS if split is None else [split])
            for batch in self.batches(subset, name, columns)
        ]
        return pa.concat_tables(tables or [empty.select(columns) if columns else empty])

    def _read(self, prefix: str, columns: Sequence[str] | None) -> Iterator[pa.Table]:
        for name in self.manifest["files"]:
            if name.startswith(prefix):
                location = storage.join(self.folder, name)
                try:
                    with storage.open_read(location) as file:
                        shard = pq.ParquetFile(file)
                        for group in range(shard.num_row_groups):
                            yield shard.read_row_group(group, columns)
                except (OSError, pa.ArrowException) as error:
                    raise WncError(f"cannot read {location}: {error}") from error
