"""The `cloud` method: a normal cloud for each grade."""

from functools import cached_property

import numpy as np
from pydantic import Field

from riskmill.core.assessment import examples
from riskmill.core.assessment.memberships import ByMemberships
from riskmill.core.assessment.method import assessing
from riskmill.core.assessment.settings import MembershipSettings
from riskmill.core.result.messages import say
from riskmill.core.weighting.unused import unused_in_system

ENTROPY = 1 / np.sqrt(8 * np.log(2))
"""En in grades, 1 / 2.355, by which neighbouring clouds meet at a half."""

MOST_HAZE = 0.2
_NODES, _STEPS_PER_GRADE = 21, 4_096


class Settings(MembershipSettings, title="CloudSettings"):
    """Settings of a cloud model job."""

    hyper_entropy: float = Field(0.1, ge=0, le=MOST_HAZE, description="He, the clouds' thickness, as a share of En.")


class Cloud(ByMemberships):
    """A membership is the mean certainty of a grade's cloud drops. The first and the last grade are half clouds."""

    hyper_entropy: float = Field(ge=0, le=MOST_HAZE)

    def memberships(self, positions: np.ndarray) -> np.ndarray:
        """Interpolate in a table of the certainties, which is good to 1e-7."""
        steps = self.distances(np.clip(positions, 0.5, len(self.grades) - 0.5))
        steps *= _STEPS_PER_GRADE
        below = steps.astype(np.intp)
        certainties, slopes = self._table
        steps -= below
        steps *= slopes.take(below)
        steps += certainties.take(below)
        return steps

    @cached_property
    def _table(self) -> tuple[np.ndarray, np.ndarray]:
        """The expected certainty, by quadrature over En', at each step from a cloud's middle; and its slope."""
        nodes, shares = np.polynomial.hermite_e.hermegauss(_NODES)
        widths = ENTROPY * (1 + self.hyper_entropy * nodes)
        distances = np.arange((len(self.grades) - 1) * _STEPS_PER_GRADE + 2) / _STEPS_PER_GRADE
        certainties = np.exp(-0.5 * (distances[:, None] / widths) ** 2) @ (shares / shares.sum())
        return certainties, np.diff(certainties)


METHOD = assessing(
    Cloud,
    lambda training, system, settings: {"hyper_entropy": settings.hyper_entropy},
    name="cloud",
    title=say("Cloud model"),
    task=say("Grade with soft boundaries"),
    about=say(
        "Each grade is a normal cloud, so a score near a boundary belongs in part to both sides. No random drops "
        "are drawn, so the result is the same each time."
    ),
    source=say("Li, Liu and Gan 2009, on the normal cloud model."),
    settings=Settings,
    unused=unused_in_system,
    example=examples.TUNNELS,
    situations=("scores",),
)
