import os
import shlex
import subprocess
import sys

import pytest
from servers import RISKMILL

from riskmill.api.quoting import quoted
from riskmill.core.numerics.digest import digest_of
from riskmill.tracking import presence
from riskmill.workers.heartbeat import check_version


def test_redirected_output_is_utf_8_whatever_the_code_page(tmp_path):
    (tmp_path / "表.csv").write_text("项目,深度,涌水\n甲,1,5\n乙,2,3\n丙,4,4\n", "utf-8")
    command = [*RISKMILL, "inspect", tmp_path / "表.csv"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "深度" in output.decode()


@pytest.mark.parametrize(
    ("word", "for_cmd"),
    [
        ("深度=higher", "深度=higher"),
        ("a,b & it's (m)", '"a,b & it\'s (m)"'),
        ('w={"a&b":1}', 'w={\\^"a^&b\\^":1}'),
        ("%PATH% $x", '^"^%PATH^% $x^"'),
    ],
)
def test_words_are_quoted_for_either_shell(word, for_cmd):
    assert shlex.split(quoted(word, windows=False)) == [word]
    assert quoted(word, windows=True) == for_cmd
    if "%" in word and "WINEPREFIX" in os.environ:
        pytest.skip("Wine's cmd removes the carets before it expands variables")
    echo = [sys.executable, "-c", "import sys; print(ascii(sys.argv[1]))", word]
    line = " ".join(quoted(each, windows=os.name == "nt") for each in echo)
    assert subprocess.check_output(line, shell=True, text=True).strip() == ascii(word)


def test_line_ends_do_not_change_the_version(tmp_path):
    (tmp_path / "lf.py").write_bytes(b"a = 1\nb = 2\n")
    (tmp_path / "crlf.py").write_bytes(b"a = 1\r\nb = 2\r\n")
    assert digest_of([tmp_path / "lf.py"]) == digest_of([tmp_path / "crlf.py"])


def test_a_worker_of_another_version_says_so(bench):
    presence.announce(bench.store.engine, ["elsewhere"], "worker", "0.0+other", 60)
    assert "nothing: it has another version" in bench.http.get("/workers").text
    check_version(bench.leases)
    presence.announce(bench.store.engine, ["service"], "sweeper", "0.0+other", 60)
    with pytest.raises(RuntimeError, match=r"the service 0\.0\+other, so it will claim nothing"):
        check_version(bench.leases)
