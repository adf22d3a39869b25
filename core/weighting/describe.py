"""An indicator system in a result: its weights, its boundaries and any AHP comparisons."""

import numpy as np

from riskmill.core.data.training import Training
from riskmill.core.result import Chart, Result, Sheet
from riskmill.core.result.facts import Cell, input_key
from riskmill.core.result.messages import counted, joined, listing, say
from riskmill.core.weighting.ahp import ACCEPTABLE
from riskmill.core.weighting.export import system_sheet
from riskmill.core.weighting.hierarchy import Node
from riskmill.core.weighting.scale import Scale
from riskmill.core.weighting.settings import Weighing
from riskmill.core.weighting.system import System

NOTABLE_DIFFERENCE = 1.5


_CHOICES = {
    "eigenvector": say("eigenvector"),
    "geometric": say("geometric mean"),
    "columns": say("normalised columns"),
    "classic": say("classic"),
    "later": say("later"),
}


def add_system(result: Result, system: System, training: Training, settings: Weighing) -> None:
    """Add the system's chart, notices and tables to a result."""
    weights = system.weights
    title = say("Weights: {source}", source=weights.source)
    result.charts.append(Chart.bars("weights", title, say("Weight"), system.indicators, weights.values))
    result.notices += _notices(system, training, settings)
    result.tables += [
        _weights(system, training),
        system_sheet(system, None if training.votes else training.encoder.indicators),
    ]
    if weights.nodes:
        result.tables.append(_comparisons(weights.nodes, settings))
        result.tables += [_matrix(number, node) for number, node in enumerate(weights.nodes, 1)]
        result.notices += filter(None, map(_inconsistency, weights.nodes))
        result.metrics["consistency_ratio"] = max(node.judged.consistency_ratio for node in weights.nodes)
        if result.metrics["consistency_ratio"] >= ACCEPTABLE:
            result.advice.append(say("First revise the judgements that contradict one another, and run the job again."))


def _notices(system: System, training: Training, settings: Weighing) -> list[str]:
    notices: list[str] = []
    if system.relative:
        notices.append(
            say(
                "No boundaries were given, so each indicator's range in this table was cut into equal parts. "
                "The grades only compare these rows with one another."
            )
        )
        undirected = [each.name for each in training.encoder.indicators if not each.trend and not each.categories]
        if undirected and not training.target:
            notices.append(
                say(
                    "No direction was given for {names}, so high values count as risky. "
                    "If low ones are, say so, or the result is wrong.",
                    names=listing(undirected, 6),
                )
            )
    if settings.sheet and settings.sheet.grades and settings.sheet.unsure:
        notices.append(
            say(
                "The indicator system's first grade, '{name}', was taken as the safest. "
                "If it is not, give the grades from the safest as grade_names.",
                name=settings.sheet.grades[0],
            )
        )
    return notices + _on_entropy(system, settings)


def _on_entropy(system: System, settings: Weighing) -> list[str]:
    """Explain why a published script may give other entropy weights, where it would."""
    if settings.weights != "entropy" or not system.weights.others:
        return []
    own, (other,) = system.weights.values, system.weights.others.values()
    most = np.abs(own - other).argmax()
    if max(own[most], other[most]) < NOTABLE_DIFFERENCE * min(own[most], other[most]):
        return []
    notice = say(
        "Entropy weights depend on which end is scaled to 1: '{name}' has {own:.3f} here, and {other:.3f} with "
        "entropy={setting}. Most published scripts scale the safest value to 1. The table of weights has both.",
        name=system.indicators[most],
        own=own[most],
        other=other[most],
        setting="safest" if settings.entropy == "riskiest" else "riskiest",
    )
    return [notice]


def _weights(system: System, training: Training) -> Sheet:
    others = system.weights.others
    columns = {"indicator": say("indicator"), "weight": say("weight")}
    rows: list[list[Cell]] = [list(row) for row in zip(system.indicators, system.weights.values.tolist(), strict=True)]
    if not training.votes:
        columns |= {"riskiest_when": say("riskiest when"), "safe_end": say("safe end")}
        columns |= {f"end_{rank}": say("end of {grade}", grade=grade) for rank, grade in enumerate(system.grades, 1)}
        rows = [[*row, _riskiest_when(scale), *scale.ends] for row, scale in zip(rows, system.scales, strict=True)]
    columns |= {f"other_{number}": say("by {source} weights", source=name) for number, name in enumerate(others, 1)}
    rows = [[*row, *(float(each[number]) for each in others.values())] for number, row in enumerate(rows)]
    return Sheet(key="weights", title=say("Weights and boundaries"), columns=columns, rows=rows)


def _riskiest_when(scale: Scale) -> str:
    if scale.other:
        return say("outside {low:g} to {high:g}", low=scale.other.ends[1], high=scale.ends[1])
    return say("higher") if scale.sign > 0 else say("lower")


def _comparisons(nodes: list[Node], settings: Weighing) -> Sheet:
    rows: list[list[Cell]] = []
    for node in nodes:
        judged = node.judged
        ratios = joined(f"{ratio:.3f}" for ratio in judged.expert_ratios)
        rows += [
            [node.parent, name, weight, judged.lambda_max, judged.consistency_ratio, ratios]
            for name, weight in zip(node.names, judged.weights, strict=True)
        ]
    return Sheet(
        key="ahp",
        title=say("AHP comparisons"),
        columns={
            "under": say("under"),
            "item": say("item"),
            "local_weight": say("local weight"),
            "lambda_max": say("lambda max"),
            "consistency_ratio": say("consistency ratio"),
            "expert_ratios": say("each expert's ratio"),
        },
        rows=rows,
        note=say(
            "Weights by the {method} method; Saaty's {edition} random index.",
            method=_CHOICES[settings.priorities],
            edition=_CHOICES[settings.random_index],
        ),
    )


def _matrix(number: int, node: Node) -> Sheet:
    """Return the judgements under one criterion; of several experts, their geometric mean."""
    return Sheet(
        key=f"judgements_{number}",
        title=say("Judgements under '{parent}'", parent=node.parent),
        columns={"item": say("item")} | {input_key(name): name for name in node.names},
        rows=[[name, *row] for name, row in zip(node.names, node.judged.matrix.tolist(), strict=True)],
    )


def _inconsistency(node: Node) -> str | None:
    """Name the judgement to revisit, or else the experts who contradict themselves, if any do."""
    judged = node.judged
    if judged.consistency_ratio >= ACCEPTABLE:
        row, column = judged.revisit
        return say(
            "The judgements under '{parent}' contradict one another (consistency ratio {ratio:.3f}, not below "
            "{acceptable}). Revisit '{first}' against '{second}': it is {given:.3g}, and the weights suggest "
            "{suggested:.3g}.",
            parent=node.parent,
            ratio=judged.consistency_ratio,
            acceptable=ACCEPTABLE,
            first=node.names[row],
            second=node.names[column],
            given=judged.matrix[row, column],
            suggested=judged.weights[row] / judged.weights[column],
        )
    doubtful = [str(number) for number, ratio in enumerate(judged.expert_ratios, 1) if ratio >= ACCEPTABLE]
    if not doubtful:
        return None
    return counted(
        "Under '{parent}', expert {experts} is not consistent.",
        "Under '{parent}', experts {experts} are not consistent.",
        len(doubtful),
        parent=node.parent,
        experts=joined(doubtful, say(" and ")),
    )
