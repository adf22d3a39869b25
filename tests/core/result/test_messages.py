import pickle
import re
from gettext import NullTranslations

import numpy as np
import pytest
from jobs import job_for, run

from riskmill.core import InputError, methods
from riskmill.core.report import html, spreadsheets
from riskmill.core.result import Result
from riskmill.core.result.messages import Message, counted, listing, render, say, translated_by

SMALL = {
    "brb": {"effort": 0.1},
    "compare": {"methods": ["pca-ann", "spa"]},
}


@pytest.fixture(scope="module")
def shouting():
    """A language that is English in capitals. What stays in small letters was not translated."""

    def shout(template):
        return re.sub(r"\{[^}]*\}|[^{]+", lambda part: part[0] if part[0][0] == "{" else part[0].upper(), template)

    class Shouting(NullTranslations):
        def gettext(self, template):
            return shout(template)

        def ngettext(self, singular, plural, count):
            return shout(singular if count == 1 else plural)

    return Shouting()


def test_a_message_is_english_until_it_is_rendered(shouting):
    names = listing(["a{0}", "深度", "c"], most=2)
    assert names == "'a{0}', '深度' and 1 more"
    with translated_by(shouting):
        assert render(names) == "'a{0}', '深度' AND 1 MORE"
        assert [render(counted("{count} rule", "{count} rules", n)) for n in (1, 2)] == ["1 RULE", "2 RULES"]
    assert type(render(names)) is str


def test_a_message_survives_storing_and_pickling():
    message = say("{a:.2f} {b:,} {c:.1f} {d}", a=np.float32(0.5), b=np.int64(1000), c=np.inf, d=listing(["x"]))
    stored = Result.model_validate_json(Result(summary=[message, "plain"]).stored())
    for copy in (stored.summary[0], pickle.loads(pickle.dumps(InputError(message))).message):
        assert (copy, copy.template, copy.arguments["b"]) == ("0.50 1,000 inf 'x'", message.template, 1000)
    assert stored.model_dump()["summary"] == ["0.50 1,000 inf 'x'", "plain"]


def words_of(result):
    yield from (result.method, result.about, result.source, result.verdict, *result.summary, *result.notices)
    yield from result.advice
    yield from (*result.reading, *(choice.label for choice in result.variants))
    for chart in result.charts:
        yield from (chart.title, chart.x_label, chart.y_label, chart.z_label, *(each.name for each in chart.series))
    for sheet in result.tables:
        yield from (sheet.title, sheet.note)
        if sheet.key not in ("rules", "system"):  # They are read back, so they are the same in every language.
            yield from (*sheet.columns, *(cell for row in sheet.rows for cell in row))


@pytest.mark.parametrize("name", methods.REGISTRY)
def test_every_word_of_a_stored_result_can_be_translated(name, shouting):
    example = methods.find(name).example
    table = example.make().rename(columns=str.upper).map(lambda cell: cell.upper() if isinstance(cell, str) else cell)
    table.iloc[3, 1] = np.nan
    job = dict(example.job, params=SMALL.get(name, example.job.get("params", {})))
    job |= {"target": job["target"].upper()} if "target" in job else {}
    job |= {"directions": "higher"} if "directions" in job else {}
    files = run(name, table, folds=2, **job).files()
    # Names of methods, indices and figures, and what a model itself is made of.
    names = {*methods.REGISTRY, *methods.REFERENCES, "entropy_density", "risk", "log", "sig", "grade", "a", "b", "v"}
    names |= set(re.findall("[a-z]+", str(job["params"].get("system", ""))))
    for stored in (content for file, content in files.items() if file.startswith("result")):
        result = Result.model_validate_json(stored)
        with translated_by(shouting):
            said = " ".join(render(words) for words in words_of(result) if isinstance(words, str))
            report = html.report(result, "", "").decode()
            rows = [spreadsheets.sheet_csv(sheet).decode() for sheet in result.tables if sheet.key == "rows"]
        assert set(re.findall(r"(?<![\d.])[a-z][a-z_-]*", said)) <= names
        assert render(result.summary[0]) not in report
        assert all("IS MISSING" in text and "PREDICTION" in text for text in rows)


def test_an_error_keeps_its_facts(shouting):
    with pytest.raises(InputError) as refusal:
        job_for("brb", "X,Y\n" + "1,2\n3,5\n" * 4, target="Y", params={"n_rules": [8, 3]})
    assert isinstance(refusal.value.message, Message)
    with translated_by(shouting):
        assert render(refusal.value.message).startswith("params.n_rules: GIVE AUTO, A COUNT FROM 2 TO 512")
