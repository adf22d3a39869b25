"""A literal reading of an exported sheet of short rules, as the manual describes it."""

import math
import re


def predict(header, rows, case):
    """Return the prediction for one case, a dictionary of cells in which None is a blank."""
    lines = [dict(zip(header, row, strict=True)) for row in rows]
    named = {line["rule"]: line for line in lines if isinstance(line["rule"], str)}
    rules = [line for line in lines if not isinstance(line["rule"], str)]

    def degree(name, condition):
        if condition in ("blank", "not blank"):
            return float((case[name] is None) == (condition == "blank"))
        value = named["if blank"][name] if case[name] is None else case[name]
        if condition.startswith("one of "):
            return float(value in condition[7:].split(" | "))
        order = [line[name] for key, line in named.items() if key.startswith("category") and line[name]]
        number = order.index if order else float
        ramps = re.findall(r"from (\S+) to (\S+)", condition)
        return math.prod(min(max((number(value) - number(a)) / (number(b) - number(a)), 0), 1) for a, b in ramps)

    matches = [math.prod(degree(name, rule[name]) for name in case if rule[name]) for rule in rules]
    if "effect" in header:
        total = named["otherwise"]["effect"] + sum(m * rule["effect"] for m, rule in zip(matches, rules, strict=True))
        return min(max(total, named["lowest"]["effect"]), named["highest"]["effect"])
    beliefs = {
        grade: named["otherwise"][grade]
        * math.prod((rule[grade] / named["usual"][grade]) ** m for m, rule in zip(matches, rules, strict=True))
        for grade in header
        if grade.startswith("belief in")
    }
    return sum(named["utility"][grade] * belief for grade, belief in beliefs.items()) / sum(beliefs.values())
