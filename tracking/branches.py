"""The names of a plan's branches. The trunk's is empty, and /3.1 is the second branch of its fork in round 3."""

TRUNK = ""


def child(branch: str, round_: int, position: int) -> str:
    return f"{branch}/{round_}.{position}"


def origin(branch: str) -> tuple[str, int, int]:
    """Return the branch that another was forked from, the round of the fork, and the position in it."""
    parent, _, place = branch.rpartition("/")
    round_, position = map(int, place.split("."))
    return parent, round_, position


def leads(branch: str) -> bool:
    """Say whether it is the first of every fork on its way, and so tells the user of the job's progress."""
    return all(place.endswith(".0") for place in branch.split("/")[1:])
