"""Stored files as tables."""

from functools import lru_cache

from riskmill.core.tables import Reading, Table, read
from riskmill.tracking.store import Store


def load_table(store: Store, dataset_id: str) -> Table:
    """Read a stored table. The last few are kept, since a table never changes."""
    record = store.dataset(dataset_id)
    return _read(store, record.sha256, Reading(**record.reading).model_dump_json())


@lru_cache(maxsize=4)
def _read(store: Store, sha256: str, reading: str) -> Table:
    return read(store.content(sha256), Reading.model_validate_json(reading))
