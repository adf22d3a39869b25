"""What a result says of the reduction, whichever search followed it."""

from collections.abc import Collection, Iterator

from riskmill.core.data.training import Training
from riskmill.core.result import Sheet
from riskmill.core.result.messages import counted, listing, say
from riskmill.core.rs_lssvm.reduct import Reduct


def verdict(kept: list[str], indicators: int, used: bool, tried: Collection[str]) -> str:
    """Say whether the reduct was `used`. `tried` names the models that were validated."""
    if not kept:
        return say("The reduct is empty: after discretising, no indicator tells the targets apart. All were used.")
    if len(kept) == indicators:
        return say("No indicator could be dropped.")
    if used:
        return say("It uses the reduct {names}.", names=listing(kept))
    if "reduced" in tried:
        return say("The reduct {names} was not used: validation did not favour it.", names=listing(kept))
    return say("The reduct {names} was not used.", names=listing(kept))


def notices(training: Training, reduct: Reduct) -> Iterator[str]:
    indicators = [training.encoder.indicators[column] for column in reduct.kept]
    if many := [each.name for each in indicators if len(each.categories or ()) > max(10, len(training.y) / 3)]:
        yield counted(
            "{names} has so many values that it separates rows by chance. Make it a label.",
            "{names} have so many values that they separate rows by chance. Make them labels.",
            len(many),
            names=listing(many),
        )


def sheet(names: list[str], reduct: Reduct, rows: int) -> Sheet:
    roles = dict.fromkeys(reduct.core, say("core"))
    for step, (column, _) in enumerate(reduct.steps, 1):
        if column in reduct.kept:
            roles[column] = say("added in step {step}", step=step)
        else:
            roles[column] = say("added in step {step}, then pruned", step=step)
    steps = {f"step_{step}": say("step {step}", step=step) for step in range(1, len(reduct.steps) + 1)}
    return Sheet(
        key="reduction",
        title=say("Core, reduct and each step's frequencies"),
        columns={"indicator": say("indicator"), "role": say("in the reduct"), **steps},
        rows=[
            [name, roles.get(column, ""), *(counts[column] for _, counts in reduct.steps)]
            for column, name in enumerate(names)
        ],
        note=say(
            "A frequency counts the pairs of rows, still to be told apart, on which the indicator differs. "
            "{consistent:,} of {rows:,} rows are in the positive region.",
            consistent=reduct.consistent,
            rows=rows,
        ),
    )
