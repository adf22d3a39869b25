"""Which criterion each of one expert's matrices belongs to, and what it compares."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches

from riskmill.core.errors import InputError
from riskmill.core.result.messages import listing, say, sentences
from riskmill.core.tables.sought import bare_name
from riskmill.core.tables.values import plain
from riskmill.core.weighting.matrices import FIELD, Matrix, refuse_repeats

TOP = ""


@dataclass(frozen=True)
class Comparison:
    """A matrix and what it compares, with indicators spelled as in the table."""

    matrix: Matrix
    names: list[str]


def comparisons(matrices: list[Matrix], indicators: list[str]) -> dict[str, Comparison] | None:
    """Return the comparisons by criterion, level by level, or None if the sizes make no hierarchy.

    Names that do not fit raise `InputError`.
    """
    top, *below = _respelled(matrices, indicators)
    if top.names is None and below:
        top = replace(top, names=[say("criterion {number}", number=n) for n in range(1, len(top.cells) + 1)])
    named = list(dict.fromkeys(name for matrix in (top, *below) for name in matrix.names or ()))
    criteria = [name for name in named if name not in indicators]
    unnamed = [name for name in indicators if name not in named]
    written = [name for name in criteria if matrices[0].names or name not in (top.names or ())]
    if written and len(criteria) > len(below):
        raise _stray([top, *below], written, unnamed or indicators)
    placed = _placed(top, below, criteria) if len(criteria) == len(below) else None
    return _with_columns(placed, indicators, unnamed) if placed else None


def close_names(name: str, known: Iterable[str]) -> list[str]:
    """Return the names that one may stand for, the likeliest first."""
    bare, spelled = bare_name(name), {bare_name(each): each for each in known}
    longer_or_shorter = [each for each in spelled if bare in each or bare.startswith(each)]
    return [spelled[each] for each in dict.fromkeys([*longer_or_shorter, *get_close_matches(bare, spelled)])]


def _respelled(matrices: list[Matrix], indicators: list[str]) -> list[Matrix]:
    """Spell each name as the table does, or else as it was first written."""
    spellings = {bare_name(name): name for name in indicators}
    lower = {bare_name(name) for matrix in matrices[1:] for name in matrix.names or ()}
    respelled: list[Matrix] = []
    for matrix in matrices:
        written = matrix.names or _lone_indicator(matrix, indicators)
        # The criterion Cost may well hold the indicator cost.
        kept = [name for name in written if name in indicators or (not respelled and bare_name(name) in lower)]
        names = [name if name in kept else spellings.setdefault(bare_name(name), name) for name in written]
        refuse_repeats(matrix.number, names)
        respelled.append(replace(matrix, names=names or None))
    return respelled


def _lone_indicator(matrix: Matrix, indicators: list[str]) -> list[str]:
    """Over a matrix of one cell, a header looks like a title."""
    titles = set(map(bare_name, matrix.titles[:1])) if len(matrix.cells) == 1 else set()
    return [name for name in indicators if bare_name(name) in titles][:1]


def _placed(top: Matrix, below: list[Matrix], criteria: list[str]) -> dict[str, Matrix] | None:
    """Give each criterion the matrix that is titled with it, or else the next that has no such title."""
    titled: dict[str, Matrix] = {}
    untitled = []
    for matrix in below:
        criterion = _criterion_in_title(matrix, criteria)
        if criterion is None:
            untitled.append(matrix)
        elif titled.setdefault(criterion, matrix) is not matrix:
            fault = say(
                "Matrices {first} and {second} are both titled '{name}'. Correct one title.",
                first=titled[criterion].number,
                second=matrix.number,
                name=criterion,
            )
            raise InputError(fault, FIELD)

    placed, queue = {TOP: top}, [(top, set[str]())]
    for matrix, higher in queue:
        names = matrix.names or []
        if higher.intersection(names):
            return None
        for name in names:
            if name in criteria and name not in placed:
                placed[name] = titled.get(name) or _next_for(name, untitled, criteria)
                queue.append((placed[name], higher.union(names)))
    return placed if len(placed) > len(below) else None


def _criterion_in_title(matrix: Matrix, criteria: list[str]) -> str | None:
    others = [name for name in criteria if name not in (matrix.names or ())]
    for title in matrix.titles:
        same = [name for name in others if bare_name(name) == bare_name(title)]
        within = [name for name in others if re.search(rf"(?<![a-z]){re.escape(plain(name))}(?![a-z\d])", plain(title))]
        if len(found := same or within) == 1:
            return found[0]
    return None


def _next_for(criterion: str, untitled: list[Matrix], criteria: list[str]) -> Matrix:
    """Take the next matrix, unless its title looks like another criterion's name."""
    matrix = untitled.pop(0)
    for title in matrix.titles:
        if (close := close_names(title, criteria)) and criterion not in close:
            fault = say(
                "Matrix {number} stands in the place of '{criterion}', but is titled '{title}'. If it is that of "
                "'{close}', write that name in full; if not, remove the title.",
                number=matrix.number,
                criterion=criterion,
                title=title,
                close=close[0],
            )
            raise InputError(fault, FIELD)
    return matrix


def _with_columns(placed: dict[str, Matrix], indicators: list[str], unnamed: list[str]) -> dict[str, Comparison] | None:
    """Deal the indicators that no matrix names, in column order, to the matrices that have no names."""
    sizes = [len(matrix.cells) for matrix in placed.values() if matrix.names is None]
    if not sizes and unnamed:
        fault = say("No matrix compares {names}. Add it, or leave it out of the indicators.", names=listing(unnamed))
        raise InputError(fault, FIELD)
    if sum(sizes) == len(unnamed):
        dealt = iter(unnamed)
    elif set(sizes) == {len(indicators)}:
        dealt = iter(indicators * len(sizes))  # Every criterion compares all the indicators.
    else:
        return None
    return {
        parent: Comparison(matrix, matrix.names or [next(dealt) for _ in matrix.cells])
        for parent, matrix in placed.items()
    }


def _stray(matrices: list[Matrix], suspects: list[str], wanted: list[str]) -> InputError:
    """Blame the name that is likeliest to be meant for one of the `wanted` indicators."""
    name = max(reversed(suspects), key=lambda name: bool(close_names(name, wanted)))
    number = next(matrix.number for matrix in matrices if name in (matrix.names or ()))
    close = close_names(name, wanted) or (wanted if len(wanted) == 1 else [])
    fault = sentences(
        say(
            "Matrix {number} names '{name}', which is no indicator and has no matrix of its own.",
            number=number,
            name=name,
        ),
        say("Did you mean '{name}'?", name=close[0]) if close else say("Choose from {names}.", names=listing(wanted)),
        say("Rename it, or remove the names to use column order."),
    )
    return InputError(fault, FIELD)
