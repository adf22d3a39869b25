"""Words of a command, quoted so that a shell passes them on as they are."""

import re
import shlex
import subprocess

_BARE = re.compile(r"[\w+=:./-]+")
_ACTIVE_IN_DOUBLE_QUOTES = re.compile(r'["“”„$`%!\\\n]')
_ACTIVE_IN_CMD = re.compile(r'[()%!^"<>&|]')


def quoted(word: str, windows: bool) -> str:
    """Quote for sh, cmd.exe and PowerShell alike where that can be done, and else for cmd.exe or for sh."""
    if _BARE.fullmatch(word):
        return word
    if not _ACTIVE_IN_DOUBLE_QUOTES.search(word):
        return f'"{word}"'
    if not windows:
        return shlex.quote(word)
    # The program undoes the backslashes, and before that cmd.exe the carets. It cannot pass a line break.
    for_program = subprocess.list2cmdline([re.sub(r"[\r\n]", " ", word)])
    return _ACTIVE_IN_CMD.sub(r"^\g<0>", for_program)
