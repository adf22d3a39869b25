import pytest
from benches import Bench

from riskmill.tracking.config import Config


def bench_on(folder, database_url=None):
    bench = Bench(Config(data_dir=folder, token="secret", database_url=database_url))
    yield bench
    bench.store.engine.dispose()


@pytest.fixture
def bench(tmp_path):
    yield from bench_on(tmp_path / "data")


@pytest.fixture(params=["sqlite", "postgresql"])
def each_database(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    yield from bench_on(tmp_path / "data", url)
