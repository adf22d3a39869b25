"""Numba's cache, seen from fresh processes."""

import os
import subprocess
import sys

import pytest

HEADER = "from riskmill.core.numerics.compiled import compiled\n"
INNER = HEADER + "@compiled()\ndef inner():\n    return {}\n"
OUTER = HEADER + "from .inner import inner\n@compiled()\ndef outer():\n    return 10 * inner()\n"
REPORT = "from method.outer import outer; print(outer(), 'cached' if outer.stats.cache_hits else 'compiled')"


@pytest.fixture
def project(tmp_path):
    for folder in ("method", "other"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "inner.py").write_text(INNER.format(1))
    (tmp_path / "method/outer.py").write_text(OUTER)
    return tmp_path


def report(project, cache):
    folders = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(cache))
    command = [sys.executable, "-B", "-c", REPORT]
    return subprocess.check_output(command, cwd=project, env=os.environ | folders, text=True).strip()


def test_a_kernel_is_compiled_again_when_its_folder_changes_and_only_then(project):
    assert report(project, project / "cache") == "10 compiled"
    (project / "other/inner.py").write_text(INNER.format(2))
    assert report(project, project / "cache") == "10 cached"
    (project / "method/inner.py").write_text(INNER.format(3))
    assert report(project, project / "cache") == "30 compiled"


def test_kernels_run_where_no_cache_can_be_written(project):
    # Permissions do not stop root, but a file in a folder's place does.
    blocked = project / "method/__pycache__"
    blocked.touch()
    assert [report(project, blocked) for _ in range(2)] == ["10 compiled"] * 2
