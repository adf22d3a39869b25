"""The two ways in which a request names a variant: by its id, or by a method's own selector, as in n_rules=5."""

from collections.abc import Mapping
from typing import Any

from riskmill.core import methods
from riskmill.core.errors import InputError
from riskmill.core.result import Result
from riskmill.core.result.messages import listing, say
from riskmill.tracking.store import JobRecord


def named_by(choice: Mapping[str, Any], result: Result) -> str | None:
    """Return the id that a request's `choice` of parameters names, if it names one."""
    if len(choice) > 1:
        raise InputError(say("Give only one of {names}.", names=listing(choice)), "variant")
    if not choice or "variant" in choice:
        return choice.get("variant")
    ((selector, value),) = choice.items()
    sizes = {each.id: size for each in result.variants if (size := _size(each.id, selector)) is not None}
    for variant, size in sizes.items():
        if size == value:
            return variant
    remedy = say("Choose from {names}.", names=listing(sizes.values())) if sizes else say("Leave it out.")
    refusal = say(
        "The job has no model with {selector}={value}. {remedy}", selector=selector, value=value, remedy=remedy
    )
    raise InputError(refusal, selector)


def selector_of(job: JobRecord) -> str | None:
    return None if job.is_scoring else methods.find(job.spec["method"]).selector


def size_of(job: JobRecord) -> int | None:
    """Return the value of the method's selector that stands for the variant that a job serves."""
    selector = selector_of(job)
    return _size(job.variant, selector) if job.variant and selector else None


def _size(variant: str, selector: str) -> int | None:
    name, _, value = variant.rpartition("_")
    return int(value) if name == selector else None
