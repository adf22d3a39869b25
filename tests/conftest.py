import os
import shutil
from pathlib import Path

import pytest
from benches import Bench
from hypothesis import settings
from servers import Postgres, Stack, needs, needs_posix

from riskmill.tracking.config import Config

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
for name in [name for name in os.environ if name.startswith("RISKMILL_")]:
    del os.environ[name]
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    needs(folder.is_dir(), "the real tables in ../shared")
    return folder


@pytest.fixture(scope="session")
def redis_server():
    return needs(shutil.which("redis-server"), "redis-server on PATH")


@pytest.fixture(scope="session")
def postgres():
    with Postgres(needs(Postgres.find(), "PostgreSQL's server programs")) as server:
        yield server


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """The whole service, on Redis if there is one."""
    with Stack(tmp_path_factory.mktemp("stack")) as running:
        yield running


@pytest.fixture(scope="session")
def compose():
    needs_posix()
    return needs(shutil.which("docker-compose"), "docker-compose on PATH")


@pytest.fixture(scope="session")
def playwright():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="session")
def browser(playwright):
    return playwright.chromium.launch(executable_path=needs(shutil.which("chromium"), "chromium on PATH"))


@pytest.fixture
def page(browser, stack):
    from browsing import visiting

    with visiting(browser, stack) as signed_in:
        yield signed_in


@pytest.fixture(scope="session")
def leaks(tmp_path_factory):
    """A CSV file of the synthetic pipeline example."""
    from riskmill.core.brb.examples import pipeline

    path = tmp_path_factory.mktemp("tables") / "leaks.csv"
    pipeline().to_csv(path, index=False)
    return path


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
