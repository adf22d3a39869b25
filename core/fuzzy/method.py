"""The `fuzzy` method: triangular memberships, or shares of votes."""

import numpy as np

from riskmill.core.assessment import examples
from riskmill.core.assessment.memberships import ByMemberships
from riskmill.core.assessment.method import assessing
from riskmill.core.assessment.settings import MembershipSettings
from riskmill.core.result.messages import say
from riskmill.core.weighting.unused import unused_in_system


class Settings(MembershipSettings, title="FuzzySettings"):
    """Settings of a fuzzy comprehensive evaluation."""


class Fuzzy(ByMemberships):
    """Each grade is a triangle that peaks at its middle. The first and the last have shoulders."""

    def memberships(self, positions: np.ndarray) -> np.ndarray:
        distances = self.distances(np.clip(positions, 0.5, len(self.grades) - 0.5))
        return np.maximum(np.subtract(1, distances, out=distances), 0, out=distances)


METHOD = assessing(
    Fuzzy,
    name="fuzzy",
    title=say("Fuzzy comprehensive evaluation"),
    task=say("Grade from votes or scores, by criterion"),
    about=say(
        "Experts' votes for the grades, or scores against limits, give each indicator its memberships. They are "
        "averaged with the weights, level by level."
    ),
    source=say("Zadeh 1965; Wang Peizhuang's fuzzy comprehensive evaluation, with the weighted average operator."),
    settings=Settings,
    unused=unused_in_system,
    example=examples.TUNNELS,
    situations=("scores",),
)
