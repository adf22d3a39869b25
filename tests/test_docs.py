"""The manual's examples run as they stand, and its links lead somewhere."""

import doctest
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from servers import needs_posix

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_and_links(page, stack, tmp_path, monkeypatch):
    """Blocks marked python or sh are run in order, in one folder, against a running service."""
    text = page.read_text()
    for link in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", text):
        assert (page.parent / link).exists()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RISKMILL_URL", stack.url)
    monkeypatch.setenv("RISKMILL_TOKEN", stack.token)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    for language, code in re.findall(r"^```(python|sh)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(code, {"__name__": "example"})
        else:
            needs_posix()
            subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)


@pytest.mark.parametrize("module", ["brb.rule_base", "weighting.ahp"])
def test_docstring_examples(module):
    failed, tried = doctest.testmod(import_module(f"riskmill.core.{module}"))
    assert (failed, bool(tried)) == (0, True)
