"""A random forest as a reference, kept as plain arrays."""

from functools import partial
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from riskmill.core.compare.ridge import NoSettings
from riskmill.core.data.encoder import Encoder
from riskmill.core.data.features import Features
from riskmill.core.data.parts import require_length
from riskmill.core.data.targets import Target
from riskmill.core.data.training import Training
from riskmill.core.methods import Fit, Method, Predictor, Scores, nearest_grade
from riskmill.core.numerics.compiled import compiled
from riskmill.core.numerics.magnitudes import without_rounding
from riskmill.core.plans import Plan, Round, seeded
from riskmill.core.result import Result
from riskmill.core.result.messages import say

TREES, MOST_ROWS, MOST_LEAVES = 100, 20_000, 1_000
_STEPS = 2**32
_Index = Annotated[int, Field(ge=-1, lt=2**31)]


class _Trees(NamedTuple):
    roots: np.ndarray
    feature: np.ndarray
    value: np.ndarray
    left: np.ndarray
    right: np.ndarray


class Forest(Predictor):
    """The trees' nodes in one list. A leaf has feature -1 and its value; any other node its threshold and children.

    Leaves count from the `intercept`.
    """

    features: Features
    roots: list[_Index]
    feature: list[_Index]
    value: list[float]
    left: list[_Index]
    right: list[_Index]
    intercept: float = 0.0
    grades: int

    @model_validator(mode="after")
    def _every_walk_ends(self) -> Self:
        """The compiled walk checks no bounds, so a file's indices are checked here."""
        require_length(len(self.feature), "node in 'feature'", value=self.value, left=self.left, right=self.right)
        feature, left, right = map(self.array, ("feature", "left", "right"))
        sizes = np.diff([*self.roots, len(feature)])
        if self.roots[:1] != [0] or sizes.min() < 1:
            raise ValueError("'roots' must rise from 0, and stay among the nodes")
        own, ends = np.arange(len(feature)) - np.repeat(self.roots, sizes), np.repeat(sizes, sizes)
        onward = (np.minimum(left, right) > own) & (np.maximum(left, right) < ends)
        if not onward[feature >= 0].all():
            raise ValueError("'left' and 'right' must point to later nodes of the same tree")
        if feature.max() >= len(self.features.sources):
            raise ValueError(f"'feature' must be below {len(self.features.sources)}, the number of features")
        return self

    def check_against(self, encoder: Encoder, target: Target) -> None:
        self.features.check_against(encoder)
        target.require_grades(self.grades, "grades")

    def score(self, X: np.ndarray) -> Scores:
        values = _walk(self._rows(X), self._trees()) + self.intercept
        return Scores(values, grade=nearest_grade(values, self.grades) if self.grades else None)

    def effects(self, X: np.ndarray, typical: np.ndarray) -> np.ndarray:
        sources = np.array(self.features.sources)
        trees = self._trees()
        effects = _effects(self._rows(X), self._rows(typical[None])[0], sources, X.shape[1], trees)
        return without_rounding(effects, np.ptp(trees.value[trees.feature < 0]))

    def _rows(self, X: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(self.features.transform(X), np.float32)  # The precision that the trees were cut at.

    def _trees(self) -> _Trees:
        return _Trees(*map(self.array, _Trees._fields))


@compiled(inline="always")
def _child(trees: _Trees, root: int, node: int, row: np.ndarray) -> int:
    goes_left = row[trees.feature[node]] <= trees.value[node]
    return root + (trees.left[node] if goes_left else trees.right[node])


@compiled()
def _walk(X: np.ndarray, trees: _Trees) -> np.ndarray:
    totals = np.zeros(len(X))
    for root in trees.roots:
        for number, row in enumerate(X):
            node = root
            while trees.feature[node] >= 0:
                node = _child(trees, root, node, row)
            totals[number] += trees.value[node]
    return totals / len(trees.roots)


@compiled()
def _effects(X: np.ndarray, typical: np.ndarray, sources: np.ndarray, indicators: int, trees: _Trees) -> np.ndarray:
    """Only the indicators on a row's path can move its leaf, so a tree is walked again for those alone."""
    effects, path = np.zeros((len(X), indicators)), np.empty(indicators, np.int64)
    for root in trees.roots:
        for number, row in enumerate(X):
            leaf, met = root, 0
            while trees.feature[leaf] >= 0:
                source = sources[trees.feature[leaf]]
                if source not in path[:met]:
                    path[met] = source
                    met += 1
                leaf = _child(trees, root, leaf, row)
            for source in path[:met]:
                node = root
                while trees.feature[node] >= 0:
                    replaced = sources[trees.feature[node]] == source
                    node = _child(trees, root, node, typical if replaced else row)
                effects[number, source] += trees.value[leaf] - trees.value[node]
    return effects / len(trees.roots)


def _grow(Z: np.ndarray, y: np.ndarray, count: int, seed: int) -> list[dict[str, np.ndarray]]:
    from sklearn.ensemble import RandomForestRegressor

    leaves = MOST_LEAVES if len(y) > MOST_LEAVES else None
    steps, unit = in_steps(y)
    return [
        arrays_of(each, unit)
        for each in RandomForestRegressor(count, max_leaf_nodes=leaves, random_state=seed).fit(Z, steps)
    ]


def in_steps(y: np.ndarray) -> tuple[np.ndarray, float]:
    """Count the target from its lowest value in whole steps, and return their size.

    scikit-learn takes variances from raw sums, and their last bits break ties between splits. In whole steps of its
    range, the target gives the same sums in any unit.
    """
    unit = float(np.ptp(y)) / _STEPS or 1.0
    return np.round((y - y.min()) / unit), unit


def arrays_of(grown: Any, unit: float) -> dict[str, np.ndarray]:
    """Take one of scikit-learn's trees apart, with its leaves times `unit`."""
    tree = grown.tree_
    return {
        "feature": np.maximum(tree.feature, -1),
        "value": np.where(tree.feature < 0, unit * tree.value[:, 0, 0], tree.threshold),
        "left": tree.children_left,
        "right": tree.children_right,
    }


def nodes_of(trees: list[dict[str, np.ndarray]]) -> dict[str, Any]:
    """Put trees into a `Forest`'s lists."""
    nodes = {name: np.concatenate([tree[name] for tree in trees]).tolist() for name in trees[0]}
    return nodes | {"roots": np.cumsum([0, *(len(tree["left"]) for tree in trees[:-1])]).tolist()}


def _unit_count(training: Training) -> int:
    """Each unit has its own seed, so a change to this changes results."""
    work = 0.1 + min(len(training.y), MOST_ROWS) * training.frame.shape[1] * 5e-5
    return int(np.clip(work, 1, TREES))


def seconds(training: Training, settings: NoSettings) -> float:
    rows = min(len(training.y), MOST_ROWS)
    growing = 0.1 + rows * training.width * np.log2(rows) ** 2 * 2.5e-7
    return growing + len(training.y) * TREES * 2e-8


def plan(training: Training, settings: NoSettings, seed: int) -> Plan[Fit]:
    X, y = training.sample(MOST_ROWS, seeded(seed))
    features = Features.learn(training.encoder, X)
    Z, parts = features.transform(X), np.array_split(range(TREES), _unit_count(training))
    units = [
        partial(_grow, Z, y, len(part), int(seeded(seed, number).integers(2**31))) for number, part in enumerate(parts)
    ]
    trees = [tree for some in (yield Round(units, say("Growing a random forest"))) for tree in some]
    assert training.target
    model = Forest(features=features, intercept=y.min(), grades=len(training.grades or ()), **nodes_of(trees))
    return Fit(model, training.target, Result)


METHOD = Method(
    name="forest",
    title="Random forest",
    task="",
    about="The mean of 100 regression trees.",
    source="Breiman 2001, by scikit-learn.",
    settings=NoSettings,
    predictor=Forest,
    seconds=seconds,
    plan=plan,
)
