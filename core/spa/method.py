"""The `spa` method: connection degrees."""

import numpy as np

from riskmill.core.assessment import examples
from riskmill.core.assessment.memberships import ByMemberships
from riskmill.core.assessment.method import assessing
from riskmill.core.assessment.placed import Placed
from riskmill.core.assessment.settings import MembershipSettings
from riskmill.core.result.messages import say
from riskmill.core.weighting.settings import Grading
from riskmill.core.weighting.unused import unused_in_system


class Settings(MembershipSettings, title="SpaSettings"):
    """Settings of a set pair analysis job."""

    paper_boundaries = Grading.paper_boundaries


class Grader(ByMemberships):
    """A score's connection degree is 1 within a grade, and falls to -1 across its neighbours."""

    def memberships(self, positions: np.ndarray) -> np.ndarray:
        """Return (degree + 1) / 2."""
        distances = self.distances(positions)
        return np.clip(np.subtract(1.5, distances, out=distances), 0, 1, out=distances)

    def degrees(self, placed: Placed) -> np.ndarray:
        """Return the weighted degrees (grades, rows). A row with no score has 0."""
        sums = self.model_copy(update={"textbook": True}).sums(placed)
        present = sum(weight * ~np.isnan(own) for weight, own in zip(self.weights, placed.positions, strict=True))
        return (2 * sums - present) / np.where(present > 0, present, 1)

    def own_columns(self, placed: Placed) -> dict[str, np.ndarray]:
        degrees = self.degrees(placed)
        return {say("degree {grade}", grade=name): own for name, own in zip(self.grades, degrees, strict=True)}


METHOD = assessing(
    Grader,
    name="spa",
    title=say("Set pair analysis"),
    task=say("Grade projects from expert scores"),
    about=say(
        "Scores, boundaries and weights give each row a grade, with no training data. Weights may come from "
        "pairwise judgements (AHP)."
    ),
    source=say("Huang, Gan, Qu and Dong, on equipment-development risk by rough-set reduction and LS-SVM; Saaty 1980."),
    settings=Settings,
    unused=unused_in_system,
    example=examples.EQUIPMENT,
    situations=("scores",),
)
