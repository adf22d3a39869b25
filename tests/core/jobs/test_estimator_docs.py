import doctest
import inspect
import re

import pytest
from sklearn.base import BaseEstimator

import riskmill.core

PUBLIC = [getattr(riskmill.core, name) for name in riskmill.core.__all__]
ESTIMATORS = [each for each in PUBLIC if inspect.isclass(each) and issubclass(each, BaseEstimator)]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_help_explains_every_parameter_and_has_a_source_and_a_working_example(estimator):
    _, *parts = re.split(r"^(\w+)\n-+\n", inspect.cleandoc(estimator.__doc__), flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    assert {"Parameters", "Attributes", "References", "Examples"} <= sections.keys()
    explained = re.findall(r"^(\w+) : .*default=(.+)\n {4}\S", sections["Parameters"], re.MULTILINE)
    parameters = inspect.signature(estimator).parameters.values()
    assert explained == [(each.name, repr(each.default)) for each in parameters]
    example = doctest.DocTestParser().get_doctest(sections["Examples"], {estimator.__name__: estimator}, "", "", 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert (failed, tried > 0) == (0, True)
