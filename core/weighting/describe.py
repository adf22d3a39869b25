"""An indicator system in a result: its weights, its boundaries and any AHP comparisons."""

from riskmill.core.result import Chart, Result, Sheet
from riskmill.core.result.facts import Cell
from riskmill.core.result.messages import counted, joined, say
from riskmill.core.weighting.ahp import ACCEPTABLE
from riskmill.core.weighting.hierarchy import Node
from riskmill.core.weighting.settings import Grading
from riskmill.core.weighting.system import System


def add_system(result: Result, system: System, settings: Grading) -> None:
    """Add the system's chart and notices to a result, and put its tables first."""
    title = say("Weights ({weighting})", weighting=system.weighting)
    result.charts.append(Chart.bars("weights", title, say("Weight"), system.indicators, system.weights))
    sheets = [_weights(system)]
    if system.relative:
        result.notices.append(
            say(
                "No boundaries were given, so each indicator's range in this table was cut into equal parts. "
                "The grades only compare these rows with one another. "
                "Check each indicator's direction in the table of weights."
            )
        )
    if system.nodes:
        sheets.append(_comparisons(system.nodes, settings))
        result.notices += filter(None, map(_inconsistency, system.nodes))
        result.metrics["consistency_ratio"] = max(node.judged.consistency_ratio for node in system.nodes)
    result.tables[:0] = sheets


def _weights(system: System) -> Sheet:
    return Sheet(
        key="weights",
        title=say("Weights and boundaries"),
        columns={
            "indicator": say("indicator"),
            "weight": say("weight"),
            "riskiest_when": say("riskiest when"),
            "safe_end": say("safe end"),
            **{f"end_{rank}": say("end of {grade}", grade=grade) for rank, grade in enumerate(system.grades, 1)},
        },
        rows=[
            [name, weight, say("higher") if ends[-1] > ends[0] else say("lower"), *ends]
            for name, weight, ends in zip(system.indicators, system.weights, system.boundaries, strict=True)
        ],
    )


def _comparisons(nodes: list[Node], settings: Grading) -> Sheet:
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
            method=settings.priorities,
            edition=settings.random_index,
        ),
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
