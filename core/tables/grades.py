"""The natural order of grades, from the safest to the riskiest."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from riskmill.core.tables.scales import LETTERS, NUMERALS, RATINGS, WORDS
from riskmill.core.tables.values import number_in, plain

_AFFIXES = re.compile(r"\b(?:risk|level|grade|class|stage)\b|^第|风险|危害|污染|预警|岩爆|水质?$|等级|[级类度色警档]")
_SUBJECTS = re.compile(r"(危险性?|危|隐患|事故|易发性?|客户)区?$|区$")
_UNIT_SIGNS = tuple("%‰°#$¥€£")
_NUMERAL = re.compile(
    r"""(?<![a-z\d.])第?
    (?: (?P<figure>-?\d{1,2}|劣?[ivx]{1,4})(?![a-z\d]|\.\d)
      | (?P<chinese>劣?[零一二三四五六七八九十甲乙丙丁戊])(?=[级类等档度]|\W|$) )
    \ ?(?P<counter>[级类等档度])?""",
    re.VERBOSE,
)
_LETTER = re.compile(r"([a-g][-+]?)(?: ?[级类等档])?(?: ?[(:](.*))?")
_HARM = re.compile(
    r".*(违约|逾期|故障|事故|失效|破产|欺诈|泄漏|滑坡|突水|突出|岩爆|发生|超标|风险|破坏|污染)"
    r"|(default|fail|fault|fraud|hazard|leak|accident|bankrupt|defect|damage|delinquen|risk|landslide)\w*"
)
_UNHARMED = ("正常", "履约", "达标", "normal", "ok", "paid", "fully paid")
_DENIAL = re.compile(r"(?:没有|[未非无不]|no[nt]?[-_ ]?)(.+)")


@dataclass(frozen=True)
class Order:
    """Grades from the safest. If `ambiguous`, their names do not tell which end that is, and they merely rise."""

    grades: list[str]
    ambiguous: bool = False


@dataclass(frozen=True)
class _Numbered:
    """A grade such as Ⅰ级(重大风险): its number and its words. `may_lead` says that 1 may be the worst."""

    number: int
    words: str
    may_lead: bool


def natural_order(names: Collection[str], graded: bool = False) -> Order | None:
    """Put names in order, if all are on one scale. Words outrank numerals.

    A, B and C may name anything, so they have an order only where they are known to be `graded`.
    """
    if len(names) < 2:
        return None
    numbers = {name: number for name in names if (number := number_in(name)) is not None}
    for ranked in (numbers, _word_ranks(names), _denial_ranks(names), _rating_ranks(names)):
        if len(set(ranked.values())) == len(names):
            return Order(sorted(names, key=ranked.__getitem__))
    numbered = _numbered(names)
    if len({each.number for each in numbered.values()}) < len(names):
        numbered = _lettered(names) if graded else {}
    return _by_numerals(numbered) if len({each.number for each in numbered.values()}) == len(names) else None


def known(names: Collection[str]) -> list[str]:
    """Return as many of the names as one scale knows."""
    return max(list(_word_ranks(names)), list(_numbered(names)), key=len)


def _by_numerals(numbered: Mapping[str, _Numbered]) -> Order:
    """Order by number, from the end that the words call safe."""
    rising = sorted(numbered, key=lambda name: numbered[name].number)
    ranks = _word_ranks([each.words for each in numbered.values()])
    said = [ranks[numbered[name].words] for name in rising if numbered[name].words in ranks]
    if len(set(said)) == len(rising):
        return Order(sorted(rising, key=lambda name: ranks[numbered[name].words]))
    if len(set(said)) > 1 and said == sorted(said):
        return Order(rising)
    if len(set(said)) > 1 and said == sorted(said, reverse=True):
        return Order(rising[::-1])
    # Words that are not understood may well say that the first is the worst.
    return Order(rising, ambiguous=any(each.may_lead or each.words for each in numbered.values()))


def _stem(word: str) -> str:
    return " ".join(_AFFIXES.sub("", re.sub(r"[-_()\[\]:,.、/【】]", " ", plain(word))).split())


def _word_ranks(names: Collection[str]) -> dict[str, float]:
    stems = {name: _stem(name) for name in names}
    # 危险 is a step of one scale, and on another only what 高 and 低 speak of.
    degrees = {name: _SUBJECTS.sub("", stem) for name, stem in stems.items()}
    by_scale = [
        {name: float(scale[word]) for name, word in form.items() if word in scale}
        for form in (stems, degrees)
        for scale in WORDS
    ]
    return max(by_scale, key=len)


def _denial_ranks(names: Collection[str]) -> dict[str, float]:
    """Rank a harm above its absence: 未违约 and 违约, or normal and failure."""
    ranks: dict[str, float] = {}
    for name in names:
        denial = _DENIAL.fullmatch(plain(name))
        if plain(name) in _UNHARMED or (denial and _HARM.fullmatch(denial[1])):
            ranks[name] = 0
        elif _HARM.fullmatch(plain(name)) or plain(name) == "charged off":
            ranks[name] = 1
    return ranks


def _rating_ranks(names: Collection[str]) -> dict[str, float]:
    """Rank credit ratings, which one such as AA or Baa2 gives away."""
    ratings = {name: plain(name).removesuffix("级") for name in names}
    if not any(len(rating.rstrip("+-123")) > 1 for rating in ratings.values()):
        return {}
    by_agency = [{name: float(scale[each]) for name, each in ratings.items() if each in scale} for scale in RATINGS]
    return max(by_agency, key=len)


def _numbered(names: Collection[str]) -> dict[str, _Numbered]:
    return {name: grade for name in names if (grade := _read_numbered(plain(name).replace("−", "-")))}


def _read_numbered(name: str) -> _Numbered | None:
    match = _NUMERAL.search(name)
    if match is None:
        return None
    numeral, before, after = match["figure"] or match["chinese"], name[: match.start()], name[match.end() :]
    number = int(numeral) if numeral.lstrip("-").isdecimal() else NUMERALS.get(numeral)
    words = _stem(f"{before} {after}")
    # "1. sand" is numbered, but "line 1", "2号井" and "3#" are names, and "5%" is a quantity.
    runs_on = not match["counter"] and (after[:1].isalpha() or after.startswith(_UNIT_SIGNS))
    leads = not _stem(before) and not re.search(r"\d", after) and not runs_on
    if number is None or not (leads or _word_ranks([words])):
        return None
    is_bare_chinese = bool(match["chinese"]) and (not match["counter"] or numeral in "甲乙丙丁戊")
    return _Numbered(number, words, may_lead=match["counter"] == "级" or is_bare_chinese)


def _lettered(names: Collection[str]) -> dict[str, _Numbered]:
    matches = {name: _LETTER.fullmatch(re.sub(r"^(grade|class|level) ", "", plain(name))) for name in names}
    return {name: _Numbered(LETTERS[m[1]], _stem(m[2] or ""), may_lead=False) for name, m in matches.items() if m}
